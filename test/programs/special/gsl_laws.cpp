// GSL's distributions, by the point and by every real parameter, and to the second order.
// flags: -lgsl -lgslcblas -Werror
// levels: O2
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <initializer_list>

// Outside the support, the first term keeps the gradient from being zero.
#define TAILS(X, name, arguments, ...)                                                             \
  X(exp(a) + gsl_ran_##name##_pdf arguments, __VA_ARGS__)                                          \
  X(exp(a) + gsl_cdf_##name##_P arguments, __VA_ARGS__)                                            \
  X(exp(a) + gsl_cdf_##name##_Q arguments, __VA_ARGS__)
#define LAW(X, name, arguments, point, ...)                                                        \
  TAILS(X, name, arguments, point, __VA_ARGS__)                                                    \
  X(gsl_cdf_##name##_Pinv arguments, 0.3, __VA_ARGS__)                                             \
  X(gsl_cdf_##name##_Qinv arguments, 0.6, __VA_ARGS__)

#define CASES(X)                                                                                   \
  LAW(X, gamma, (a, b, c), 1.2, 2, 1.5)                                                            \
  LAW(X, beta, (a, b, c), 0.4, 2, 3)                                                               \
  LAW(X, fdist, (a, b, c), 1, 4, 6)                                                                \
  LAW(X, lognormal, (a, b, c), 1, 0, 0.8)                                                          \
  LAW(X, weibull, (a, b, c), 1.2, 1.5, 2)                                                          \
  LAW(X, flat, (a, b, c), 0.5, -1, 2)                                                              \
  LAW(X, pareto, (a, b, c), 3, 2, 1.5)                                                             \
  LAW(X, gumbel1, (a, b, c), 0.5, 1.2, 2)                                                          \
  LAW(X, gumbel2, (a, b, c), 1.5, 2, 1.2)                                                          \
  LAW(X, chisq, (a, b), 1.5, 4)                                                                    \
  LAW(X, tdist, (a, b), 0, 3)                                                                      \
  LAW(X, gaussian, (a, b), 0.5, 2)                                                                 \
  LAW(X, cauchy, (a, b), 1, 2)                                                                     \
  LAW(X, exponential, (a, b), 1, 2)                                                                \
  LAW(X, rayleigh, (a, b), 1, 2)                                                                   \
  LAW(X, laplace, (a, b), -0.7, 2)                                                                 \
  LAW(X, logistic, (a, b), 0, 2)                                                                   \
  LAW(X, ugaussian, (a), 0, 0)                                                                     \
  TAILS(X, gamma, (a, b, c), -1, 2, 1)                                                             \
  TAILS(X, beta, (a, b, c), 1.5, 2, 3)                                                             \
  TAILS(X, pareto, (a, b, c), 1, 2, 1.5)                                                           \
  TAILS(X, exponential, (a, b), -1, 2)                                                             \
  TAILS(X, rayleigh, (a, b), -1, 2)                                                                \
  TAILS(X, laplace, (a, b), 0.7, 2)                                                                \
  TAILS(X, flat, (a, b, c), 3, -1, 2)                                                              \
  TAILS(X, chisq, (a, b), -1, 4)                                                                   \
  TAILS(X, poisson, (2, a), 1.5)                                                                   \
  TAILS(X, poisson, (0, a), 1.5)                                                                   \
  TAILS(X, geometric, (3, a), 0.3)                                                                 \
  TAILS(X, geometric, (0, a), 0.3)                                                                 \
  TAILS(X, binomial, (2, a, 5), 0.3)                                                               \
  TAILS(X, binomial, (5, a, 5), 0.3)                                                               \
  TAILS(X, binomial, (6, a, 5), 0.3)                                                               \
  TAILS(X, negative_binomial, (2, a, b), 0.3, 3)                                                   \
  TAILS(X, pascal, (2, a, 3), 0.3)                                                                 \
  X(gsl_ran_erlang_pdf(a, b, c), 1.2, 1.5, 3)                                                      \
  X(exp(a) + gsl_ran_bernoulli_pdf(0, a) + 2 * gsl_ran_bernoulli_pdf(1, a), 0.3)

#define WITH_CURVATURES
#include "cases.h"

int main() { return check_cases() + check_curvatures() != 0; }
