// The logarithm of the gamma function with its derivatives, and the quotients of powers and gamma
// functions that densities are made of.
#ifndef LIGASE_RUNTIME_SPECIAL_GAMMA_H
#define LIGASE_RUNTIME_SPECIAL_GAMMA_H

#include "special/Dual.h"

namespace ligase::rt::special {

/// B(2), B(4) and so on.
constexpr Real Bernoulli[] = {1.L / 6,       -1.L / 30,      1.L / 42, -1.L / 30,
                              5.L / 66,      -691.L / 2730,  7.L / 6,  -3617.L / 510,
                              43867.L / 798, -174611.L / 330};

/// From here on the asymptotic series have all their digits.
constexpr Real Large = 20;

/// The derivative of log |gamma|: the reflection formula, the recurrence up to a bound that suits
/// the precision, and there the asymptotic series, whose terms are B(2k) / (2k x^2k).
template <class T> T digamma(T X) {
  constexpr T Bound = sizeof(T) > sizeof(double) ? 17 : 12;
  T Sum = 0;
  if (X <= 0) {
    const T Fraction = X - round(X);
    if (Fraction == 0)
      return NAN;
    Sum = -T(Pi) / tan(T(Pi) * Fraction);
    X = 1 - X;
  }
  while (X < Bound) {
    Sum -= 1 / X;
    X += 1;
  }
  constexpr T Coefficients[] = {T(1) / 12,  T(-691) / 32760, T(1) / 132, T(-1) / 240,
                                T(1) / 252, T(-1) / 120,     T(1) / 12};
  T Series = 0;
  for (const T Coefficient : Coefficients)
    Series = (Series + Coefficient) / (X * X);
  return Sum + ::log(X) - T(0.5) / X - Series;
}

inline Real inversePower(Real X, int Exponent) {
  Real Product = 1;
  for (X = 1 / X; Exponent > 0; Exponent /= 2, X *= X)
    if (Exponent % 2)
      Product *= X;
  return Product;
}

/// The sum of (x + k)^-s over all k from 0, for x > 0. Its tail is Euler and Maclaurin's.
inline Real hurwitzZeta(int S, Real X) {
  Real Sum = 0;
  while (X < Large + S) {
    Sum += inversePower(X, S);
    X += 1;
  }
  Real Tail = 1.L / (S - 1) + 0.5L / X, Factor = S / (2 * X * X), K = 2;
  for (const Real Coefficient : Bernoulli) {
    Tail += Coefficient * Factor;
    Factor *= (S + K - 1) * (S + K) / ((K + 1) * (K + 2) * X * X);
    K += 2;
  }
  return Sum + Tail * inversePower(X, S - 1);
}

/// The derivative of order `Order` + 1 of log |gamma|. Below 0 the terms of the sum that lie on
/// the left of the pole at 0 are the difference of two other sums.
LIGASE_OUTLINE inline Real polygamma(int Order, Real X) {
  if (Order == 0)
    return digamma(X);
  if (Order < 0 || Order > MostSteps || (X <= 0 && X == floorl(X)))
    return Undefined;
  const int S = Order + 1;
  const Real Sign = S % 2 ? -1 : 1;
  const Real Sum = X > 0 ? hurwitzZeta(S, X)
                         : hurwitzZeta(S, X - floorl(X)) + Sign * hurwitzZeta(S, ceill(X) - X) -
                               Sign * hurwitzZeta(S, 1 - X);
  return Sign * tgammal(S) * Sum;
}

template <class T> Dual<T> polygamma(int Order, const Dual<T> &X) {
  return {polygamma(Order, X.Value),
          isZero(X.Slope) ? T(0) : chain(polygamma(Order + 1, X.Value), X.Slope)};
}

/// `lgamma` would change `signgam`.
inline Real logAbsoluteGamma(Real X) {
  int Sign = 0;
  return lgammal_r(X, &Sign);
}

LIGASE_DUAL_FUNCTION(logGamma, logAbsoluteGamma(X), polygamma(0, X))

/// What Stirling's formula lacks of log gamma(z), for a large z.
template <class N> LIGASE_OUTLINE N stirlingRest(const N &Z) {
  const N Inverse = 1 / Z, Square = Inverse * Inverse;
  N Sum = 0;
  for (int K = 8; K > 0; --K)
    Sum = Sum * Square + Bernoulli[K - 1] / (2 * K * (2 * K - 1));
  return Sum * Inverse;
}

/// log |gamma(z + d) / gamma(z)|, which keeps its digits where z is far larger than d.
template <class N> LIGASE_OUTLINE N logGammaRatio(const N &Z, const N &D) {
  const N End = Z + D;
  if (valueOf(Z) < Large || valueOf(End) < Large)
    return logGamma(End) - logGamma(Z);
  return ((Z - 0.5L) * log1p(D / Z) - D) + D * log(End) + (stirlingRest(End) - stirlingRest(Z));
}

template <class N> LIGASE_OUTLINE N logBeta(const N &A, const N &B) {
  return valueOf(A) < valueOf(B) ? logGamma(A) - logGammaRatio(B, A)
                                 : logGamma(B) - logGammaRatio(A, B);
}

/// log(x / a), where `Excess` is x - a.
template <class N> LIGASE_OUTLINE N logQuotient(const N &X, const N &A, const N &Excess) {
  return valueOf(X) < valueOf(A) / 2 ? log(X / A) : log1p(Excess / A);
}

/// x^(a - Less) e^-x / gamma(a + 1), where `Less` is 0 or 1.
template <class N> LIGASE_OUTLINE N poissonTerm(const N &A, const N &X, int Less = 0) {
  if (valueOf(A) < Large) {
    const N Rest = exp(-X - logGamma(A + 1));
    return valueOf(Rest) == 0 ? N(0) : power(X, A - Less) * Rest;
  }
  if (valueOf(X) == 0 || valueOf(X) == Infinite)
    return 0;
  const N Excess = X - A;
  const N Term = exp(A * logQuotient(X, A, Excess) - Excess - stirlingRest(A)) / sqrt(A * (2 * Pi));
  return Less ? Term / X : Term;
}

/// A number between 0 and 1, and what it lacks of 1. Each keeps its digits where it is small.
template <class N> struct Share {
  N X, Y;

  static Share of(const N &X) { return {X, 1 - X}; }
  /// The one with x / y = `Odds`.
  static Share ofOdds(const N &Odds) {
    const N Y = 1 / (Odds + 1);
    return {valueOf(Odds) > 1 ? 1 - Y : Odds * Y, Y};
  }

  Share swapped() const { return {Y, X}; }

  /// x^a y^b.
  LIGASE_OUTLINE N powers(const N &A, const N &B) const {
    return valueOf(X) > 0.5 ? swapped().powers(B, A) : power(X, A) * exp(B * log1p(-X));
  }
};

/// x^(a - Less) y^(b - Less) gamma(a + b + 1) / (gamma(a + 1) gamma(b + 1)).
template <class N>
LIGASE_OUTLINE N binomialTerm(const N &A, const N &B, const Share<N> &At, int Less = 0) {
  if (valueOf(B) < valueOf(A))
    return binomialTerm(B, A, At.swapped(), Less);
  if (valueOf(A) < Large)
    return At.powers(A - Less, B - Less) * exp(logGammaRatio(B + 1, A) - logGamma(A + 1));
  if (valueOf(At.X) == 0 || valueOf(At.Y) == 0)
    return 0;
  const N Sum = A + B, Excess = B * At.X - A * At.Y;
  const N Term =
      exp(A * logQuotient(At.X * Sum, A, Excess) + B * logQuotient(At.Y * Sum, B, -Excess) +
          stirlingRest(Sum) - stirlingRest(A) - stirlingRest(B)) *
      sqrt((1 / A + 1 / B) / (2 * Pi));
  return Less ? Term / (At.X * At.Y) : Term;
}

} // namespace ligase::rt::special

#endif
