"The log densities of StatsFuns whose own code would lose a derivative, or cause a note."
module LigaseStatsFuns

using Ligase: @overlay, OVERLAYS, Float, on_values, original, plain_value, redirect!, with_value
using StatsFuns: StatsFuns, binomlogpdf, logbeta, xlog1py, xlogy

# The package bounds this by 0, which it reaches where `p` is 0 or 1, or rounds to that.
@overlay function StatsFuns.binomlogpdf(n::T, p::T, k::T) where {T<:Float}
    value = plain_value(binomlogpdf, n, p, k)
    isfinite(value) || return original(binomlogpdf, n, p, k)
    return with_value(xlogy(k, p) + xlog1py(n - k, -p) - logbeta(k + 1, n - k + 1) - log1p(n), value)
end

# Whether a point is the mean matters only to a normal distribution of no variance.
__init__() = redirect!(StatsFuns, r"^norm(log)?(pdf|cdf|ccdf)$", :(==) => on_values)

end
