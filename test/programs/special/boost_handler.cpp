// A bound function with an error handler of the user's, and at higher orders.
// flags: -DBOOST_MATH_PROMOTE_DOUBLE_POLICY=false
// levels: LTO
#include <boost/math/special_functions/gamma.hpp>

#include "derive.h"

namespace math = boost::math;

// The handler overwrites what the reverse sweep needs.
static double factor;

template <class T> T math::policies::user_domain_error(const char *, const char *, const T &) {
  factor = 7;
  return 1;
}

static double handled(const double *x) {
  const double product = factor * x[0];
  const auto policy =
      math::policies::make_policy(math::policies::domain_error<math::policies::user_error>());
  return product * math::gamma_p(x[0], x[1], policy) * math::gamma_p(-1.0, 1.0, policy);
}

static double reset_and_handled(const double *x) { return factor = 3, handled(x); }
DERIVE(reset_and_handled)

template <double (*F)(double)> static double slope(double x) {
  return __enzyme_fwddiff((void *)F, x, 1.0);
}

static double log_gamma(double x) { return math::lgamma(x); }
static double lower_tail(double x) { return math::gamma_p(1, x); }

int main() {
  const double x[] = {2, 1};
  factor = 3;
  double gradient[2] = {}, want[2] = {};
  reset_and_handled_gradient(x, want);
  factor = 3;
  __enzyme_autodiff((void *)handled, enzyme_dup, x, gradient);
  int failures = CHECK(reset_and_handled, 2, x) +
                 check_within("with a handler", check_distance(2, gradient, want), 1e-15);
  // A formula has derivatives of every order, and the runtime computes three.
  const double fourth = slope<slope<slope<slope<log_gamma>>>>(1);
  failures += check_within("fourth", fabs(fourth - pow(M_PI, 4) / 15), 1e-14);
  failures += check_within("third", fabs(slope<slope<slope<lower_tail>>>(0) - 1), 1e-15);
  failures += check_within("no fourth", !isnan(slope<slope<slope<slope<lower_tail>>>>(1)), 0);
  return failures != 0;
}
