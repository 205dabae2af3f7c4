// Models of GSL's densities, distribution functions and quantiles. X is the point or the
// probability, and A and B are the parameters in the library's order.
#include "Gsl.h"

using namespace ligase::rt;

namespace {

/// The standard normal quantile of the upper tail, whose value is `V`.
double normalBeyond(double Level, double V) {
  return M_SQRT2 * like_erfc_inv(2 * Level, V * M_SQRT1_2);
}

double laplaceTail(double X) { return X > 0 ? exp(-X) / 2 : 1 - exp(X) / 2; }
double laplaceQuantile(double Level) { return Level < 0.5 ? log(2 * Level) : -log(2 - 2 * Level); }
double logistic(double X) { return X > 0 ? 1 / (1 + exp(-X)) : exp(X) / (1 + exp(X)); }
double logit(double Level) { return log(Level) - log1p(-Level); }

} // namespace

/// Outside the support a density and its integrals are constant.
#define LIGASE_GSL_TAILS(Name, Word, IsOutside, Density, Lower, Upper)                             \
  LIGASE_GSL(ran_##Name##_pdf, Word, (IsOutside) ? V : (Density))                                  \
  LIGASE_GSL(cdf_##Name##_P, Word, (IsOutside) ? V : (Lower))                                      \
  LIGASE_GSL(cdf_##Name##_Q, Word, (IsOutside) ? V : (Upper))
#define LIGASE_GSL_QUANTILES(Name, Word, Lower, Upper)                                             \
  LIGASE_GSL(cdf_##Name##_Pinv, Word, Lower)                                                       \
  LIGASE_GSL(cdf_##Name##_Qinv, Word, Upper)

/// The last operands are those of the records of `Law`, but for the value.
#define LIGASE_GSL_TAILS_LIKE(Name, Word, IsOutside, Law, ...)                                     \
  LIGASE_GSL_TAILS(Name, Word, IsOutside, like_##Law##_pdf(__VA_ARGS__, V),                        \
                   like_##Law##_cdf(__VA_ARGS__, V), like_##Law##_upper_cdf(__VA_ARGS__, V))
#define LIGASE_GSL_QUANTILES_LIKE(Name, Word, Law, ...)                                            \
  LIGASE_GSL_QUANTILES(Name, Word, like_##Law##_quantile(__VA_ARGS__, V),                          \
                       like_##Law##_upper_quantile(__VA_ARGS__, V))
#define LIGASE_GSL_LIKE(Name, Word, IsOutside, Law, ...)                                           \
  LIGASE_GSL_TAILS_LIKE(Name, Word, IsOutside, Law, __VA_ARGS__)                                   \
  LIGASE_GSL_QUANTILES_LIKE(Name, Word, Law, __VA_ARGS__)

// clang-format off
LIGASE_GSL_LIKE(gamma, XAB, X < 0, gamma, A, B, X)
LIGASE_GSL_LIKE(chisq, XA, X < 0, chi_squared, A, X)
LIGASE_GSL_LIKE(beta, XAB, X < 0 || X > 1, beta, A, B, X)
LIGASE_GSL_LIKE(tdist, XA, false, students_t, A, X)
LIGASE_GSL_LIKE(fdist, XAB, X < 0, fisher_f, A, B, X)
LIGASE_GSL_LIKE(lognormal, XAB, X <= 0, lognormal, A, B, X)
LIGASE_GSL_LIKE(weibull, XAB, X < 0, weibull, B, A, X)
LIGASE_GSL(ran_erlang_pdf, XAB, X <= 0 ? V : like_gamma_pdf(B, A, X, V))

LIGASE_GSL_TAILS_LIKE(poisson, KA, false, poisson, A, K)
LIGASE_GSL_TAILS_LIKE(geometric, KA, K == 0, geometric, A, K - 1)
LIGASE_GSL_TAILS_LIKE(binomial, KAM, K > M, binomial, M, A, K)
LIGASE_GSL_TAILS_LIKE(negative_binomial, KAB, false, negative_binomial, B, A, K)
LIGASE_GSL_TAILS_LIKE(pascal, KAM, false, negative_binomial, M, A, K)
LIGASE_GSL(ran_bernoulli_pdf, KA, K > 1 ? V : K == 1 ? A : -A)

LIGASE_GSL_TAILS(ugaussian, X, false, OfBell * bell(X), normalTail(-X), normalTail(X))
LIGASE_GSL_QUANTILES(ugaussian, X, -normalBeyond(X, -V), normalBeyond(X, V))
LIGASE_GSL_TAILS(gaussian, XA, false,
                 OfBell * bell(X / A) / fabs(A), normalTail(-X / A), normalTail(X / A))
LIGASE_GSL_QUANTILES(gaussian, XA, -A * normalBeyond(X, -V / withValue(0.0, A)),
                     A * normalBeyond(X, V / withValue(0.0, A)))

LIGASE_GSL_TAILS(cauchy, XA, false, A / (M_PI * (A * A + X * X)),
                 like_cauchy_cdf(0, A, X, V), like_cauchy_upper_cdf(0, A, X, V))
LIGASE_GSL_QUANTILES_LIKE(cauchy, XA, cauchy, 0, A, X)
LIGASE_GSL_TAILS(exponential, XA, X < 0, exp(-X / A) / A, -exp(-X / A), exp(-X / A))
LIGASE_GSL_QUANTILES(exponential, XA, -A * log1p(-X), -A * log(X))
LIGASE_GSL(ran_rayleigh_pdf, XA, X < 0 ? V : X / (A * A) * bell(X / A))
// The library's integrals are even functions of the point.
LIGASE_GSL(cdf_rayleigh_P, XA, -bell(X / A))
LIGASE_GSL(cdf_rayleigh_Q, XA, bell(X / A))
LIGASE_GSL_QUANTILES_LIKE(rayleigh, XA, weibull, 2, M_SQRT2 * A, X)
LIGASE_GSL_TAILS(laplace, XA, false,
                 exp(-fabs(X) / A) / (2 * A), laplaceTail(-X / A), laplaceTail(X / A))
LIGASE_GSL_QUANTILES(laplace, XA, A * laplaceQuantile(X), -A * laplaceQuantile(X))
LIGASE_GSL_TAILS(logistic, XA, false,
                 logistic(X / A) * logistic(-X / A) / fabs(A), logistic(X / A), logistic(-X / A))
LIGASE_GSL_QUANTILES(logistic, XA, A * logit(X), -A * logit(X))
LIGASE_GSL_TAILS(flat, XAB, X < A || X > B,
                 withLogarithm(-log(B - A), V), (X - A) / (B - A), (B - X) / (B - A))
LIGASE_GSL_QUANTILES(flat, XAB, A + X * (B - A), B - X * (B - A))
LIGASE_GSL_TAILS(pareto, XAB, X < B, A / X * pow(B / X, A), -pow(B / X, A), pow(B / X, A))
LIGASE_GSL_QUANTILES(pareto, XAB, B * exp(-log1p(-X) / A), B * exp(-log(X) / A))
LIGASE_GSL_TAILS(gumbel1, XAB, false, withLogarithm(log(A * B) - A * X - B * exp(-A * X), V),
                 exp(-B * exp(-A * X)), -exp(-B * exp(-A * X)))
LIGASE_GSL_QUANTILES(gumbel1, XAB, log(-B / log(X)) / A, log(-B / log1p(-X)) / A)
LIGASE_GSL_TAILS(gumbel2, XAB, X <= 0,
                 withLogarithm(log(A * B) - (A + 1) * log(X) - B * pow(X, -A), V),
                 exp(-B * pow(X, -A)), -exp(-B * pow(X, -A)))
LIGASE_GSL_QUANTILES(gumbel2, XAB, pow(-B / log(X), 1 / A), pow(-B / log1p(-X), 1 / A))
// clang-format on
