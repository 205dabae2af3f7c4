// flags: -mavx
// The lanes of a vector go on the stack, which an array of variable size must leave aligned.
#include "check.h"

extern int enzyme_width, enzyme_dupv;
typedef double Four __attribute__((vector_size(32)));
enum { WIDTH = 8 };

__attribute__((noinline)) static Four power(Four base, Four factor, int times) {
  return times == 0 ? factor : base * power(base, factor, times - 1) * power(base, factor, 0);
}

static void lift(const double *x, double *y, int count) {
  volatile double scratch[count];
  scratch[0] = x[0];
  const Four base = {x[0], x[0], x[0], x[0]}, one = {1, 1, 1, scratch[0]};
  *y = power(base, one, count)[0];
}

int main(void) {
  double x = 2, y, directions[WIDTH] = {1, 2, 3, 4, 5, 6, 7, 8}, tangents[WIDTH];
  int failures = 0;
  for (volatile int count = 1; count < 9; count++) {
    __enzyme_fwddiff((void *)lift, enzyme_width, WIDTH, enzyme_dupv, sizeof x, &x, directions,
                     enzyme_dupv, sizeof y, &y, tangents, count);
    failures += check_within("a lane", fabs(tangents[WIDTH - 1] - WIDTH * count * y / x), 0);
  }
  return failures != 0;
}
