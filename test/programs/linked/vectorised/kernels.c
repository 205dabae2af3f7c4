// flags: -ffast-math
// Loops that are vectorised before they are differentiated: masks, gathers and reductions.
#include <math.h>

double kernels(const double *x, const int *order, double *restrict work, int n) {
  double sum = 0, product = 1, largest = -9;
  for (int i = 0; i < n; i++)
    work[i] = x[order[i]] * x[n - 1 - i];
  for (int i = 0; i < n; i++)
    if (order[i] % 3)
      work[i] += x[i] * x[i];
  for (int i = 0; i < n / 2; i++)
    sum += work[2 * i] * fabs(work[2 * i + 1]);
  for (int i = 0; i < n; i++)
    product *= 1 + 0.1 * work[i];
  for (int i = 0; i < n; i++)
    largest = fmax(largest, work[i]);
  return sum + product * largest;
}
