// flags: -fopenmp -lopenblas -Werror
#include "threads.h"

enum { SIZE = 12 };
double loops(const double *x), sections(const double *x), products(const double *x);
double arrays(const double *x);

DERIVE(loops)
DERIVE(sections)
DERIVE(products)
DERIVE(arrays)

int main(void) {
  const double x[SIZE] = {0.4, -0.3, 0.7, 0.2, -0.8, 0.5, -0.6, 0.9, 0.1, -0.2, 0.3, -0.5};
  const int failures = CHECK_THREADS(loops, SIZE, x) + CHECK_THREADS(sections, SIZE, x);
  return failures + CHECK_THREADS(products, SIZE, x) + CHECK_THREADS(arrays, SIZE, x) != 0;
}
