// flags: -lopenblas
// Semi-implicit Burgers equation: dgtsv destroys three state-dependent diagonals at every step.
#include "check.h"

enum { CELLS = 32, STEPS = 40, LOG_VISCOSITY = CELLS, INFLOW, SIZE };
void dgtsv_(const int *, const int *, double *, double *, double *, double *, const int *, int *);

static double gauge[STEPS];

static double misfit(const double *x, const double *measured, double dt) {
  const int n = CELLS, one = 1;
  const double dx = 1.0 / (CELLS + 1), diffusion = exp(x[LOG_VISCOSITY]) * dt / (dx * dx);
  double u[CELLS], below[CELLS - 1], diagonal[CELLS], above[CELLS - 1], sum = 0;
  memcpy(u, x, sizeof u);
  for (int t = 0; t < STEPS; t++) {
    for (int i = 0; i < CELLS; i++) {
      const double advection = u[i] * dt / (2 * dx);
      diagonal[i] = 1 + 2 * diffusion;
      if (i + 1 < CELLS)
        above[i] = advection - diffusion;
      if (i > 0)
        below[i - 1] = -advection - diffusion;
      else
        u[0] += (advection + diffusion) * x[INFLOW];
    }
    int info;
    dgtsv_(&n, &one, below, diagonal, above, u, &n, &info);
    if (info != 0)
      return NAN;
    sum += dt * pow(u[2 * CELLS / 3] - measured[t], 2);
  }
  for (int i = 0; i < CELLS; i++)
    sum += dx * u[i] * u[i];
  return sum;
}

static double value(const double *x) { return misfit(x, gauge, 0.01); }

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)misfit, enzyme_dup, x, g, enzyme_const, gauge, enzyme_const, 0.01);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)misfit, enzyme_dup, x, v, enzyme_const, gauge, enzyme_const,
                          0.01);
}

int main(void) {
  double x[SIZE];
  for (int i = 0; i < CELLS; i++)
    x[i] = sin(M_PI * (i + 1) / (CELLS + 1)) + 0.1 * check_random();
  for (int t = 0; t < STEPS; t++)
    gauge[t] = 0.5 + 0.2 * check_random();
  x[LOG_VISCOSITY] = -3, x[INFLOW] = 0.4;
  return check(SIZE, x, value, gradient, tangent) != 0;
}
