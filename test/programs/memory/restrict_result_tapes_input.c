// Weights that are only read, through a restrict pointer, need no tape when the result is stored through another.
#include "check.h"

size_t __ligase_tape_peak(void);
void __ligase_release_tape(void);

enum { SIDE = 48, PACKED = SIDE * (SIDE + 1) / 2, SAMPLES = 500 };

static inline double energy(int n, int m, const double *w, const double *x) {
  double total = 0, y[SIDE];
  for (int s = 0; s < m; s++) {
    memset(y, 0, sizeof y);
    for (int i = 0, at = 0; i < n; i++)
      for (int j = 0; j <= i; j++)
        y[j] += w[at++] * x[s * n + i] * w[i];
    for (int i = 0; i < n; i++)
      total += y[i] * y[i];
  }
  return total;
}

static double returned(int n, int m, const double *restrict w, const double *restrict x) {
  return energy(n, m, w, x);
}
static void stored(int n, int m, const double *restrict w, const double *restrict x,
                   double *restrict out) {
  *out = energy(n, m, w, x);
}

__attribute__((noinline)) size_t tape_of(int storing, int n, int m, double *w, double *dw,
                                         double *x) {
  double out, seed = 1;
  __ligase_release_tape();
  if (storing)
    __enzyme_autodiff((void *)stored, n, m, w, dw, enzyme_const, x, &out, &seed);
  else
    __enzyme_autodiff((void *)returned, n, m, w, dw, enzyme_const, x);
  return __ligase_tape_peak();
}

int main(void) {
  static double w[PACKED], first[PACKED], second[PACKED], x[SAMPLES * SIDE];
  check_fill(PACKED, w), check_fill(SAMPLES * SIDE, x);
  const size_t by_return = tape_of(0, SIDE, SAMPLES, w, first, x),
               by_store = tape_of(1, SIDE, SAMPLES, w, second, x);
  printf("tape: %zu bytes if returned, %zu if stored\n", by_return, by_store);
  return check_within("gradients", check_distance(PACKED, second, first), 1e-12) +
         check_within("bytes of tape", by_store, 2.0 * by_return + 4096);
}
