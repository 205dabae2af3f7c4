// A function in another file gets a rule of libm's only if it has both the name and the type of
// one of libm's functions.
// RUN: not %clang -O0 -fno-builtin -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang -O2 -fno-builtin -c %s -o %t.o 2>&1 | FileCheck %s

double __enzyme_fwddiff(void *, ...);

// Names of intrinsics, of instructions, and of Ligase's own records.
double maximum(double, double), powi(double, int), canonicalize(double), x86_rcp(double);
double with_value(double, double);
// Names of libm's, with other types.
double logl(double), expf(double), pow(double, int), ldexp(double, double), lround(double);
double carg(double, double, double), frexp(double, int *, int);
void trunc(double *);

#define CASE(name, value)                                                                          \
  static double name(double x) { return value; }                                                   \
  double name##_slope(double x) { return __enzyme_fwddiff((void *)name, x, 1.0); }

int exponent;

// CHECK-DAG: 'maximum' has neither a body nor a rule
CASE(a, maximum(x, 1))
// CHECK-DAG: 'powi' has neither a body nor a rule
CASE(b, powi(x, 3))
// CHECK-DAG: 'canonicalize' has neither a body nor a rule
CASE(c, canonicalize(x))
// CHECK-DAG: 'x86_rcp' has neither a body nor a rule
CASE(d, x86_rcp(x))
// CHECK-DAG: 'with_value' has neither a body nor a rule
CASE(e, with_value(x, 1))
// CHECK-DAG: 'logl' has neither a body nor a rule
CASE(f, logl(x))
// CHECK-DAG: 'expf' has neither a body nor a rule
CASE(g, expf(x))
// CHECK-DAG: 'pow' has neither a body nor a rule
CASE(h, pow(x, 3))
// CHECK-DAG: 'ldexp' has neither a body nor a rule
CASE(i, ldexp(x, 2))
// CHECK-DAG: 'lround' has neither a body nor a rule
CASE(j, lround(x))
// CHECK-DAG: 'carg' has neither a body nor a rule
CASE(k, carg(x, 1, 2))
// CHECK-DAG: 'frexp' has neither a body nor a rule
CASE(l, frexp(x, &exponent, 1))
// CHECK-DAG: 'trunc' has neither a body nor a rule
CASE(m, (trunc(&x), x))
