// A result that may lie in an input does not put that input on the tape, and is right if it does
// lie there.
// levels: O2 O3
#include "check.h"

size_t __ligase_tape_peak(void);
void __ligase_release_tape(void);

enum { N = 200, SIZE = N * N + 2 * N + 1 };

static void product(int n, const double *a, const double *x, double *y, double *norm) {
  double squares = 0;
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i * n + j] * x[j];
    y[i] = sum, squares += sum * sum;
  }
  *norm = sqrt(squares);
}

/* The operands are parts of one array, at offsets that the compiler cannot see. */
__attribute__((noinline)) int compare(int n, int x, int y, int norm, double most_bytes) {
  static double start[SIZE], want[SIZE], got[SIZE], seeds[SIZE], adjoints[SIZE], tangents[SIZE];
  check_fill(SIZE, start), check_fill(SIZE, seeds), check_fill(SIZE, tangents);
  for (int k = 0; k < SIZE; k++)
    start[k] /= 20;
  memcpy(want, start, sizeof start), memcpy(got, start, sizeof start);
  memcpy(adjoints, seeds, sizeof seeds);
  __ligase_release_tape();
  __enzyme_autodiff((void *)product, n, got, adjoints, got + x, adjoints + x, got + y, adjoints + y,
                    got + norm, adjoints + norm);
  const double bytes = (double)__ligase_tape_peak();
  double backwards = 0, forwards = 0;
  for (int k = 0; k < SIZE; k++)
    backwards += adjoints[k] * tangents[k];
  __enzyme_fwddiff((void *)product, n, want, tangents, want + x, tangents + x, want + y,
                   tangents + y, want + norm, tangents + norm);
  for (int k = 0; k < SIZE; k++)
    forwards += seeds[k] * tangents[k];
  return check_within("memory", check_distance(SIZE, got, want), 1e-13) +
         check_within("derivative", fabs(backwards / forwards - 1), 1e-9) +
         check_within("bytes of tape", bytes, most_bytes);
}

int main(void) {
  enum { X = N * N, Y = X + N, NORM = Y + N };
  const double few = 64 * N;
  return compare(N, X, Y, NORM, few) + compare(N, X, Y, 5, few) + compare(N, X, Y, X + 1, few) +
             compare(N, X, X, NORM, INFINITY) + compare(N, X, 3 * N + 1, 0, INFINITY) !=
         0;
}
