#include "derive.h"

enum { SIZE = 12 };
double moves(const double *x), reductions(const double *x), complexes(const double *x);
double singles(const double *x);

DERIVE(moves)
DERIVE(reductions)
DERIVE(complexes)
DERIVE(singles)

int main(void) {
  const double x[SIZE] = {0.4, -0.3, 0.7, 0.2, -0.8, 0.5, -0.6, 0.9, 0.1, -0.2, 0.3, -0.5};
  const int failures =
      CHECK(moves, SIZE, x) + CHECK(reductions, SIZE, x) + CHECK(complexes, SIZE, x);
  return failures + CHECK_SINGLE(singles, SIZE, x) != 0;
}
