// Eigen's vectorised kernels, which compute on the bits of floats and in assembly.
#include "derive.h"
#include <Eigen/Dense>

using Eigen::ArrayXd;
using Eigen::ArrayXf;
using Eigen::MatrixXd;
constexpr int size = 19;

static ArrayXd array(const double *x) { return ArrayXd::Map(x, size); }
static ArrayXf floats(const double *x) { return array(x).cast<float>(); }

static double exponentials(const double *x) { return array(x).exp().sum(); }
static double logarithms(const double *x) { return (3 + array(x) * 2).log().sum(); }
static double roots(const double *x) {
  return array(x).abs().sqrt().maxCoeff() + (2 + array(x)).rsqrt().prod();
}
static double choices(const double *x) {
  return (array(x) > 0).select(array(x).square(), -array(x)).min(0.5).sum();
}
static double singles(const double *x) {
  const ArrayXf a = floats(x);
  return (a.exp() + (2 + a).log() + a.sin() * a.cos() + a.tanh() + (2 + a).sqrt()).sum();
}
static double complexes(const double *x) {
  const Eigen::Map<const Eigen::Matrix3cd> z(reinterpret_cast<const std::complex<double> *>(x));
  const Eigen::MatrixXcd a = z;
  return (a * a.adjoint() * a).sum().real() +
         (a.array() / (a.array().conjugate() + 3)).sum().imag();
}

DERIVE(exponentials)
DERIVE(logarithms)
DERIVE(roots)
DERIVE(choices)
DERIVE(singles)
DERIVE(complexes)

int main() {
  double x[size];
  for (int i = 0; i < size; i++)
    x[i] = (i % 2 ? -1 : 1) * (0.12 + 0.04 * i);
  int failures = CHECK(exponentials, size, x) + CHECK(logarithms, size, x) + CHECK(roots, size, x);
  failures += CHECK(choices, size, x) + CHECK_SINGLE(singles, size, x) + CHECK(complexes, size, x);
  return failures != 0;
}
