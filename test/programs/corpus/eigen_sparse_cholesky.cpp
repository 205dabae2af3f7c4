// A sparse LDLT with its ordering.
#include "springs.h"

#include "corpus.h"

static double displacements(const double *x) {
  const Eigen::SimplicialLDLT<Stiffness> solver(springs(x));
  return weigh(Eigen::VectorXd(solver.solve(loads(x)))) + solver.vectorD().array().log().sum();
}

DERIVE(displacements)

int main() {
  double x[24];
  check_fill(24, x);
  return CHECK(displacements, 24, x) != 0;
}
