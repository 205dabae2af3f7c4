// What has no derivative in a sparse solver stops the program, or is NaN if a program may well
// compute it without using it.
// RUN: %clang -O1 -I %S/../programs -isystem /usr/include/suitesparse %s -lcholmod -lumfpack -lklu -lm -o %t
// RUN: %t
// RUN: not --crash %t part 2>&1 | FileCheck %s --check-prefix=PART
// RUN: not --crash %t stale 2>&1 | FileCheck %s --check-prefix=STALE
// RUN: not --crash %t incomplete 2>&1 | FileCheck %s --check-prefix=INCOMPLETE
// RUN: not --crash %t bounded 2>&1 | FileCheck %s --check-prefix=BOUNDED
// RUN: not --crash %t complex 2>&1 | FileCheck %s --check-prefix=COMPLEX
// RUN: not --crash %t zeros 2>&1 | FileCheck %s --check-prefix=ZEROS
// RUN: not --crash %t triangle 2>&1 | FileCheck %s --check-prefix=TRIANGLE
// RUN: not %clang -O1 -c -DUPDATES -I %S/../programs -isystem /usr/include/suitesparse %s -o %t.o 2>&1 | FileCheck %s --check-prefix=UPDATES
#include "check.h"
#include <cholmod.h>
#include <umfpack.h>

static const int starts[] = {0, 2, 4}, rows[] = {0, 1, 0, 1};
static char mistake;

static double by_umfpack(const double *x) {
  double a[] = {x[0], 1, 2, 5}, b[] = {1, x[1]}, y[2], control[UMFPACK_CONTROL], info[UMFPACK_INFO];
  void *symbolic, *numeric;
  umfpack_di_defaults(control);
  // INCOMPLETE: UMFPACK's incomplete factors have no derivatives
  control[UMFPACK_DROPTOL] = mistake == 'i' ? 0.1 : 0;
  umfpack_di_symbolic(2, 2, starts, rows, a, &symbolic, control, NULL);
  umfpack_di_numeric(starts, rows, a, symbolic, &numeric, control, info);
  // STALE: UMFPACK refines this solution by another matrix than it has factored
  a[1] += mistake == 's';
  // PART: a solve by one of UMFPACK's factors has no derivative
  umfpack_di_solve(mistake == 'p' ? UMFPACK_L : UMFPACK_A, starts, rows, a, y, b, numeric, control,
                   NULL);
  umfpack_di_free_numeric(&numeric), umfpack_di_free_symbolic(&symbolic);
  return mistake ? y[0] : info[UMFPACK_RCOND] + x[1];
}

static double by_cholmod(const double *x) {
  cholmod_common common;
  cholmod_start(&common);
  // BOUNDED: CHOLMOD has replaced a pivot by `dbound`
  common.dbound = mistake == 'b' ? 10 : 0;
  // COMPLEX: CHOLMOD has derivatives only for real matrices of doubles
  cholmod_dense *all = cholmod_eye(2, 2, mistake == 'c' ? CHOLMOD_COMPLEX : CHOLMOD_REAL, &common);
  ((double *)all->x)[2] = x[0] - 3, ((double *)all->x)[3] = x[1];
  cholmod_sparse *a = cholmod_dense_to_sparse(all, 1, &common);
  cholmod_factor *l = cholmod_analyze(a, &common);
  cholmod_factorize(a, l, &common);
#ifdef UPDATES
  // UPDATES: 'cholmod_updown' has neither a body nor a rule
  cholmod_updown(1, a, l, &common);
#endif
  return ((double *)l->x)[((int *)l->p)[1]];
}

// At 0 the sparse matrix has no entry that could get a seed.
static double there_and_back(const double *x) {
  cholmod_common common;
  cholmod_start(&common);
  cholmod_dense *all = cholmod_zeros(1, 1, CHOLMOD_REAL, &common);
  *(double *)all->x = *x;
  // ZEROS: drops a zero that has a derivative
  cholmod_sparse *a = cholmod_dense_to_sparse(all, 1, &common);
  return *(double *)cholmod_sparse_to_dense(a, &common)->x;
}

// The entry of L below its diagonal, which is not stored where it is 0.
static double multiplier(const double *x) {
  double a[] = {4, *x, *x, 5}, l[3];
  int l_starts[3], l_columns[3];
  void *symbolic, *numeric;
  umfpack_di_symbolic(2, 2, starts, rows, a, &symbolic, NULL, NULL);
  umfpack_di_numeric(starts, rows, a, symbolic, &numeric, NULL, NULL);
  // TRIANGLE: UMFPACK drops the zeros of L and U
  umfpack_di_get_numeric(l_starts, l_columns, l, 0, 0, 0, 0, 0, 0, 0, 0, numeric);
  return l_starts[2] == 3 ? l[1] : 0;
}

int main(int argc, char **argv) {
  mistake = argc > 1 ? argv[1][0] : 0;
  double zero = 0, one = 1, at_zero = 0, of_multiplier = 0;
  if (mistake == 't')
    return __enzyme_fwddiff((void *)multiplier, &zero, &one) == 0;
  __enzyme_autodiff((void *)multiplier, &zero, &of_multiplier);
  if (mistake == 'z')
    return __enzyme_fwddiff((void *)there_and_back, &zero, &one) == 0;
  __enzyme_autodiff((void *)there_and_back, &zero, &at_zero);
  double x[] = {3, 2}, estimated[2] = {0}, dropped[2] = {0};
  __enzyme_autodiff((void *)by_umfpack, x, estimated);
  __enzyme_autodiff((void *)by_cholmod, x, dropped);
  // An estimate of the condition, and a zero that was not stored, spoil only their own inputs.
  return !(isnan(at_zero) && isnan(of_multiplier) && isnan(estimated[0]) && estimated[1] == 1 &&
           isnan(dropped[0]) && dropped[1] == 4);
}
