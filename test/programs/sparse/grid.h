/* A five-point grid whose entries depend on four inputs, in compressed columns. The program that
   includes this defines `Int`, the type of its indices. */
#ifndef GRID_H
#define GRID_H

#include <math.h>
#include <stdlib.h>

enum { INPUTS = 4 };
typedef enum { SYMMETRIC, DRIFTING, REDUCIBLE } Form;

typedef struct {
  Int order, *starts, *rows;
  double *values;
} Grid;

/* At this point the entries that join the lines of a grid are zeros. */
static const double at_zeros[INPUTS] = {1, 1, 0, 0};
static const double elsewhere[INPUTS] = {0.7, 1.3, 0.4, -0.6};

/* A drifting grid has some small diagonal entries, which need pivoting. A reducible one is block
   triangular. */
static inline double grid_entry(const double *x, Form form, int i, int j) {
  if (i == j)
    return form != SYMMETRIC && i % 5 == 2 ? 1e-5 * x[0] : 4 + x[0] * x[0] + 2 * x[1] + sin(i);
  const double shared = abs(i - j) == 1 ? -x[1] * (1 + 0.1 * cos(i + j)) : x[3] * cos(i * j);
  return form == SYMMETRIC ? shared
                           : shared + x[2] * sin(i + 2 * j) + (abs(i - j) == 1) * 5 * (i - j);
}

static inline Grid make_grid(const double *x, Form form, int side) {
  const int order = side * side;
  const Grid grid = {order, (Int *)calloc(order + 1, sizeof(Int)),
                     (Int *)calloc(order, 5 * sizeof(Int)),
                     (double *)calloc(order, 5 * sizeof(double))};
  Int count = 0;
  for (int j = 0; j < order; j++) {
    const int rows[] = {j - side, j % side ? j - 1 : -1, j, (j + 1) % side ? j + 1 : -1, j + side};
    for (int k = 0; k < 5 - (form == REDUCIBLE && j / side % 2); k++)
      if (rows[k] >= 0 && rows[k] < order)
        grid.rows[count] = rows[k], grid.values[count++] = grid_entry(x, form, rows[k], j);
    grid.starts[j + 1] = count;
  }
  return grid;
}

static inline void free_grid(Grid grid) { free(grid.starts), free(grid.rows), free(grid.values); }

static inline void fill_side(const double *x, long count, double *b) {
  for (int i = 0; i < count; i++)
    b[i] = cos(3 * i) + x[i % INPUTS] * x[2];
}

/* Every entry counts differently. */
static inline double weigh(long count, const double *y) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += sin(i % 17 + 0.3 * y[i]);
  return sum;
}

/* Solutions by small pivots have some rounding error, so the differences take long steps. */
#define CHECK_GRID(f, x)                                                                           \
  named_failures(#f, check_with(INPUTS, x, f, f##_gradient, f##_tangent, 1e-3, 1e-7))

#endif
