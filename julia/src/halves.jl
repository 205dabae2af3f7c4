# Derivatives of `Float16` numbers.
#
# LLVM copies those as integers or in pairs, where the plugin would lose their derivatives. So memory never holds an
# active one: `lib/Julia/Guards.cpp` refuses to store it, and arguments and results travel as `Float32`.

widen_half(x::Any) = x isa Float16 ? Float32(x) : x
narrow_as(::Type{T}, x::Any) where {T} = T === Float16 ? Float16(x) : x
@generated narrow_each(::Type{A}, values::Tuple) where {A<:Tuple} =
    Expr(:block, Expr(:meta, :inline), Expr(:tuple, (:(narrow_as($T, values[$i])) for (i, T) in enumerate(fieldtypes(A)))...))

"The call of `parts` on active values of the types in `A`, which returns a `T`, with `Float32` for each `Float16` of those."
struct InSingle{A,T,P}
    parts::P
end
@inline function (f::InSingle{A,T})(actives::Vararg{Any,N}) where {A,T,N}
    value = @inline apply(f.parts, narrow_each(A, actives))
    return T === Float16 ? Float32(value) : value
end

@generated has_half(actives::Tuple) = Float16 in fieldtypes(actives)
uses_half(call::Call, actives::Tuple) = has_half(actives) || result_type(apply, typeof(call.parts), typeof(actives)) === Float16

"`sweep` for a call that `uses_half`."
function sweep_in_single(sweep::F, call::Call{role,P}, actives::A, lanes::Tuple, series::Series) where {F,role,P,A<:Tuple}
    T = result_type(apply, P, A) === Float16 ? Float16 : Any
    widened = Call{role}((InSingle{A,T,P}(call.parts), ntuple(k -> Hole{k}(), Val(fieldcount(A)))...))
    value, by_lane, rest... = sweep(widened, map(widen_half, actives), map(lane -> map(widen_half, lane), lanes), series)
    narrow(shadow::Any) = role == :tangent ? narrow_as(T, shadow) : narrow_each(A, shadow)
    return narrow_as(T, value), map(narrow, by_lane), map(narrow, rest)...
end

# Julia's own functions work on bits, or take shortcuts at special values.
for name in (:exp, :exp2, :exp10, :expm1, :cbrt, :log, :log2, :log10, :log1p, :sin, :cos, :tan, :asin, :acos, :atan, :sinh, :cosh, :tanh,
             :asinh, :acosh, :atanh, :sinpi, :cospi, :tanpi, :sind, :cosd, :tand, :sign, :significand)
    @eval @overlay Base.$name(x::Float16) = Float16($name(Float32(x)))
end
for name in (:exp, :exp2, :exp10, :expm1, :log, :log1p, :sqrt, :sin, :cos, :tan, :asin, :acos, :atan, :sinh, :cosh, :tanh, :asinh, :acosh, :atanh)
    @eval @overlay @inline Base.$name(z::ComplexF16) = ComplexF16($name(ComplexF32(z)))
end
for name in (:sincos, :sincospi, :sincosd)
    @eval @overlay @inline Base.$name(x::Float16) = map(Float16, $name(Float32(x)))
end
for name in (:atan, :hypot, :rem, :mod, :^)
    @eval @overlay Base.$name(x::Float16, y::Float16) = Float16($name(Float32(x), Float32(y)))
end
for name in (:^, :ldexp)
    @eval @overlay Base.$name(x::Float16, n::Integer) = Float16($name(Float32(x), n))
end
