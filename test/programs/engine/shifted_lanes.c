// Floats move within the wide lanes of a vector of integers, as the vectoriser has them do in
// Eigen's products.
#include "derive.h"

typedef double Reals __attribute__((vector_size(32)));
typedef unsigned __int128 Pairs __attribute__((vector_size(32)));

static double shifted(const double *x) {
  const volatile Pairs pairs = (Pairs)(Reals){x[0], x[1], sin(x[2]), x[0] * x[2]};
  const volatile Pairs all = pairs >> 64, one = pairs << (Pairs){64, 0};
  const Reals down = (Reals)all, up = (Reals)one;
  return down[0] * down[2] + down[1] + up[1] * up[2] + up[0];
}

typedef float Singles __attribute__((vector_size(8)));
typedef unsigned Halves __attribute__((vector_size(8)));
typedef unsigned long Words __attribute__((vector_size(16)));

// Two vectors of floats are interleaved, and taken apart again.
static double packed(const double *x) {
  const volatile Singles low = {(float)x[0], (float)x[1]}, high = {(float)x[2], sinf((float)x[0])};
  const volatile Words words = __builtin_convertvector((Halves)high, Words) << 32 |
                               __builtin_convertvector((Halves)low, Words);
  const Singles first = (Singles) __builtin_convertvector(words, Halves);
  const Singles second = (Singles) __builtin_convertvector(words >> 32, Halves);
  return (double)(first[0] * second[1] + first[1] * second[0]);
}

DERIVE(shifted)
DERIVE(packed)

int main(void) {
  const double x[3] = {0.9, 0.6, 0.4};
  return CHECK(shifted, 3, x) + CHECK_SINGLE(packed, 3, x) != 0;
}
