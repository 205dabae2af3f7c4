// What the hook in Boost's root finders does in a request.
#include "Model.h"

#include <math.h>

using namespace ligase::rt;

/// `X`, which at an exact root has the derivatives of one more of Newton's steps. From a first
/// guess that step makes only the first derivative right, so a kink makes the second NaN.
template <class T> static T exactRoot(T X, T Value, T Slope, bool IsGuess) {
  if (Value != 0)
    return X;
  return withValue(X - Value / Slope + (IsGuess ? fabs(Value) : 0), X);
}

#define LIGASE_ROOT_MODEL(Name, T)                                                                 \
  LIGASE_MODEL(T, exact_root_##Name)(T X, T Value, T Slope, bool IsGuess) {                        \
    return exactRoot(X, Value, Slope, IsGuess);                                                    \
  }

LIGASE_ROOT_MODEL(float, float)
LIGASE_ROOT_MODEL(double, double)
LIGASE_ROOT_MODEL(long, Extended)
