# Values without their derivatives, and the question whether a value has one.
#
# The plugin prints a note where a test for equality holds on an active value. A test that is known
# to lose no derivative is made on values without theirs.

"""
    ignore_derivatives(x)

The value of `x`, as a constant. `x` is a number, or an array, a tuple or an immutable struct of such
values. Arrays of floats are copied. It does the same in a plain call.

Use it to say that a test for equality is intended, as in `ignore_derivatives(p) == 0 ? 0.0 : p * log(p)`.
"""
function ignore_derivatives(x::T) where {T}
    holds_floats(T) || return x
    x isa Union{Array,Memory,SubArray} && return map(ignore_derivatives, x)
    x isa AbstractFloat && return x
    (ismutable(x) || hides_floats(T) || x isa MemoryRef) &&
        throw(ArgumentError(lazy"cannot ignore the derivatives of a $T; apply ignore_derivatives to what is read from it"))
    return construct(T, map_fields(i -> ignore_derivatives(getfield(x, i)), x))::T
end
ignore_derivatives(x::Union{Tuple,NamedTuple}) = map(ignore_derivatives, x)
@overlay ignore_derivatives(x::AnyInexact) = detach(x)

"`x` without its derivative, in differentiated code."
detach(x::T) where {T<:Base.IEEEFloat} = T(ccall("extern ligase_detach", llvmcall, Float64, (Float64,), x))
detach(z::Complex) = complex(detach(real(z)), detach(imag(z)))

"`value`, with the derivative of the finite number `source`. A zero keeps its sign."
attach(value::Number, source::Number) = detach(value) - (detach(source) - source)

"`value`, with the derivative that this record of `rules/` has at `parameters`."
@generated function like(::Val{record}, value::T, parameters::Real...) where {record,T<:Float}
    operands = [[:(Float64(parameters[$i])) for i in eachindex(parameters)]; :(Float64(value))]
    return :(T(ccall($("extern ligase_like_$record"), llvmcall, Float64, ($(fill(Float64, length(operands))...),), $(operands...))))
end

"`value`, with the derivative of `source`, which may be infinite or differ from it."
with_value(source::Real, value::Float) = like(Val(:with_value), value, source, detach(value))

"What Julia's own method gives for these arguments, as a constant."
plain_value(f::F, arguments::Vararg{Any,N}) where {F,N} = original(f, map(ignore_derivatives, arguments)...)

"Whether the plugin finds that `x` may depend on an active input. When it is unsure, it may."
is_varied(x::AnyFloat) = ccall("extern ligase_is_varied", llvmcall, Int64, (Float64,), x) != 0
is_varied(z::Complex) = is_varied(real(z)) || is_varied(imag(z))
is_varied(::Any) = false

"1 in a derivative, and 2 in a second derivative."
derivative_order() = ccall("extern __enzyme_iter", llvmcall, Int, (Int, Int), 0, 1)

"A test that loses no derivative."
on_values(test::F, operands::Vararg{Any,N}) where {F,N} = test(map(ignore_derivatives, operands)...)
on_values(test::F, A::AbstractArray) where {F} = observe(test, A)::Bool

"A test for a special value, which only a constant passes."
unless_varied(test::F, x::Any, others::Vararg{Any,N}) where {F,N} = on_values(test, x, others...) && !is_varied(x)
