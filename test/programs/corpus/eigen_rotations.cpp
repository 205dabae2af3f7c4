// Quaternions, and the other ways to hold a rotation.
#include <Eigen/Geometry>

#include "corpus.h"

using namespace Eigen;

static Quaterniond unit(const double *x) { return Quaterniond(x).normalized(); }

static double slerp(const double *x) {
  return weigh(unit(x).slerp(0.5 + 0.3 * x[8], unit(x + 4)).coeffs());
}
static double composed(const double *x) {
  return weigh((unit(x) * unit(x + 4).inverse()) * Vector3d(x + 8));
}
static double angle_and_axis(const double *x) {
  const AngleAxisd turn(AngleAxisd(x[0], Vector3d(x + 1).normalized()) *
                        AngleAxisd(x[4], Vector3d::UnitZ()));
  return weigh(turn.angle() * turn.axis());
}
static double through_a_matrix(const double *x) {
  const Matrix3d r = unit(x).toRotationMatrix();
  return weigh(r.eulerAngles(2, 1, 0)) + Quaterniond(r * r).angularDistance(unit(x + 4));
}
static double in_the_plane(const double *x) {
  return weigh(Rotation2Dd(x[0]).slerp(x[1], Rotation2Dd(x[2])) * Vector2d(x + 3));
}
static double single_precision(const double *x) {
  const Quaternionf a = unit(x).cast<float>(), b = unit(x + 4).cast<float>();
  return weigh((a * b.conjugate() * Vector3d(x + 8).cast<float>()).cast<double>());
}

DERIVE(slerp)
DERIVE(composed)
DERIVE(angle_and_axis)
DERIVE(through_a_matrix)
DERIVE(in_the_plane)
DERIVE(single_precision)

int main() {
  double x[16];
  check_fill(16, x);
  int failures = 0;
  failures += CHECK(slerp, 16, x);
  failures += CHECK(composed, 16, x);
  failures += CHECK(angle_and_axis, 16, x);
  failures += CHECK(through_a_matrix, 16, x);
  failures += CHECK(in_the_plane, 16, x);
  failures += CHECK_SINGLE(single_precision, 16, x);
  const double identities[16] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0};
  failures += CHECK(slerp, 16, identities) + CHECK(composed, 16, identities);
  const double whole[16] = {0, 1, 0, 0, 1};
  failures += CHECK(angle_and_axis, 16, whole) + CHECK(in_the_plane, 16, whole);
  return failures != 0;
}
