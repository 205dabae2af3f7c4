// The sparse QR.
#include "springs.h"

#include "corpus.h"

static double displacements(const double *x) {
  const Eigen::SparseQR<Stiffness, Eigen::COLAMDOrdering<int>> solver(springs(x));
  return weigh(Eigen::VectorXd(solver.solve(loads(x))));
}

DERIVE(displacements)

int main() {
  double x[24];
  check_fill(24, x);
  int failures = CHECK(displacements, 24, x);
  // The springs are alike, and only one mass has a load.
  std::fill_n(x, 24, 0), x[masses + 2] = 1;
  failures += CHECK(displacements, 24, x);
  return failures != 0;
}
