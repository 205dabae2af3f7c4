// The bodies of the functions in Model.h and Records.h. Here the compiler cannot inline them into
// the models, which would lose their derivatives.
#define LIGASE_RECORD_BODY(...)                                                                    \
  __attribute__((always_inline)) __VA_ARGS__ { return Value; }
#include "Records.h"

#define LIGASE_VALUES(T)                                                                           \
  __attribute__((always_inline)) T ligase::rt::withValue(T, T Value) { return Value; }             \
  __attribute__((always_inline)) T ligase::rt::lgammaWithValue(T, T Value) { return Value; }

LIGASE_VALUES(float)
LIGASE_VALUES(double)
LIGASE_VALUES(long double)
