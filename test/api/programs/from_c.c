// The header for C.
// flags: -std=c99 -Wall -Wextra -Wpedantic -Werror
// levels: O0 O2 O3 LTO
#include <ligase/ligase.h>

// Enzyme's own names are still free to be declared and defined.
#include "check.h"
int enzyme_dup;

static int failures;
#define NEAR(got, want) (failures += check_within(#got, fabs((got) - (want)), 1e-13))

typedef struct {
  double weight, *scratch;
} Data;

static double objective(size_t n, const double *x, void *data) {
  const Data *d = data;
  double product = 1;
  for (size_t i = 0; i < n; i++)
    d->scratch[i] = d->weight * x[i];
  for (size_t i = 0; i < n; i++)
    product *= d->scratch[i];
  return product;
}

static void neighbours(size_t n, const double *x, size_t m, double *y, void *data) {
  (void)data;
  for (size_t i = 0; i < m; i++)
    y[i] = x[i] * x[(i + 1) % n];
}

static void arrays(void) {
  double x[3] = {2, 3, 5}, scratch[3], g[3] = {9, 9, 9}, y[2], jv[2], jacobian[6];
  const double v[3] = {1, 10, 100}, columns[6] = {3, 0, 2, 5, 0, 3};
  Data data = {2, scratch};
  NEAR(ligase_gradient(objective, 3, x, g, &data), 240);
  NEAR(g[0], 120), NEAR(g[1], 80), NEAR(g[2], 48);
  ligase_jvp(neighbours, 3, x, v, 2, y, jv, NULL);
  NEAR(y[1], 15), NEAR(jv[0], 23), NEAR(jv[1], 350);
  ligase_jacobian(neighbours, 3, x, 2, jacobian, NULL);
  for (int i = 0; i < 6; i++)
    NEAR(jacobian[i], columns[i]);
  ligase_vjp(neighbours, 3, x, v, 2, NULL, x, NULL);
  NEAR(x[0], 3), NEAR(x[1], 52), NEAR(x[2], 30);
}

static void second_derivatives(void) {
  // The Hessian of the product of five entries, each doubled, has 32 p / (x_i x_j) off its diagonal.
  double x[5] = {1, 2, 3, 4, 5}, scratch[5], hessian[25], product[5];
  Data data = {2, scratch};
  ligase_hessian(objective, 5, x, hessian, &data);
  ligase_hvp(objective, 5, x, x, product, &data);
  for (int i = 0; i < 5; i++) {
    NEAR(product[i], 4 * 3840 / x[i]);
    for (int j = 0; j < 5; j++)
      NEAR(hessian[i + 5 * j], i == j ? 0 : 3840 / (x[i] * x[j]));
  }
}

static double term(int n, float a, const double *x) { return n * a * *x * *x; }

static void activities(void) {
  typedef struct {
    double value;
    float slope;
  } Pair;
  double x = 3, dx = 0;
  const Pair p = LIGASE_REVERSE(Pair, term, LIGASE_WITH_VALUE, LIGASE_CONSTANT(2),
                                LIGASE_ACTIVE(5.0F), LIGASE_DUPLICATED(&x, &dx));
  NEAR(p.value, 90), NEAR(p.slope, 18), NEAR(dx, 60);
  LIGASE_REVERSE(void, term, 2, LIGASE_CONSTANT(5.0F), LIGASE_DUPLICATED(&x, &dx));
  NEAR(dx, 120);
  NEAR(LIGASE_FORWARD(double, term, 2, LIGASE_DUPLICATED(5.0F, 1.0F), LIGASE_CONSTANT(&x)), 18);
  NEAR(__enzyme_fwddiff(__extension__(void *) term, 2, 5.0, 0.0, enzyme_dup, &x, &dx), 7200);
}

double level;
static double weight(double x) { return x * x; }
LIGASE_INACTIVE_FUNCTION(weight);
LIGASE_INACTIVE_GLOBAL(level);

__attribute__((noinline)) void set_level(double x) { level = x; }
static double frozen(double x) { return set_level(x), x * weight(x) * level; }

static double iterated(size_t n, const double *x, void *steps) {
  double y = x[n - 1];
  for (int i = 0; i < *(int *)steps; i++)
    y = sin(y) + 0.1;
  return y;
}

static void turn(long i, void *y) { *(double *)y += 1e-5 * sin(*(double *)y + i % 2); }
static double run(double y, long steps) {
  for (long i = 0; i < steps; i++)
    turn(i, &y);
  return y;
}
static double checkpointed(double y, long steps) {
  return ligase_checkpointed(steps, 20, turn, &y), y;
}
static double limited(double y, long steps) {
  return ligase_checkpointed_within(steps, 4000, turn, &y), y;
}
static double stretch(double y) { return run(y, 100); }
LIGASE_RECOMPUTED_FUNCTION(stretch);
static double recomputed(double y, long steps) {
  for (long i = 0; i < steps; i += 100)
    y = stretch(y);
  return y;
}

static void tape(void) {
  int steps = 100000;
  double x = 1, g;
  ligase_gradient(iterated, 1, &x, &g, &steps);
  const size_t peak = ligase_tape_peak();
  failures += check_within("a word for each step",
                           peak < 8 * (size_t)steps || peak > 32 * (size_t)steps, 0);
  ligase_release_tape();
  NEAR((double)ligase_tape_peak(), 0);

  const double slope = LIGASE_FORWARD(double, run, 1.0, 1.0, 100000L);
  failures += check_within("checkpointed",
                           fabs(LIGASE_REVERSE(double, checkpointed, 1.0, 100000L) - slope), 1e-12);
  failures +=
      check_within("limited", fabs(LIGASE_REVERSE(double, limited, 1.0, 100000L) - slope), 1e-12);
  failures += check_within("recomputed",
                           fabs(LIGASE_REVERSE(double, recomputed, 1.0, 100000L) - slope), 1e-12);
  failures += check_within("their tape", ligase_tape_peak(), peak / 4);
}

int main(void) {
  arrays(), second_derivatives(), activities(), tape();
  NEAR(LIGASE_REVERSE(double, frozen, LIGASE_ACTIVE(2.0)), 8);
  NEAR(LIGASE_FORWARD(double, frozen, LIGASE_DUPLICATED(2.0, 1.0)), 8);
  return failures;
}
