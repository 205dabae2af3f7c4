#include <ligase/ligase.h>
#include <math.h>

enum { RING = 120 };

static void step(size_t n, const double *x, size_t m, const double *p, double *next, void *scale) {
  for (size_t i = 0; i < n; i++)
    next[i] = *(double *)scale * cos(x[(i + 1) % n] + p[i % m]);
}

static void excess(size_t n, const double *x, size_t m, const double *p, double *r, void *data) {
  (void)n, (void)m, (void)data;
  r[0] = x[0] * exp(x[0]) - p[0];
}

static void bisect(size_t n, double *x, size_t m, const double *p, void *data) {
  double bounds[2] = {0, 5}, r;
  for (int count = 0; count < 60; count++) {
    *x = (bounds[0] + bounds[1]) / 2;
    excess(n, x, m, p, &r, data);
    bounds[r > 0] = *x;
  }
}

static void *slope_at(size_t n, const double *x, size_t m, const double *p, void *data) {
  double *slope = malloc(sizeof *slope);
  (void)n, (void)m, (void)p, (void)data;
  *slope = (1 + *x) * exp(*x);
  return slope;
}

static int divide(void *slope, int is_transposed, size_t n, double *b) {
  (void)is_transposed, (void)n;
  *b /= *(double *)slope;
  return 0;
}

double model(const double *p) {
  static double warm[RING];
  double scale = 0.5 * p[2], first = 0, second = 0;
  const ligase_implicit_options own = {0, 0, slope_at, divide, free};
  ligase_fixed_point(step, RING, warm, 2, p, &scale, NULL);
  ligase_root(excess, bisect, 1, &first, 1, warm + 3, NULL, NULL);
  ligase_root(excess, bisect, 1, &second, 1, p, NULL, &own);
  return first * warm[0] + second;
}
