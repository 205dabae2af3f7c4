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
  int failures = CHECK(displacements, 24, x);
  // The springs are alike, and only one mass has a load.
  std::fill_n(x, 24, 0), x[masses + 2] = 1;
  failures += CHECK(displacements, 24, x);
  return failures != 0;
}
