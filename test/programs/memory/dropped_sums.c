// A sum that a choice drops has no part in the gradient, even if its terms are not finite.
#include "derive.h"

enum { CENTRES = 3, DIM = 4 };
int dim = DIM;
double scales[CENTRES] = {1, INFINITY, 2}, kept[DIM];

static inline double nearest(const double *x, int keeps) {
  double least = 1e9;
  for (int c = 0; c < CENTRES; c++) {
    double distance = 0;
    for (int k = 0; k < dim; k++) {
      distance += scales[c] * x[c * DIM + k] * x[c * DIM + k];
      if (keeps)
        kept[k] = k;
    }
    least = distance < least ? distance : least;
  }
  return least;
}
static double reading(const double *x) { return nearest(x, 0); }
static double writing(const double *x) { return nearest(x, 1); }
DERIVE(reading)
DERIVE(writing)

/* Where the weight is 0 the sum's seed is too, but it has a derivative. */
static double weighted(const double *x) {
  double sum = 0;
  for (int k = 0; k < dim; k++)
    sum += x[k + 1] * x[k + 1];
  return x[0] * (sum < 100 ? sum : 100);
}
static void weighted_gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)weighted, x, g);
}

int main(void) {
  double x[CENTRES * DIM], g[DIM + 1] = {0}, v[DIM + 1] = {1}, product[DIM + 1] = {0};
  check_fill(CENTRES * DIM, x);
  const int failures = CHECK(reading, CENTRES * DIM, x) + CHECK(writing, CENTRES * DIM, x);
  x[0] = 0;
  __enzyme_fwddiff((void *)weighted_gradient, x, v, g, product);
  return failures + check_within("second derivative", fabs(product[2] - 2 * x[2]), 1e-15) != 0;
}
