// libstdc++ returns a constant for the length of a vector that is 0.
// flags: -std=c++17
#include "derive.h"
#include <cmath>

static double energy(const double *x) {
  const double length = std::hypot(x[0], 2 * x[1], x[2]);
  return x[0] + 0.5 * length * length;
}
DERIVE(energy)

int main() {
  const double origin[3] = {}, axis[] = {0, 0, 2}, along[] = {1, 1, 1};
  // This is right or NaN, since the square cannot be seen where the length is not inlined.
  const double second =
      __enzyme_fwddiff((void *)energy_tangent, enzyme_dup, origin, along, enzyme_const, along);
  return CHECK(energy, 3, origin) + CHECK(energy, 3, axis) +
             named_failures("the second derivative", std::abs(second - 6) > 1e-15) !=
         0;
}
