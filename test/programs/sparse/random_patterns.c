// Seeded matrices of every density, with stored zeros, full lines and rows out of order. The
// derivative by each entry is held against the inverse, which the library itself gives. An argument
// asks for more cases.
// flags: -lcholmod -lumfpack -lklu
#include "check.h"
#include "solvers.h"

enum { LARGEST = 130 };
static Library library;
static Grid drawn;
static double b[LARGEST], weights[LARGEST];

static int chance(double of) { return check_random() + 1 < 2 * of; }
static int below(int end) { return (int)((check_random() + 1) / 2 * end); }

// It is diagonally dominant until its rows are scaled and exchanged.
static void draw(int n) {
  static double dense[LARGEST][LARGEST];
  static char is_stored[LARGEST][LARGEST];
  const double density = pow(n, check_random() * 0.7 - 0.7), zeros = chance(0.5) * 0.4;
  const int full = below(3 * n), block = chance(0.3) ? 1 + below(n) : n;
  int rows[LARGEST];
  for (int i = 0; i < n; i++) {
    const int other = library == CHOLMOD ? i : below(i + 1);
    rows[i] = i, rows[i] = rows[other], rows[other] = i;
    const double scale = library == CHOLMOD ? 1 : exp(2 * check_random());
    for (int j = 0; j < n; j++) {
      is_stored[i][j] = i == j || ((chance(density) || i == full) && i / block >= j / block);
      dense[i][j] = scale * (i == j ? n : chance(zeros) ? 0 : check_random());
    }
  }
  drawn.order = n;
  for (int j = 0, count = 0; j < n; drawn.starts[++j] = count)
    for (int i = library == CHOLMOD ? j : 0; i < n; i++)
      if (is_stored[rows[i]][j])
        drawn.rows[count] = i, drawn.values[count++] = dense[rows[i]][j];
}

static void open_drawn(Solver *s, const double *values) {
  const int n = drawn.order, count = drawn.starts[n];
  const Grid a = {n, calloc(n + 1, sizeof(int)), calloc(count, sizeof(int)),
                  calloc(count, sizeof(double))};
  memcpy(a.starts, drawn.starts, (n + 1) * sizeof(int));
  memcpy(a.rows, drawn.rows, count * sizeof(int)), memcpy(a.values, values, count * sizeof(double));
  factor_by(s, library, a);
}

static double value(const double *values) {
  Solver s;
  double y[LARGEST];
  open_drawn(&s, values), solve_by(&s, b, y);
  double sum = log_determinant(&s);
  for (int i = 0; i < drawn.order; i++)
    sum += weights[i] * y[i];
  close_solver(&s);
  return sum;
}

static int check_drawn(void) {
  static double inverse[LARGEST][LARGEST], want[LARGEST * LARGEST], got[LARGEST * LARGEST],
      v[LARGEST * LARGEST];
  const int n = drawn.order, count = drawn.starts[n];
  double y[LARGEST], z[LARGEST] = {0}, along = 0, scale = 0;
  Solver s;
  open_drawn(&s, drawn.values), solve_by(&s, b, y);
  for (int i = 0; i < n; i++) {
    double unit[LARGEST] = {0};
    unit[i] = 1, solve_by(&s, unit, inverse[i]);
    for (int k = 0; k < n; k++)
      z[i] += weights[k] * inverse[i][k];
  }
  close_solver(&s);
  for (int j = 0; j < n; j++)
    for (int at = drawn.starts[j]; at < drawn.starts[j + 1]; at++) {
      const int i = drawn.rows[at];
      want[at] = inverse[i][j] - z[i] * y[j] +
                 (library == CHOLMOD && i != j) * (inverse[j][i] - z[j] * y[i]);
      got[at] = 0, v[at] = check_random();
      along += want[at] * v[at], scale += fabs(want[at] * v[at]);
    }
  __enzyme_autodiff((void *)value, enzyme_dup, drawn.values, got);
  const double tangent = __enzyme_fwddiff((void *)value, enzyme_dup, drawn.values, v);
  return check_within("reverse mode", check_distance(count, got, want), 1e-9) +
         check_within("forward mode", fabs(tangent - along) / scale, 1e-9);
}

int main(int argc, char **argv) {
  static int starts[LARGEST + 1], rows[LARGEST * LARGEST];
  static double values[LARGEST * LARGEST];
  drawn = (Grid){0, starts, rows, values};
  int failures = 0;
  for (int round = 0, rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 300; round < rounds;
       round++) {
    library = round % LIBRARIES;
    draw(1 + below(round % 10 ? 20 : LARGEST));
    check_fill(LARGEST, b), check_fill(LARGEST, weights);
    if (check_drawn())
      failures += printf("in round %d, of order %d\n", round, drawn.order);
  }
  return failures != 0;
}
