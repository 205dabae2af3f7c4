"""
Distributions has formulas of their own for some values of a parameter, such as a shape of 0 or 1, and those
do not depend on it. Each function here keeps its value, and takes the derivative of a formula that has no such case.
"""
module LigaseDistributions

using Ligase: @overlay, OVERLAYS, DifferentiationError, Float, ignore_derivatives, is_varied, original, plain_value, unless_varied, with_value
using Distributions: Distributions, GeneralizedExtremeValue, GeneralizedPareto, Logistic, MixtureModel
using Distributions: component, logpdf, params, probs
using Random: AbstractRNG

# The package takes the magnitude of `z`, whose kink would spoil the second derivative at the centre.
@overlay function Distributions.logpdf(d::Logistic{<:Float}, x::Real)
    μ, θ = params(d)
    z = (x - μ) / θ
    lower = z > 0 ? -z : z
    return with_value(lower - 2log1p(exp(lower)) - log(θ), plain_value(logpdf, d, x))
end

@overlay function Distributions.lkj_logc0(d::Integer, η::Float)
    value = plain_value(Distributions.lkj_logc0, d, η)
    return d > 1 ? with_value(-Distributions.lkj_onion_loginvconst(d, η), value) : value
end

# The package leaves out a component whose weight is 0.
@overlay function Distributions._mixlogpdf1(d::MixtureModel, x::Any)
    weights = probs(d)
    any(weight -> iszero(ignore_derivatives(weight)), weights) || return original(Distributions._mixlogpdf1, d, x)
    terms = [logpdf(component(d, i), x) for i in eachindex(weights)]
    value = Distributions.logsumexp(log.(ignore_derivatives(weights)) .+ ignore_derivatives(terms))
    total = zero(value)
    for (weight, term) in zip(weights, terms)
        unless_varied(iszero, weight) || ignore_derivatives(term) == -Inf || (total += weight * exp(term - value))
    end
    return with_value(log(total), value)
end

## Extreme values, whose formulas divide by the shape ξ

"Below this, the derivatives of `log1p(u) / u` and `expm1(u) / u` lose digits, and their series have converged."
const SMALL = 1 / 16
const LOG_SERIES, EXP_SERIES = ntuple(k -> (-1)^(k - 1) / k, 17), ntuple(k -> 1 / factorial(k), 12)

"`log1p(ξ z) / ξ`, which is `z` at `ξ = 0`, and its inverse."
deformed_log(ξ::Real, z::Real) = abs(ξ * z) < SMALL ? z * evalpoly(ξ * z, LOG_SERIES) : log1p(ξ * z) / ξ
deformed_exp(ξ::Real, t::Real) = abs(ξ * t) < SMALL ? t * evalpoly(ξ * t, EXP_SERIES) : expm1(ξ * t) / ξ

const Extreme = Union{GeneralizedExtremeValue{<:Float},GeneralizedPareto{<:Float}}

is_interior(d::Extreme, x::Real) = isfinite(x) && 1 + d.ξ * (x - d.μ) / d.σ > 0 && (d isa GeneralizedExtremeValue || x >= d.μ)

# Each formula is in terms of `t`, which has the distribution of shape 0.
for (f, D, formula) in [
    (:logpdf, GeneralizedExtremeValue, :(-log(σ) - (1 + ξ) * t - exp(-t))),
    (:pdf, GeneralizedExtremeValue, :(exp(-(1 + ξ) * t - exp(-t)) / σ)),
    (:logcdf, GeneralizedExtremeValue, :(-exp(-t))),
    (:logpdf, GeneralizedPareto, :(-log(σ) - (1 + ξ) * t)),
    (:logccdf, GeneralizedPareto, :(-t)),
]
    @eval @overlay function Distributions.$f(d::$D{<:Float}, x::Real)
        is_interior(d, x) || return original(Distributions.$f, d, x)
        μ, σ, ξ = params(d)
        t = deformed_log(ξ, (x - μ) / σ)
        return with_value($formula, plain_value(Distributions.$f, d, x))
    end
end

@overlay function Distributions.quantile(d::Extreme, p::Real)
    0 < p < 1 || return original(Distributions.quantile, d, p)
    t = d isa GeneralizedPareto ? -log1p(-p) : -log(-log(p))
    return with_value(d.μ + d.σ * deformed_exp(d.ξ, t), plain_value(Distributions.quantile, d, p))
end
@overlay Distributions.median(d::Extreme) = with_value(Distributions.quantile(d, 0.5), plain_value(Distributions.median, d))

function check_shape(d::Extreme)
    abs(d.ξ) < eps(typeof(d.ξ)) && is_varied(d.ξ) && throw(DifferentiationError(
        "where the shape of an extreme value distribution is 0, the formulas of Distributions for its moments, " *
        "its mode and its samples do not depend on that shape; start from another, or use quantile"))
    return d
end

for f in (:mean, :mode, :var, :skewness, :kurtosis)
    @eval @overlay Distributions.$f(d::GeneralizedExtremeValue{<:Float}) = original(Distributions.$f, check_shape(d))
end
@overlay Base.rand(generator::AbstractRNG, d::Extreme) = original(rand, generator, check_shape(d))

end
