// A malformed request is an error at its own line.
// RUN: not %clang -O0 -g -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s

extern int enzyme_const, enzyme_dup, enzyme_out, enzyme_width, enzyme_primal_return, enzyme_typo,
    enzyme_dependences;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
double __enzyme_error_estimate(void *, ...), __enzyme_reverse(void *, ...);

typedef struct {
  double d[3];
} Triple;
static double f(const double *x, long n, double y) { return x[n] * y; }
static double two(double x, double y) { return x * y; }
static void nothing(double *x) { *x *= *x; }
static Triple large(double x) { return (Triple){{x, x, x}}; }

double requests(double *x, double *dx, long n, int narrow, void *unknown) {
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} error: cannot differentiate 'f': too few arguments: nothing is passed for parameter 3 of 'f'
  __enzyme_autodiff((void *)f, x, dx, n);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} too many arguments: 'f' has 3 parameter(s), and 1 argument(s) are left over
  __enzyme_autodiff((void *)f, x, dx, n, 1.0, 2.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} the shadow of parameter 1 of 'f' is missing: 'enzyme_const' stands in its place
  __enzyme_autodiff((void *)f, enzyme_dup, x, enzyme_const, n, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} parameter 2 of 'f' is a 64-bit integer, but a 32-bit integer is passed
  __enzyme_autodiff((void *)f, x, dx, narrow, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} 'enzyme_out' is for floating point passed by value
  __enzyme_autodiff((void *)f, enzyme_out, x, n, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} 'enzyme_out' is for reverse mode
  __enzyme_fwddiff((void *)f, x, dx, n, enzyme_out, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} in reverse mode it takes enzyme_out and no shadow
  __enzyme_autodiff((void *)f, x, dx, n, enzyme_dup, 1.0, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} 'enzyme_typo' is not a marker
  __enzyme_autodiff((void *)f, enzyme_typo, x, dx, n, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} 'enzyme_dependences' is for forward mode
  __enzyme_autodiff((void *)f, enzyme_dependences, unknown, x, dx, n, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} the width is not a constant
  __enzyme_autodiff((void *)f, enzyme_width, narrow, x, dx, n, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} the width is 0; 'enzyme_width' takes a positive constant
  __enzyme_autodiff((void *)f, enzyme_width, 0, x, n, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} shadow 3 of parameter 1 of 'f' is missing: 'enzyme_const' stands in its place; at a width of 3, each duplicated argument takes 3 shadows
  __enzyme_autodiff((void *)f, enzyme_width, 3, x, dx, dx, enzyme_const, n, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} too many arguments{{.*}} each duplicated argument takes 2 shadows
  __enzyme_fwddiff((void *)two, enzyme_width, 2, 1.0, 1.0, 0.0, 2.0, 0.0, 1.0, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} too few arguments: nothing is passed for the tape
  __enzyme_reverse((void *)two, 1.0, 2.0, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} '__enzyme_error_estimate' is not supported
  __enzyme_error_estimate((void *)two, 1.0, 1.0, 1.0, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} the function is not known at compile time
  __enzyme_autodiff(unknown, x, dx);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} 'enzyme_primal_return' is given, but the function returns nothing
  __enzyme_fwddiff((void *)nothing, enzyme_primal_return, x, dx);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} its result is returned through memory
  __enzyme_autodiff((void *)large, 1.0);
  // CHECK: malformed.c:[[#@LINE+1]]:{{.*}} the request returns { double, double }, but it is declared to return double
  return __enzyme_autodiff((void *)two, 1.0, 2.0);
}
