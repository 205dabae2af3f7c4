// Floats that two pointers reach with different shadows may only be read.
// RUN: %clang -O0 %s -o %t.0 && %clang -O2 %s -o %t.2
// RUN: %t.0 | FileCheck %s --check-prefix=FINE
// RUN: %t.2 | FileCheck %s --check-prefix=FINE
// RUN: not --crash %t.0 written 2>&1 | FileCheck %s --check-prefix=WRITTEN
// RUN: not --crash %t.2 written 2>&1 | FileCheck %s --check-prefix=WRITTEN
// RUN: not --crash %t.2 global 2>&1 | FileCheck %s --check-prefix=GLOBAL
// RUN: not --crash %t.2 lanes 2>&1 | FileCheck %s --check-prefix=LANES

#include <stdio.h>

extern int enzyme_const, enzyme_dup, enzyme_width;
void __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);

const double *current;

static double product(const double *a, const double *b) { return a[0] * b[0]; }
static double with_global(const double *a) { return a[0] * current[0]; }
static void square(const double *in, double *out) { out[0] = in[0] * in[0]; }
static double staged(const double *in, double *work) {
  return work[0] = 2 * in[0], work[0] * in[0];
}

int main(int argc, char **argv) {
  const int fault = argc > 1 ? *argv[1] : 0;
  double x[2] = {3, 5}, dx[2] = {0, 0}, y, dy[2], one = 1;

  // FINE: partial 3
  __enzyme_autodiff((void *)product, x, dx, enzyme_const, x);
  printf("partial %g\n", dx[0]);

  // FINE: apart 12
  // WRITTEN: ligase: cannot differentiate 'staged' in reverse mode: {{.*}} two pointers that have different shadows
  dx[0] = 0;
  __enzyme_autodiff((void *)staged, x, dx, enzyme_const, x + (fault != 'w'));
  printf("apart %g\n", dx[0]);

  // FINE: beside a global 7
  // GLOBAL: ligase: cannot differentiate 'with_global' in reverse mode: {{.*}} also reaches it through a global
  double other = 7;
  current = fault == 'g' ? x : &other, dx[0] = 0;
  __enzyme_autodiff((void *)with_global, x, dx);
  printf("beside a global %g\n", dx[0]);

  // Lanes may share a shadow that is only read.
  // FINE: lanes 6 6
  // LANES: ligase: cannot differentiate 'square' in forward mode: lanes 0 and 1 both use the shadow
  __enzyme_fwddiff((void *)square, enzyme_width, 2, enzyme_dup, x, &one, &one, enzyme_dup, &y, dy,
                   dy + (fault != 'l'));
  printf("lanes %g %g\n", dy[0], dy[1]);
}
