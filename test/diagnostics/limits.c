// What Ligase cannot honour of Enzyme's convention is refused by name.
// RUN: not %clang -O0 -g -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s

#include <cblas.h>

extern int enzyme_width, enzyme_tape, enzyme_allocated;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
double __enzyme_fwdsplit(void *, ...), __enzyme_truncate_op_func(void *, ...);
double __enzyme_reverse(void *, ...);
void *__enzyme_augmentfwd(void *, ...);

static double square(double x) { return x * x; }
static double split_slope(double x) {
  return __enzyme_reverse(square, x, 1.0, __enzyme_augmentfwd(square, x));
}

static void rescale(double *x) { cblas_dscal(2, 3, x, 1); }
void *__enzyme_inactivefn_rescale = rescale;
static void rescaled(double *x) { rescale(x); }

void in_place(double *), in_place_tangent(double *, double *);
void *__enzyme_register_derivative_in_place[] = {in_place, in_place_tangent};
void again(double *), again_tangent(double *, double *);
void *__enzyme_register_derivative_again[] = {again, again_tangent, "repeatable"};

void requests(double *x, double *dx, double *dy) {
  // CHECK: '__enzyme_fwdsplit' is not supported
  __enzyme_fwdsplit(square, 1.0, 1.0, x);
  // CHECK: '__enzyme_truncate_op_func' is not supported
  __enzyme_truncate_op_func(square, 64, 32);
  // CHECK: 'enzyme_tape' is for __enzyme_augmentfwd and __enzyme_reverse
  __enzyme_autodiff(square, enzyme_tape, x, 1.0);
  // CHECK: 'enzyme_allocated' gives the tape 4 bytes, which is too few
  __enzyme_augmentfwd(square, enzyme_allocated, 4, enzyme_tape, x, 1.0);
  // CHECK: 'enzyme_width' is given twice
  __enzyme_autodiff(square, enzyme_width, 2, 1.0, enzyme_width, 2);
  // CHECK: the width is -2; 'enzyme_width' takes a positive constant of at most 1024
  __enzyme_autodiff(square, enzyme_width, -2, 1.0);
  // CHECK: error: cannot differentiate 'split_slope' in forward mode
  // CHECK: note: the halves of split mode cannot be differentiated again
  *x = __enzyme_fwddiff(split_slope, 1.0, 1.0);
  // CHECK: error: cannot differentiate 'rescaled' in reverse mode
  // CHECK: note: an inactive function has 'cblas_dscal' write to memory that has a shadow
  __enzyme_autodiff(rescaled, x, dx);
  // CHECK: error: cannot differentiate 'in_place' in forward mode
  // CHECK: note: the rule for 'in_place' runs once for each lane{{.*}} "repeatable"
  __enzyme_fwddiff(in_place, enzyme_width, 2, x, dx, dy);
  // CHECK-NOT: 'again' in forward mode
  __enzyme_fwddiff(again, enzyme_width, 2, x, dx, dy);
  // A rule for one mode leaves the other to the body.
  // CHECK: error: cannot differentiate 'again' in reverse mode
  // CHECK: note: 'again' has neither a body nor a rule
  __enzyme_autodiff(again, x, dx);
}
