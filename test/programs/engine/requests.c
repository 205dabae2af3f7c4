// Ways of writing a request that the programs in calls/ do not show.
#include "check.h"

static int enzyme_const_return;
int enzyme_primal_return, enzyme_runtime_activity;
typedef struct {
  float a, b;
} Floats;
typedef struct {
  double u, v;
} Pair;
typedef struct {
  double d[3];
} Triple;
typedef struct {
  Triple value, tangent;
} Triples;
double __enzyme_autodiff_scalar(void *, ...);
Floats __enzyme_autodiff_floats(void *, ...);
Pair __enzyme_fwddiff_pair(void *, ...);
Triples __enzyme_fwddiff_triples(void *, ...);

static double square(double x) { return x * x; }
static double cube(double x) { return x * x * x; }
static float scaled(float x, char times, float y) { return x * y * times; }
static Pair both(double x) { return (Pair){x * x, 3 * x}; }
static Triple powers(double x) { return (Triple){{x, x * x, x * x * x}}; }
static double volume(Triple box) { return box.d[0] * box.d[1] * box.d[2]; }
static double product(const double *a, const double *b) { return *a * *b; }
static double writes(const double *x, double *out) { return (*out = *x * *x) * 100; }

double parameters[2] = {3, 5};
static double also_by_name(const double *p) { return p[0] * parameters[1]; }

static int failures;
static void expect(const char *what, double got, double want) {
  failures += check_within(what, fabs(got - want), 1e-12);
}

int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; i < 2 * argc; i++) {
    double (*chosen)(double) = i ? cube : square;
    expect("chosen function", __enzyme_autodiff_scalar((void *)chosen, 2.0), i ? 12 : 4);
  }
  expect("a function of libm", __enzyme_autodiff_scalar((void *)sin, 0.5), cos(0.5));

  const Floats by = __enzyme_autodiff_floats((void *)scaled, 2.0f, (char)3, 5.0f);
  expect("promoted floats", by.a + 100 * by.b, 615);

  expect("every member seeded", __enzyme_autodiff_scalar((void *)both, 2.0), 7);
  const Pair tangents = __enzyme_fwddiff_pair((void *)both, 2.0, 1.0);
  expect("a pair of tangents", tangents.u + 100 * tangents.v, 304);
  const Triples all = __enzyme_fwddiff_triples((void *)powers, enzyme_primal_return, 2.0, 1.0);
  expect("a result in memory", all.value.d[2] + 100 * all.tangent.d[2], 1208);
  expect("a struct in memory",
         __enzyme_fwddiff((void *)volume, (Triple){{2, 3, 4}}, (Triple){{1, 0, 0}}), 12);

  double a = 2, b = 7, da = 0;
  __enzyme_autodiff((void *)product, enzyme_runtime_activity, &a, &da, &b, &b);
  expect("a shadow equal to its primal", da + 100 * b, 707);

  double out = 0, seed = 1;
  da = 0;
  __enzyme_autodiff((void *)writes, enzyme_const_return, &a, &da, &out, &seed);
  expect("a constant result", da, 4);

  double gradient[2] = {0};
  __enzyme_autodiff((void *)also_by_name, parameters, gradient);
  expect("a global that is also an argument", gradient[0] + 100 * gradient[1], 305);
  return failures != 0;
}
