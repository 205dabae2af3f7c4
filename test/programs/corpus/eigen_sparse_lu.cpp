// The supernodal sparse LU.
#include "springs.h"

#include "corpus.h"

static double displacements(const double *x) {
  Stiffness a = springs(x);
  a.coeffRef(0, 1) += x[23];
  Eigen::SparseLU<Stiffness> solver(a);
  return weigh(Eigen::VectorXd(solver.solve(loads(x)))) + solver.logAbsDeterminant();
}

DERIVE(displacements)

int main() {
  double x[24];
  check_fill(24, x);
  return CHECK(displacements, 24, x) != 0;
}
