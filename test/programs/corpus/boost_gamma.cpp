// Boost.Math's gamma and beta functions. Its default policy computes in long double.
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

#include "corpus.h"

namespace math = boost::math;

static double complete(const double *x) {
  return math::tgamma(x[0]) * math::lgamma(x[2]) + math::digamma(x[1]) * math::trigamma(x[3]) +
         math::beta(x[0], x[3]);
}
static double incomplete_gamma(const double *x) {
  return math::gamma_p(x[0], x[1]) + math::gamma_q(x[2], x[3]);
}
static double incomplete_beta(const double *x) { return math::ibeta(x[0], x[1], x[2]); }

DERIVE(complete)
DERIVE(incomplete_gamma)
DERIVE(incomplete_beta)

int main() {
  const double x[] = {2.3, 1.7, 0.4, 3.1};
  constexpr int size = sizeof x / sizeof *x;
  int failures = 0;
  failures += CHECK(complete, size, x);
  failures += CHECK(incomplete_gamma, size, x);
  failures += CHECK(incomplete_beta, size, x);
  const double whole[] = {4, 1, 2, 1}, even[] = {1, 1, 0.5, 1};
  failures += CHECK(complete, size, whole) + CHECK(incomplete_gamma, size, whole) +
              CHECK(incomplete_beta, size, even);
  return failures != 0;
}
