// Yields found by bisection, with a registered rule for each mode. The loop's own derivative is
// zero and -O2 would inline it, so a rule that is skipped or read too late fails the check.
#include "check.h"

enum { YEARS = 5, BONDS = 3, SIZE = YEARS + BONDS };

static inline double yield(double price, const double *cash, int n) {
  double low = -1, high = 1;
  for (int step = 0; step < 60; step++) {
    double rate = (low + high) / 2, worth = 0;
    for (int i = 0; i < n; i++)
      worth += cash[i] * exp(-rate * (i + 1));
    if (worth > price)
      low = rate;
    else
      high = rate;
  }
  return low;
}

/* price = sum cash[i] exp(-rate (i + 1)), so drate = (sum dcash[i] exp(...) - dprice) / duration. */
typedef struct {
  double rate, duration;
} Tape;
static int tapes_alive;

static Tape solve(double price, const double *cash, int n) {
  Tape t = {yield(price, cash, n), 0};
  for (int i = 0; i < n; i++)
    t.duration += (i + 1) * cash[i] * exp(-t.rate * (i + 1));
  return t;
}

typedef struct {
  void *tape;
  double rate;
} Taped;
static Taped yield_first(double price, const double *cash, double *dcash, int n, int dn) {
  Tape *t = malloc(sizeof *t);
  *t = solve(price, cash, n), tapes_alive++;
  return (Taped){t, t->rate};
}

static double yield_second(double price, const double *cash, double *dcash, int n, int dn,
                           double drate, void *tape) {
  const Tape t = *(Tape *)tape;
  free(tape), tapes_alive--;
  for (int i = 0; i < n; i++)
    dcash[i] += drate * exp(-t.rate * (i + 1)) / t.duration;
  return -drate / t.duration;
}

typedef struct {
  double rate, drate;
} Dual;
static Dual yield_tangent(double price, double dprice, const double *cash, const double *dcash,
                          int n, int dn) {
  const Tape t = solve(price, cash, n);
  double change = -dprice;
  for (int i = 0; i < n; i++)
    change += dcash[i] * exp(-t.rate * (i + 1));
  return (Dual){t.rate, change / t.duration};
}

void *__enzyme_register_gradient_yield[] = {(void *)yield, (void *)yield_first,
                                            (void *)yield_second};
void *__enzyme_register_derivative_yield[] = {(void *)yield, (void *)yield_tangent};

/* Each bond has its own tape. */
static double curve(const double *x) {
  double sum = 0;
  for (int b = 0; b < BONDS; b++)
    sum += sin(b + 3 * yield(x[YEARS + b], x, YEARS - b));
  return sum;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)curve, enzyme_dup, x, g);
}
static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)curve, enzyme_dup, x, v);
}

int main(void) {
  const double x[SIZE] = {0.9, 1.1, 1.0, 1.2, 1.4, 4.6, 3.7, 2.5};
  const int failures = check(SIZE, x, curve, gradient, tangent);
  return failures + check_within("tapes left", abs(tapes_alive), 0) != 0;
}
