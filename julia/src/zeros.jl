# Tells the zeros that a broadcast over a structured or a sparse array may drop from those that it must keep.
#
# At x = 0 both `x .* D` and `x .+ D` are 0 off the diagonal of `D`, but only the first stays so. To
# the plugin both depend on `x`. So the function is given the missing entries in a type of their own,
# which only the operations that keep a zero return.

"An entry that is not stored, or what has been made of it. The `value` is a zero whatever the inputs are, or else a NaN."
struct Absent{T<:Number} <: Number
    value::T
end

"It is no constant to Julia's compiler, which would fold calls on it without the overlays."
absent(::Type{T}) where {T<:Number} = Absent(convert(T, detach(0.0)))

for f in (:+, :-, :abs, :abs2, :conj, :real, :imag, :float, :sqrt, :cbrt, :expm1, :log1p,
          :sin, :tan, :asin, :atan, :sinh, :tanh, :asinh, :atanh)
    @eval @overlay Base.$f(z::Absent) = Absent($f(z.value))
end

value_of(z::Absent) = z.value
value_of(x::Any) = x

const Present = Union{Real,Complex}
for f in (:+, :-, :*)
    @eval @overlay Base.$f(y::Absent, z::Absent) = Absent($f(y.value, z.value))
    wrap = f == :* ? :Absent : :identity
    @eval @overlay Base.$f(z::Absent, x::Present) = $wrap($f(z.value, x))
    @eval @overlay Base.$f(x::Present, z::Absent) = $wrap($f(x, z.value))
end
@overlay Base.:/(z::Absent, x::Present) = Absent(z.value / x)
@overlay Base.:\(x::Present, z::Absent) = Absent(x \ z.value)
@overlay Base.literal_pow(::typeof(^), z::Absent, power::Val{p}) where {p} =
    (p > 0 ? Absent : identity)(Base.literal_pow(^, z.value, power))

"Whether `f` gives an `Absent` for these arguments. It is not called."
@inline function vanishes(f::F, arguments::Vararg{Any,N}) where {F,N}
    T = Base.promote_op(f, map(typeof, arguments)...)
    return T !== Union{} && T <: Absent
end

# A broadcast keeps the structure of its matrices if it is 0 outside it, and stays so.
@overlay function LinearAlgebra.fzeropreserving(bc::Broadcast.Broadcasted)
    outside(A::LinearAlgebra.StructuredMatrix{<:Number}) = absent(eltype(A))
    outside(x::Any) = something(LinearAlgebra.fzero(x))
    flat = Broadcast.flatten(bc)
    any(isnothing, map(LinearAlgebra.fzero, flat.args)) && return false
    entries = map(outside, flat.args)
    vanishes(flat.f, entries...) && return on_values(iszero, value_of(flat.f(entries...)))
    value = flat.f(map(x -> something(LinearAlgebra.fzero(x)), flat.args)...)
    return LinearAlgebra.iszerodefined(typeof(value)) ? unless_varied(iszero, value) : isequal(value, 0)
end
