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

volatile uint32_t key = 0x5a5a5a5a;

// The key comes from a global, so it may seem to be the address rather than the half.
static double under_key(const double *x) {
  union {
    const double *whole;
    uint32_t halves[2];
  } address = {x};
  address.halves[0] ^= key;
  address.halves[0] ^= key;
  return x[0] * address.whole[1] * sin(address.whole[2]);
}

DERIVE(advanced)
DERIVE(under_key)

int main(void) {
  const double x[3] = {0.9, 0.6, 0.4};
  return CHECK(advanced, 3, x) + CHECK(under_key, 3, x) != 0;
}
