// Cross entropy with a home-made logarithm whose loop has no derivative (__enzyme_function_like),
// in aligned scratch memory from a home-made allocator (__enzyme_allocation_like).
#include "check.h"

enum { N = 7, ROUNDS = 3 };

/* One binary digit for each squaring. */
static inline double digit_log(double x) {
  double y = 0, digit = 1;
  while (x < 1)
    x *= 2, y--;
  while (x >= 2)
    x /= 2, y++;
  for (int i = 0; i < 52; i++) {
    x *= x, digit /= 2;
    if (x >= 2)
      x /= 2, y += digit;
  }
  return y;
}

/* The back end is chosen at run time, so only the registration says that this allocates.
   Blocks arrive dirty: a shadow taken from here has to be cleared. */
static void *(*volatile back_end)(size_t, size_t) = aligned_alloc;

static void *take(size_t alignment, size_t bytes) {
  return memset(back_end(alignment, (bytes + alignment - 1) & -alignment), 0x40, bytes);
}

static void give_back(void *block, size_t bytes) {
  if (bytes > N * sizeof(double))
    abort(); /* the alignment was passed for the size */
  free(block);
}

void *__enzyme_function_like_log[] = {(void *)digit_log, "log2"};
void *__enzyme_allocation_like_aligned[] = {(void *)take, (void *)1, "-1,1", (void *)give_back};

static double entropy(const double *x) {
  double sum = 0;
  for (int round = 0; round < ROUNDS; round++) {
    const int n = N - round;
    double *p = take(64 << round, n * sizeof *p), total = 0;
    for (int i = 0; i < n; i++)
      total += p[i] = exp((round + 1) * x[i]);
    for (int i = 0; i < n; i++)
      sum -= p[i] / total * digit_log(p[n - 1 - i] / total);
    give_back(p, n * sizeof *p);
  }
  return sum;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)entropy, enzyme_dup, x, g);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)entropy, enzyme_dup, x, v);
}

int main(void) {
  double x[N];
  check_fill(N, x);
  return check(N, x, entropy, gradient, tangent) != 0;
}
