// Under a derivative libm gives the bits and the errno of a plain call, also at its special values,
// and derivatives keep the range and the precision of their type.
#define _GNU_SOURCE
#include "nested.h"
#include <complex.h>
#include <errno.h>
#include <float.h>

enum { RESULTS = 12 };

static int is_same(long double a, long double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

#define VALUES(T, S, LIMIT)                                                                        \
  static void values##S(const T *x, T *y) {                                                        \
    int exponent = 99, sign = 99, quotient = 99;                                                   \
    y[0] = frexp##S(x[0], &exponent), y[1] = exponent;                                             \
    y[2] = __builtin_frexp##S(x[0], &exponent), y[3] = isfinite(x[0]) ? exponent : 0;              \
    y[4] = modf##S(x[0], &y[5]);                                                                   \
    y[6] = remquo##S(x[0], x[1], &quotient), y[7] = quotient;                                      \
    y[8] = lgamma##S##_r(x[0], &sign), y[9] = sign;                                                \
    sincos##S(x[0], &y[10], &y[11]);                                                               \
  }                                                                                                \
  static int check_values##S(void) {                                                               \
    const T sizes[] = {0,   1,   3,           2.5,         0.3,      1e9,                          \
                       7.5, NAN, LIMIT##_MAX, LIMIT##_MIN, INFINITY, LIMIT##_TRUE_MIN};            \
    enum { COUNT = 2 * sizeof sizes / sizeof *sizes };                                             \
    int failures = 0;                                                                              \
    for (int i = 0; i < COUNT * COUNT; i++) {                                                      \
      const int a = i / COUNT, b = i % COUNT;                                                      \
      const T x[2] = {a % 2 ? -sizes[a / 2] : sizes[a / 2], b % 2 ? -sizes[b / 2] : sizes[b / 2]}; \
      T y[3][RESULTS], dx[2] = {1, 1}, dy[RESULTS];                                                \
      values##S(x, y[0]);                                                                          \
      __enzyme_fwddiff((void *)values##S, enzyme_dup, x, dx, enzyme_dup, y[1], dy);                \
      __enzyme_autodiff((void *)values##S, enzyme_dup, x, dx, enzyme_dup, y[2], dy);               \
      for (int k = 0; k < RESULTS; k++)                                                            \
        if (!is_same(y[0][k], y[1][k]) || !is_same(y[0][k], y[2][k]))                              \
          failures += !!printf(#T " at %Lg, %Lg: result %d differs\n", (long double)x[0],          \
                               (long double)x[1], k);                                              \
    }                                                                                              \
    return failures;                                                                               \
  }                                                                                                \
  /* The identity, through powers of two that are themselves out of range. */                      \
  static void rebuilt##S(const T *x, T *y) {                                                       \
    int exponent;                                                                                  \
    const T fraction = frexp##S(*x, &exponent);                                                    \
    T whole;                                                                                       \
    y[0] = ldexp##S(fraction, exponent), y[1] = scalbln##S(fraction, exponent);                    \
    y[2] = modf##S(x[1], &whole);                                                                  \
  }                                                                                                \
  static int check_range##S(void) {                                                                \
    const T x[2] = {LIMIT##_MAX, -0.0};                                                            \
    T y[3], dx[2] = {1, 1}, dy[3];                                                                 \
    __enzyme_fwddiff((void *)rebuilt##S, enzyme_dup, x, dx, enzyme_dup, y, dy);                    \
    const T error = fabs##S(dy[0] - 1) + fabs##S(dy[1] - 1) + fabs##S(dy[2] - 1);                  \
    dx[0] = dx[1] = 0, dy[0] = dy[1] = dy[2] = 0.25;                                               \
    __enzyme_autodiff((void *)rebuilt##S, enzyme_dup, x, dx, enzyme_dup, y, dy);                   \
    return check_within("range of " #T, error + fabs##S(dx[0] - 0.5) + fabs##S(dx[1] - 0.25), 0);  \
  }

VALUES(float, f, FLT)
VALUES(double, , DBL)
VALUES(long double, l, LDBL)

static void special(const long double *x, long double *y) {
  y[0] = lgammal(*x), y[1] = j1l(*x), y[2] = ynl(2, *x);
}

static int check_long_precision(void) {
  const long double x = 1, dx = 1, euler = 0.577215664901532860606512090082402431L;
  long double y[3], dy[3];
  __enzyme_fwddiff((void *)special, enzyme_dup, &x, &dx, enzyme_dup, y, dy);
  const long double error =
      fabsl(dy[0] + euler) + fabsl(dy[1] - (j0l(x) - y[1])) + fabsl(dy[2] - (y1l(x) - 2 * y[2]));
  return check_within("long double", error, 16 * LDBL_EPSILON);
}

/// The derivatives of these two underflow where the functions do not, and the last sets errno.
static double careful(const double *x) {
  errno = 0;
  double sum = erf(x[0]) + expm1(-x[0] * x[0]);
  sum += errno ? 0 : x[1];
  double sine, cosine;
  sincos(x[0] * INFINITY, &sine, &cosine);
  return sum + (errno == EDOM ? 2 * x[1] : 0);
}

/// Each sign is overwritten by the next.
static double signs(const double *x) {
  int own;
  const double first = lgamma(x[0]), sign = signgam;
  const double other = lgamma_r(x[1], &own), kept = signgam;
  const double second = lgamma(x[1]);
  return sign * first + kept * other + signgam * second;
}

static double first_power(const double *x) {
  return creal(cpow(__builtin_complex(x[0], x[1]), __builtin_complex(x[2], 0.0)));
}

static double modelled(const double *x) {
  int exponent, quotient, sign;
  double sine, cosine;
  long double whole;
  sincos(x[0] * x[1], &sine, &cosine);
  return frexp(x[0] * x[0], &exponent) * remquo(x[1] * 3, x[0], &quotient) * sine +
         lgamma_r(x[0] + x[1], &sign) * cosine * ldexpl(modfl(x[1] * x[1], &whole), exponent);
}
DERIVE_TWICE(modelled)

static int check_gradient(const char *name, int n, const double *got, const double *want) {
  return check_within(name, check_distance(n, got, want), 1e-14);
}

int main(void) {
  int failures = check_valuesf() + check_values() + check_valuesl();
  failures += check_rangef() + check_range() + check_rangel() + check_long_precision();

  failures += CHECK_TWICE(modelled, 2, ((double[]){1.2, 1.3}));

  const double far[] = {40, 1}, ones[] = {1, 1};
  double got[3] = {0};
  __enzyme_autodiff((void *)careful, enzyme_dup, far, got);
  failures += check_gradient("errno in reverse", 2, got, (double[]){0, 3});
  got[0] = __enzyme_fwddiff((void *)careful, enzyme_dup, far, ones);
  failures += check_gradient("errno forward", 1, got, (double[]){3});

  const double halves[] = {-0.5, 0.5}, digamma = -1.9635100260214235;
  got[0] = got[1] = 0;
  __enzyme_autodiff((void *)signs, enzyme_dup, halves, got);
  failures += check_within("signgam", fabs(got[0] + digamma + 2) + fabs(got[1]), 1e-14);

  const double origin[] = {0, 0, 1};
  got[0] = got[1] = 0;
  __enzyme_autodiff((void *)first_power, enzyme_dup, origin, got);
  failures += check_gradient("cpow at 0", 3, got, (double[]){1, 0, 0});
  return failures != 0;
}
