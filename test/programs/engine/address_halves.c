// An address that travels in halves, of which the low one is computed with or read as a float.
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

typedef float Lanes __attribute__((vector_size(16), aligned(4), may_alias));

// The last lane of the vector, which is not used, is the low half of the address.
static double beside_lanes(const double *x) {
  const double factors[2] = {x[1], x[2]};
  volatile uint32_t words[5] = {0};
  *(volatile Lanes *)words = (Lanes){(float)x[0]};
  words[3] = (uint32_t)(uintptr_t)factors, words[4] = (uint32_t)((uintptr_t)factors >> 32);
  const Lanes lanes = *(volatile Lanes *)words;
  const double *found = (const double *)((uintptr_t)words[4] << 32 | words[3]);
  return (double)lanes[0] * found[0] * sin(found[1]);
}

DERIVE(beside_lanes)
DERIVE(advanced)
DERIVE(under_key)

int main(void) {
  const double x[3] = {0.9, 0.6, 0.4};
  return CHECK(advanced, 3, x) + CHECK(under_key, 3, x) + CHECK_SINGLE(beside_lanes, 3, x) != 0;
}
