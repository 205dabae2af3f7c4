// flags: -I/usr/include/eigen3 -DARMA_DONT_USE_WRAPPER
// Functions that are smooth at a tie, and are written in the maxima and minima of libraries.
#include "derive.h"
#include <Eigen/Geometry>
#include <algorithm>
#include <armadillo>

static double softplus(const double *x) {
  return std::max(x[0], 0.0) + std::log1p(std::exp(-std::abs(x[0])));
}
DERIVE(softplus)

// The vector makes the calls into invokes.
static double log_add_exp(const double *x) {
  const std::vector<long double> terms(x, x + 2);
  const long double greater = std::max(terms[0], terms[1]);
  return double(greater + std::log1p(std::exp(std::min(terms[0], terms[1]) - greater)));
}
DERIVE(log_add_exp)

static double centre(const double *x) {
  Eigen::AlignedBox<double, 5> box{Eigen::Vector<double, 5>(x)};
  return box.extend(Eigen::Vector<double, 5>(x + 5))
      .center()
      .dot(Eigen::Vector<double, 5>(1, 2, 3, 4, 5));
}
DERIVE(centre)

static double eigen_ends(const double *x) {
  const Eigen::Vector2d first(x), second(x + 2);
  Eigen::Index at = 0;
  return first.maxCoeff() + first.minCoeff() + 3 * (second.maxCoeff(&at) + second.minCoeff(&at));
}
DERIVE(eigen_ends)

static double armadillo_ends(const double *x) {
  const arma::mat pairs(x, 3, 2);
  const arma::vec first = pairs.row(0).t(), left = pairs.col(0), right = pairs.col(1);
  return first.max() + first.min() + 2 * accu(max(pairs, 1) + min(pairs, 1)) +
         4 * accu(arma::max(left, right) + arma::min(left, right));
}
DERIVE(armadillo_ends)

// A reference that is kept still leads to the operand itself.
static double kept_reference(const double *x) {
  double first = x[0];
  const double second = x[1], &greater = std::max(first, second);
  first = 3 * x[0] + 1;
  return &greater == &first ? greater : 3 * x[0] + 1;
}
DERIVE(kept_reference)

int main() {
  const double zeros[10] = {}, ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  int failures = 0;
  for (const double *x : {zeros, ones})
    failures += CHECK(softplus, 1, x) + CHECK(log_add_exp, 2, x) + CHECK(centre, 10, x) +
                CHECK(eigen_ends, 4, x) + CHECK(armadillo_ends, 6, x) + CHECK(kept_reference, 2, x);
  return failures != 0;
}
