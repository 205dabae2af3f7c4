// Eigen's functions of arrays at 0 and at whole numbers, both in packets and one entry at a time.
// flags: -I/usr/include/eigen3
#include <unsupported/Eigen/SpecialFunctions>

// The last entry is left over from any packet.
static Eigen::Array<double, 9, 1> many(double x) { return Eigen::Array<double, 9, 1>::Constant(x); }

#define CASES(X)                                                                                   \
  X((bessel_j0(many(a)) + bessel_j1(many(b)) + bessel_y0(many(c)) + bessel_y1(many(d))).sum(), 0,  \
    0, 1, 5)                                                                                       \
  X((bessel_i0(many(a)) + bessel_i1(many(b)) + bessel_i1(many(-c)) + bessel_i1(many(d))).sum(), 0, \
    0, 0, 2)                                                                                       \
  X((bessel_i1e(many(a)) + bessel_i1e(many(b)) + bessel_k0(many(c)) + bessel_k1e(many(d))).sum(),  \
    -8, 60, 1, 2)                                                                                  \
  X((digamma(many(a)) + digamma(many(b)) + polygamma(many(2), many(c))).sum(), 1, -0.5, 2)         \
  X((igamma(many(a), many(b)) + 2 * igammac(many(c), many(d))).sum(), 1, 1, 2, 3)                  \
  X((betainc(many(a), many(b), many(c)) + zeta(many(2 * d), many(d))).sum(), 1, 2, 0.5, 1)

#include "cases.h"

// Each of these takes the sign off, and puts it back.
static double odd(const double *x) {
  const Eigen::Array<float, 16, 1> t = Eigen::Array<float, 16, 1>::Constant(float(x[0]));
  return double((t.sin() + bessel_i1(t) + bessel_i1e(t)).sum()) + bessel_i1e(many(x[0])).sum();
}
DERIVE(odd)

int main() {
  int failures = check_cases();
  for (const double zero : {0.0, -0.0}) {
    const double one = 1;
    double slope = 0;
    odd_gradient(&zero, &slope);
    failures += check_within("at 0, in reverse", std::abs(slope - 36.5), 1e-15) +
                check_within("at 0", std::abs(odd_tangent(&zero, &one) - 36.5), 1e-15);
  }
  return failures != 0;
}
