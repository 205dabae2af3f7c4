// A magnitude that is taken by clearing the sign has the kink of `fabs`. So x |x| has no second
// derivative at 0, and has one elsewhere.
#include "derive.h"
#include <emmintrin.h>
#include <stdint.h>

static double by_bytes(const double *x) {
  uint64_t bits;
  double magnitude;
  memcpy(&bits, x, sizeof bits);
  bits &= INT64_MAX;
  memcpy(&magnitude, &bits, sizeof bits);
  return magnitude * x[0];
}

static double in_pairs(const double *x) {
  const __m128d mask = _mm_castsi128_pd(_mm_setr_epi32(-1, INT32_MAX, -1, INT32_MAX));
  const __m128d magnitudes = _mm_and_pd(_mm_set1_pd(x[0]), mask);
  return magnitudes[1] * x[0];
}

static double in_fours(const double *x) {
  const __m128 magnitudes = _mm_andnot_ps(_mm_set1_ps(-0.0F), _mm_set1_ps((float)x[0]));
  return magnitudes[3] * x[0];
}

DERIVE(by_bytes)
DERIVE(in_pairs)
DERIVE(in_fours)

static const double zero = 0, negative = -3, one = 1;

#define SECOND(f, at)                                                                              \
  __enzyme_fwddiff((void *)f##_tangent, enzyme_dup, &(at), &one, enzyme_const, &one)
#define CHECK_SECOND(f)                                                                            \
  named_failures(#f, !isnan(SECOND(f, zero)) + !(fabs(SECOND(f, negative) + 2) < 1e-6))

int main(void) { return CHECK_SECOND(by_bytes) + CHECK_SECOND(in_pairs) + CHECK_SECOND(in_fours); }
