// The rarer parts of Enzyme's convention, against exact values.
#include "check.h"

extern int enzyme_byref, enzyme_scalar, enzyme_vector, enzyme_primal_return;
double __enzyme_call_inactive(void *, ...), __enzyme_ignore_derivatives(double);
void *__enzyme_ignore_derivatives_of_address(void *), *__enzyme_virtualreverse(void *);
void __enzyme_double(void *, size_t), __enzyme_float(void *, size_t);
int __enzyme_iter(int, int);

typedef struct {
  double first, second;
} Pair;
Pair __enzyme_autodiff_pair(void *, ...), __enzyme_batch(void *, ...);

static int failures;
static void expect(const char *what, double got, double want) {
  failures += check_within(what, fabs(got - want), 1e-13);
}

static double square(double x) { return x * x; }
static double identity(double x) { return x; }
static double frozen(const double *x) {
  const double *same = __enzyme_ignore_derivatives_of_address((void *)x);
  return x[0] * (__enzyme_call_inactive((void *)square, x[0]) + __enzyme_ignore_derivatives(x[0]) +
                 __enzyme_call_inactive((void *)identity, x[0]) + same[0]);
}

/* What an inactive function writes is a constant, also where a derivative was. */
__attribute__((annotate("enzyme_inactive"))) static void overwrite(double *to, const double *from) {
  to[0] = 2 * from[0];
  memcpy(to + 1, from, 2 * sizeof *to);
}
static double overwritten(const double *x) {
  double y[4] = {x[0], x[1], x[0], x[1]};
  overwrite(y, x);
  return (y[0] + y[1] + y[2] + y[3]) * x[0];
}

__attribute__((annotate("enzyme_inactive"))) static double remembered;
__attribute__((annotate("enzyme_function_like=exp"))) static double tabulated(double x) {
  return exp(round(1e15 * x) / 1e15);
}
static double annotated(const double *x) {
  remembered = x[0];
  return remembered * tabulated(x[0]);
}

/* Nothing but the hints says what these bytes are. */
static void copy(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }
static void copy_floats(void *to, const void *from, size_t bytes) {
  __enzyme_float(to, bytes);
  memcpy(to, from, bytes);
}
__attribute__((noinline)) static void pull_back(void *to, void *dto, void *from, void *dfrom,
                                                size_t bytes, int as_floats) {
  if (as_floats) {
    __enzyme_autodiff((void *)copy_floats, to, dto, from, dfrom, bytes);
    return;
  }
  __enzyme_double(from, bytes);
  __enzyme_autodiff((void *)copy, to, dto, from, dfrom, bytes);
}

static double power(const double *x) {
  double product = 1;
  for (int i = 0; i < __enzyme_iter(2, 1); i++)
    product *= x[0];
  return product;
}

static double spread(Pair p, double scale) { return scale * p.first * p.second; }
static double apply(double (*f)(double), double x) { return f(x); }
static double scaled(double x, double scale) { return scale * x; }

/* A rule whose tape and results are packed into registers, and which writes through a pointer. */
static float shift(float x, double *y) { return (float)(*y += 1) * x; }
typedef struct {
  int calls;
  float value;
} Shifted;
static Shifted shift_first(float x, double *y, double *dy) { return (Shifted){7, shift(x, y)}; }
static float shift_second(float x, double *y, double *dy, float seed, int calls) {
  *dy += 100.0 * calls * seed;
  return 10 * seed;
}
void *__enzyme_register_gradient_shift[] = {(void *)shift, (void *)shift_first,
                                            (void *)shift_second};
static double shifted(double x, double y) { return 2 * shift((float)x, &y); }

int main(void) {
  const double x[2] = {3, 5}, v[2] = {1, 1};
  double g[4][2] = {{0}};
  expect("frozen value", frozen(x), 54);
  __enzyme_autodiff((void *)frozen, x, g[0]);
  expect("frozen, reverse", g[0][0], 18);
  expect("frozen, forward", __enzyme_fwddiff((void *)frozen, x, v), 18);
  __enzyme_autodiff((void *)overwritten, x, g[1]);
  expect("overwritten, reverse", g[1][0] + 100 * g[1][1], 19 + 300);
  expect("overwritten, forward", __enzyme_fwddiff((void *)overwritten, x, v), 22);
  __enzyme_autodiff((void *)annotated, x, g[2]);
  expect("annotations", g[2][0] / exp(3), 3);
  expect("plain iterations", power(x), 9);
  __enzyme_autodiff((void *)power, x, g[3]);
  expect("more iterations", g[3][0], 27);

  double to[2], dto[2] = {1, 2}, from[2] = {0}, dfrom[2] = {0.5, 0.25};
  pull_back(to, dto, from, dfrom, sizeof to, 0);
  expect("doubles", dfrom[0] + 10 * dfrom[1] + dto[0], 24);
  float fto[2], fdto[2] = {1, 2}, ffrom[2] = {0}, fdfrom[2] = {0.5F, 0.25F};
  pull_back(fto, fdto, ffrom, fdfrom, sizeof fto, 1);
  expect("floats", fdfrom[0] + 10 * fdfrom[1] + fdto[0], 24);

  const Pair p = {3, 5}, dp = {1, 10};
  expect("by reference",
         __enzyme_fwddiff((void *)spread, enzyme_byref, 16, enzyme_dup, &p, &dp, enzyme_const, 2.0),
         70);
  const Pair through = __enzyme_autodiff_pair((void *)apply, enzyme_primal_return, square,
                                              __enzyme_virtualreverse((void *)square), 3.0);
  expect("function pointer", through.first + 100 * through.second, 609);
  const Pair batch =
      __enzyme_batch((void *)scaled, enzyme_width, 2, enzyme_vector, 3.0, 5.0, enzyme_scalar, 2.0);
  expect("batch", batch.first + 100 * batch.second, 1006);
  const Pair packed = __enzyme_autodiff_pair((void *)shifted, 1.0, 2.0);
  expect("packed rule", packed.first + packed.second, 1420);
  return failures != 0;
}
