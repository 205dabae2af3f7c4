// Eigen's vector kernels, which treat floats as integers and pairs of floats as doubles.
#include "derive.h"

#include <Eigen/Dense>

using namespace Eigen;

static double float_sines(const double *x) {
  const Vector4f angles = Vector4d::Map(x).cast<float>();
  return Vector4f(angles.array().sin()).dot(angles);
}

static double complex_outer_product(const double *x) {
  Vector4cf left;
  Vector3cf right;
  for (int i = 0; i < 4; i++)
    left[i] = std::complex<float>(float(x[2 * i]), float(x[2 * i + 1]));
  for (int i = 0; i < 3; i++)
    right[i] = std::complex<float>(float(x[8 + 2 * i]), float(x[9 + 2 * i]));
  const Matrix<std::complex<float>, 4, 3> product = left * right.transpose();
  double sum = 0;
  for (int i = 0; i < product.size(); i++)
    sum += (0.4 + 0.03 * i) * (product(i).real() + 0.7 * product(i).imag());
  return sum;
}

// With wide packets Eigen aligns its blocks itself, and keeps an address before the entries.
static double aligned_copy(const double *x) {
  const MatrixXd copy = MatrixXd::Map(x, 4, 4);
  return (3 * copy).array().exp().sum();
}

DERIVE(float_sines)
DERIVE(complex_outer_product)
DERIVE(aligned_copy)

int main() {
  double x[16];
  check_fill(16, x);
  return CHECK_SINGLE(float_sines, 4, x) + CHECK_SINGLE(complex_outer_product, 14, x) +
             CHECK(aligned_copy, 16, x) !=
         0;
}
