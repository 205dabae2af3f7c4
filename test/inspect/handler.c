// The handler in Inputs/ gives right derivatives, and the engine catches what a handler leaves out.
// DEFINE: %{clang} = clang -fpass-plugin=%example_plugin -I%root/test/programs
// RUN: clang -DLIBRARY -c %s -o %t.o
// RUN: %{clang} -O0 %s %t.o -lm -o %t && %t
// RUN: %{clang} -O2 -Rpass=ligase %s %t.o -lm -o %t 2>&1 | FileCheck %s --check-prefix=TAPE && %t
// RUN: not %{clang} -O2 -DMISTAKES -c %s -o %t 2>&1 | FileCheck %s
// TAPE: because a rule for a call keeps it
// CHECK-DAG: an inactive function has 'multiply' write to memory that has a shadow
// CHECK-DAG: this call has an active output, and its handler has no derivative for it in this mode

void multiply(const double *a, const double *b, double *r);
void forgets(double *x);

#ifdef LIBRARY

void multiply(const double *a, const double *b, double *r) { *r = *a * *b; }

#else

#include "derive.h"

static volatile int rounds = 3;

// The output is also an input, or both of them, and one input is a constant.
static double products(const double *x) {
  static const double half = 0.5;
  double total = x[0], square = x[1];
  for (int round = 0; round < rounds; round++) {
    multiply(&total, x + round, &total);
    multiply(&square, &square, &square);
    multiply(&half, &total, &total);
  }
  return total + square;
}

DERIVE(products)

int main(void) {
  const double x[3] = {0.9, 0.6, 0.4};
  return CHECK(products, 3, x) != 0;
}

#ifdef MISTAKES
__attribute__((noinline)) static void marked(double *x) { multiply(x, x, x); }
void *__enzyme_inactivefn = (void *)marked;

static double calls_marked(double *x) { return marked(x), *x; }
static double calls_forgetful(double *x) { return forgets(x), *x; }

void mistakes(double *x, double *dx) {
  __enzyme_autodiff((void *)calls_marked, x, dx);
  __enzyme_autodiff((void *)calls_forgetful, x, dx);
}
#endif
#endif
