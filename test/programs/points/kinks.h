/* Holds the four nestings of the two modes against a Hessian that is known exactly. */
#ifndef KINKS_H
#define KINKS_H

#include "check.h"

enum { INPUTS = 3, NESTINGS = 4 };
static double along[INPUTS];

typedef struct {
  const char *name;
  gradient_fn gradient, over_slope[2];
  tangent_fn tangent, along_slope[2];
} Nestings;

#define NEST(f)                                                                                    \
  static void f##_g(const double *x, double *g) { __enzyme_autodiff((void *)f, x, g); }            \
  static double f##_t(const double *x, const double *v) {                                          \
    return __enzyme_fwddiff((void *)f, x, v);                                                      \
  }                                                                                                \
  static double f##_r(const double *x) {                                                           \
    double g[INPUTS] = {0};                                                                        \
    f##_g(x, g);                                                                                   \
    return (along[0] ? along[0] * g[0] : 0) + (along[1] ? along[1] * g[1] : 0) +                   \
           (along[2] ? along[2] * g[2] : 0);                                                       \
  }                                                                                                \
  static double f##_f(const double *x) { return f##_t(x, along); }                                 \
  static void f##_rr(const double *x, double *g) { __enzyme_autodiff((void *)f##_r, x, g); }       \
  static void f##_rf(const double *x, double *g) { __enzyme_autodiff((void *)f##_f, x, g); }       \
  static double f##_fr(const double *x, const double *v) {                                         \
    return __enzyme_fwddiff((void *)f##_r, x, v);                                                  \
  }                                                                                                \
  static double f##_ff(const double *x, const double *v) {                                         \
    return __enzyme_fwddiff((void *)f##_f, x, v);                                                  \
  }                                                                                                \
  static const Nestings f##_all = {#f, f##_g, {f##_rr, f##_rf}, f##_t, {f##_fr, f##_ff}};

/* In the place of an entry: it has no value and must be NaN, or nothing is asked of it. */
#define NONE NAN
#define ANY INFINITY

static inline void hessian_entry(const Nestings *f, const double *x, int i, int j, double *got) {
  double v[INPUTS] = {0};
  memset(along, 0, sizeof along);
  along[i] = v[j] = 1;
  for (int inner = 0; inner < 2; inner++) {
    double row[INPUTS] = {0};
    f->over_slope[inner](x, row);
    got[inner] = row[j], got[2 + inner] = f->along_slope[inner](x, v);
  }
}

/* `want` has the rows of the Hessian. With `or_nan`, any entry may be NaN instead. */
static inline int check_hessian(const Nestings *f, const double *x, const double *want,
                                int or_nan) {
  static const char *const names[NESTINGS] = {"reverse over reverse", "reverse over forward",
                                              "forward over reverse", "forward over forward"};
  int failures = 0;
  for (int k = 0; k < INPUTS * INPUTS; k++) {
    double got[NESTINGS];
    hessian_entry(f, x, k / INPUTS, k % INPUTS, got);
    for (int n = 0; n < NESTINGS; n++)
      if (!isinf(want[k]) && !(fabs(got[n] - want[k]) <= 1e-12 * (1 + fabs(want[k]))) &&
          !(isnan(got[n]) && (or_nan || isnan(want[k])))) {
        printf("%s, entry %d, %s: got %g, want %g\n", f->name, k, names[n], got[n], want[k]);
        failures++;
      }
  }
  return failures;
}

#endif
