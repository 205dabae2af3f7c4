// A weight of 0 that does not move keeps out a value whose derivative is not finite. The test that
// skips it is a shortcut, but its general side must not be taken.
#include "derive.h"

enum { SIZE = 3 };
int count = SIZE;

static double by_branch(const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    if (x[SIZE + i] != 0)
      sum += x[SIZE + i] * cbrt(x[i]);
  return sum;
}

static double by_choice(const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    const double term = x[SIZE + i] * cbrt(x[i]);
    sum += fabs(x[SIZE + i]) > 0 ? term : 0;
  }
  return sum;
}

double weights[SIZE] = {0, 2, 3};

static double by_constants(const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    if (weights[i] != 0)
      sum += weights[i] * cbrt(x[i]);
  return sum;
}

DERIVE(by_branch)
DERIVE(by_choice)
DERIVE(by_constants)

static int misses(const char *what, double got, double want) {
  return check_within(what, fabs(got - want), 1e-15);
}

int main(void) {
  const double x[] = {0, 1, 8, 0, 2, 3}, values[] = {1, 1, 1, 0, 0, 0};
  const double ones[] = {1, 1, 8, 0, 2, 3}, first_weight[] = {0, 0, 0, 1, 0, 0};
  const double slope = 2. / 3 + 3. / 12, second = -4. / 9 - 6. / 9 / 32;
  double gradient[2 * SIZE] = {0}, product[2 * SIZE] = {0}, of_tangent[2 * SIZE] = {0};
  __enzyme_fwddiff((void *)by_constants_gradient, enzyme_dup, x, values, enzyme_dup, gradient,
                   product);
  __enzyme_autodiff((void *)by_constants_tangent, enzyme_dup, x, of_tangent, enzyme_const, values);
  return misses("a branch", by_branch_tangent(x, values), slope) +
             misses("a choice", by_choice_tangent(x, values), slope) +
             misses("a branch whose weight moves", by_branch_tangent(ones, first_weight), 1) +
             misses("a choice whose weight moves", by_choice_tangent(ones, first_weight), 1) +
             misses("forward over forward",
                    __enzyme_fwddiff((void *)by_constants_tangent, enzyme_dup, x, values,
                                     enzyme_const, values),
                    second) +
             misses("forward over reverse", product[0] + product[1] + product[2], second) +
             misses("reverse over forward", of_tangent[0] + of_tangent[1] + of_tangent[2],
                    second) !=
         0;
}
