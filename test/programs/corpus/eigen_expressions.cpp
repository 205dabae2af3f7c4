// Small expressions of fixed size, whose scalars the optimiser moves together with addresses.
#include <Eigen/Dense>

#include "corpus.h"

using namespace Eigen;

static double combination(const double *x) {
  const Vector4d a(x), b(x + 4), c = x[8] * a + x[9] * b;
  return c.squaredNorm();
}
static double rank_one(const double *x) {
  Matrix4d a(x);
  a.noalias() += x[16] * Vector4d(x + 17) * Vector4d(x + 21).transpose();
  return weigh(a);
}
static double kalman_update(const double *x) {
  const Matrix4d root(x), p = root * root.transpose() + Matrix4d::Identity();
  const Matrix<double, 2, 4> h(x + 16);
  const Matrix<double, 4, 2> gain =
      p * h.transpose() * (h * p * h.transpose() + Matrix2d::Identity()).inverse();
  return weigh((Matrix4d::Identity() - gain * h) * p) + weigh(gain * Vector2d(x + 24));
}
static double stress(const double *x) {
  const Matrix3d f = Matrix3d::Identity() + 0.3 * Matrix3d(x), back = f.inverse().transpose();
  return weigh(x[9] * (f - back) + x[10] * log(f.determinant()) * back);
}
static double blocks(const double *x) {
  Matrix<double, 6, 6> a(x);
  a.topLeftCorner<3, 3>() -= x[36] * a.bottomRightCorner<3, 3>();
  a.row(4).swap(a.row(1));
  a.diagonal() *= x[37];
  return weigh((a.rowwise() - a.colwise().mean()) * Vector<double, 6>(x + 38));
}
static double softmax(const double *x) {
  const Map<const Array<double, 5, 4, RowMajor>> scores(x);
  const Array<double, 5, 4> raised = (scores.colwise() - scores.rowwise().maxCoeff()).exp();
  return weigh(raised.colwise() / raised.rowwise().sum());
}
static double inverted(const double *x) {
  return weigh((Matrix4d(x) + 3 * Matrix4d::Identity()).inverse());
}

DERIVE(combination)
DERIVE(rank_one)
DERIVE(kalman_update)
DERIVE(stress)
DERIVE(blocks)
DERIVE(softmax)
DERIVE(inverted)

int main() {
  double x[48];
  check_fill(48, x);
  int failures = 0;
  failures += CHECK(combination, 48, x);
  failures += CHECK(rank_one, 48, x);
  failures += CHECK(kalman_update, 48, x);
  failures += CHECK(stress, 48, x);
  failures += CHECK(blocks, 48, x);
  failures += CHECK(softmax, 48, x);
  failures += CHECK(inverted, 48, x);
  return failures != 0;
}
