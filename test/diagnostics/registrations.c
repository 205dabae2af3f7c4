// A registration that cannot be used is an error that names it, whether or not it is needed.
// RUN: not %clang -O0 -ferror-limit=0 -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang -O2 -ferror-limit=0 -c %s -o %t.o 2>&1 | FileCheck %s

#include <stddef.h>

typedef struct {
  double value, slope;
} Dual;
double first(double), second(double, double), plain(double), sum(double, ...);
Dual tangent(double, double);
void *allocate(size_t), release(void *);

// CHECK-DAG: the registration '__enzyme_register_gradient_short' cannot be used: it must start with a function and the two halves of its rule
void *__enzyme_register_gradient_short[] = {plain, first};
// CHECK-DAG: '__enzyme_register_gradient_byref' cannot be used: 'byref_0' is not supported
void *__enzyme_register_gradient_byref[] = {plain, first, second, "byref_0"};
// CHECK-DAG: '__enzyme_register_derivative_long' cannot be used: its member 3 means nothing
void *__enzyme_register_derivative_long[] = {plain, tangent, "repeat"};
// CHECK-DAG: '__enzyme_inactivefn_null' cannot be used: it must start with a function
void *__enzyme_inactivefn_null = NULL;
// CHECK-DAG: '__enzyme_inactive_global_code' cannot be used: it does not hold the address of a global variable
void *__enzyme_inactive_global_code = plain;
// CHECK-DAG: '__enzyme_function_like_nothing' cannot be used: it does not name the function
void *__enzyme_function_like_nothing[] = {plain};
// CHECK-DAG: '__enzyme_allocation_like_size' cannot be used: {{.*}} the position of its size
void *__enzyme_allocation_like_size[] = {allocate, (void *)1, "-1", release};
// CHECK-DAG: '__enzyme_allocation_like_block' cannot be used: {{.*}} with -1 for the block
void *__enzyme_allocation_like_block[] = {allocate, (void *)0, "0", release};
// CHECK-DAG: the annotation of 'sparse' cannot be used: the attribute 'enzyme_sparse_accumulate' is not supported
__attribute__((annotate("enzyme_sparse_accumulate"))) void sparse(void) {}

// Rules of the wrong types.

double unlike(double, double), counted(double, int), bare(double), taped(double), lost(double),
    unreleased(double), late(double);
Dual counted_tangent(double, double, int);
double taped_second(double, double, void *);
void lost_second(double, double);

// CHECK-DAG: the rule for 'unlike' cannot be used: it is said to be like 'exp', but no function of that name and those types has a rule
void *__enzyme_function_like_unlike[] = {unlike, "exp"};
// CHECK-DAG: the rule for 'sum' cannot be used: it takes a variable number of arguments
void *__enzyme_register_derivative_sum[] = {sum, tangent};
// CHECK-DAG: the rule for 'counted' cannot be used: 'counted_tangent' takes (double, double, i32) where (double, double, i32, i32) is needed; {{.*}} integers included
void *__enzyme_register_derivative_counted[] = {counted, counted_tangent};
// CHECK-DAG: the rule for 'bare' cannot be used: 'second' returns (double) where (double, double) is needed
void *__enzyme_register_derivative_bare[] = {bare, second};
// CHECK-DAG: the rule for 'taped' cannot be used: 'first' returns (double) where ({ ptr }, double) is needed
void *__enzyme_register_gradient_taped[] = {taped, first, taped_second};
// CHECK-DAG: the rule for 'late' cannot be used: 'plain' takes (double) where (double, double) is needed; the second half takes
void *__enzyme_register_gradient_late[] = {late, first, plain};
// CHECK-DAG: the rule for 'lost' cannot be used: 'lost_second' returns (void) where (double) is needed
void *__enzyme_register_gradient_lost[] = {lost, first, lost_second};
// CHECK-DAG: the rule for 'unreleased' cannot be used: 'release' can release the tape only if that is one pointer
void *__enzyme_register_gradient_unreleased[] = {unreleased, first, second, release};
