// The densities and distribution functions whose records are `Computed`, and their inverses. Those
// of a discrete distribution are continued between the whole numbers by the gamma function.
#include "special/Computed.h"
#include "special/Incomplete.h"

namespace ligase::rt::special {

template <class N> static N gammaCdf(const N &Shape, const N &Scale, const N &X) {
  return incompleteGamma(Shape, X / Scale);
}

/// A library may define the density to be 0 at 0 for every shape, and it then jumps there.
template <class N> static N gammaPdf(const N &Shape, const N &Scale, const N &X, Real Value) {
  if (valueOf(X) == 0 && Value == 0 && valueOf(Shape) <= 1)
    return isConstant(X) ? N(0) : undefined<N>();
  return gammaDensity(Shape, X / Scale) / Scale;
}

LIGASE_COMPUTED(gamma_pdf, gammaPdf(A, B, C, Value))
LIGASE_COMPUTED(gamma_cdf, gammaCdf(A, B, C))
LIGASE_COMPUTED(gamma_quantile, inverse(gammaCdf<N>, C, Value, A, B))

LIGASE_COMPUTED(chi_squared_pdf, gammaDensity(A / 2, B / 2) / 2)
LIGASE_COMPUTED(chi_squared_cdf, incompleteGamma(A / 2, B / 2))
LIGASE_COMPUTED(chi_squared_quantile, inverse(gammaCdf<N>, B, Value, A / 2, N(2)))

template <class N> static N inverseGammaPdf(const N &Shape, const N &Scale, const N &X) {
  return valueOf(X) == 0 ? N(0) : poissonTerm(Shape, Scale / X) * Shape / X;
}

template <class N> static N inverseGammaCdf(const N &Shape, const N &Scale, const N &X) {
  return valueOf(X) == 0 ? N(0) : incompleteGamma(Shape, Scale / X, Tail::Upper);
}

LIGASE_COMPUTED(inverse_gamma_pdf, inverseGammaPdf(A, B, C))
LIGASE_COMPUTED(inverse_gamma_cdf, inverseGammaCdf(A, B, C))
LIGASE_COMPUTED(inverse_gamma_quantile, inverse(inverseGammaCdf<N>, C, Value, A, B))

LIGASE_COMPUTED(inverse_chi_squared_pdf, inverseGammaPdf(A / 2, (A * B) / 2, C))
LIGASE_COMPUTED(inverse_chi_squared_cdf, inverseGammaCdf(A / 2, (A * B) / 2, C))
LIGASE_COMPUTED(inverse_chi_squared_quantile,
                inverse(inverseGammaCdf<N>, C, Value, A / 2, (A * B) / 2))

/// Past this bound Student's distribution is the normal one, to all digits.
template <class N> static N boundedFreedom(const N &Freedom) {
  return valueOf(Freedom) > 1e30L ? N(1e30L) : Freedom;
}

template <class N> LIGASE_OUTLINE static N studentPdf(const N &Given, const N &X) {
  if (isinf(valueOf(X)))
    return 0;
  const N Freedom = boundedFreedom(Given), Half = Freedom / 2;
  return exp(logGammaRatio(Half, N(0.5L)) - (Half + 0.5L) * log1p(X * X / Freedom)) /
         sqrt(Freedom * Pi);
}

/// It is an incomplete beta function of x^2, whose factor in front is 2 |x| times the density. With
/// x in the place of |x| it is smooth at 0.
template <class N> LIGASE_OUTLINE static N studentCdf(const N &Given, const N &X) {
  if (isinf(valueOf(X)))
    return 0;
  const N Freedom = boundedFreedom(Given), Half = 0.5L, Front = X * studentPdf(Freedom, X);
  const auto At = Share<N>::ofOdds(X * X / Freedom);
  if (isInLowerTail(Half, Freedom / 2, At))
    return Front / betaFraction(Half, Freedom / 2, At) + 0.5L;
  return Real(valueOf(X) > 0) - Front / (Freedom * betaFraction(Freedom / 2, Half, At.swapped()));
}

LIGASE_COMPUTED(students_t_pdf, studentPdf(A, B))
LIGASE_COMPUTED(students_t_cdf, studentCdf(A, B))
LIGASE_COMPUTED(students_t_quantile, inverse(studentCdf<N>, B, Value, A))

template <class N> static N fisherPdf(const N &Above, const N &Below, const N &X) {
  const auto At = Share<N>::ofOdds(X * Above / Below);
  return betaDensity(Above / 2, Below / 2, At) * At.Y * At.Y * Above / Below;
}

template <class N> static N fisherCdf(const N &Above, const N &Below, const N &X) {
  return incompleteBeta(Above / 2, Below / 2, Share<N>::ofOdds(X * Above / Below));
}

LIGASE_COMPUTED(fisher_f_pdf, fisherPdf(A, B, C))
LIGASE_COMPUTED(fisher_f_cdf, fisherCdf(A, B, C))
LIGASE_COMPUTED(fisher_f_quantile, inverse(fisherCdf<N>, C, Value, A, B))

/// The quantile of a count is 0 for all levels up to the probability of 0.
template <class N, class F, class... Rest>
static N countAt(F Cdf, const N &Level, Real Count, const Rest &...Parameters) {
  return Count > 0 ? inverse(Cdf, Level, Count, Parameters...) : N(0);
}

template <class N> static N poissonCdf(const N &Mean, const N &K) {
  return incompleteGamma(K + 1, Mean, Tail::Upper);
}

LIGASE_COMPUTED(poisson_pdf, poissonTerm(B, A))
LIGASE_COMPUTED(poisson_cdf, poissonCdf(A, B))
LIGASE_COMPUTED(poisson_quantile, countAt(poissonCdf<N>, B, Value, A))

template <class N> static N binomialCdf(const N &Trials, const N &P, const N &K) {
  return incompleteBeta(K + 1, Trials - K, Share<N>::of(P), Tail::Upper);
}

LIGASE_COMPUTED(binomial_pdf, binomialTerm(C, A - C, Share<N>::of(B)))
LIGASE_COMPUTED(binomial_cdf, binomialCdf(A, B, C))
LIGASE_COMPUTED(binomial_quantile, Value < valueOf(A) ? countAt(binomialCdf<N>, C, Value, A, B) : A)

template <class N> static N failuresPdf(const N &Successes, const N &P, const N &K) {
  return binomialTerm(Successes, K, Share<N>::of(P)) * Successes / (Successes + K);
}

template <class N> static N failuresCdf(const N &Successes, const N &P, const N &K) {
  return incompleteBeta(Successes, K + 1, Share<N>::of(P));
}

LIGASE_COMPUTED(negative_binomial_pdf, failuresPdf(A, B, C))
LIGASE_COMPUTED(negative_binomial_cdf, failuresCdf(A, B, C))
LIGASE_COMPUTED(negative_binomial_quantile, countAt(failuresCdf<N>, C, Value, A, B))

template <class N> static N geometricCdf(const N &P, const N &K) {
  return 1 - Share<N>::of(P).powers(0, K + 1);
}

LIGASE_COMPUTED(geometric_pdf, Share<N>::of(A).powers(1, B))
LIGASE_COMPUTED(geometric_cdf, geometricCdf(A, B))
LIGASE_COMPUTED(geometric_quantile, countAt(geometricCdf<N>, B, Value, A))

template <class N> static N weibullPdf(const N &Shape, const N &Scale, const N &X) {
  const N Z = X / Scale, Beyond = exp(-power(Z, Shape));
  return valueOf(Beyond) == 0 ? N(0) : power(Z, Shape - 1) * Beyond * Shape / Scale;
}

template <class N> static N weibullCdf(const N &Shape, const N &Scale, const N &X) {
  const N Beyond = exp(-power(X / Scale, Shape));
  return 1 - (valueOf(Beyond) == 0 ? N(0) : Beyond);
}

static double weibullPdfSlope(int By, double Shape, double Scale, double X, double Value) {
  const double Power = pow(X / Scale, Shape);
  return Value * (By == 0   ? 1 / Shape + ::log(X / Scale) * (1 - Power)
                  : By == 1 ? Shape * (Power - 1) / Scale
                            : (Shape - 1 - Shape * Power) / X);
}

static double weibullCdfSlope(int By, double Shape, double Scale, double X, double) {
  const double Power = pow(X / Scale, Shape);
  return Power * ::exp(-Power) * (By == 0 ? ::log(X / Scale) : Shape / (By == 1 ? -Scale : X));
}

LIGASE_COMPUTED_WITH(weibullPdfSlope, weibull_pdf, weibullPdf(A, B, C))
LIGASE_COMPUTED_WITH(weibullCdfSlope, weibull_cdf, weibullCdf(A, B, C))
LIGASE_COMPUTED(weibull_quantile, inverse(weibullCdf<N>, C, Value, A, B))
LIGASE_COMPUTED(exponential_quantile, inverse(weibullCdf<N>, B, Value, N(1), 1 / A))
LIGASE_COMPUTED(rayleigh_quantile, inverse(weibullCdf<N>, B, Value, N(2), M_SQRT2l *A))

template <class N> static N normalPdf(const N &Z) { return exp(Z * Z / -2) / sqrtl(2 * Pi); }
template <class N> static N normalCdf(const N &Z) { return erfc(Z * -M_SQRT1_2l) / 2; }

template <class N> static N lognormalPdf(const N &Location, const N &Scale, const N &X) {
  return valueOf(X) == 0 ? N(0) : normalPdf((log(X) - Location) / Scale) / (Scale * X);
}

template <class N> static N lognormalCdf(const N &Location, const N &Scale, const N &X) {
  return valueOf(X) == 0 ? N(0) : normalCdf((log(X) - Location) / Scale);
}

static double lognormalPdfSlope(int By, double Location, double Scale, double X, double Value) {
  const double Z = (::log(X) - Location) / Scale;
  return Value * (By == 0 ? Z : By == 1 ? Z * Z - 1 : -(Z + Scale) / X) / Scale;
}

static double lognormalCdfSlope(int By, double Location, double Scale, double X, double) {
  const double Z = (::log(X) - Location) / Scale;
  return ::exp(Z * Z / -2) / (::sqrt(2 * M_PI) * Scale) * (By == 0 ? -1 : By == 1 ? -Z : 1 / X);
}

LIGASE_COMPUTED_WITH(lognormalPdfSlope, lognormal_pdf, lognormalPdf(A, B, C))
LIGASE_COMPUTED_WITH(lognormalCdfSlope, lognormal_cdf, lognormalCdf(A, B, C))
LIGASE_COMPUTED(lognormal_quantile, inverse(lognormalCdf<N>, C, Value, A, B))

template <class N> static N waldPdf(const N &Mean, const N &Shape, const N &X) {
  if (valueOf(X) == 0)
    return 0;
  const N Root = sqrt(Shape / X);
  return normalPdf(Root * (X / Mean - 1)) * Root / X;
}

template <class N> LIGASE_OUTLINE static N waldCdf(const N &Mean, const N &Shape, const N &X) {
  if (valueOf(X) == 0)
    return 0;
  const N Root = sqrt(Shape / X), Ratio = X / Mean;
  return normalCdf(Root * (Ratio - 1)) + exp(2 * Shape / Mean) * normalCdf(-Root * (Ratio + 1));
}

LIGASE_COMPUTED(inverse_gaussian_pdf, waldPdf(A, B, C))
LIGASE_COMPUTED(inverse_gaussian_cdf, waldCdf(A, B, C))
LIGASE_COMPUTED(inverse_gaussian_quantile, inverse(waldCdf<N>, C, Value, A, B))

/// The distribution function of the standard skew normal, less its value. Both slopes are
/// elementary.
template <class N> LIGASE_OUTLINE static N skewChange(const N &Shape, const N &Z) {
  if constexpr (Depth<N> == 0) {
    return 0;
  } else {
    const auto Spread = Shape.Value * Shape.Value + 1;
    return {skewChange(Shape.Value, Z.Value),
            2 * normalPdf(Z.Value) * normalCdf(Shape.Value * Z.Value) * Z.Slope -
                exp(Z.Value * Z.Value * Spread / -2) / (Spread * Pi) * Shape.Slope};
  }
}

template <class N>
static N skewNormalCdf(const N &Location, const N &Scale, const N &Shape, const N &X) {
  return isinf(valueOf(X)) ? N(0) : skewChange(Shape, (X - Location) / Scale);
}

LIGASE_COMPUTED(skew_normal_cdf, skewNormalCdf(A, B, C, D))
LIGASE_COMPUTED(skew_normal_quantile, inverse(skewNormalCdf<N>, D, Value, A, B, C))

template <class N> static N cauchyCdf(const N &Location, const N &Scale, const N &X) {
  return isinf(valueOf(X)) ? N(0) : atan((X - Location) / Scale) / Pi;
}

LIGASE_COMPUTED(cauchy_cdf, cauchyCdf(A, B, C))
LIGASE_COMPUTED(cauchy_quantile, inverse(cauchyCdf<N>, C, Value, A, B))

template <class N> static N paretoCdf(const N &Scale, const N &Shape, const N &X) {
  return 1 - power(Scale / X, Shape);
}

LIGASE_COMPUTED(pareto_quantile, inverse(paretoCdf<N>, C, Value, A, B))

/// The ends of the support move with the parameters, so `inverse` does not serve.
template <class N>
static N triangularQuantile(const N &Low, const N &Mode, const N &High, const N &P, const N &Q) {
  const N Width = High - Low;
  return valueOf(P) * valueOf(High - Mode) <= valueOf(Q) * valueOf(Mode - Low)
             ? Low + sqrt(Width * (Mode - Low)) * power(P, N(0.5L))
             : High - sqrt(Width * (High - Mode)) * power(Q, N(0.5L));
}

LIGASE_COMPUTED(triangular_quantile, triangularQuantile(A, B, C, D, 1 - D))
LIGASE_COMPUTED(triangular_upper_quantile, triangularQuantile(A, B, C, 1 - D, D))

} // namespace ligase::rt::special
