// V log(w) V' at the identity is smooth, though its vectors have no derivative. Each mode must give
// the derivative or NaN.
// known failure: log(1) gives the vectors a seed of 0, so reverse mode takes them for unused
// levels: O2
// flags: -llapacke -lopenblas
#include "derive.h"
#include <lapacke.h>

static double total(const double *x) {
  double v[4], w[2], sum = 0;
  memcpy(v, x, sizeof v);
  LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', 2, v, 2, w);
  for (int k = 0; k < 2; k++)
    sum += log(w[k]) * (v[2 * k] + v[2 * k + 1]) * (v[2 * k] + v[2 * k + 1]);
  return sum;
}
DERIVE(total)

int main(void) {
  const double identity[] = {1, 0, 0, 1}, across[] = {0, 1, 0, 0};
  double gradient[4] = {0};
  total_gradient(identity, gradient);
  return fabs(gradient[1] - 2) > 1e-12 || fabs(total_tangent(identity, across) - 2) > 1e-12;
}
