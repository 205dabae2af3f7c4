// A long loop keeps the tape of a few iterations only, and leaves what a plain call does.
// levels: O2 O3
#include "check.h"

size_t __ligase_tape_peak(void);
void __ligase_release_tape(void);
double __enzyme_autodiff_value(void *, ...);
extern int enzyme_primal_return;

enum { DIM = 6, MOST = 300000 };
int observations = MOST, dim = DIM;
static double residuals[MOST];

static inline double residual(const double *x, double *work, int i) {
  for (int k = 0; k < dim; k++)
    work[k] = tanh(x[k] + 1e-5 * i * (k - 2));
  double sum = 0;
  for (int k = 0; k < dim; k++)
    sum += work[k] * work[dim - 1 - k];
  return sum;
}

static inline double total(const double *x) {
  double work[DIM], sum = 0;
  for (int i = 0; i < observations; i++)
    sum += residual(x, work, i);
  return sum;
}

static double mean(const double *x) { return x[0] - 0.5 * total(x) / observations; }

/* The loop's adjoint needs its sum, so it must run twice. */
static double logarithm(const double *x) { return log(1e7 + total(x)) * 1e3; }

static double with_outputs(const double *x) {
  double work[DIM], sum = 0;
  for (int i = 0; i < observations; i++) {
    const double own = residual(x, work, i);
    residuals[i] = i * 0.5;
    sum += own * own;
  }
  return sum / observations;
}

/* Each step depends on the one before. */
static double filtered(const double *x) {
  double state[DIM] = {0}, sum = 0;
  for (int i = 0; i < 8 * observations; i++) {
    for (int k = 0; k < dim; k++)
      state[k] = 0.5 * state[k] + x[k] * (1 - 0.1 * state[(k + 1) % DIM] * state[k]);
    sum += state[0] * state[3];
  }
  return sum / observations;
}

static int check_case(const char *name, double value, const double *gradient, double plain,
                      double tangent, double most_bytes) {
  double along = 0;
  for (int k = 0; k < DIM; k++)
    along += gradient[k] * (k + 1);
  const int failures = check_within("value", fabs(value / plain - 1), 1e-12) +
                       check_within("gradient", fabs(along / tangent - 1), 1e-9) +
                       check_within("bytes of tape", (double)__ligase_tape_peak(), most_bytes);
  if (failures)
    printf("in %s\n", name);
  memset(residuals, 0, sizeof residuals);
  return failures;
}

#define CASE(f, most_bytes)                                                                        \
  do {                                                                                             \
    double g[DIM] = {0};                                                                           \
    __ligase_release_tape();                                                                       \
    const double value = __enzyme_autodiff_value((void *)f, enzyme_primal_return, x, g);           \
    last = residuals[MOST - 1];                                                                    \
    failures += check_case(#f, value, g, f(x), __enzyme_fwddiff((void *)f, x, v), most_bytes);     \
  } while (0)

int main(void) {
  double x[DIM], v[DIM] = {1, 2, 3, 4, 5, 6}, last = 0;
  int failures = 0;
  check_fill(DIM, x);
  /* Taped whole, the first three would take over 40 MB, and the last over 200. */
  CASE(mean, 1e5);
  CASE(logarithm, 1e6);
  CASE(with_outputs, 1e5);
  failures += check_within("the last output", fabs(last - 0.5 * (MOST - 1)), 0);
  CASE(filtered, 4e7);
  return failures != 0;
}
