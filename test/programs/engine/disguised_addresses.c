// Addresses that the compiler leaves in shapes which the source does not have.
#include "derive.h"

#include <stdint.h>

// It aligns only the low half.
static double aligned_halves(const double *x) {
  const uintptr_t address = ((uintptr_t)(x + 1) + 5) & ~(uintptr_t)7;
  volatile uint32_t halves[] = {address, address >> 32};
  const double *joined = (const double *)((uintptr_t)halves[1] << 32 | halves[0]);
  return x[0] * joined[0] * sin(joined[1]);
}

typedef union {
  double *address, real;
} Word;

static double table[2];

__attribute__((noinline)) static void copy(Word *to, const Word *from) { to->real = from->real; }

// It passes the address as a constant of type `double`, or copies it from a constant initialiser.
static double constant_as_double(const double *x) {
  table[0] = x[0] * x[1], table[1] = sin(x[2]);
  Word word = {table}, copied;
  copy(&copied, &word);
  return copied.address[0] * copied.address[1];
}

DERIVE(aligned_halves)
DERIVE(constant_as_double)

int main(void) {
  const double x[3] = {0.9, 0.6, 0.4};
  return CHECK(aligned_halves, 3, x) + CHECK(constant_as_double, 3, x) != 0;
}
