// flags: -std=c++20
// Functions of arrays at zeros, ones and whole exponents, where Eigen's packets choose a constant,
// and an interpolation between equal ends and a complex power on the real axis, where the C++ library does.
#include <Eigen/Core>

#include "corpus/corpus.h"

using Eight = Eigen::Array<double, 8, 1>;
using Floats = Eigen::Array<float, 8, 1>;

static double powers(const double *x) {
  const Eight base = Eight::Map(x), exponent = Eight::Map(x + 8);
  return weigh(base.pow(exponent)) + weigh(base.pow(2.5)) + weigh(base.log());
}

static double near_zero(const double *x) {
  const Floats t = Eight::Map(x + 8).cast<float>();
  return weigh(t.expm1()) + weigh((t * t + t).log1p());
}

static double interpolated(const double *x) {
  return std::lerp(x[0], x[1], x[3]) * std::lerp(x[2], x[3], x[0]);
}

static double on_real_axis(const double *x) {
  const std::complex<double> z(x[2], x[8]);
  return weigh(std::pow(z, x[6])) + weigh(std::pow(x[6], z));
}

DERIVE(on_real_axis)
DERIVE(powers)
DERIVE(near_zero)
DERIVE(interpolated)

int main() {
  const double x[] = {1, 1, 2, 0.5, 1, 2, 1.5, 1, 0, 1, 1, 0, 2, 2, 0.5, 0.3};
  return CHECK(powers, 16, x) + CHECK_SINGLE(near_zero, 16, x) + CHECK(interpolated, 16, x) +
         CHECK(on_real_axis, 16, x);
}
