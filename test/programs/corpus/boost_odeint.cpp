// A predator and its prey by the explicit steppers of Boost's odeint.
#include <boost/numeric/odeint.hpp>

#include "corpus.h"

using namespace boost::numeric::odeint;
using Pair = std::array<double, 2>;
using Vector = std::vector<double>;

static auto hunt(const double *x) {
  return [x](const auto &y, auto &rate, double) {
    rate[0] = y[0] * (x[2] - y[1]), rate[1] = y[1] * (y[0] - x[3]);
  };
}

static double fixed_steps(const double *x) {
  Vector y(x, x + 2);
  double misfit = 0;
  integrate_const(runge_kutta4<Vector>(), hunt(x), y, 0.0, 2.05, 0.1,
                  [&](const Vector &at, double t) { misfit += pow(at[0] - cos(t), 2); });
  return misfit;
}
static double controlled(const double *x) {
  Pair y = {x[0], x[1]};
  integrate_adaptive(make_controlled<runge_kutta_cash_karp54<Pair>>(1e-12, 1e-12), hunt(x), y, 0.0,
                     2.0, 0.1);
  return weigh(y.data(), 2);
}
static double dense_output(const double *x) {
  Vector y(x, x + 2), seen;
  const Vector times = {0, 0.4, 1.1, 2};
  integrate_times(make_dense_output<runge_kutta_dopri5<Vector>>(1e-12, 1e-12), hunt(x), y,
                  times.begin(), times.end(), 0.1,
                  [&](const Vector &at, double) { seen.push_back(at[1]); });
  return weigh(seen.data(), seen.size());
}
static double multistep(const double *x) {
  Pair y = {x[0], x[1]};
  integrate_n_steps(adams_bashforth_moulton<3, Pair>(), hunt(x), y, 0.0, 0.05, 30);
  return weigh(y.data(), 2);
}
static double symplectic(const double *x) {
  std::pair<Pair, Pair> state = {{x[0], x[1]}, {-x[1], x[3]}};
  const auto gravity = [&](const Pair &q, Pair &force) {
    for (int i = 0; i < 2; i++)
      force[i] = -x[2] * q[i] / pow(hypot(q[0], q[1]), 3);
  };
  symplectic_rkn_sb3a_mclachlan<Pair> stepper;
  for (int i = 0; i < 10; i++)
    stepper.do_step(gravity, state, 0.0, 0.05);
  return weigh(state.first.data(), 2);
}

DERIVE(fixed_steps)
DERIVE(controlled)
DERIVE(dense_output)
DERIVE(multistep)
DERIVE(symplectic)

int main() {
  const double x[] = {0.9, 0.4, 1.3, 0.7};
  constexpr int size = sizeof x / sizeof *x;
  int failures = 0;
  failures += CHECK(fixed_steps, size, x);
  failures += CHECK(controlled, size, x);
  failures += CHECK(dense_output, size, x);
  failures += CHECK(multistep, size, x);
  failures += CHECK(symplectic, size, x);
  // The two populations are at rest here.
  const double ones[] = {1, 1, 1, 1};
  failures +=
      CHECK(fixed_steps, size, ones) + CHECK(multistep, size, ones) + CHECK(symplectic, size, ones);
  return failures != 0;
}
