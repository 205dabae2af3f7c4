// Models of GSL's gamma, beta, error and Bessel functions.
#include "Gsl.h"

using namespace ligase::rt;

namespace {

/// `gsl_sf_result`. The estimate of the error has no derivative.
struct Estimate {
  double Value, Error;
};

/// The records give NaN where their value is.
double onlyIf(bool IsInDomain, double V) { return IsInDomain ? V : NAN; }

double logRisingFactorial(double A, double X) {
  return A > 0 && A + X > 0 ? -log(like_gamma_delta_ratio(A, X, 1)) : logGamma(A + X) - logGamma(A);
}

double logBeta(double A, double B) {
  return A > 0 && B > 0 ? log(like_beta(A, B, 1)) : logGamma(A) + logGamma(B) - logGamma(A + B);
}

/// A zero of a quotient of gamma functions has a slope, which its logarithm does not show.
double quotientOfGammas(double Log, double V, bool MayMeetPole) {
  return V == 0 && MayMeetPole ? Log * NAN : withLogarithm(Log, V);
}

/// The reflection formula is smooth at the poles of the gamma function.
double reciprocalGamma(double X, double V) {
  return X > 0.5 ? withLogarithm(-logGamma(X), V)
                 : like_sin_pi(X, sin(M_PI * withValue(0.0, X))) * tgamma(1 - X) / M_PI;
}

/// log(erfc(x)) + x^2, but for a constant. Far out it is the expansion DLMF 7.12.1.
double logScaledErfc(double X) {
  if (X < 25)
    return log(erfc(X)) + X * X;
  const double T = -1 / (2 * X * X);
  return log1p(T * (1 + 3 * T * (1 + 5 * T * (1 + 7 * T * (1 + 9 * T * (1 + 11 * T)))))) - log(X);
}

/// Beyond this I and K near the end of the range of extended precision.
constexpr double Far = 5000;

/// The logarithm of the scaled I where `Sign` is -1 and of the scaled K where it is 1, but for a
/// constant. These are Hankel's expansions, DLMF 10.40.1 and 10.40.2.
double logScaledFar(double Order, double X, double Sign) {
  constexpr int Terms = 18;
  double Term = Order * Order < X ? 1 : NAN, Sum = 0;
  for (int K = 1; K <= Terms; ++K)
    Sum += Term *= Sign * (4 * Order * Order - (2 * K - 1) * (2 * K - 1)) / (8 * K * X);
  return log1p(Sum) - log(X) / 2;
}

double scaledI(double Order, double X, double V) {
  if (fabs(X) > Far)
    return withLogarithm(logScaledFar(Order, fabs(X), -1), V);
  // At 0 the kink of the factor leaves the first derivative alone, unless the order is 0.
  const Extended Size = fabs(X);
  return double(expl(-Size) * like_bessel_i(Order, X, V * expl(withValue(Extended(0), Size))));
}

double scaledK(double Order, double X, double V) {
  if (X > Far)
    return withLogarithm(logScaledFar(Order, X, 1), V);
  return double(expl(X) * like_bessel_k(Order, X, V * expl(-withValue(0.0, X))));
}

double logK(double Order, double X, double V) {
  if (X > Far)
    return logScaledFar(Order, X, 1) - X;
  return double(logl(like_bessel_k(Order, X, fabs(V) < 2 * Far ? expl(V) : NAN)));
}

/// A modified spherical function, from the cylindrical one of half an order more.
double spherical(double (&Scaled)(double, double, double), int Order, double X, double V) {
  const double Factor = sqrt(M_PI_2 / X);
  return Factor * Scaled(Order + 0.5, X, onlyIf(X > 0, V / withValue(0.0, Factor)));
}

} // namespace

/// `gsl_sf_NAME`, and its form `_e`.
#define LIGASE_GSL_SF(Name, Word, ...)                                                             \
  LIGASE_GSL(sf_##Name, Word, __VA_ARGS__)                                                         \
  extern "C" int gsl_sf_##Name##_e(LIGASE_TYPED_##Word, Estimate *);                               \
  LIGASE_MODEL(int, gsl_sf_##Name##_e)(LIGASE_TYPED_##Word, Estimate * Result) {                   \
    Estimate Found = {};                                                                           \
    const int Status = gsl_sf_##Name##_e(LIGASE_NAMED_##Word, &Found);                             \
    const double V = Found.Value;                                                                  \
    Result->Value = withValue(double(__VA_ARGS__), V), Result->Error = Found.Error;                \
    return Status;                                                                                 \
  }

LIGASE_GSL_SF(gamma, X, like_tgamma(X, V))
LIGASE_GSL_SF(lngamma, X, logGamma(X))
LIGASE_GSL_SF(gammainv, X, reciprocalGamma(X, V))
LIGASE_GSL_SF(poch, AX, quotientOfGammas(logRisingFactorial(A, X), V, A <= 0))
LIGASE_GSL_SF(lnpoch, AX, logRisingFactorial(A, X))
LIGASE_GSL_SF(gamma_inc_P, AX, like_gamma_p(A, X, onlyIf(A > 0, V)))
LIGASE_GSL_SF(gamma_inc_Q, AX, like_gamma_q(A, X, onlyIf(A > 0, V)))
LIGASE_GSL_SF(gamma_inc, AX, like_gamma_upper(A, X, onlyIf(A > 0, V)))
LIGASE_GSL_SF(beta, AX, quotientOfGammas(logBeta(A, X), V, A + X <= 0))
LIGASE_GSL_SF(lnbeta, AX, logBeta(A, X))
LIGASE_GSL_SF(beta_inc, ABX, like_beta_cdf(A, B, X, onlyIf(A > 0 && B > 0, V)))
LIGASE_GSL_SF(psi, X, like_digamma(X, V))
LIGASE_GSL_SF(psi_1, X, like_polygamma(1, X, V))
LIGASE_GSL_SF(psi_n, NX, like_polygamma(N, X, V))

LIGASE_GSL_SF(erf, X, erf(X))
LIGASE_GSL_SF(erfc, X, erfc(X))
LIGASE_GSL_SF(log_erfc, X, X < 1 ? log(erfc(X)) : logScaledErfc(X) - X * X)
LIGASE_GSL_SF(erf_Z, X, OfBell *bell(X))
LIGASE_GSL_SF(erf_Q, X, normalTail(X))
LIGASE_GSL_SF(hazard, X, withLogarithm(-logScaledErfc(X *M_SQRT1_2), V))

/// The orders 0 and 1, and any whole one.
#define LIGASE_GSL_ORDERS(Letter, Any, Suffix, Function)                                           \
  LIGASE_GSL_SF(bessel_##Letter##0##Suffix, X, Function(0, X, V))                                  \
  LIGASE_GSL_SF(bessel_##Letter##1##Suffix, X, Function(1, X, V))                                  \
  LIGASE_GSL_SF(bessel_##Letter##Any##Suffix, NX, Function(N, X, V))
#define LIGASE_GSL_CYLINDRICAL(Letter, Suffix, Function)                                           \
  LIGASE_GSL_ORDERS(Letter, n, Suffix, Function)                                                   \
  LIGASE_GSL_SF(bessel_##Letter##nu##Suffix, AX, Function(A, X, V))
#define LIGASE_GSL_SPHERICAL(Letter, Suffix, Function)                                             \
  LIGASE_GSL_ORDERS(Letter, l, Suffix, Function)                                                   \
  LIGASE_GSL_SF(bessel_##Letter##2##Suffix, X, Function(2, X, V))
#define LIGASE_SPHERICAL_I(...) spherical(scaledI, __VA_ARGS__)
#define LIGASE_SPHERICAL_K(...) spherical(scaledK, __VA_ARGS__)

LIGASE_GSL_CYLINDRICAL(J, , like_bessel_j)
LIGASE_GSL_CYLINDRICAL(Y, , like_bessel_y)
LIGASE_GSL_CYLINDRICAL(I, , like_bessel_i)
LIGASE_GSL_CYLINDRICAL(K, , like_bessel_k)
LIGASE_GSL_CYLINDRICAL(I, _scaled, scaledI)
LIGASE_GSL_CYLINDRICAL(K, _scaled, scaledK)
LIGASE_GSL_SF(bessel_lnKnu, AX, logK(A, X, V))
LIGASE_GSL_SPHERICAL(j, , like_spherical_j)
LIGASE_GSL_SPHERICAL(y, , like_spherical_y)
LIGASE_GSL_SPHERICAL(i, _scaled, LIGASE_SPHERICAL_I)
LIGASE_GSL_SPHERICAL(k, _scaled, LIGASE_SPHERICAL_K)
