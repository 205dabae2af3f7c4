// Arithmetic on the low half of an address, which the high half knows nothing of.
#include "derive.h"

#include <stdint.h>

static double advanced(const double *x) {
  volatile union {
    const double *whole;
    uint32_t halves[2];
  } address = {x};
  address.halves[0] += (uint32_t)sizeof *x;
  return x[0] * address.whole[0] * sin(address.whole[1]);
}

DERIVE(advanced)

int main(void) {
  const double x[3] = {0.9, 0.6, 0.4};
  return CHECK(advanced, 3, x) != 0;
}
