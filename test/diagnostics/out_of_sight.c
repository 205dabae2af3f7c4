// A call without a body is refused if it may find active memory, and each cause is reported once.
// RUN: not %clang -O0 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:
// RUN: not %clang -O2 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void __enzyme_autodiff(void *, ...);
extern int enzyme_const;
void keep(double *), run(void), complain(double);
double lookup(int) __attribute__((const));
__attribute__((weak)) double replaceable(double x) { return x * x; }

static double *scratch;

static double calls_out(const double *x) { return run(), x[0] * x[0]; }
static double behind_global(double x) { return *scratch = x, run(), *scratch; }
static double calls_weak(double x) { return replaceable(x); }

static double logs(double x) {
  *scratch = x * lookup(rand());
  fprintf(stderr, "%g at %ld\n", *scratch, (long)clock());
  return *scratch;
}

static double complains(double x) {
  if (x < -1)
    complain(x);
  x = x * x - 4;
  if (x < -2)
    complain(x), complain(x + 1);
  return x;
}

double integrate(double (*)(double));
static double weights[1] = {2};
static double integrand(double t) { return weights[0] * t; }
static double calls_back(const double *w) { return w[0] * integrate(integrand); }

static double scans(const double *x, const char *format) {
  double w = x[0] * x[0];
  return sscanf("2.5", format, &w) * w;
}

void requests(double *work, const char *format) {
  double private = 1, kept = 2, slope = 0;
  scratch = work;
  // Nothing outside the file can know the first variable.
  __enzyme_autodiff((void *)calls_out, &private, &slope);
  __enzyme_autodiff((void *)logs, 1.0);
  // CHECK: error: cannot differentiate 'calls_out'
  // CHECK-NEXT: note: 'run' {{.*}} argument 1, whose address it may have been given earlier
  keep(&kept);
  __enzyme_autodiff((void *)calls_out, &kept, &slope);
  // CHECK: error: cannot differentiate 'behind_global'
  // CHECK-NEXT: note: 'run' {{.*}} the active memory behind the global 'scratch'
  __enzyme_autodiff((void *)behind_global, 1.0);
  // CHECK: error: cannot differentiate 'calls_weak'
  // CHECK-NEXT: note: 'replaceable' is weak
  __enzyme_autodiff((void *)calls_weak, 1.0);
  // CHECK: warning: cannot differentiate 'complains'
  // CHECK-NEXT: note: 'complain' has neither a body nor a rule
  __enzyme_autodiff((void *)complains, 1.0);
  // CHECK: error: cannot differentiate 'calls_back'
  // CHECK-NEXT: note: 'integrate' has neither a body nor a rule, and it may use
  __enzyme_autodiff((void *)calls_back, weights, &slope);
  // CHECK: error: cannot differentiate 'scans'
  // CHECK-NEXT: note: a library writes over active floats here
  __enzyme_autodiff((void *)scans, &private, &slope, enzyme_const, format);
}
