// A derivative that cannot be had stops the program, and says why.
// RUN: %clangxx -O1 %s -o %t
// RUN: not --crash %t 0 2>&1 | FileCheck %s --check-prefix=FAR
// RUN: not --crash %t 1 2>&1 | FileCheck %s --check-prefix=SINGULAR
// RUN: not --crash %t 2 2>&1 | FileCheck %s --check-prefix=STALLED
// FAR: ligase::root: the solver has not converged: by the residual, its result is off by 5.0e-01
// SINGULAR: ligase::root: the solution has no derivative, since {{.*}} is singular
// STALLED: ligase::root: the derivative's linear system of order 3000 does not converge

#include <ligase/ligase.hpp>

using Reals = std::vector<double>;

// Restarted GMRES makes no progress on a cyclic shift.
static Reals shifted(const Reals &x, double p) {
  Reals r(x.size());
  for (std::size_t i = 0; i < x.size(); ++i)
    r[i] = x[(i + 1) % x.size()] - (i == 0 ? p : 0);
  return r;
}

int main(int, char **arguments) {
  const int which = *arguments[1] - '0';
  const auto square = [](double x, double p) { return x * x - p; };
  const auto scalar = [&](double p) {
    return ligase::root(square, [&](double) { return 1.0 - which; }, p);
  };
  const auto large = [](double p) {
    return ligase::root(shifted, [](double) { return Reals(3000); }, p)[1];
  };
  return (which < 2 ? ligase::gradient(scalar, 0.0) : ligase::gradient(large, 0.0)) > 0;
}
