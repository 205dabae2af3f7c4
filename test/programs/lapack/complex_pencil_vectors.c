// flags: -llapacke -lopenblas
// Only the vectors of a complex pencil are used. They come after the imaginary parts of a real
// routine's eigenvalues, which this one does not take.
#include "derive.h"
#include <complex.h>
#include <lapacke.h>

enum { N = 2, SIZE = 4 * N * N };

static double ratio(const double *x) {
  double complex a[N * N], b[N * N], alpha[N], beta[N], vectors[N * N];
  memcpy(a, x, sizeof a), memcpy(b, x + SIZE / 2, sizeof b);
  LAPACKE_zggev(LAPACK_COL_MAJOR, 'N', 'V', N, a, N, b, N, alpha, beta, NULL, N, vectors, N);
  return creal(vectors[0] / vectors[1] + vectors[2] / vectors[3]);
}
DERIVE(ratio)

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  return CHECK(ratio, SIZE, x) != 0;
}
