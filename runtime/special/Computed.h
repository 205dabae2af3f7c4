// The entries behind a `Computed` record of rules/Special.td, and the derivatives of inverses.
#ifndef LIGASE_RUNTIME_SPECIAL_COMPUTED_H
#define LIGASE_RUNTIME_SPECIAL_COMPUTED_H

#include "special/Dual.h"

namespace ligase::rt::special {

/// The parameter at `Position`. Each digit of `By`, in base 4, names the parameter that one level
/// of the number differentiates by.
template <class N> N variable(Real Value, int Position, int By) {
  if constexpr (Depth<N> == 0)
    return Value;
  else
    return {variable<decltype(N::Value)>(Value, Position, By / 4), Real(By % 4 == Position)};
}

inline Real highestDerivative(Real X) { return X; }
template <class T> Real highestDerivative(const Dual<T> &X) { return highestDerivative(X.Slope); }

/// Where the library's `Value` is NaN, the arguments are outside the function's domain.
template <class N>
LIGASE_OUTLINE Real derivative(N (*Of)(const N &, const N &, const N &, const N &, Real), int By,
                               Real A, Real B, Real C, Real D, Real Value) {
  if (isnan(Value) || isnan(A) || isnan(B) || isnan(C) || isnan(D))
    return Undefined;
  return highestDerivative(Of(variable<N>(A, 0, By), variable<N>(B, 1, By), variable<N>(C, 2, By),
                              variable<N>(D, 3, By), Value));
}

/// The x with `Of(Parameters..., x)` = `Level`, whose value is known to be `Root`. Each step of the
/// chord method makes the derivatives of one more order right. The first is the implicit function
/// theorem. No value of `Of` or of `Level` is used, so a constant may be left out of either.
///
/// At an end of the support the rate may be 0 or infinite. The root then stays where it is,
/// whatever the parameters are, and by the level only its first derivative can be had.
template <class N, class F, class... Rest>
LIGASE_OUTLINE N inverse(F Of, const N &Level, Real Root, const Rest &...Parameters) {
  const Real Rate = valueOf(Of(N(valueOf(Parameters))..., N{Root, 1}).Slope);
  if (isinf(Root) || (Depth<N> > 1 && (Rate == 0 || isinf(Rate)) && !isConstant(Level)))
    return undefined<N>();
  N X = Root;
  for (int Order = 0; Order < Depth<N>; ++Order) {
    const N Miss = Of(Parameters..., X) - Level;
    X = X - chain(N(1 / Rate), Miss - valueOf(Miss));
  }
  return X;
}

/// A record may also have a first derivative in closed form, which is far quicker: a function of
/// `By`, three parameters and the value. It counts only where it gives an ordinary number, so it
/// need not care about zeros, infinities and the ends of a support.
inline double noQuickSlope(int, double, double, double, double) { return 0; }

#define LIGASE_DERIVATIVE(Name, Order, N, Quick)                                                   \
  LIGASE_ENTRY Real __ligase_##Name##_##Order(Real By, Real A, Real B, Real C, Real D,             \
                                              Real Value) {                                        \
    const double Slope = isnan(Value) ? 0 : Quick(int(By), A, B, C, Value);                        \
    return isnormal(Slope) ? Slope                                                                 \
                           : derivative<N>(computed_##Name<N>, int(By), A, B, C, D, Value);        \
  }

/// Defines the derivatives of a record, up to the third. The expression gives the function, up to a
/// constant, from the parameters `A` to `D`, which are of type `N`, and the library's `Value`.
#define LIGASE_COMPUTED(Name, ...) LIGASE_COMPUTED_WITH(noQuickSlope, Name, __VA_ARGS__)

#define LIGASE_COMPUTED_WITH(Quick, Name, ...)                                                     \
  template <class N>                                                                               \
  static N computed_##Name([[maybe_unused]] const N &A, [[maybe_unused]] const N &B,               \
                           [[maybe_unused]] const N &C, [[maybe_unused]] const N &D,               \
                           [[maybe_unused]] Real Value) {                                          \
    return __VA_ARGS__;                                                                            \
  }                                                                                                \
  LIGASE_DERIVATIVE(Name, 1, Dual<Real>, Quick)                                                    \
  LIGASE_DERIVATIVE(Name, 2, Dual<Dual<Real>>, noQuickSlope)                                       \
  LIGASE_DERIVATIVE(Name, 3, Dual<Dual<Dual<Real>>>, noQuickSlope)

} // namespace ligase::rt::special

#endif
