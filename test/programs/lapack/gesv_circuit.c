// flags: -lopenblas
// A\b for a circuit by modified nodal analysis: zeros on the diagonal force dgesv to pivot.
#include "check.h"

enum { NODES = 6, SOURCES = 2, N = SOURCES + NODES, LDA = N + 1, CASES = 2, RESISTORS = 10 };
enum { VOLTS = RESISTORS, GAIN = VOLTS + SOURCES * CASES, SIZE };
void dgesv_(const int *, const int *, double *, const int *, int *, double *, const int *, int *);

/* Node 0 is the ground. */
static const int ends[RESISTORS][2] = {{1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 6},
                                       {2, 0}, {4, 0}, {1, 5}, {3, 6}, {3, 0}};
static const int driven[SOURCES] = {1, 6};

static int row(int node) { return SOURCES + node - 1; }

static void stamp(double *a, int from, int to, double conductance) {
  if (from && to)
    a[row(from) + row(to) * LDA] += conductance;
}

static double output_power(const double *x) {
  const int n = N, lda = LDA, cases = CASES;
  double a[LDA * N] = {0}, b[LDA * CASES] = {0}, power = 0;
  for (int r = 0; r < RESISTORS; r++) {
    const int i = ends[r][0], j = ends[r][1];
    const double g = exp(-x[r]);
    stamp(a, i, i, g), stamp(a, j, j, g), stamp(a, i, j, -g), stamp(a, j, i, -g);
  }
  stamp(a, 4, 2, x[GAIN]); /* A transconductance, which makes the matrix unsymmetric. */
  for (int s = 0; s < SOURCES; s++) {
    a[s + row(driven[s]) * LDA] = a[row(driven[s]) + s * LDA] = 1;
    for (int c = 0; c < CASES; c++)
      b[s + c * LDA] = x[VOLTS + s + c * SOURCES];
  }
  int pivots[N], info;
  dgesv_(&n, &cases, a, &lda, pivots, b, &lda, &info);
  if (info != 0) {
    fprintf(stderr, "singular circuit: pivot %d\n", info);
    exit(2);
  }
  for (int c = 0; c < CASES; c++) {
    const double *solution = b + c * LDA;
    power += pow(solution[row(4)], 2) * exp(-x[6]);
    for (int s = 0; s < SOURCES; s++)
      power += 0.1 * solution[s] * solution[row(driven[s])];
  }
  return power;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)output_power, enzyme_dup, x, g);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)output_power, enzyme_dup, x, v);
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  x[GAIN] = 0.8;
  return check(SIZE, x, output_power, gradient, tangent) != 0;
}
