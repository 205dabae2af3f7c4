/* KLU's functions in one width. The program defines `Int` and `KLU(name)`. */
#include "derive.h"
#include "grid.h"

static int side;
static Form form;
/* How much the scales count beyond their share of a determinant. At zeros they have kinks. */
static double by_scales;
static KLU(common) common;
static KLU(symbolic) * symbolic;

/* The refactorisation overwrites the factors that the first solves have used. */
static double solves(const double *x) {
  enum { SIDES = 2, GAP = 3 };
  const Grid a = make_grid(x, form, side);
  const Int step = a.order + GAP;
  double *b = calloc(step, SIDES * sizeof(double));
  fill_side(x, SIDES * step, b);
  KLU(numeric) *numeric = KLU(factor)(a.starts, a.rows, a.values, symbolic, &common);
  for (int round = 0; round < 2; round++) {
    if (!KLU(solve)(symbolic, numeric, step, SIDES, b, &common))
      abort();
    KLU(tsolve)(symbolic, numeric, step, 1, b + step, &common);
    for (Int at = 0; at < a.starts[a.order]; at += 3)
      a.values[at] *= 1 + 0.1 * x[0];
    KLU(refactor)(a.starts, a.rows, a.values, symbolic, numeric, &common);
    KLU(rcond)(symbolic, numeric, &common), KLU(flops)(symbolic, numeric, &common);
    KLU(condest)(a.starts, a.values, symbolic, numeric, &common);
    KLU(rgrowth)(a.starts, a.rows, a.values, symbolic, numeric, &common);
    if (!(common.rcond * common.condest * common.rgrowth > 0))
      abort();
  }
  const double sum = weigh(SIDES * step, b);
  KLU(free_numeric)(&numeric, &common), free_grid(a), free(b);
  return sum;
}

/* The pivots are read from the object, and from what is extracted. */
static double determinants(const double *x) {
  const Grid a = make_grid(x, form, side);
  KLU(symbolic) *own = side > 3
                           ? KLU(analyze)(a.order, a.starts, a.rows, &common)
                           : KLU(analyze_given)(a.order, a.starts, a.rows, NULL, NULL, &common);
  KLU(numeric) *numeric = KLU(factor)(a.starts, a.rows, a.values, own, &common);
  Int *starts = calloc(a.order + 1, sizeof(Int)), *rows = calloc(numeric->unz, sizeof(Int));
  double *u = calloc(numeric->unz + a.order, sizeof(double)), *scales = u + numeric->unz, sum = 0;
  KLU(extract)(numeric, own, 0, 0, 0, starts, rows, u, 0, 0, 0, 0, 0, scales, 0, &common);
  for (Int k = 0; k < a.order; k++)
    sum += log(fabs(((double *)numeric->Udiag)[k] * (numeric->Rs ? numeric->Rs[k] : 1))) +
           0.5 * log(fabs(u[starts[k + 1] - 1])) + (0.5 + by_scales * cos(k)) * log(scales[k]);
  KLU(free_numeric)(&numeric, &common), KLU(free_symbolic)(&own, &common);
  free_grid(a), free(starts), free(rows), free(u);
  return sum;
}

/* An estimate has no derivative. */
static double estimated(const double *x) {
  const Grid a = make_grid(x, form, side);
  KLU(numeric) *numeric = KLU(factor)(a.starts, a.rows, a.values, symbolic, &common);
  KLU(condest)(a.starts, a.values, symbolic, numeric, &common);
  KLU(free_numeric)(&numeric, &common), free_grid(a);
  return common.condest;
}

DERIVE(solves)
DERIVE(determinants)

int main(void) {
  int failures = 0;
  for (int round = 0; round < 12; round++) {
    side = round < 11 ? 3 + round % 2 : 40, form = round < 11 ? round % 3 : SYMMETRIC;
    KLU(defaults)(&common);
    common.scale = round / 4, common.btf = round != 8, common.tol = 0.1;
    const Grid a = make_grid(elsewhere, form, side);
    symbolic = KLU(analyze)(a.order, a.starts, a.rows, &common);
    const double *x = round % 5 ? elsewhere : at_zeros;
    by_scales = x == elsewhere;
    if (CHECK_GRID(solves, x) + CHECK_GRID(determinants, x))
      failures += printf("in round %d\n", round);
    failures += !isnan(__enzyme_fwddiff((void *)estimated, x, (double[INPUTS]){1}));
    KLU(free_symbolic)(&symbolic, &common), free_grid(a);
  }
  return failures != 0;
}
