// Integrals by Boost.Math, with active bounds and integrands.
#include <boost/math/quadrature/exp_sinh.hpp>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <boost/math/quadrature/tanh_sinh.hpp>
#include <boost/math/quadrature/trapezoidal.hpp>

#include "corpus.h"

using namespace boost::math::quadrature;

static auto bell(double rate) {
  return [rate](double t) { return exp(-rate * t * t); };
}

static double fixed(const double *x) {
  return gauss<double, 15>::integrate(bell(x[2]), x[0], x[1]);
}
static double adaptive(const double *x) {
  return gauss_kronrod<double, 21>::integrate(bell(x[2]), x[0], 5 * x[1]);
}
static double periodic(const double *x) {
  return trapezoidal([&](double t) { return 1 / (x[1] + x[2] * cos(t)); }, 0.0, 2 * M_PI);
}
static double singular(const double *x) {
  return tanh_sinh<double>().integrate([&](double t) { return exp(x[2] * t) / sqrt(t); }, 0.0,
                                       x[1]);
}
static double unbounded(const double *x) {
  return exp_sinh<double>().integrate(bell(x[2]), x[0], INFINITY);
}

DERIVE(fixed)
DERIVE(adaptive)
DERIVE(periodic)
DERIVE(singular)
DERIVE(unbounded)

int main() {
  const double x[] = {0.37, 1.7, 0.8};
  constexpr int size = sizeof x / sizeof *x;
  int failures = 0;
  failures += CHECK(fixed, size, x);
  failures += CHECK(adaptive, size, x);
  failures += CHECK(periodic, size, x);
  failures += CHECK(singular, size, x);
  failures += CHECK(unbounded, size, x);
  const double whole[] = {0, 2, 1};
  failures += CHECK(fixed, size, whole) + CHECK(adaptive, size, whole) +
              CHECK(periodic, size, whole) + CHECK(unbounded, size, whole);
  return failures != 0;
}
