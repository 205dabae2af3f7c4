// Two lanes are given the same shadow for a work array.
// may refuse: give each lane a shadow of its own
#include "check.h"

int count = 2;

static void g(const double *x, double *work, double *y) {
  for (int i = 0; i < count; i++)
    work[i] = x[i] * x[i];
  *y = 0;
  for (int i = 0; i < count; i++)
    *y += work[i] * work[count - 1 - i];
}

int main(void) { /* y = 2 x0^2 x1^2 */
  double x[] = {3, 5}, units[2][2] = {{1, 0}, {0, 1}}, work[2], shadow[2], y, got[2],
         want[] = {300, 180};
  __enzyme_fwddiff((void *)g, enzyme_width, 2, x, units[0], units[1], work, shadow, shadow, &y, got,
                   got + 1);
  return check_within("lanes", check_distance(2, got, want), 1e-12);
}
