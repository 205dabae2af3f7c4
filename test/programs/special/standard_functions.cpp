// The special functions of C++17, at whole orders and at 0.
// flags: -std=c++17
#include <cmath>
#include <initializer_list>

#define CASES(X)                                                                                   \
  X(std::beta(a, b) + double(std::betal(c, d)), 1, 1, 2, 3)                                        \
  X(std::cyl_bessel_j(a, b) + std::cyl_neumann(c, d), 1, 1, 2, 3)                                  \
  X(std::cyl_bessel_i(a, b) + std::cyl_bessel_k(c, d), 1, 2, 0.5, 1)                               \
  X(std::cyl_bessel_j(0, a) + std::cyl_bessel_k(1, b), 2.404825557695773, 2)                       \
  X(std::sph_bessel(1, a) + std::sph_neumann(0, b), 1, 2)                                          \
  X(std::comp_ellint_1(a) + std::comp_ellint_2(b) + std::comp_ellint_3(c, d), 0.5, 0, 0.25, 0)     \
  X(std::ellint_1(a, b) + std::ellint_2(a, c) + std::ellint_3(a, d, c), 0.5, 0, 2, 0)              \
  X(std::legendre(3, a) + std::assoc_legendre(2, 0, b) + std::sph_legendre(3, 1, c), 1, -1, 1)     \
  X(std::riemann_zeta(a) + std::riemann_zeta(b) + std::expint(c) + std::hermite(3, d), 2, -2, 1, 0)

#include "cases.h"

static double at_origin(const double *x) {
  return std::cyl_bessel_j(1, x[0]) + 2 * std::cyl_bessel_i(1, x[0]) +
         3 * std::sph_bessel(1, x[0]) + std::laguerre(2, x[0]) - std::assoc_laguerre(2, 1, x[0]);
}
DERIVE(at_origin)

int main() {
  const double zero = 0, one = 1;
  double slope = 0;
  at_origin_gradient(&zero, &slope);
  return check_cases() + check_within("at 0, in reverse", std::abs(slope - 3.5), 1e-15) +
             check_within("at 0", std::abs(at_origin_tangent(&zero, &one) - 3.5), 1e-15) !=
         0;
}
