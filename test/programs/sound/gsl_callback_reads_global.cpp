// A GSL integral whose integrand reads its parameter from a global.
// flags: -lgsl -lgslcblas
// may refuse: may use the active global 'rate'
#include "check.h"
#include <gsl/gsl_integration.h>

static double rate;
static double integrand(double t, void *) { return exp(-rate * t * t); }

static double value(const double *x) {
  rate = x[0];
  const gsl_function function = {integrand, nullptr};
  double integral, error;
  size_t calls;
  gsl_integration_qng(&function, 0, 1, 0, 1e-10, &integral, &error, &calls);
  return integral;
}

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)value, enzyme_dup, x, g);
}
static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)value, enzyme_dup, x, v);
}

int main() {
  const double x[] = {1.3};
  return check(sizeof x / sizeof *x, x, value, gradient, tangent) != 0;
}
