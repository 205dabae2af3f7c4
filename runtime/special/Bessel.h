// Bessel functions of real order.
//
// The usual algorithms treat whole orders apart, and divide by the function, which has zeros.
// Either would spoil a derivative. These use power series, recurrences, and integrals that the
// trapezoidal rule gives to full precision, all of which are smooth in the order.
#ifndef LIGASE_RUNTIME_SPECIAL_BESSEL_H
#define LIGASE_RUNTIME_SPECIAL_BESSEL_H

#include "special/Gamma.h"

namespace ligase::rt::special {

enum class Kind : bool { First, Second };

/// The series of J where `Sign` is -1 and of I where it is 1, but with (x / 2)^Exponent in front.
template <class N>
LIGASE_OUTLINE N besselSeries(const N &Order, const N &X, Real Sign, const N &Exponent) {
  const N Half = X / 2, Square = Half * Half * Sign, Log = logGamma(Order + 1);
  N Term = valueOf(Order) < 500 || valueOf(X) == 0 ? power(Half, Exponent) * exp(-Log)
                                                   : exp(Exponent * log(Half) - Log);
  N Sum = Term;
  for (int K = 1; K < MostSteps; ++K) {
    Term = Term * Square / ((Order + K) * K);
    Sum = Sum + Term;
    if (isNegligible(Term, Sum))
      return Sum;
  }
  return undefined<N>();
}

/// Whether the series of J cancels no more than a few bits.
template <class N> bool isNearOrigin(const N &Order, const N &X) {
  return valueOf(X) * valueOf(X) < 12 * (valueOf(Order) + 1);
}

/// The step at which the trapezoidal rule has all its digits, for an integrand that is analytic
/// within `Width` of the real line, and larger there by the factor exp(`Growth`).
inline Real trapezoidStep(Real Width, Real Growth) { return 2 * Pi * Width / (50 + Growth); }

/// J and Y for an order v between 0 and 2, from Sommerfeld's integral along the path of steepest
/// descent. With w = t + i atan(sinh t), and over all t > 0,
///
///   J + i Y = 2 / (pi i) exp(i (x - v pi / 2)) Int exp(-x sinh t tanh t) cosh(v w) dw.
template <class N> LIGASE_OUTLINE Pair<N> hankel(const N &Order, const N &X) {
  const Real Width = fminl(1.1L, 6 / sqrtl(valueOf(X)));
  const Real Step = trapezoidStep(Width, valueOf(X) * sinl(Width) * tanl(Width));
  const N Rate = exp(Order * Step);
  N Re = 0.5L, Im = 0.5L, Growing = 1;
  for (int K = 1;; ++K) {
    const Real Sinh = sinhl(K * Step), Sech = 1 / sqrtl(1 + Sinh * Sinh);
    Growing = Growing * Rate;
    const N Weight = exp(X * (-Sinh * Sinh * Sech)) / 2, Fading = 1 / Growing;
    const auto [Cos, Sin] = turn(Order * atanl(Sinh));
    const N Even = Weight * (Growing + Fading), Odd = Weight * (Growing - Fading);
    Re = Re + Even * Cos - Odd * Sin * Sech;
    Im = Im + Odd * Sin + Even * Cos * Sech;
    if (isNegligible(Even, Re) && isNegligible(Odd, Re))
      break;
  }
  // The two angles stay apart, since a large x would absorb the other.
  const auto [Cos, Sin] = turn(X);
  const auto [LagCos, LagSin] = halfTurns(Order / 2);
  const N U = (Im * LagCos - Re * LagSin) * (2 * Step / Pi),
          V = (Re * LagCos + Im * LagSin) * (-2 * Step / Pi);
  return {U * Cos - V * Sin, U * Sin + V * Cos};
}

/// J and Y for an order that is not negative, by the recurrence from its fraction upwards. Past x
/// that loses J, which then follows from its ratio to the next and the Wronskian.
template <class N> LIGASE_OUTLINE Pair<N> besselPair(const N &Order, const N &X) {
  const Real Steps = floorl(valueOf(Order));
  if (!(valueOf(X) > 0 && valueOf(X) < Infinite && Steps < MostSteps))
    return {undefined<N>(), undefined<N>()};
  const N Fraction = Order - Steps, Scale = 2 / X;
  Pair<N> This, Next;
  if (isZero(Fraction - 0.5L)) {
    const auto [Cos, Sin] = turn(X);
    const N Size = sqrt(Scale / Pi);
    This = {Size * Sin, -Size * Cos};
    Next = {This.First / X + This.Second, This.Second / X - This.First};
  } else {
    This = hankel(Fraction, X);
    if (Steps == 0)
      return This;
    Next = hankel(Fraction + 1, X);
  }
  for (int K = 1; K <= Steps; ++K) {
    if (fabsl(valueOf(Next.Second)) > 1e4000L)
      return {0, undefined<N>()};
    const N Factor = (Fraction + K) * Scale;
    const Pair<N> After = {Factor * Next.First - This.First, Factor * Next.Second - This.Second};
    This = Next;
    Next = After;
  }
  if (valueOf(X) < valueOf(Order)) {
    const N Ratio =
        -continuedFraction(N(0), [&](Real M) { return Pair<N>{-1, (Order + M) * Scale}; });
    This.First = Scale / Pi / (Ratio * This.Second - Next.Second);
  }
  return This;
}

/// libm has the whole orders, and is much faster.
inline Real besselOfWholeOrder(Kind Is, int Order, Real X) {
  return Is == Kind::First ? jnl(Order, X) : ynl(Order, X);
}

template <class T> LIGASE_OUTLINE Dual<T> besselOfWholeOrder(Kind Is, int Order, const Dual<T> &X) {
  const T Slope =
      (besselOfWholeOrder(Is, Order - 1, X.Value) - besselOfWholeOrder(Is, Order + 1, X.Value)) / 2;
  return {besselOfWholeOrder(Is, Order, X.Value), chain(Slope, X.Slope)};
}

template <class N> bool isWhole(const N &Order) {
  return isZero(Order - roundl(valueOf(Order))) && fabsl(valueOf(Order)) < MostSteps;
}

/// J or Y. Below x = 0 only J of a whole order is real, so there is no derivative by the order.
template <class N> LIGASE_OUTLINE N bessel(Kind Is, const N &Order, const N &X) {
  if (isWhole(Order))
    return besselOfWholeOrder(Is, int(valueOf(Order)), X);
  if (valueOf(Order) < 0) {
    const auto [Cos, Sin] = halfTurns(Order);
    const N J = bessel(Kind::First, -Order, X), Y = bessel(Kind::Second, -Order, X);
    return Is == Kind::First ? chain(J, Cos) + chain(Y, Sin) : chain(Y, Cos) - chain(J, Sin);
  }
  if (valueOf(X) < 0)
    return undefined<N>();
  if (Is == Kind::First && isNearOrigin(Order, X))
    return besselSeries(Order, X, -1, Order);
  const auto [J, Y] = besselPair(Order, X);
  return Is == Kind::First ? J : Y;
}

template <class N> LIGASE_OUTLINE N sphericalBessel(Kind Is, const N &Order, const N &X) {
  if (Is == Kind::First && isNearOrigin(Order, X))
    return besselSeries(Order + 0.5L, X, -1, Order) / M_2_SQRTPIl;
  return bessel(Is, Order + 0.5L, X) * sqrt((Pi / 2) / X);
}

/// K is the integral of exp(-x cosh t) cosh(v t) over all t > 0.
template <class N> LIGASE_OUTLINE N besselK(const N &Order, const N &X) {
  if (valueOf(Order) < 0)
    return besselK(-Order, X);
  if (!(valueOf(X) > 0))
    return undefined<N>();
  if (valueOf(X) == Infinite)
    return 0;
  const Real Size = hypotl(valueOf(X), valueOf(Order)) + 3, Width = fminl(1.2L, 9 / sqrtl(Size));
  const Real Step = trapezoidStep(Width, Size * Width * Width * 0.75L);
  const Real Peak = asinhl(valueOf(Order) / valueOf(X)), HalfSinh = sinhl(Step / 2);
  const N Rate = exp(Order * (-2 * Step));
  N Sum = exp(-X), Fading = 1;
  // `Excess` is cosh t - 1, which follows from its second differences.
  Real Excess = 0, Rise = 2 * HalfSinh * HalfSinh;
  for (int K = 1; K < MostSteps; ++K) {
    Excess += Rise;
    Rise += 4 * HalfSinh * HalfSinh * (Excess + 1);
    Fading = Fading * Rate;
    const N Term = exp(Order * (K * Step) - X * (Excess + 1)) * (Fading + 1);
    Sum = Sum + Term;
    if (K * Step > Peak && isNegligible(Term, Sum))
      return Sum * (Step / 2);
  }
  return undefined<N>();
}

template <class N> LIGASE_OUTLINE N besselI(const N &Order, const N &X) {
  if (valueOf(X) < 0)
    return isWhole(Order) ? besselI(Order, -X) * halfTurns(valueOf(Order)).First : undefined<N>();
  if (valueOf(Order) < 0)
    return besselI(-Order, X) - chain(besselK(Order, X), halfTurns(Order).Second) * (2 / Pi);
  return besselSeries(Order, X, 1, Order);
}

/// exp(-|x|) I(x) for the order 1. Far out, where I overflows, it is Hankel's expansion
/// (DLMF 10.40.1).
template <class N> LIGASE_OUTLINE N scaledBesselI1(const N &X) {
  if (valueOf(X) < 0)
    return -scaledBesselI1(-X);
  if (valueOf(X) < 50)
    return besselI(N(1), X) * exp(-X);
  N Term = exp(log(X * (2 * Pi)) / -2), Sum = Term;
  for (int K = 1; K < 30; ++K) {
    Term = Term * Real((2 * K - 1) * (2 * K - 1) - 4) / (X * (8 * K));
    Sum = Sum + Term;
  }
  return Sum;
}

} // namespace ligase::rt::special

#endif
