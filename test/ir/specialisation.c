// LLVM makes no specialised copy of a marked function, since that would lose parameters. Nothing
// of what prevents it is left afterwards.
// RUN: %clang -O2 -mllvm -force-specialization %s -o %t && %t | FileCheck %s
// RUN: %clang -O2 -S -emit-llvm %s -o - | not grep -E 'noduplicate|ligase-was'
// CHECK: rule 21, loop 12

#include <stdio.h>

double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);

typedef double Function(double);
typedef struct {
  double value, slope;
} Dual;

static double square(double x) { return x * x; }
static double apply(Function *f, double x) { return f(x); }
static Dual apply_tangent(Function *f, Function *df, double x, double dx) {
  return (Dual){f(x), 7 * dx};
}
void *__enzyme_register_derivative_apply[] = {(void *)apply, (void *)apply_tangent};
static double with_rule(double x) { return 3 * apply(square, x); }

static void multiply(long step, void *data) { ((double *)data)[0] *= ((double *)data)[1]; }
static double cube(double x) {
  double state[2] = {1, x};
  __ligase_checkpoint(3, 2, multiply, state);
  return state[0];
}

int main(void) {
  printf("rule %g, loop %g\n", __enzyme_fwddiff((void *)with_rule, 2.0, 1.0),
         __enzyme_autodiff((void *)cube, 2.0));
  return 0;
}
