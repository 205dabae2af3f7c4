using Distributions

# Locations of 0, scales and shapes of 1, and points at the centre.
@derivatives (x=[0.0, 1.0, 1.0, 0.5, 2.0],) begin
    (logpdf(Normal(x[1], x[2]), 0.0), logpdf(TDist(x[2]), x[1]), logpdf(Logistic(x[1], x[2]), 0.0), logpdf(LogNormal(x[1], x[2]), x[3]))
    (logpdf(Gamma(x[2], x[3]), x[2]), logpdf(Beta(x[2], x[3]), x[4]), logpdf(Weibull(x[2], x[3]), 1.0), logpdf(InverseGamma(x[2], x[3]), x[5]))
    (logpdf(Poisson(x[2]), 0), logpdf(Poisson(x[2]), 3), logpdf(Binomial(5, x[4]), 0), logpdf(NegativeBinomial(x[2], x[4]), 0))
    (logpdf(VonMises(x[1], x[2]), x[4]), logpdf(Skellam(x[2], x[3]), -2), logpdf(truncated(Normal(x[1], x[2]), -1.0, x[5]), x[4]))
    (d = GeneralizedExtremeValue(x[4], x[2], x[1]); (logpdf(d, x[5]), pdf(d, x[5]), cdf(d, x[5]), quantile(d, 0.9), median(d)))
    (d = GeneralizedPareto(x[4], x[2], x[1]); (logpdf(d, x[5]), pdf(d, x[5]), cdf(d, x[5]), quantile(d, 0.9), median(d)))
    (d = GeneralizedExtremeValue(x[1], x[2], x[4]); (logpdf(d, x[5]), cdf(d, x[5]), quantile(d, 0.9), mean(d)))
    (d = GeneralizedPareto(x[1], x[2], -x[4] / 2); (logpdf(d, x[5]), cdf(d, x[5]), quantile(d, 0.9)))
    logpdf(MixtureModel([Normal(x[1], x[2]), Normal(0.0, x[3])], [x[4], 1 - x[4]]), 0.0)
end

# Covariances that are identities, as full, diagonal and scalar matrices.
@derivatives (x=[0.0, 1.0, 1.0, 0.5, 2.0],) begin
    logpdf(MvNormal(x[1:2], [x[2] x[1]; x[1] x[3]]), x[4:5])
    (logpdf(MvNormal(x[1:2], Diagonal(x[2:3])), x[4:5]), logpdf(MvNormal(x[1:2], x[2] * I), x[4:5]))
    logpdf(Dirichlet(x[2:3]), [x[4], 1 - x[4]])
    logpdf(Wishart(x[5], [x[2] x[1]; x[1] x[3]]), [x[5] x[4]; x[4] x[2]])
    (logpdf(LKJ(2, x[2]), [1 x[4]; x[4] 1]), logpdf(LKJCholesky(2, x[2]), cholesky([1 x[4]; x[4] 1])))
end

# Moving weight to a component that has none changes the density by the difference of the two.
@test gradient(Reverse, w -> logpdf(MixtureModel([Normal(1.0), Normal(0.0)], [w, 1 - w]), 2.0), 0.0)[1] ≈ exp(1.5) - 1
@test hessian(μ -> logpdf(Logistic(μ, 1.0), 0.0), 0.0) ≈ -1 / 2
@test occursin("do not depend on that shape", refusal_of(() -> gradient(Reverse, ξ -> mean(GeneralizedExtremeValue(0.0, 1.0, ξ)), 0.0)))
