// Boost.Math's distributions by every parameter, at means, medians and whole numbers.
// flags: -DBOOST_MATH_PROMOTE_DOUBLE_POLICY=false
// levels: O0
#include <boost/math/distributions.hpp>

using namespace boost::math;

using Unrounded = policies::policy<policies::discrete_quantile<policies::real>>;

template <class Law> static double at_point(const Law &law, double x) {
  return pdf(law, x) + 2 * cdf(law, x) + 0.7 * cdf(complement(law, x));
}

template <class Law> static double at_level(const Law &law, double p) {
  return quantile(law, p) + 0.3 * quantile(complement(law, p));
}

template <class Law> static double all(const Law &law, double x, double p) {
  return at_point(law, x) + at_level(law, p);
}

#define CASES(X)                                                                                   \
  X(all(normal(a, b), c, d), 0, 1, 0, 0.5)                                                         \
  X(all(lognormal(a, b), c, d), 0, 1, 1, 0.5)                                                      \
  X(all(gamma_distribution<>(a, b), c, d), 2, 3, 6, 0.5)                                           \
  X(all(inverse_gamma(a, b), c, d), 2, 3, 3, 0.25)                                                 \
  X(all(chi_squared(a), c, d), 2, 0, 2, 0.5)                                                       \
  X(all(inverse_chi_squared(a, b), c, d), 4, 2, 1, 0.25)                                           \
  X(all(beta_distribution<>(a, b), c, d), 2, 2, 0.5, 0.5)                                          \
  X(all(beta_distribution<>(a, b), c, d), 1, 3, 0.25, 0.25)                                        \
  X(all(students_t(a), c, d), 4, 0, 0, 0.5)                                                        \
  X(all(students_t(a), c, d), 2, 0, -1, 0.9)                                                       \
  X(all(fisher_f(a, b), c, d), 2, 4, 1, 0.25)                                                      \
  X(all(poisson(a), c, d), 3, 0, 3, 0.3)                                                           \
  X(all(binomial(a, b), c, d), 10, 0.5, 5, 0.3)                                                    \
  X(all(negative_binomial(a, b), c, d), 3, 0.5, 2, 0.3)                                            \
  X(at_level(poisson_distribution<double, Unrounded>(a), d), 3, 0, 0, 0.4)                         \
  X(at_level(binomial_distribution<double, Unrounded>(a, b), d), 10, 0.5, 0, 0.3)                  \
  X(at_level(negative_binomial_distribution<double, Unrounded>(a, b), d), 3, 0.5, 0, 0.3)          \
  X(at_point(poisson(a), 0) + at_point(binomial(4, b), 4) + at_point(geometric(c), 0), 1, 0.5,     \
    0.25)                                                                                          \
  X(all(geometric(a), c, d), 0.25, 0, 1, 0.6)                                                      \
  X(at_point(bernoulli(a), 0) + at_point(bernoulli(b), 1), 0.5, 0.25)                              \
  X(all(exponential(a), c, d), 1, 0, 1, 0.25)                                                      \
  X(all(weibull(a, b), c, d), 1, 2, 2, 0.25)                                                       \
  X(all(rayleigh(a), c, d), 1, 0, 1, 0.25)                                                         \
  X(all(pareto(a, b), c, d), 1, 2, 3, 0.25)                                                        \
  X(all(inverse_gaussian(a, b), c, d), 1, 2, 1, 0.4)                                               \
  X(all(cauchy(a, b), c, d), 1, 2, 1, 0.5)                                                         \
  X(all(skew_normal(a, b, c), 1, d), 1, 2, 0, 0.4)                                                 \
  X(all(logistic(a, b), c, d), 0, 1, 0, 0.5)                                                       \
  X(all(extreme_value(a, b), c, d), 0, 1, 0, 0.5)                                                  \
  X(all(uniform(a, b), c, d), 0, 1, 0.5, 0.25)                                                     \
  X(at_level(triangular(a, b, c), d), -1, 0.5, 3, 0.2)                                             \
  X(hazard(gamma_distribution<>(a, b), c) + chf(students_t(a), d) + median(chi_squared(b)), 1, 2,  \
    1, 0)

#include "cases.h"

int main() { return check_cases() != 0; }
