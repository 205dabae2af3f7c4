using SpecialFunctions

# Whole numbers and halves, where the package has shortcuts.
@derivatives (x=[1.0, 2.0, 0.5, 0.0],) begin
    (loggamma(x[1]), loggamma(x[2]), gamma(2x[2]), logabsgamma(-x[3])[1], digamma(x[1]), trigamma(x[1]), polygamma(2, x[2]))
    (beta(x[1], x[2]), logbeta(x[1], x[2]), logabsbeta(x[1], x[3])[1], zeta(x[2]), invdigamma(x[4]))
    (erf(x[4]), erfc(x[4]), erfinv(x[4]), erfcinv(x[1]), erfcx(x[4]), erfi(x[3]), dawson(x[3]), logerfc(x[4]), logerfcx(x[1]))
    (gamma_inc(x[1], x[2]), gamma_inc(x[3], x[1]), gamma(x[2], x[1]), gamma_inc_inv(x[1], x[3], 1 - x[3]))
    (beta_inc(x[1], x[2], x[3]), beta_inc(x[2], x[2], x[3] + 0.25, 0.75 - x[3]), beta_inc_inv(x[1], x[2], x[3]))
    (besselj(x[1], x[2]), bessely(x[3], x[2]), besseli(1, x[2]), besselk(x[2], x[1]), besselj0(x[4]), sphericalbesselj(1, x[2]))
    (besselix(0, x[1]), besselix(-2, 900x[2]), besselix(0.5, x[3]), besselix(x[3], x[2]), besselix(1, -x[3]))
    (ellipk(x[4]), ellipe(x[4]), ellipk(x[3]), expint(x[1]), expinti(x[1]), sinint(x[4]), cosint(x[1]))
end

@test gradient(Reverse, loggamma, 1.0f0)[1] ≈ -Float32(Base.MathConstants.eulergamma)
@test hessian(x -> loggamma(x[1]) + erfcx(x[2]) + logerfc(x[3]), [1.0, 0, 0]) ≈ Diagonal([π^2 / 6, 2, -4 / π])
@test hessian(x -> besselix(1, x), 2.0) ≈ differences(x -> gradient(Reverse, y -> besselix(1, y), x)[1], (2.0,), (1.0,))
@test gradient(Reverse, x -> besselix(1, x), 0.0) == (0.5,)
@test_throws DomainError gradient(Reverse, loggamma, -0.5)
