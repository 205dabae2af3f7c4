// Enzyme calls no tangent rule with a constant pointer, so its users' rules do not test for one.
#include "check.h"

__attribute__((noinline)) void scale(const double *w, const double *x, double *y) { *y = *w * *x; }

void scale_tangent(const double *w, const double *dw, const double *x, const double *dx, double *y,
                   double *dy) {
  *y = *w * *x, *dy = *dw * *x + *w * *dx;
}

void *__enzyme_register_derivative_scale[] = {scale, scale_tangent};

static double value(const double *w, const double *x) {
  double y;
  scale(w, x, &y);
  return y;
}

int main(void) {
  const double w = 3, x = 2, dx = 1;
  return check_within(
      "tangent", fabs(__enzyme_fwddiff((void *)value, enzyme_const, &w, enzyme_dup, &x, &dx) - 3),
      0);
}
