// An operand is saved only if the rule needs it and something may overwrite it.
// RUN: %clang -O2 -Rpass=ligase -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=remark:

#include <cblas.h>

extern int enzyme_const;
void __enzyme_autodiff(void *, ...);

static void solve(const double *a, double *x) {
  cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, 100, a, 100, x, 1);
}

static void solve_and_scale(double *a, double *x) {
  // CHECK: saved_operands.c:[[#@LINE+1]]:3: remark: 'A' of 'cblas_dtrsv' is saved on the tape, because the call of 'cblas_dscal' at {{.*}}saved_operands.c:[[#@LINE+2]]:{{.*}} may overwrite it
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, 100, a, 100, x, 1);
  cblas_dscal(100, 2, a, 1);
}

// The reverse sweep undoes a few plain stores instead.
static void solve_and_store(double *a, double *x) {
  cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, 100, a, 100, x, 1);
  a[0] = 0;
}

void gradients(double *a, double *da, double *x, double *dx) {
  __enzyme_autodiff((void *)solve, a, da, x, dx);
  // The solution is overwritten too, for all the compiler knows, but only the
  // matrix's derivative would need it.
  __enzyme_autodiff((void *)solve_and_scale, enzyme_const, a, x, dx);
  __enzyme_autodiff((void *)solve_and_store, enzyme_const, a, x, dx);
}
