// A point and the shadows of all its lanes may be parts of one block, whose size the compiler sees.
#include "check.h"

extern int enzyme_dupv, enzyme_width;
void __enzyme_autodiff(void *, ...);

enum { COUNT = 4, WIDTH = 3 };

static double squares(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * x[i];
  return sum;
}

int main(void) {
  double block[(1 + WIDTH) * COUNT] = {0.5, -1, 2, 3};
  __enzyme_autodiff((void *)squares, enzyme_width, WIDTH, enzyme_dupv, sizeof(double[COUNT]), block,
                    block + COUNT, COUNT);
  const double want[COUNT] = {1, -2, 4, 6};
  int failures = 0;
  for (size_t lane = 1; lane <= WIDTH; lane++)
    failures += check_within("a lane", check_distance(COUNT, block + lane * COUNT, want), 1e-15);
  return failures != 0;
}
