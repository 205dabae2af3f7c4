// Transforms, projections, and lines, planes and boxes.
#include <Eigen/Geometry>

#include "corpus.h"

using namespace Eigen;

static double arm(const double *x) {
  Isometry3d pose = Isometry3d::Identity();
  for (int joint = 0; joint < 4; joint++)
    pose = pose * AngleAxisd(x[joint], Vector3d::Unit(joint % 3)) *
           Translation3d(Vector3d(x + 4 + 3 * joint));
  return weigh(pose.inverse() * Vector3d(x + 16));
}
static double affine(const double *x) {
  Affine3d map = Translation3d(Vector3d(x)) * Quaterniond(x + 3).normalized() *
                 Scaling(Vector3d(x + 7) + Vector3d::Constant(2));
  map.prescale(2 + x[10]).translate(Vector3d(x + 11));
  return weigh(map.inverse().matrix());
}
static double camera(const double *x) {
  const Projective3d view(Matrix4d::Identity() + 0.2 * Matrix4d(x));
  return weigh((view * Vector3d(x + 16).homogeneous()).hnormalized());
}
static double ray(const double *x) {
  const auto plane = Hyperplane<double, 3>::Through(Vector3d(x), Vector3d(x + 3), Vector3d(x + 6));
  const ParametrizedLine<double, 3> line(Vector3d(x + 9),
                                         (plane.normal() + 0.3 * Vector3d(x + 12)).normalized());
  return weigh(line.intersectionPoint(plane)) + line.distance(Vector3d(x + 15));
}
static double box(const double *x) {
  AlignedBox3d bounds;
  for (int i = 0; i < 3; i++)
    bounds.extend(Vector3d(x + 3 * i) + Vector3d::Constant(2 * i));
  return bounds.volume() + bounds.exteriorDistance(Vector3d(x + 9) - Vector3d::Constant(3));
}

DERIVE(arm)
DERIVE(affine)
DERIVE(camera)
DERIVE(ray)
DERIVE(box)

int main() {
  double x[24];
  check_fill(24, x);
  int failures = 0;
  failures += CHECK(arm, 24, x);
  failures += CHECK(affine, 24, x);
  failures += CHECK(camera, 24, x);
  failures += CHECK(ray, 24, x);
  failures += CHECK(box, 24, x);
  const double zeros[24] = {};
  failures += CHECK(arm, 24, zeros) + CHECK(camera, 24, zeros);
  return failures != 0;
}
