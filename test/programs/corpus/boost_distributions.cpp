// Densities, distribution functions and quantiles of Boost.Math, by their parameters too.
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/weibull.hpp>

#include "corpus.h"

namespace math = boost::math;

static double normal(const double *x) {
  const math::normal law(x[0], x[1]);
  return pdf(law, x[2]) + cdf(complement(law, x[3])) + quantile(law, x[3]);
}
static double lifetimes(const double *x) {
  return hazard(math::weibull(x[1], x[2]), x[3]) + cdf(math::lognormal(x[0], x[3]), x[1]) +
         pdf(math::gamma_distribution<>(x[2], x[3]), x[1]);
}
static double student(const double *x) { return cdf(math::students_t(x[2]), x[1]); }

DERIVE(normal)
DERIVE(lifetimes)
DERIVE(student)

int main() {
  const double x[] = {0.37, 1.7, 4.6, 0.8};
  constexpr int size = sizeof x / sizeof *x;
  int failures = 0;
  failures += CHECK(normal, size, x);
  failures += CHECK(lifetimes, size, x);
  failures += CHECK(student, size, x);
  const double central[] = {0, 1, 0, 0.5}, ones[] = {0, 1, 1, 1}, median[] = {0, 0, 2, 0};
  failures +=
      CHECK(normal, size, central) + CHECK(lifetimes, size, ones) + CHECK(student, size, median);
  return failures != 0;
}
