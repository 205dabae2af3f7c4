#include "derive.h"

enum { SIZE = 8 };
double classes(const double *x), pointers(const double *x);

DERIVE(classes)
DERIVE(pointers)

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  return CHECK(classes, SIZE, x) + CHECK(pointers, SIZE, x) != 0;
}
