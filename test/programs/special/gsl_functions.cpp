// GSL's special functions, by every real argument and to the second order.
// flags: -lgsl -lgslcblas -Werror
// levels: O2
#include <gsl/gsl_sf.h>
#include <initializer_list>

template <class F, class... Reals> static double with_error(F f, Reals... arguments) {
  gsl_sf_result result;
  return f(arguments..., &result) + result.val;
}

#define CASES(X)                                                                                   \
  X(gsl_sf_gamma(a), 4)                                                                            \
  X(gsl_sf_gamma(a), -1.5)                                                                         \
  X(gsl_sf_lngamma(a), 1)                                                                          \
  X(gsl_sf_lngamma(a), -0.4)                                                                       \
  X(gsl_sf_gammainv(a), 3)                                                                         \
  X(gsl_sf_gammainv(a), 0)                                                                         \
  X(gsl_sf_gammainv(a), -2)                                                                        \
  X(gsl_sf_gammainv(a), -1.3)                                                                      \
  X(gsl_sf_poch(a, b), 2, 3)                                                                       \
  X(gsl_sf_poch(a, b), 1.5, 0)                                                                     \
  X(gsl_sf_poch(a, b), -1.5, 0.7)                                                                  \
  X(gsl_sf_lnpoch(a, b), 2.5, 1)                                                                   \
  X(gsl_sf_gamma_inc_P(a, b), 2, 1.5)                                                              \
  X(gsl_sf_gamma_inc_Q(a, b), 2, 1.5)                                                              \
  X(gsl_sf_gamma_inc(a, b), 2, 1.5)                                                                \
  X(gsl_sf_beta(a, b), 2, 3)                                                                       \
  X(gsl_sf_beta(a, b), -0.5, 2.2)                                                                  \
  X(gsl_sf_lnbeta(a, b), 2, 0.5)                                                                   \
  X(gsl_sf_beta_inc(a, b, c), 2, 3, 0.5)                                                           \
  X(gsl_sf_psi(a), 1)                                                                              \
  X(gsl_sf_psi_1(a), 2)                                                                            \
  X(gsl_sf_psi_n(3, a), 1.5)                                                                       \
  X(gsl_sf_erf(a), 0.7)                                                                            \
  X(gsl_sf_erfc(a), 0.7)                                                                           \
  X(gsl_sf_erf_Z(a), 0.7)                                                                          \
  X(gsl_sf_erf_Q(a), 0.7)                                                                          \
  X(gsl_sf_log_erfc(a), 0)                                                                         \
  X(gsl_sf_log_erfc(a), 3)                                                                         \
  X(gsl_sf_log_erfc(a), 40)                                                                        \
  X(gsl_sf_hazard(a), 0)                                                                           \
  X(gsl_sf_hazard(a), -3)                                                                          \
  X(gsl_sf_bessel_J0(a), 1.3)                                                                      \
  X(gsl_sf_bessel_J1(a), 2)                                                                        \
  X(gsl_sf_bessel_Jn(-3, a), 2.5)                                                                  \
  X(gsl_sf_bessel_Jnu(a, b), 2, 1.5)                                                               \
  X(gsl_sf_bessel_Jnu(a, b), 0.5, 3)                                                               \
  X(gsl_sf_bessel_Y0(a), 1.3)                                                                      \
  X(gsl_sf_bessel_Y1(a), 2)                                                                        \
  X(gsl_sf_bessel_Yn(-3, a), 2.5)                                                                  \
  X(gsl_sf_bessel_Ynu(a, b), 2, 1.5)                                                               \
  X(gsl_sf_bessel_Ynu(a, b), 0.5, 3)                                                               \
  X(gsl_sf_bessel_I0(a), 1.3)                                                                      \
  X(gsl_sf_bessel_I1(a), 2)                                                                        \
  X(gsl_sf_bessel_In(-3, a), 2.5)                                                                  \
  X(gsl_sf_bessel_Inu(a, b), 2, 1.5)                                                               \
  X(gsl_sf_bessel_Inu(a, b), 0.5, 3)                                                               \
  X(gsl_sf_bessel_K0(a), 1.3)                                                                      \
  X(gsl_sf_bessel_K1(a), 2)                                                                        \
  X(gsl_sf_bessel_Kn(-3, a), 2.5)                                                                  \
  X(gsl_sf_bessel_Knu(a, b), 2, 1.5)                                                               \
  X(gsl_sf_bessel_Knu(a, b), 0.5, 3)                                                               \
  X(exp(a) + gsl_sf_bessel_J1(a), 0)                                                               \
  X(gsl_sf_bessel_In(1, a), -2)                                                                    \
  X(gsl_sf_bessel_I0_scaled(a), 1.3)                                                               \
  X(gsl_sf_bessel_I1_scaled(1000 * a), 1)                                                          \
  X(gsl_sf_bessel_I1_scaled(1000 * a), 8)                                                          \
  X(gsl_sf_bessel_In_scaled(2, a), 3)                                                              \
  X(gsl_sf_bessel_Inu_scaled(a, 100 * b), 2, 0.1)                                                  \
  X(gsl_sf_bessel_K0_scaled(a), 1.3)                                                               \
  X(gsl_sf_bessel_K1_scaled(1000 * a), 1)                                                          \
  X(gsl_sf_bessel_K1_scaled(1000 * a), 8)                                                          \
  X(gsl_sf_bessel_Kn_scaled(2, a), 3)                                                              \
  X(gsl_sf_bessel_Knu_scaled(a, 100 * b), 2, 0.1)                                                  \
  X(gsl_sf_bessel_Knu_scaled(a, 100 * b), 30, 70)                                                  \
  X(gsl_sf_bessel_I0_scaled(a), -2)                                                                \
  X(gsl_sf_bessel_lnKnu(a, b), 1.5, 2)                                                             \
  X(gsl_sf_bessel_j0(a), 1.7)                                                                      \
  X(gsl_sf_bessel_j1(a), 1.7)                                                                      \
  X(gsl_sf_bessel_j2(a), 1.7)                                                                      \
  X(gsl_sf_bessel_jl(3, a), 2.5)                                                                   \
  X(gsl_sf_bessel_y0(a), 1.7)                                                                      \
  X(gsl_sf_bessel_y1(a), 1.7)                                                                      \
  X(gsl_sf_bessel_y2(a), 1.7)                                                                      \
  X(gsl_sf_bessel_yl(3, a), 2.5)                                                                   \
  X(gsl_sf_bessel_i0_scaled(a), 1.7)                                                               \
  X(gsl_sf_bessel_i1_scaled(a), 1.7)                                                               \
  X(gsl_sf_bessel_i2_scaled(a), 1.7)                                                               \
  X(gsl_sf_bessel_il_scaled(3, a), 2.5)                                                            \
  X(gsl_sf_bessel_k0_scaled(a), 1.7)                                                               \
  X(gsl_sf_bessel_k1_scaled(a), 1.7)                                                               \
  X(gsl_sf_bessel_k2_scaled(a), 1.7)                                                               \
  X(gsl_sf_bessel_kl_scaled(3, a), 2.5)                                                            \
  X(with_error(gsl_sf_gamma_e, a), 3)                                                              \
  X(with_error(gsl_sf_bessel_Knu_e, a, b), 1, 2)                                                   \
  X(with_error(gsl_sf_beta_inc_e, a, b, c), 2, 1, 0.3)

#define WITH_CURVATURES
#include "cases.h"

static double far_out(const double *x) {
  return chosen == 0   ? gsl_sf_bessel_Inu_scaled(x[0], x[1])
         : chosen == 1 ? gsl_sf_bessel_lnKnu(x[0], x[1])
                       : gsl_sf_hazard(x[0]);
}
DERIVE(far_out)

/// Differences lack the digits here, so the slopes and the curvature by x[0] are mpmath's.
static int check_far_out() {
  const struct {
    int function;
    double at[2], want[3];
  } cases[] = {
      {0, {30, 7000}, {-1.916464718203035e-5, -2.783303835802188e-7, -5.566778419285667e-7}},
      {0, {2, 900}, {-2.950612339804326e-5, -7.341683563631345e-6, -1.468743176637197e-5}},
      {1, {3.5, 1000}, {0.003498244768359164, -1.000505993991054, 0.0009994944341717528}},
      {1, {3.5, 6000}, {0.0005832846979308429, -1.000083499972215, 0.0001666527519425161}},
      {2, {50, 0}, {0.9996009568131961, 0.0, 1.592358189119739e-5}}};
  int failures = 0;
  for (const auto &each : cases) {
    const double first[] = {1, 0};
    double got[3] = {}, gradient[2] = {}, curvature[2] = {};
    chosen = each.function;
    far_out_gradient(each.at, got);
    __enzyme_fwddiff((void *)far_out_gradient, each.at, first, gradient, curvature);
    got[2] = curvature[0];
    for (const int i : {0, 1, 2})
      failures += check_within("far out", fabs(got[i] - each.want[i]), 1e-9 * fabs(each.want[i]));
  }
  return failures;
}

int main() { return check_cases() + check_curvatures() + check_far_out() != 0; }
