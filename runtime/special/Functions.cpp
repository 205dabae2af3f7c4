// The special functions whose records are `Computed`.
#include "special/Bessel.h"
#include "special/Computed.h"
#include "special/Incomplete.h"

namespace ligase::rt::special {

/// A function with this `Value`, whose logarithm is `Log` but for a constant.
template <class N> static N withLogarithm(Real Value, const N &Log) {
  return exp(Log - valueOf(Log)) * Value;
}

LIGASE_COMPUTED(beta, withLogarithm(Value, logBeta(A, B)))
LIGASE_COMPUTED(gamma_delta_ratio, withLogarithm(Value, -logGammaRatio(A, B)))

template <class N> static N gammaP(const N &A, const N &X) { return incompleteGamma(A, X); }
template <class N> static N gammaPOfShape(const N &X, const N &A) { return incompleteGamma(A, X); }

LIGASE_COMPUTED(gamma_p, gammaP(A, B))
LIGASE_COMPUTED(gamma_p_density, gammaDensity(A, B))
LIGASE_COMPUTED(gamma_lower, incompleteGamma(A, B, Tail::Lower, Scaling::Plain))
LIGASE_COMPUTED(gamma_upper, incompleteGamma(A, B, Tail::Upper, Scaling::Plain))
LIGASE_COMPUTED(gamma_p_inv, inverse(gammaP<N>, B, Value, A))
LIGASE_COMPUTED(gamma_p_inva, inverse(gammaPOfShape<N>, B, Value, A))

template <class N> static N betaP(const N &A, const N &B, const N &X) {
  return incompleteBeta(A, B, Share<N>::of(X));
}
template <class N> static N betaPOfFirst(const N &B, const N &X, const N &A) {
  return betaP(A, B, X);
}
template <class N> static N betaPOfSecond(const N &A, const N &X, const N &B) {
  return betaP(A, B, X);
}

/// The y at which the lower tail is `Lower` and the upper one `Upper`, from a guess that may have
/// no right digit. This is Newton's method on the logarithms of y and of the smaller tail.
static Real refinedRoot(Real A, Real B, Real Lower, Real Upper, Real Y) {
  const Tail Of = Lower < Upper ? Tail::Lower : Tail::Upper;
  for (int Step = 0; Step < 30; ++Step) {
    const auto Found = incompleteBeta<Dual<Real>>(A, B, Share<Dual<Real>>::of({Y, Y}), Of);
    const Real Change = logl(fminl(Lower, Upper) / Found.Value) * Found.Value / Found.Slope;
    if (!isfinite(Change))
      break;
    Y *= expl(Change);
    if (fabsl(Change) < 0x1p-36L)
      break;
  }
  return Y;
}

/// The x at which a tail is `Level`. A root near 1 has lost the digits of 1 - x, on which its
/// slopes depend.
template <class N> static N betaRoot(const N &A, const N &B, const N &Level, Tail Of, Real Root) {
  const N Rising = Of == Tail::Lower ? Level : -Level;
  if (Root < 1 - 0x1p-6L)
    return inverse(betaP<N>, Rising, Root, A, B);
  const Real Given = valueOf(Level), Before = Of == Tail::Lower ? Given : 1 - Given,
             Beyond = Of == Tail::Upper ? Given : 1 - Given;
  const Real Rest =
      Beyond == 0 ? 0
                  : refinedRoot(valueOf(B), valueOf(A), Beyond, Before, fmaxl(1 - Root, 0x1p-64L));
  return -inverse(betaP<N>, -Rising, Rest, B, A);
}

LIGASE_COMPUTED(beta_p, betaP(A, B, C))
LIGASE_COMPUTED(beta_p_density, betaDensity(A, B, Share<N>::of(C)))
LIGASE_COMPUTED(beta_lower, incompleteBeta(A, B, Share<N>::of(C), Tail::Lower, Scaling::Plain))
LIGASE_COMPUTED(beta_upper, incompleteBeta(A, B, Share<N>::of(C), Tail::Upper, Scaling::Plain))
LIGASE_COMPUTED(beta_p_inv, betaRoot(A, B, C, Tail::Lower, Value))
LIGASE_COMPUTED(beta_q_inv, betaRoot(A, B, C, Tail::Upper, Value))
LIGASE_COMPUTED(beta_p_inva, inverse(betaPOfFirst<N>, C, Value, A, B))
LIGASE_COMPUTED(beta_p_invb, inverse(betaPOfSecond<N>, C, Value, A, B))

template <double (&OfOrder)(int, double) noexcept>
static double wholeOrderSlope(int By, double Order, double X, double, double) {
  if (By == 0 || !isWhole(Real(Order)))
    return 0;
  return Order == 0 ? -OfOrder(1, X)
                    : (OfOrder(int(Order) - 1, X) - OfOrder(int(Order) + 1, X)) / 2;
}

LIGASE_COMPUTED_WITH(wholeOrderSlope<jn>, bessel_j, bessel(Kind::First, A, B))
LIGASE_COMPUTED_WITH(wholeOrderSlope<yn>, bessel_y, bessel(Kind::Second, A, B))
LIGASE_COMPUTED(bessel_i, besselI(A, B))
LIGASE_COMPUTED(bessel_i1_scaled, scaledBesselI1(A))
LIGASE_COMPUTED(bessel_k, besselK(A, B))
LIGASE_COMPUTED(spherical_j, sphericalBessel(Kind::First, A, B))
LIGASE_COMPUTED(spherical_y, sphericalBessel(Kind::Second, A, B))

/// The derivative by x follows from the orders on either side.
template <class N> static N besselPrime(Kind Is, const N &Order, const N &X) {
  return (bessel(Is, Order - 1, X) - bessel(Is, Order + 1, X)) / 2;
}

template <class N> static N sphericalPrime(Kind Is, const N &Order, const N &X) {
  const N Above = sphericalBessel(Is, Order + 1, X);
  return isZero(Order)
             ? -Above
             : (Order * sphericalBessel(Is, Order - 1, X) - (Order + 1) * Above) / (2 * Order + 1);
}

LIGASE_COMPUTED(bessel_j_prime, besselPrime(Kind::First, A, B))
LIGASE_COMPUTED(bessel_y_prime, besselPrime(Kind::Second, A, B))
LIGASE_COMPUTED(bessel_i_prime, (besselI(A - 1, B) + besselI(A + 1, B)) / 2)
LIGASE_COMPUTED(bessel_k_prime, (besselK(A - 1, B) + besselK(A + 1, B)) / -2)
LIGASE_COMPUTED(spherical_j_prime, sphericalPrime(Kind::First, A, B))
LIGASE_COMPUTED(spherical_y_prime, sphericalPrime(Kind::Second, A, B))

} // namespace ligase::rt::special
