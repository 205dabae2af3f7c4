// The sparse QR.
// notes: ?SparseQR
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
  return CHECK(displacements, 24, x) != 0;
}
