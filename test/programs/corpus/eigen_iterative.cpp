// Krylov solvers, for a fixed number of steps.
#include "springs.h"

#include "corpus.h"

template <class Solver> static double solved(const double *x) {
  const Stiffness a = springs(x);
  Solver solver(a);
  return weigh(Eigen::VectorXd(solver.setMaxIterations(3).solve(loads(x))));
}

static double conjugate(const double *x) { return solved<Eigen::ConjugateGradient<Stiffness>>(x); }
static double stabilised(const double *x) { return solved<Eigen::BiCGSTAB<Stiffness>>(x); }

DERIVE(conjugate)
DERIVE(stabilised)

int main() {
  double x[24];
  check_fill(24, x);
  int failures = 0;
  failures += CHECK(conjugate, 24, x);
  failures += CHECK(stabilised, 24, x);
  // The springs are alike, and only one mass has a load.
  std::fill_n(x, 24, 0), x[masses + 2] = 1;
  failures += CHECK(conjugate, 24, x) + CHECK(stabilised, 24, x);
  return failures != 0;
}
