// A call that the library may carry out, but that no formula describes, stops the program.
// RUN: %clang -O2 %s -o %t -lopenblas
// RUN: %t | FileCheck %s --check-prefix=FINE
// RUN: not --crash %t norm 2>&1 | FileCheck %s -DNAME=lange
// RUN: not --crash %t overlap 2>&1 | FileCheck %s -DNAME=laset
// RUN: not --crash %t direct 2>&1 | FileCheck %s -DNAME=gemm
// RUN: not --crash %t lenient 2>&1 | FileCheck %s -DNAME=potrf
// RUN: not --crash %t increment 2>&1 | FileCheck %s --check-prefix=INCREMENT

// FINE: slope 1
// CHECK: ligase: cannot differentiate a call of '[[NAME]]' that the library may have carried out
// INCREMENT: ligase: cannot differentiate a BLAS routine that overwrites a vector whose increment is 0

#include <cblas.h>
#include <stdio.h>

double __enzyme_autodiff(void *, ...);
double dlange_(const char *, const int *, const int *, const double *, const int *, double *);
void dlaset_(const char *, const int *, const int *, const double *, const double *, double *,
             const int *);
int LAPACKE_dpotrf_work(int, char, int, double *, int);

// It stands for a library that takes any letter for a triangle.
__asm__(".text\n.globl LAPACKE_dpotrf_work\nLAPACKE_dpotrf_work: xor %eax, %eax\nret");

static double f(double x, int fault) {
  const int one = 1, two = 2, negative = -1;
  double a[4] = {x, 1, 2, 3}, work[2];
  const double rotation[5] = {0, 0, 0.5, 0.25, 0};
  const float b[4] = {x, 1, 2, 3};
  float c[4] = {0};
  if (fault == 'n')
    return dlange_("2", &two, &two, a, &two, work);
  if (fault == 'o')
    dlaset_("A", &two, &two, &x, &x, a, &one);
  if (fault == 'd')
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, b, 1, b, 2, 0, c, 2);
  if (fault == 'l')
    LAPACKE_dpotrf_work(CblasColMajor, 'F', 1, a, 1);
  if (fault == 'i')
    cblas_drotm(2, a, 0, a + 2, 1, rotation);
  // A negative size leaves nothing to do.
  return a[0] + c[0] + dlange_("F", &negative, &two, a, &two, work);
}

int main(int argc, char **argv) {
  printf("slope %g\n", __enzyme_autodiff((void *)f, 3.0, argc > 1 ? *argv[1] : 0));
  return 0;
}
