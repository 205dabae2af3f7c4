// A function of Boost.Math that is bound to a record keeps its errors, its policies and its other
// results. It has its derivatives at the ends of a support, in every precision, and twice.
// levels: O0 O2
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/exponential.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cerrno>

#include "nested.h"

using namespace boost::math;
namespace math = boost::math;

static double twice(const double *x) {
  return cdf(students_t(x[0]), x[1]) * math::tgamma(x[0]) + gamma_p_inv(x[0], x[2]) * x[0] +
         quantile(normal(x[1], x[0]), x[2]) + math::expm1(x[1]);
}
DERIVE_TWICE(twice)

static double falls_back(const double *x) {
  try {
    return gamma_p(x[0], x[1]);
  } catch (const std::domain_error &) {
    return x[0] * x[1];
  }
}
DERIVE(falls_back)

static double sets_errno(const double *x) {
  errno = 0;
  const double p = gamma_p(
      x[0], x[1], policies::make_policy(policies::domain_error<policies::errno_on_error>()));
  return errno == EDOM ? x[0] * x[1] : p;
}
DERIVE(sets_errno)

static double with_sign(const double *x) {
  int sign = 0;
  const double logarithm = math::lgamma(x[0], &sign);
  return sign * logarithm + double(gamma_q(2, static_cast<long double>(x[1])));
}
DERIVE(with_sign)

static double single(const double *x) {
  const auto shape = float(x[0]), point = float(x[1]);
  return cdf(complement(gamma_distribution<float>(shape, 2), point)) + math::lgamma(shape);
}
DERIVE(single)

static double ends(const double *x) {
  return pdf(binomial(5, x[0]), 1) + cdf(binomial(3, x[1]), 2) + quantile(exponential(x[2]), x[3]) +
         cdf(gamma_distribution<>(x[4], x[5]), 0) + gamma_p(1, x[6]);
}
DERIVE(ends)

static int check_ends() {
  const double x[] = {0, 1, 2, 0, 0.5, 3, 0}, want[] = {5, -3, 0, 0.5, 0, 0, 1};
  double reverse[7] = {}, forward[7] = {};
  ends_gradient(x, reverse);
  for (int i = 0; i < 7; i++) {
    double axis[7] = {};
    axis[i] = 1;
    forward[i] = ends_tangent(x, axis);
  }
  return check_within("ends, in reverse", check_distance(7, reverse, want), 1e-15) +
         check_within("ends", check_distance(7, forward, want), 1e-15);
}

int main() {
  const double special[] = {4, 0, 0.5}, legal[] = {2, 1}, illegal[] = {-2.5, 1};
  int failures = CHECK_TWICE(twice, 3, special) + CHECK_SINGLE(single, 2, legal) + check_ends();
  for (const double *x : {legal, illegal})
    failures += CHECK(falls_back, 2, x) + CHECK(sets_errno, 2, x) + CHECK(with_sign, 2, x);
  return failures != 0;
}
