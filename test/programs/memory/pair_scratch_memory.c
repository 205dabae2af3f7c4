// A sum over all pairs of 1,500 points, with a scratch array for each pair: the gradient needs no memory for each pair.
#include "check.h"
#include <sys/resource.h>

enum { POINTS = 1500, DIM = 24 };
int dim = DIM; /* Known only at run time. */

static double kernel(const double *p, const double *q) {
  double gap[dim], sum = 0;
  for (int k = 0; k < dim; k++)
    gap[k] = p[k] - q[k];
  for (int k = 0; k < dim; k++)
    sum += gap[k] * gap[k];
  return exp(-0.1 * sum);
}

static double crowding(const double *x) {
  double sum = 0;
  for (int i = 0; i < POINTS; i++)
    for (int j = 0; j < i; j++)
      sum += kernel(x + i * DIM, x + j * DIM);
  return sum;
}

int main(void) {
  static double x[POINTS * DIM], got[POINTS * DIM], want[POINTS * DIM];
  check_fill(POINTS * DIM, x);
  __enzyme_autodiff((void *)crowding, x, got);
  for (int i = 0; i < POINTS; i++)
    for (int j = 0; j < POINTS; j++) {
      const double weight = -0.2 * kernel(x + i * DIM, x + j * DIM);
      for (int k = 0; k < DIM; k++)
        want[i * DIM + k] += weight * (x[i * DIM + k] - x[j * DIM + k]);
    }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("peak %ld MB\n", usage.ru_maxrss / 1024);
  return check_within("gradient", check_distance(POINTS * DIM, got, want), 1e-10) +
             check_within("peak memory, MB", usage.ru_maxrss / 1024.0, 50) !=
         0;
}
