// A stiff system by odeint's Rosenbrock method, which solves with uBLAS.
// That drops the zeros of a Jacobian, and counts as the program's own code.
// notes: ?matrix_assign
#include <boost/numeric/odeint.hpp>

#include "corpus.h"

using namespace boost::numeric;
using Vector = ublas::vector<double>;

static double rosenbrock(const double *x) {
  const auto rates = [&](const Vector &y, Vector &rate, double) {
    rate[0] = -100 * x[2] * y[0] + y[1] * y[1], rate[1] = y[0] - x[3] * y[1];
  };
  const auto jacobian = [&](const Vector &y, ublas::matrix<double> &j, double, Vector &by_time) {
    j(0, 0) = -100 * x[2], j(0, 1) = 2 * y[1], j(1, 0) = 1, j(1, 1) = -x[3];
    by_time[0] = by_time[1] = 0;
  };
  Vector y(2);
  y[0] = x[0], y[1] = x[1];
  odeint::integrate_n_steps(odeint::rosenbrock4<double>(), std::make_pair(rates, jacobian), y, 0.0,
                            0.05, 10);
  return weigh(&y[0], 2);
}

DERIVE(rosenbrock)

int main() {
  const double x[] = {0.9, 0.4, 1.3, 0.7};
  constexpr int size = sizeof x / sizeof *x;
  const double at_rest[] = {0, 0, 1, 1};
  return CHECK(rosenbrock, size, x) + CHECK(rosenbrock, size, at_rest) != 0;
}
