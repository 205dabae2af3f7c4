// The functions that the formulas of scalar records call as `Special`, since libm lacks them.
#include "special/Gamma.h"

using ligase::rt::special::digamma, ligase::rt::special::halfTurns, ligase::rt::special::polygamma,
    ligase::rt::special::Real;

/// 1 - tanh(x)^2 has no digits left in the tails, which have 1 / cosh(x)^2 instead. Past the bound
/// that is 0, and `exp` would set `errno`.
template <class T> static T tanhSlope(T X, T Value) {
  if (fabs(Value) < T(0.9))
    return (1 - Value) * (1 + Value);
  constexpr T Bound = sizeof(T) > sizeof(double) ? 11000 : 700;
  const T Small = exp(fabs(X) > Bound ? -Bound : -fabs(X)),
          Secant = 2 * Small / (1 + Small * Small);
  return Secant * Secant;
}

#define LIGASE_SPECIAL_FUNCTIONS(T, Suffix)                                                        \
  LIGASE_INLINE_ENTRY T __ligase_tanh_slope##Suffix(T X, T Value) { return tanhSlope(X, Value); }  \
  LIGASE_ENTRY T __ligase_digamma##Suffix(T X) { return digamma(X); }                              \
  LIGASE_ENTRY T __ligase_polygamma##Suffix(T Order, T X) { return polygamma(int(Order), X); }     \
  LIGASE_ENTRY T __ligase_cos_pi##Suffix(T X) { return halfTurns<Real>(X).First; }                 \
  LIGASE_ENTRY T __ligase_sin_pi##Suffix(T X) { return halfTurns<Real>(X).Second; }                \
  LIGASE_ENTRY T __ligase_bessel_j_slope##Suffix(T Order, T X) {                                   \
    return (jn##Suffix(int(Order) - 1, X) - jn##Suffix(int(Order) + 1, X)) / 2;                    \
  }                                                                                                \
  LIGASE_ENTRY T __ligase_bessel_y_slope##Suffix(T Order, T X) {                                   \
    return (yn##Suffix(int(Order) - 1, X) - yn##Suffix(int(Order) + 1, X)) / 2;                    \
  }

LIGASE_SPECIAL_FUNCTIONS(double, )
LIGASE_SPECIAL_FUNCTIONS(long double, l)
