/* UMFPACK's functions in one width. The program defines `Int` and `UMF(name)`. */
#include "derive.h"
#include "grid.h"

static int side, scaling, refinements, strategy;
static Form form;
/* How much the scales count beyond their share of a determinant. At zeros they have kinks. */
static double by_scales;

static void *factor(Grid a, double *control) {
  double info[UMFPACK_INFO];
  void *symbolic, *numeric;
  UMF(defaults)(control);
  control[UMFPACK_SCALE] = scaling, control[UMFPACK_IRSTEP] = refinements;
  control[UMFPACK_STRATEGY] = strategy;
  if (scaling)
    UMF(symbolic)(a.order, a.order, a.starts, a.rows, a.values, &symbolic, control, info);
  else
    UMF(qsymbolic)(a.order, a.order, a.starts, a.rows, a.values, NULL, &symbolic, control, info);
  UMF(report_info)(control, info);
  const long status = UMF(numeric)(a.starts, a.rows, a.values, symbolic, &numeric, control, info);
  if (status != UMFPACK_OK || info[UMFPACK_RCOND] == 0)
    abort();
  UMF(free_symbolic)(&symbolic);
  return numeric;
}

/* The matrix is built from triplets with a repeated entry, and then permuted and transposed. */
static Grid converted(Grid a, const double *x) {
  const Int count = a.starts[a.order];
  Int *columns = calloc(count + 1, sizeof(Int)), *order = calloc(a.order, sizeof(Int));
  Grid summed = make_grid(x, DRIFTING, side);
  UMF(col_to_triplet)(a.order, a.starts, columns);
  a.rows[count] = 1, a.values[count] = x[2] * x[3];
  UMF(triplet_to_col)(a.order, a.order, count + 1, a.rows, columns, a.values, summed.starts,
                      summed.rows, summed.values, NULL);
  for (Int i = 0; i < a.order; i++)
    order[i] = (i + 3) % a.order;
  UMF(transpose)(a.order, a.order, summed.starts, summed.rows, summed.values, order, NULL, a.starts,
                 a.rows, a.values);
  free(columns), free(order), free_grid(summed);
  return a;
}

/* Each factorisation is freed before the next, which may take its address. */
static double solves(const double *x) {
  const int n = side * side;
  double control[UMFPACK_CONTROL], *b = calloc(n, 7 * sizeof(double)), *y = b + n;
  Int *work = calloc(n, sizeof(Int));
  fill_side(x, n, b);
  for (int round = 0; round < 2; round++) {
    const Grid a = round ? converted(make_grid(x, form, side), x) : make_grid(x, form, side);
    void *numeric = factor(a, control);
    UMF(solve)(UMFPACK_A, a.starts, a.rows, a.values, y, b, numeric, control, NULL);
    UMF(wsolve)(UMFPACK_At, a.starts, a.rows, a.values, b, y, numeric, control, NULL, work, y + n);
    if (!refinements)
      UMF(solve)(UMFPACK_A, NULL, NULL, NULL, b, b, numeric, control, NULL);
    UMF(free_numeric)(&numeric), free_grid(a);
  }
  const double sum = weigh(n, b);
  free(b), free(work);
  return sum;
}

static double determinants(const double *x) {
  const Grid a = make_grid(x, form, side);
  double control[UMFPACK_CONTROL], mantissa, exponent;
  double *pivots = calloc(a.order, 2 * sizeof(double)), *scales = pivots + a.order;
  void *numeric = factor(a, control);
  Int multiplies;
  UMF(get_determinant)(&mantissa, &exponent, numeric, NULL);
  UMF(get_numeric)(0, 0, 0, 0, 0, 0, 0, 0, pivots, &multiplies, scales, numeric);
  double sum = log(fabs(mantissa)) + exponent * log(10);
  for (Int k = 0; k < a.order; k++)
    sum += 0.5 * log(fabs(pivots[k])) +
           (0.5 + by_scales * cos(k)) * log(multiplies ? 1 / scales[k] : scales[k]);
  UMF(free_numeric)(&numeric), free_grid(a), free(pivots);
  return sum;
}

DERIVE(solves)
DERIVE(determinants)

int main(void) {
  int failures = 0;
  for (int round = 0; round < 12; round++) {
    side = round < 11 ? 3 + round % 2 : 40, form = round < 11 ? round % 3 : SYMMETRIC;
    scaling = round / 4, refinements = round % 4 == 0 ? 0 : 2;
    strategy = round % 2 ? UMFPACK_STRATEGY_UNSYMMETRIC : UMFPACK_STRATEGY_AUTO;
    const double *x = round % 5 ? elsewhere : at_zeros;
    by_scales = x == elsewhere;
    if (CHECK_GRID(solves, x) + CHECK_GRID(determinants, x))
      failures += printf("in round %d\n", round);
  }
  return failures != 0;
}
