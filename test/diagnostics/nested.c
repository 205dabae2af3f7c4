// A derivative of a derivative is refused, whichever request is answered first.
// RUN: not %clang -O0 -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang -O2 -c %s -o %t.o 2>&1 | FileCheck %s

double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);

static double cube(double x) { return x * x * x; }
double early(double x) { return __enzyme_autodiff((void *)cube, x); }
double late(double x);

// CHECK-COUNT-2: error: cannot differentiate '{{early|late}}' in forward mode
double curvature(double x) {
  return __enzyme_fwddiff((void *)early, x, 1.0) + __enzyme_fwddiff((void *)late, x, 1.0);
}

double late(double x) { return __enzyme_autodiff((void *)cube, x); }
