"""
LogExpFunctions returns constants at ties, at zeros and in the tails. Each function here keeps its
value, and takes the derivative of a formula that has no such case.
"""
module LigaseLogExpFunctions

using Ligase: @overlay, OVERLAYS, Float, detach, ignore_derivatives, original, plain_value, with_value
using LogExpFunctions: LogExpFunctions, logaddexp, logistic, logsubexp, logsumexp, xexpx, xexpy, xlog1py, xlogx, xlogy

const Operand = Union{Float,Base.BitInteger,Bool}

"What is taken off each exponent. An infinite largest one stays as it is."
shift(largest::Real) = isfinite(largest) ? ignore_derivatives(largest) : zero(largest)

@overlay function LogExpFunctions.logaddexp(x::Operand, y::Operand)
    top = shift(max(x, y))
    return with_value(log(exp(x - top) + exp(y - top)), plain_value(logaddexp, x, y))
end

@overlay function LogExpFunctions.logsubexp(x::Operand, y::Operand)
    low, high = x < y ? promote(x, y) : promote(y, x)
    return with_value(high + log(-expm1(low - high)), plain_value(logsubexp, x, y))
end

@overlay function LogExpFunctions.logsumexp(X::AbstractArray{<:Float}; dims=:)
    fixed = map(detach, X)
    top = shift.(maximum(fixed; dims, init=-eltype(X)(Inf)))
    return with_value.(log.(sum(exp.(X .- top); dims)), original(Core.kwcall, (; dims), logsumexp, fixed))
end
@overlay LogExpFunctions.logsumexp(X::Any) = X isa AbstractArray ? original(logsumexp, X) : logsumexp(collect(X))
@overlay LogExpFunctions.logsumexp!(out::AbstractArray, X::AbstractArray{<:Float}) =
    out .= logsumexp(X; dims=[d for d in 1:ndims(X) if size(out, d) == 1])

# The distance from the nearer limit keeps its digits.
@overlay LogExpFunctions.logistic(x::Float) = with_value(x < 0 ? inv(1 + exp(-x)) : -inv(1 + exp(x)), plain_value(logistic, x))

# Where `x` is zero, the product does not depend on an infinite second factor.
for (f, g) in (:xlogy => log, :xlog1py => log1p, :xexpy => exp)
    @eval @overlay function LogExpFunctions.$f(x::Operand, y::Operand)
        fixed = $g(ignore_derivatives(y))
        is_idle = iszero(ignore_derivatives(x)) && !isfinite(fixed)
        return with_value(is_idle ? x * fixed : x * $g(y), plain_value($f, x, y))
    end
end
@overlay LogExpFunctions.xlogx(x::Float) = xlogy(x, x)
@overlay LogExpFunctions.xexpx(x::Float) = with_value(detach(x) == -Inf ? zero(x) : x * exp(x), plain_value(xexpx, x))

end
