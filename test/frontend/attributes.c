// RUN: clang %frontend -std=c23 -DELSEWHERE -c %s -o %t.o
// RUN: clang %frontend -std=c23 -w -O0 %s %t.o -lm -o %t && %t
// RUN: clang %frontend -std=c23 -w -O2 -g %s %t.o -lm -o %t && %t
// RUN: clang++ %frontend -w -O2 -x c++ %s -x none %t.o -o %t && %t
// RUN: clang %frontend -std=c23 -w -O2 -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin \
// RUN:   %s %t.o -lm -o %t && %t
#include <math.h>
#include <stdio.h>

#ifdef ELSEWHERE
volatile double declared_variable;
double declared(double x) { return x * x; }
double declared_log(double x) { return log(1 + x); }
#else

#ifdef __cplusplus
extern "C" {
#endif
double __enzyme_autodiff(void *, ...);
__attribute__((enzyme_inactive)) extern volatile double declared_variable;
[[enzyme::inactive]] double declared(double x);
__attribute__((enzyme_function_like("log1p"))) double declared_log(double x);
#ifdef __cplusplus
}
#endif

__attribute__((enzyme_inactive)) static double gnu(double x) { return x * x; }
__attribute__((__enzyme_inactive__)) static double reserved(double x) { return x * x; }
[[enzyme_inactive]] static double unscoped(double x) { return x * x; }
[[enzyme::inactive]] static double scoped(double x) { return x * x; }
// Were it not volatile, the optimiser could carry a value past it.
[[enzyme::inactive]] volatile double variable;
[[enzyme::function_like("sin")]] static double rough_sin(double x) { return sin((double)(int)x); }
[[enzyme::nofree]] __attribute__((enzyme_shouldrecompute)) static double hinted(double x) {
  return x * x;
}

__attribute__((noinline)) static void keep(double x) { variable = x, declared_variable = x; }

static double calls(double x) {
  return x * (gnu(x) + reserved(x) + unscoped(x) + scoped(x) + declared(x));
}
static double variables(double x) {
  keep(x);
  return x * (variable + declared_variable);
}
static double likenesses(double x) { return declared_log(x) + rough_sin(x) + hinted(x); }

static int differs(const char *what, double got, double wanted) {
  printf("%s: %g, wanted %g\n", what, got, wanted);
  return !(fabs(got - wanted) < 1e-14);
}

int main(void) {
  return differs("calls", __enzyme_autodiff((void *)calls, 3.0), 45) |
         differs("variables", __enzyme_autodiff((void *)variables, 3.0), 6) |
         differs("likenesses", __enzyme_autodiff((void *)likenesses, 3.0), 0.25 + cos(3) + 6);
}
#endif
