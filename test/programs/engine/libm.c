// Every record of rules/Math.td, in each precision that libm has.
#define _GNU_SOURCE
#include "derive.h"
#include <complex.h>

enum { SIZE = 4 };
int three = 3;

/* `F` appends the precision's suffix. Each term has its own weight. */
#define REAL_TERMS(T, F)                                                                           \
  const T a = x[0], b = x[1], c = x[2], d = x[3];                                                  \
  int exponent, sign;                                                                              \
  T whole, sine, cosine;                                                                           \
  F(sincos)(b, &sine, &cosine);                                                                    \
  const T terms[] = {                                                                              \
      F(sqrt)(a),                                                                                  \
      F(cbrt)(b),                                                                                  \
      F(hypot)(a, b),                                                                              \
      F(exp)(b),                                                                                   \
      F(exp2)(c),                                                                                  \
      F(exp10)(a),                                                                                 \
      F(expm1)(b),                                                                                 \
      F(log)(c),                                                                                   \
      F(log2)(a),                                                                                  \
      F(log10)(d),                                                                                 \
      F(log1p)(a),                                                                                 \
      F(pow)(c, b),                                                                                \
      F(ldexp)(a, three),                                                                          \
      F(scalbn)(b, -three),                                                                        \
      F(scalbln)(c, three),                                                                        \
      F(drem)(d, c),                                                                               \
      F(gamma)(c),                                                                                 \
      F(fmaximum)(a, d),                                                                           \
      F(fminimum)(b, c),                                                                           \
      F(fmaximum_num)(c, b),                                                                       \
      F(fminimum_num)(d, a),                                                                       \
      F(fmaxmag)(b, c),                                                                            \
      F(fminmag)(b, c),                                                                            \
      F(sin)(d),                                                                                   \
      F(cos)(c),                                                                                   \
      F(tan)(a),                                                                                   \
      F(asin)(a),                                                                                  \
      F(acos)(b),                                                                                  \
      F(atan)(d),                                                                                  \
      F(atan2)(b, c),                                                                              \
      F(sinh)(c),                                                                                  \
      F(cosh)(b),                                                                                  \
      F(tanh)(a),                                                                                  \
      F(asinh)(d),                                                                                 \
      F(acosh)(c),                                                                                 \
      F(atanh)(b),                                                                                 \
      F(erf)(a),                                                                                   \
      F(erfc)(b),                                                                                  \
      F(lgamma)(d),                                                                                \
      F(lgamma)(b),                                                                                \
      F(tgamma)(c),                                                                                \
      F(j0)(d),                                                                                    \
      F(y0)(c),                                                                                    \
      F(j1)(a),                                                                                    \
      F(y1)(d),                                                                                    \
      F(jn)(three, d),                                                                             \
      F(yn)(three, d),                                                                             \
      F(fabs)(b),                                                                                  \
      F(copysign)(c, b),                                                                           \
      F(fdim)(d, a),                                                                               \
      F(fdim)(a, d),                                                                               \
      F(fma)(a, b, c),                                                                             \
      F(fmax)(a, b),                                                                               \
      F(fmin)(c, d),                                                                               \
      F(fmod)(d, c),                                                                               \
      F(remainder)(d, c),                                                                          \
      F(floor)(d) * a,                                                                             \
      F(round)(c) * b,                                                                             \
      (F(ceil)(a) + F(trunc)(d) + F(rint)(c) + F(nearbyint)(d) + F(roundeven)(c) + F(logb)(d)) *   \
          b,                                                                                       \
      (F(lround)(d) + F(llround)(c) + F(lrint)(d) + F(llrint)(c) + F(ilogb)(d) + F(finite)(a)) *   \
          c,                                                                                       \
      F(nextafter)(a, d),                                                                          \
      F(frexp)(d, &exponent),                                                                      \
      F(modf)(c, &whole),                                                                          \
      F(remquo)(d, c, &sign),                                                                      \
      sine * 2 + cosine,                                                                           \
      __builtin_powi(c, three)};                                                                   \
  T sum = whole * exponent * a;                                                                    \
  for (size_t i = 0; i < sizeof terms / sizeof *terms; i++)                                        \
    sum += terms[i] * (1 + (T)0.03 * i);                                                           \
  return sum;

#define COMPLEX_TERMS(T, F)                                                                        \
  const T complex z = __builtin_complex((T)x[0], (T)x[1]),                                         \
                  w = __builtin_complex((T)x[2], (T)x[3]);                                         \
  const T complex terms[] = {z * w,        z / w,         F(cabs)(z),                              \
                             F(carg)(w),   F(csqrt)(z),   F(cexp)(z),                              \
                             F(clog)(w),   F(cpow)(w, z), F(csin)(z),                              \
                             F(ccos)(z),   F(ctan)(z),    F(csinh)(z),                             \
                             F(ccosh)(z),  F(ctanh)(z),   F(casin)(z),                             \
                             F(cacos)(w),  F(catan)(z),   F(casinh)(w),                            \
                             F(cacosh)(z), F(catanh)(z),  F(conj)(z) * F(cproj)(z)};               \
  T sum = 0;                                                                                       \
  for (size_t i = 0; i < sizeof terms / sizeof *terms; i++)                                        \
    sum += F(creal)(terms[i]) * (1 + (T)0.1 * i) + F(cimag)(terms[i]) * ((T)0.7 - (T)0.2 * i);     \
  return sum;

#define FLOAT(name) name##f
#define DOUBLE(name) name
#define LONG(name) name##l

static double real_float(const double *x) { REAL_TERMS(float, FLOAT) }
static double real_double(const double *x) { REAL_TERMS(double, DOUBLE) }
static double real_long(const double *x) { REAL_TERMS(long double, LONG) }
static double complex_float(const double *x) { COMPLEX_TERMS(float, FLOAT) }
static double complex_double(const double *x) { COMPLEX_TERMS(double, DOUBLE) }

static double complex_long(const double *x) {
  const long double complex z = x[0] + x[1] * I, w = x[2] + x[3] * I, r = z * w / (w - z);
  return creall(r) + 2 * cimagl(r);
}

DERIVE(complex_long)
DERIVE(real_float)
DERIVE(real_double)
DERIVE(real_long)
DERIVE(complex_float)
DERIVE(complex_double)

static double kinks(const double *x) {
  return fabs(x[0]) + sqrt(x[1]) + hypot(x[0], x[1]) + fmax(x[2], x[3]);
}
DERIVE(kinks)

// Both are smooth at a tie, where two kinks cancel.
static double ties(const double *x) {
  return fmax(0, x[0]) + log1p(exp(-fabs(x[0]))) + 2 * fmin(x[1], x[2]) + fabs(x[1] - x[2]);
}
DERIVE(ties)

int main(void) {
  const double x[SIZE] = {0.4, -0.45, 1.3, 2.9};
  int failures =
      CHECK(real_double, SIZE, x) + CHECK(real_long, SIZE, x) + CHECK(complex_double, SIZE, x);
  failures += CHECK(complex_long, SIZE, x);
  failures += CHECK_SINGLE(real_float, SIZE, x) + CHECK_SINGLE(complex_float, SIZE, x);

  const double at[SIZE] = {0, 0, NAN, 2}, ones[SIZE] = {1, 1, 1, 1}, want[SIZE] = {0, 0, 0, 1};
  double got[SIZE] = {0};
  kinks_gradient(at, got);
  failures += check_within("kinks in reverse", check_distance(SIZE, got, want), 0);
  failures += check_within("kinks forward", fabs(kinks_tangent(at, ones) - 1), 0);

  const double tied[SIZE] = {0, 3, 3, 0}, shared[SIZE] = {0.5, 1, 1, 0};
  memset(got, 0, sizeof got);
  ties_gradient(tied, got);
  failures += check_within("ties in reverse", check_distance(SIZE, got, shared), 0);
  failures += check_within("ties forward", fabs(ties_tangent(tied, ones) - 2.5), 0);
  return failures != 0;
}
