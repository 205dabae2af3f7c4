// The neighbours of a stencil share one copy on the tape, unless the loop writes there.
// levels: O2 O3
#include "nested.h"

size_t __ligase_tape_peak(void);
void __ligase_release_tape(void);

enum { SMALL = 6, LARGE = 100, STEPS = 4 };
int side = SMALL, shift;

__attribute__((noinline)) static void step(int n, const double *u, double *v) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      const double *p = u + i * n + j;
      v[i * n + j] = p[0] + 0.1 * (p[1] * p[-1] + p[n] * p[-n] - 2 * p[0] * p[0]);
    }
}

/* With a small shift the two grids overlap. */
static double diffused(const double *x) {
  const int size = side * side;
  double *both = malloc(2 * size * sizeof *both), *u = both, *v = both + shift, sum = 0;
  memcpy(both, x, size * sizeof *x), memcpy(both + size, x, size * sizeof *x);
  for (int t = 0; t < STEPS; t++) {
    step(side, u, v);
    double *old = u;
    u = v, v = old;
  }
  for (int k = 0; k < size; k++)
    sum += u[k] * x[k];
  free(both);
  return sum;
}
DERIVE_TWICE(diffused)

int main(void) {
  static double x[LARGE * LARGE], g[LARGE * LARGE];
  check_fill(LARGE * LARGE, x);
  int failures = 0;
  static const int shifts[] = {SMALL * SMALL, 0, 1, 2, SMALL, SMALL + 1, 2 * SMALL};
  for (size_t k = 0; k < sizeof shifts / sizeof *shifts; k++) {
    shift = shifts[k];
    failures += CHECK_TWICE(diffused, SMALL * SMALL, x);
  }
  side = 3, shift = 9;
  failures += CHECK_TWICE(diffused, 9, x);
  side = LARGE, shift = LARGE * LARGE;
  __ligase_release_tape();
  diffused_gradient(x, g);
  /* A grid for each step, and the shadows of two. */
  return failures + check_within("grids on the tape", (double)__ligase_tape_peak() / sizeof x,
                                 STEPS + 2.5) !=
         0;
}
