// Each function of Boost.Math that is bound to a record, where its code takes a shortcut.
// levels: O2
#include <boost/math/special_functions.hpp>
#include <boost/math/special_functions/lambert_w.hpp>

using namespace boost::math;
namespace math = boost::math;

template <bool IsUpper> static double root_and_rest(double a, double b, double p) {
  double rest = 0;
  const double root = IsUpper ? ibetac_inv(a, b, p, &rest) : ibeta_inv(a, b, p, &rest);
  return root + 3 * rest;
}

#define CASES(X)                                                                                   \
  X(math::expm1(a) + math::log1p(b) + math::asinh(c) + math::atanh(d), 0, 0, 0, 0)                 \
  X(math::cbrt(a) + math::hypot(b, c) + math::acosh(d), 8, 0, 2, 3)                                \
  X(powm1(a, b) + powm1(c, d), 1, 2, 3, 0)                                                         \
  X(sin_pi(a) + sin_pi(b) + cos_pi(c) + cos_pi(d), 0, 1, 0.5, -1.5)                                \
  X(math::erf(a) + math::erfc(b) + erf_inv(c) + erfc_inv(d), 0, 0, 0, 1)                           \
  X(owens_t(a, b) + owens_t(c, d), 0.5, 0, 0, 1)                                                   \
  X(math::tgamma(a) + math::lgamma(b) + math::lgamma(c) + tgamma1pm1(d), 4, 1, 2, 0)               \
  X(tgamma_ratio(a, b) + tgamma_delta_ratio(c, d), 3, 3, 2, 0)                                     \
  X(digamma(a) + trigamma(b) + polygamma(2, c) + polygamma(3, d), 2, 1, 1, -1.5)                   \
  X(math::tgamma(a, b) + tgamma_lower(c, d), 3, 4, 1, 2)                                           \
  X(gamma_p(a, b) + gamma_q(c, d), 2, 3, 1.5, 2)                                                   \
  X(gamma_p_derivative(a, b), 1, 1)                                                                \
  X(gamma_p_inv(a, b) + gamma_q_inv(c, d), 1, 0.5, 3, 0.25)                                        \
  X(gamma_p_inva(a, b) + gamma_q_inva(c, d), 2, 0.5, 3, 0.25)                                      \
  X(beta(a, b) + beta(c, d), 1, 3, 2, 1)                                                           \
  X(beta(a, b, c) + 2 * betac(a, d, c), 2, 3, 0.5, 1)                                              \
  X(ibeta(a, b, c) + 2 * ibetac(a, d, c), 0.5, 0.5, 0.25, 1)                                       \
  X(ibeta_derivative(a, b, c), 1, 1, 0.5)                                                          \
  X(ibeta_inv(a, b, c) + 2 * ibetac_inv(a, d, c), 1, 1, 0.25, 2)                                   \
  X(root_and_rest<false>(a, b, c) + 2 * root_and_rest<true>(a, d, c), 2, 2, 0.25, 1)               \
  X(ibeta_inva(a, b, c) + 2 * ibetac_inva(a, b, d), 2, 0.5, 0.5, 0.25)                             \
  X(ibeta_invb(a, b, c) + 2 * ibetac_invb(a, b, d), 2, 0.5, 0.5, 0.25)                             \
  X(cyl_bessel_j(a, b) + cyl_neumann(c, d), 0, 1, 1, 2)                                            \
  X(cyl_bessel_i(a, b) + cyl_bessel_k(c, d), 0.5, 1, 1, 2)                                         \
  X(cyl_bessel_j(1, a) + cyl_bessel_i(1, b) + cyl_bessel_j(-3, c) + cyl_bessel_i(-2, d), 0, 0, -2, \
    -1)                                                                                            \
  X(sph_bessel(0, a) + sph_neumann(2, b), 1, 2)                                                    \
  X(cyl_bessel_j_prime(a, b) + cyl_neumann_prime(c, d), 0, 1, 1, 2)                                \
  X(cyl_bessel_i_prime(a, b) + cyl_bessel_k_prime(c, d), 1, 1, 0, 2)                               \
  X(sph_bessel_prime(0, a) + sph_neumann_prime(2, b), 1, 2)                                        \
  X(ellint_rf(a, b, c) + 2 * ellint_rd(a, b, d) + 3 * ellint_rg(b, c, d), 1, 1, 1, 2)              \
  X(ellint_rj(a, b, c, d) + ellint_rc(a, b), 1, 1, 1, 1)                                           \
  X(ellint_rj(a, b, c, d) + ellint_rc(a, d), 3, 1, 2, -0.5)                                        \
  X(ellint_1(a) + ellint_2(b) + ellint_d(c) + ellint_3(b, d), 0, 0.5, 0.25, 0)                     \
  X(ellint_1(a, b) + 2 * ellint_2(a, b) + ellint_d(a, c) + ellint_3(a, d, c), 0.5, 0, 2, 0)        \
  X(jacobi_sn(a, b) + 2 * jacobi_cn(c, d) + 3 * jacobi_dn(c, d), 0.5, 0, 1, 2)                     \
  X(zeta(a) + zeta(b) + lambert_w0(c) + lambert_wm1(d), 2, 0, 0, -0.25)

#include "cases.h"

int main() { return check_cases() != 0; }
