"""
Gives the real functions of SpecialFunctions the derivatives of the plugin's records. The package
still computes each value, but it takes shortcuts at whole numbers and ends its series once the value has converged.
"""
module LigaseSpecialFunctions

using Ligase: @overlay, OVERLAYS, Float, derivative_order, detach, ignore_derivatives, is_varied, like, observe_throwing, plain_result_type, plain_value, with_value
using SpecialFunctions: SpecialFunctions, erfcx, trigamma

const Operand = Union{Float,Base.BitInteger}

"These take so little time that their code is worth compiling into the derivative."
const Quick = Union{(typeof(getproperty(SpecialFunctions, name)) for name in
                     (:erf, :erfc, :erfinv, :erfcinv, :loggamma, :logabsgamma, :digamma, :trigamma, :logabsbeta))...}

"The package's own value, as a constant."
@inline value_of(f::F, arguments::Vararg{Any,N}) where {F,N} =
    f isa Quick ? plain_value(f, arguments...) : observe_throwing(f, arguments...)::plain_result_type(typeof((f, arguments...)))

for (arity, bindings) in [
    1 => [:erf => :erf, :erfc => :erfc, :erfinv => :erf_inv, :erfcinv => :erfc_inv, :gamma => :tgamma,
          :loggamma => :lgamma, :digamma => :digamma, :trigamma => :trigamma, :zeta => :zeta],
    2 => [:beta => :beta, :gamma => :gamma_upper, :polygamma => :polygamma, :besselj => :bessel_j, :bessely => :bessel_y,
          :besseli => :bessel_i, :besselk => :bessel_k, :sphericalbesselj => :spherical_j, :sphericalbessely => :spherical_y],
], (f, record) in bindings
    parameters = arity == 1 ? [:(x::Float)] : [:(a::Operand), :(x::Operand)]
    names = [parameter.args[1] for parameter in parameters]
    @eval @overlay SpecialFunctions.$f($(parameters...)) = like($(Val(record)), value_of(SpecialFunctions.$f, $(names...)), $(names...))
end

"The logarithm of the magnitude of the gamma function."
magnitude(x::Real) = first(SpecialFunctions.logabsgamma(float(x)))

@overlay function SpecialFunctions.logabsgamma(x::Float)
    value, sign = value_of(SpecialFunctions.logabsgamma, x)
    return like(Val(:lgamma), value, x), sign
end

@overlay function SpecialFunctions.logabsbeta(a::T, b::T) where {T<:Float}
    value, sign = value_of(SpecialFunctions.logabsbeta, a, b)
    return with_value(magnitude(a) + magnitude(b) - magnitude(a + b), value), sign
end

@overlay function SpecialFunctions.gamma_inc(a::Operand, x::Operand, accuracy::Integer)
    p, q = value_of(SpecialFunctions.gamma_inc, a, x, accuracy)
    return like(Val(:gamma_p), p, a, x), like(Val(:gamma_q), q, a, x)
end

@overlay function SpecialFunctions.beta_inc(a::Operand, b::Operand, x::Operand)
    p, q = value_of(SpecialFunctions.beta_inc, a, b, x)
    return like(Val(:beta_p), p, a, b, x), like(Val(:beta_q), q, a, b, x)
end

@overlay function SpecialFunctions.beta_inc_inv(a::Operand, b::Operand, p::Operand)
    x, y = value_of(SpecialFunctions.beta_inc_inv, a, b, p)
    return like(Val(:beta_p_inv), x, a, b, p), like(Val(:beta_p_inv_rest), y, a, b, p)
end

# These take a number and its distance from 1. The derivative is by the smaller, which has the digits.

@overlay function SpecialFunctions.gamma_inc_inv(a::Operand, p::Operand, q::Operand)
    x = value_of(SpecialFunctions.gamma_inc_inv, a, p, q)
    return p <= q ? like(Val(:gamma_p_inv), x, a, p) : like(Val(:gamma_q_inv), x, a, q)
end

for f in (:beta_inc, :beta_inc_inv)
    @eval @overlay SpecialFunctions.$f(a::Operand, b::Operand, x::Operand, y::Operand) =
        map(with_value, x <= y ? SpecialFunctions.$f(a, b, x) : reverse(SpecialFunctions.$f(b, a, y)),
            value_of(SpecialFunctions.$f, a, b, x, y))
end

@overlay SpecialFunctions.ellipk(m::Float) = like(Val(:carlson_f), value_of(SpecialFunctions.ellipk, m), 0, 1 - m, 1)
@overlay function SpecialFunctions.ellipe(m::Float)
    value = value_of(SpecialFunctions.ellipe, m)
    return 2 * like(Val(:carlson_g), value / 2, 0, 1 - m, 1)
end

"""
`y`, with the derivatives of the function through (`x`, `y`) that has this `slope`. A step by the
midpoint rule is exact up to the second order.
"""
function with_slope(slope::F, x::T, y::T) where {F,T<:Float}
    isfinite(x) || return y
    start = detach(x)
    step = x - start
    return with_value(slope(start + step / 2, y + slope(start, y) * step / 2) * step, y)
end

# This is `besseli` over `exp(abs(x))`, which would overflow apart. By `x` alone, its neighbours give its derivatives.
@overlay function SpecialFunctions.besselix(ν::Operand, x::Float)
    at(order::Real) = value_of(SpecialFunctions.besselix, order, x)
    value = at(ν)
    (is_varied(ν) || !(x > 0)) && return with_value(SpecialFunctions.besseli(ν, x) * exp(-abs(x)), value)
    order, start = ignore_derivatives(ν), detach(x)
    slope = at(order + 1) + (order / start - 1) * value
    # Bessel's equation gives the second derivative.
    curvature = -(2 + 1 / start) * slope + (order^2 / start - 1) / start * value
    step = x - start
    return with_value(derivative_order() > 1 ? step * (slope + step * curvature / 2) : step * slope, value)
end

const BELL = 2 / sqrt(π)

for (f, slope) in [
    :erfcx => :(2x * y - BELL), :erfi => :(BELL * exp(x^2)), :dawson => :(1 - 2x * y),
    :logerfc => :(-BELL / erfcx(x)), :logerfcx => :(2x - BELL / erfcx(x)), :invdigamma => :(inv(trigamma(y))),
    :expint => :(-exp(-x) / x), :expinti => :(exp(x) / x), :sinint => :(like(Val(:sinc), sinc(detach(x) / π), x / π)), :cosint => :(cos(x) / x),
]
    @eval @overlay SpecialFunctions.$f(at::Float) = with_slope((x, y) -> $slope, at, value_of(SpecialFunctions.$f, at))
end

end
