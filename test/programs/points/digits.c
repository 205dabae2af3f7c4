// The slopes of libm's functions keep their digits at zeros, in tails and at huge exponents.
//
// Each is held against its textbook formula in quadruple precision, wherever the value and the slope
// are ordinary numbers. It may be as far off as a few roundings of its arguments would move it.
#define _GNU_SOURCE
#include "check.h"
#include <complex.h>
#include <float.h>

typedef __float128 Quad;
typedef _Complex __float128 ComplexQuad;

// The headers declare these only for GCC.
Quad sqrtf128(Quad), cbrtf128(Quad), expf128(Quad), logf128(Quad), powf128(Quad, Quad),
    sinf128(Quad), cosf128(Quad), sinhf128(Quad), coshf128(Quad), acosf128(Quad), lgammaf128(Quad),
    tgammaf128(Quad), jnf128(int, Quad), ynf128(int, Quad), truncf128(Quad), fabsf128(Quad),
    hypotf128(Quad, Quad);
ComplexQuad csqrtf128(ComplexQuad), cexpf128(ComplexQuad), clogf128(ComplexQuad),
    csinf128(ComplexQuad), ccosf128(ComplexQuad), csinhf128(ComplexQuad), ccoshf128(ComplexQuad);

static Quad square(Quad x) { return x * x; }
static ComplexQuad times_itself(ComplexQuad z) { return z * z; }
static Quad bell(Quad x) { return 2 / sqrtf128(acosf128(-1)) * expf128(-x * x); }

/* By differences, with a step that is small beside the distance to the nearest pole. */
static Quad digamma(Quad x) {
  const Quad rest = fabsf128(x - truncf128(x));
  const Quad h = (Quad)1e-12 * (x > 0 ? x : rest < 0.5 ? rest : 1 - rest);
  return (lgammaf128(x + h) - lgammaf128(x - h)) / ((x + h) - (x - h));
}

/* The name, the function of x and of a constant y, and the slope by x. `F` appends a suffix. */
#define REAL_FUNCTIONS(X)                                                                          \
  X(sqrt, F(sqrt)(x), 1 / (2 * sqrtf128(x)))                                                       \
  X(cbrt, F(cbrt)(x), 1 / (3 * square(cbrtf128(x))))                                               \
  X(hypot, F(hypot)(x, y), x / hypotf128(x, y))                                                    \
  X(exp, F(exp)(x), expf128(x))                                                                    \
  X(exp2, F(exp2)(x), logf128(2) * powf128(2, x))                                                  \
  X(exp10, F(exp10)(x), logf128(10) * powf128(10, x))                                              \
  X(expm1, F(expm1)(x), expf128(x))                                                                \
  X(log, F(log)(x), 1 / x)                                                                         \
  X(log2, F(log2)(x), 1 / x / logf128(2))                                                          \
  X(log10, F(log10)(x), 1 / x / logf128(10))                                                       \
  X(log1p, F(log1p)(x), 1 / (1 + x))                                                               \
  X(base, F(pow)(x, y), x == 0 ? y * powf128(x, y - 1) : y * (powf128(x, y) / x))                  \
  X(exponent, F(pow)(y, x), powf128(y, x) * logf128(y))                                            \
  X(powi, F(__builtin_powi)(x, order), 5 * square(square(x)))                                      \
  X(ldexp, F(ldexp)(x, order), 32)                                                                 \
  X(sin, F(sin)(x), cosf128(x))                                                                    \
  X(cos, F(cos)(x), -sinf128(x))                                                                   \
  X(tan, F(tan)(x), 1 / square(cosf128(x)))                                                        \
  X(asin, F(asin)(x), 1 / sqrtf128(1 - x * x))                                                     \
  X(acos, F(acos)(x), -1 / sqrtf128(1 - x * x))                                                    \
  X(atan, F(atan)(x), 1 / (1 + x * x))                                                             \
  X(rise, F(atan2)(x, y), y / (x * x + y * y))                                                     \
  X(run, F(atan2)(y, x), -y / (x * x + y * y))                                                     \
  X(sinh, F(sinh)(x), coshf128(x))                                                                 \
  X(cosh, F(cosh)(x), sinhf128(x))                                                                 \
  X(tanh, F(tanh)(x), 1 / square(coshf128(x)))                                                     \
  X(asinh, F(asinh)(x), 1 / sqrtf128(x * x + 1))                                                   \
  X(acosh, F(acosh)(x), 1 / sqrtf128(x * x - 1))                                                   \
  X(atanh, F(atanh)(x), 1 / (1 - x * x))                                                           \
  X(erf, F(erf)(x), bell(x))                                                                       \
  X(erfc, F(erfc)(x), -bell(x))                                                                    \
  X(lgamma, F(lgamma)(x), digamma(x))                                                              \
  X(tgamma, F(tgamma)(x), tgammaf128(x) * digamma(x))                                              \
  X(j0, F(j0)(x), -jnf128(1, x))                                                                   \
  X(y0, F(y0)(x), -ynf128(1, x))                                                                   \
  X(j1, F(j1)(x), x == 0 ? 0.5 : jnf128(0, x) - jnf128(1, x) / x)                                  \
  X(y1, F(y1)(x), ynf128(1, x) / x - ynf128(2, x))                                                 \
  X(jn, F(jn)(order, x), jnf128(4, x) - 5 * jnf128(5, x) / x)                                      \
  X(yn, F(yn)(order, x), ynf128(4, x) - 5 * ynf128(5, x) / x)                                      \
  X(fmod, F(fmod)(y, x), fabsf128(y / x) < 1e30 ? -truncf128(y / x) : NAN)                         \
  X(quotient, y / x, -y / (x * x))

/* The same for the holomorphic functions of z. */
#define COMPLEX_FUNCTIONS(X)                                                                       \
  X(inverse, 1 / z, -1 / (z * z))                                                                  \
  X(csqrt, F(csqrt)(z), 1 / (2 * csqrtf128(z)))                                                    \
  X(cexp, F(cexp)(z), cexpf128(z))                                                                 \
  X(clog, F(clog)(z), 1 / z)                                                                       \
  X(csin, F(csin)(z), ccosf128(z))                                                                 \
  X(ccos, F(ccos)(z), -csinf128(z))                                                                \
  X(ctan, F(ctan)(z), 1 / times_itself(ccosf128(z)))                                               \
  X(csinh, F(csinh)(z), ccoshf128(z))                                                              \
  X(ccosh, F(ccosh)(z), csinhf128(z))                                                              \
  X(ctanh, F(ctanh)(z), 1 / times_itself(ccoshf128(z)))                                            \
  X(casin, F(casin)(z), 1 / (csqrtf128(1 - z) * csqrtf128(1 + z)))                                 \
  X(cacos, F(cacos)(z), -1 / (csqrtf128(1 - z) * csqrtf128(1 + z)))                                \
  X(catan, F(catan)(z), 1 / (1 + z * z))                                                           \
  X(casinh, F(casinh)(z), 1 / csqrtf128(1 + z * z))                                                \
  X(cacosh, F(cacosh)(z), 1 / (csqrtf128(z - 1) * csqrtf128(z + 1)))                               \
  X(catanh, F(catanh)(z), 1 / (1 - z * z))

int order = 5;

#define NAME(name, ...) #name,
#define INDEX(name, ...) AT_##name,
static const char *const names[] = {REAL_FUNCTIONS(NAME) COMPLEX_FUNCTIONS(NAME)};
enum { REAL_FUNCTIONS(INDEX) COMPLEX_FUNCTIONS(INDEX) COUNT };

#define SLOPE(name, value, slope)                                                                  \
  case AT_##name:                                                                                  \
    return slope;
static ComplexQuad exact_slope(int which, Quad x, Quad y) {
  const ComplexQuad z = __builtin_complex(x, y);
  switch (which) { REAL_FUNCTIONS(SLOPE) COMPLEX_FUNCTIONS(SLOPE) }
  abort();
}

#define VALUE(name, value, ...)                                                                    \
  case AT_##name:                                                                                  \
    result = value;                                                                                \
    break;

/* Gives the value at (x, y), and the slope by x in each mode. */
#define EVALUATE(T)                                                                                \
  static void value_##T(int which, const T *in, const T *other, T *out) {                          \
    const T x = *in, y = *other;                                                                   \
    const T complex z = __builtin_complex(x, y);                                                   \
    T complex result = 0;                                                                          \
    switch (which) { REAL_FUNCTIONS(VALUE) COMPLEX_FUNCTIONS(VALUE) }                              \
    out[0] = __real__ result, out[1] = __imag__ result;                                            \
  }                                                                                                \
  static void evaluate_##T(int which, double x, double y, double complex *found) {                 \
    const T in = (T)x, other = (T)y, one = 1;                                                      \
    T out[2], tangent[2], adjoint[2] = {0};                                                        \
    __enzyme_fwddiff((void *)value_##T, which, &in, &one, enzyme_const, &other, out, tangent);     \
    for (int part = 0; part < 2; part++) {                                                         \
      T seed[2] = {part == 0, part == 1};                                                          \
      __enzyme_autodiff((void *)value_##T, which, &in, &adjoint[part], enzyme_const, &other, out,  \
                        seed);                                                                     \
    }                                                                                              \
    found[0] = __builtin_complex((double)out[0], (double)out[1]);                                  \
    found[1] = __builtin_complex((double)tangent[0], (double)tangent[1]);                          \
    found[2] = __builtin_complex((double)adjoint[0], (double)adjoint[1]);                          \
  }

#define F(name) name##f
EVALUATE(float)
#undef F
#define F(name) name
EVALUATE(double)

typedef struct {
  const char *name;
  void (*evaluate)(int, double, double, double complex *);
  double epsilon, least, most;
} Precision;

static Quad size_of(ComplexQuad z) { return hypotf128(__real__ z, __imag__ z); }

static int is_ordinary(const Precision *p, Quad size) {
  return size == 0 || (size > p->least / p->epsilon && size < p->most / 4);
}

/* Returns whether the point counts, and adds to `failures`. */
static int check_point(const Precision *p, int which, double x, double y, int *failures) {
  if (p->most == FLT_MAX)
    x = (float)x, y = (float)y;
  double complex found[3];
  p->evaluate(which, x, y, found);
  const ComplexQuad want = exact_slope(which, x, y);
  if (!isfinite(x) || !isfinite(y) || !is_ordinary(p, cabs(found[0])) ||
      !is_ordinary(p, size_of(want)))
    return 0;
  // The second argument of a real function is exact.
  const Quad nudge = 1 + (Quad)p->epsilon, moved = which >= AT_inverse ? y * nudge : y;
  const Quad allowed =
      16 * (p->epsilon * size_of(want) + size_of(exact_slope(which, x * nudge, y) - want) +
            size_of(exact_slope(which, x, moved) - want));
  for (int mode = 1; mode <= 2; mode++)
    if (isfinite((double)allowed) && !(size_of(found[mode] - want) <= allowed)) {
      if (++*failures <= 4)
        printf("%s in %s at %.9g, %.9g: %s gives %.17g%+.17gi, not %.17g%+.17gi\n", names[which],
               p->name, x, y, mode == 1 ? "forward" : "reverse", creal(found[mode]),
               cimag(found[mode]), (double)__real__ want, (double)__imag__ want);
    }
  return 1;
}

int main(void) {
  const Precision precisions[] = {{"float", evaluate_float, FLT_EPSILON, FLT_MIN, FLT_MAX},
                                  {"double", evaluate_double, DBL_EPSILON, DBL_MIN, DBL_MAX}};
  const double sizes[] = {0,    1e-300, 1e-160, 1e-30, 1e-20,    1e-9,  1e-3,     0.1,    0.5,
                          0.99, 1,      1.01,   1.45,  1 - 1e-6, 1.5,   1 + 1e-6, 2,      3.3,
                          9.5,  19.5,   26,     33,    80.25,    170,   300,      700,    1e3,
                          1e5,  1e10,   1e18,   1e30,  1e38,     1e160, 1e300,    1.7e308};
  enum { SIGNED = 2 * sizeof sizes / sizeof *sizes };
  int total = 0;
  for (const Precision *p = precisions; p < precisions + 2; p++)
    for (int which = 0; which < COUNT; which++) {
      const int has_two = which >= AT_fmod || which == AT_hypot || which == AT_base ||
                          which == AT_exponent || which == AT_rise || which == AT_run;
      int failures = 0, points = 0;
      for (int i = 0; i < SIGNED; i++)
        for (int j = 0; j < (has_two ? SIGNED : 1); j++) {
          const double x = sizes[i / 2] * (i % 2 ? -1 : 1), y = sizes[j / 2] * (j % 2 ? -1 : 1);
          // The cuts of the complex functions lie on the axes.
          if (which < AT_inverse || (fabs(x) > p->least && fabs(y) > p->least))
            points += check_point(p, which, x, y, &failures);
        }
      total += failures + (points < 10 && printf("%s has %d points\n", names[which], points));
    }
  return total != 0;
}
