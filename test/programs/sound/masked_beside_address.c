// The bits of a float share a vector with an address, and are also masked and unmasked.
// may refuse: a mask cuts through the bits
#include "derive.h"

typedef double two_doubles __attribute__((vector_size(16)));
typedef unsigned long two_words __attribute__((vector_size(16)));
typedef union {
  double real;
  unsigned long bits;
} Word;

unsigned long key = 0x0606060606060606;
static volatile unsigned long masked;

__attribute__((noinline)) static double product(two_words words) {
  return ((two_doubles)words)[1] * ((const double *)words[0])[0];
}

static double f(const double *x) {
  const unsigned long bits = (Word){x[1]}.bits;
  masked = bits ^ key;
  return (Word){.bits = masked ^ key}.real * product((two_words){(unsigned long)x, bits});
}
DERIVE(f)

int main(void) {
  const double x[] = {0.9, 0.6};
  return CHECK(f, 2, x);
}
