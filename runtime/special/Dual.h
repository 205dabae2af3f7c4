// Dual numbers, on which the special functions are evaluated to find their derivatives. One that is
// nested n deep carries a derivative of order n.
//
// All is computed in extended precision. Its eleven further bits absorb what the formulas cancel,
// and its range holds their factors wherever the result is a `double`.
#ifndef LIGASE_RUNTIME_SPECIAL_DUAL_H
#define LIGASE_RUNTIME_SPECIAL_DUAL_H

#include "tape/Context.h"

#include <math.h>

namespace ligase::rt::special {

using Real = long double;

constexpr Real Pi = M_PIl, Undefined = NAN, Infinite = INFINITY;

template <class T> struct Dual {
  Dual(Real Constant = 0) : Value(Constant), Slope(0) {}
  Dual(const T &Value, const T &Slope) : Value(Value), Slope(Slope) {}

  friend Dual operator-(const Dual &X) { return {-X.Value, -X.Slope}; }
  friend Dual operator+(const Dual &X, const Dual &Y) {
    return {X.Value + Y.Value, X.Slope + Y.Slope};
  }
  friend Dual operator-(const Dual &X, const Dual &Y) {
    return {X.Value - Y.Value, X.Slope - Y.Slope};
  }
  friend Dual operator*(const Dual &X, const Dual &Y) {
    return {X.Value * Y.Value, X.Slope * Y.Value + X.Value * Y.Slope};
  }
  friend Dual operator/(const Dual &X, const Dual &Y) {
    const T Quotient = X.Value / Y.Value;
    return {Quotient, (X.Slope - Quotient * Y.Slope) / Y.Value};
  }
  friend Dual operator+(const Dual &X, Real Y) { return {X.Value + Y, X.Slope}; }
  friend Dual operator-(const Dual &X, Real Y) { return {X.Value - Y, X.Slope}; }
  friend Dual operator*(const Dual &X, Real Y) { return {X.Value * Y, X.Slope * Y}; }
  friend Dual operator/(const Dual &X, Real Y) { return {X.Value / Y, X.Slope / Y}; }
  friend Dual operator*(Real X, const Dual &Y) { return Y * X; }

  T Value, Slope;
};

/// How many duals are nested in a number.
template <class N> constexpr int Depth = 0;
template <class T> constexpr int Depth<Dual<T>> = Depth<T> + 1;

inline Real valueOf(Real X) { return X; }
template <class T> Real valueOf(const Dual<T> &X) { return valueOf(X.Value); }

inline bool isZero(Real X) { return X == 0; }
template <class T> bool isZero(const Dual<T> &X) { return isZero(X.Value) && isZero(X.Slope); }

inline bool isConstant(Real) { return true; }
template <class T> bool isConstant(const Dual<T> &X) {
  return isConstant(X.Value) && isZero(X.Slope);
}

/// A number whose derivatives are NaN as well.
template <class N> N undefined() { return N(1) * Undefined; }

/// Whether `Term` changes no part of `Sum`. A series that ends at a whole parameter has a
/// derivative that goes on, so the value alone cannot tell.
inline bool isNegligible(Real Term, Real Sum) { return !(fabsl(Term) > 0x1p-66L * fabsl(Sum)); }
template <class T> bool isNegligible(const Dual<T> &Term, const Dual<T> &Sum) {
  return isNegligible(Term.Value, Sum.Value) && isNegligible(Term.Slope, Sum.Slope);
}

/// A sum or a recurrence that needs more steps than this gives NaN.
constexpr int MostSteps = 10'000'000;

/// The product, in which a zero of `Inner` prevails over an infinity of `Outer`.
inline Real chain(Real Outer, Real Inner) { return Inner == 0 ? 0 : Outer * Inner; }
template <class T> LIGASE_OUTLINE Dual<T> chain(const Dual<T> &Outer, const Dual<T> &Inner) {
  return {chain(Outer.Value, Inner.Value),
          chain(Outer.Slope, Inner.Value) + chain(Outer.Value, Inner.Slope)};
}

inline Real exp(Real X) { return expl(X); }
template <class T> LIGASE_OUTLINE Dual<T> exp(const Dual<T> &X) {
  const T Value = exp(X.Value);
  return {Value, chain(Value, X.Slope)};
}

inline Real sqrt(Real X) { return sqrtl(X); }
template <class T> LIGASE_OUTLINE Dual<T> sqrt(const Dual<T> &X) {
  const T Value = sqrt(X.Value);
  return {Value, chain(0.5L / Value, X.Slope)};
}

/// Defines a function by its `Value` at a real `X`, and its `Slope` at any `X`.
#define LIGASE_DUAL_FUNCTION(Name, OfReal, Derivative)                                             \
  inline Real Name(Real X) { return OfReal; }                                                      \
  template <class T> LIGASE_OUTLINE Dual<T> Name(const Dual<T> &Given) {                           \
    const T &X = Given.Value;                                                                      \
    return {Name(X), isZero(Given.Slope) ? T(0) : chain(Derivative, Given.Slope)};                 \
  }

LIGASE_DUAL_FUNCTION(log, logl(X), 1 / X)
LIGASE_DUAL_FUNCTION(log1p, log1pl(X), 1 / (X + 1))
LIGASE_DUAL_FUNCTION(atan, atanl(X), 1 / (X * X + 1))
LIGASE_DUAL_FUNCTION(erf, erfl(X), exp(-X *X) * M_2_SQRTPIl)
LIGASE_DUAL_FUNCTION(erfc, erfcl(X), exp(-X *X) * -M_2_SQRTPIl)

template <class N> struct Pair {
  N First, Second;
};

/// The cosine and the sine.
inline Pair<Real> turn(Real X) { return {cosl(X), sinl(X)}; }
template <class T> LIGASE_OUTLINE Pair<Dual<T>> turn(const Dual<T> &X) {
  const auto [Cos, Sin] = turn(X.Value);
  return {{Cos, -Sin * X.Slope}, {Sin, Cos * X.Slope}};
}

/// The same of pi `X`, with exact zeros.
template <class N> Pair<N> halfTurns(const N &X) {
  const Real Quarters = roundl(2 * valueOf(X));
  const auto [Cos, Sin] = turn((X - Quarters / 2) * Pi);
  const Real Rest = Quarters - 4 * floorl(Quarters / 4), Sign = Rest < 2 ? 1 : -1;
  return Rest == 1 || Rest == 3 ? Pair<N>{Sin * -Sign, Cos * Sign}
                                : Pair<N>{Cos * Sign, Sin * Sign};
}

/// x^a log(x)^k. The derivatives of a power are sums of these, so that at x = 0 each has its limit.
inline Real power(Real X, Real A, int Logs = 0) {
  if (X == 0 && A > 0)
    return 0;
  const Real Log = logl(X);
  Real Result = A == 0 ? 1 : expl(A * Log);
  for (int I = 0; I < Logs; ++I)
    Result *= Log;
  return Result;
}

template <class T> LIGASE_OUTLINE Dual<T> power(const Dual<T> &X, const Dual<T> &A, int Logs = 0) {
  // A first derivative cancels nothing in this form, which needs one logarithm.
  if (Depth<T> == 0 && Logs == 0 && valueOf(X) > 0 && valueOf(X) < Infinite)
    return exp(A * log(X));
  T Slope = 0;
  if (!isZero(X.Slope)) {
    T ByBase = chain(power(X.Value, A.Value - 1, Logs), A.Value);
    if (Logs > 0)
      ByBase = ByBase + power(X.Value, A.Value - 1, Logs - 1) * Logs;
    Slope = chain(ByBase, X.Slope);
  }
  if (!isZero(A.Slope))
    Slope = Slope + chain(power(X.Value, A.Value, Logs + 1), A.Slope);
  return {power(X.Value, A.Value, Logs), Slope};
}

/// `Start` + a1 / (b1 + a2 / (b2 + ...)), where `Terms` gives the pair (am, bm). Steed's algorithm
/// sums the differences between one convergent and the next. In a long fraction those swing widely,
/// which costs the derivatives their digits, so that is evaluated again from its end.
template <class N, class F> N continuedFraction(const N &Start, F Terms) {
  constexpr int Long = 32;
  N Sum = Start, Step = -1, Ratio = 1;
  int Length = 0;
  do {
    if (++Length == MostSteps)
      return undefined<N>();
    const auto [Above, Below] = Terms(Real(Length));
    const N Carried = Above * Ratio;
    Ratio = 1 / (Length == 1 ? Below : Below + Carried);
    Step = -Step * Carried * Ratio;
    Sum = Sum + Step;
  } while (!isNegligible(Step, Sum));
  if (Length < Long)
    return Sum;
  N Rest = 0;
  for (; Length > 0; --Length) {
    const auto [Above, Below] = Terms(Real(Length));
    Rest = Above / (Below + Rest);
  }
  return Start + Rest;
}

} // namespace ligase::rt::special

#endif
