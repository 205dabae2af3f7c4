// flags: -fopenmp -lopenblas
// Growth curves of many subjects: each thread calls BLAS on shared matrices and its own scratch.
#include "check.h"
#include <cblas.h>

enum { SUBJECTS = 61, VISITS = 5, EFFECTS = 3, MEAN = EFFECTS * EFFECTS };
enum { LOG_NOISE = MEAN + EFFECTS, SIZE };
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);

struct subject {
  int visits;
  double design[VISITS * EFFECTS], y[VISITS];
};

static struct subject cohort[SUBJECTS];

static double deviance(const double *x, const struct subject *subjects, int count) {
  double *terms = malloc(count * sizeof *terms), total = 0;
#pragma omp parallel num_threads(3)
  {
    double *zl = malloc(VISITS * (EFFECTS + VISITS) * sizeof *zl), *v = zl + VISITS * EFFECTS;
#pragma omp for schedule(static)
    for (int s = 0; s < count; s++) {
      const double *z = subjects[s].design;
      int n = subjects[s].visits, info;
      double r[VISITS];
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, EFFECTS, EFFECTS, 1, z, VISITS, x,
                  EFFECTS, 0, zl, n);
      cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, EFFECTS, 1, zl, n, 0, v, n);
      for (int i = 0; i < n; i++)
        v[i + i * n] += exp(x[LOG_NOISE]), r[i] = subjects[s].y[i];
      dpotrf_("L", &n, v, &n, &info, 1);
      cblas_dgemv(CblasColMajor, CblasNoTrans, n, EFFECTS, -1, z, VISITS, x + MEAN, 1, 1, r, 1);
      cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, v, n, r, 1);
      terms[s] = cblas_ddot(n, r, 1, r, 1);
      for (int i = 0; i < n; i++)
        terms[s] += 2 * log(v[i + i * n]);
    }
    free(zl);
  }
  for (int s = 0; s < count; s++)
    total += terms[s];
  free(terms);
  return total;
}

static double value(const double *x) { return deviance(x, cohort, SUBJECTS); }

static void gradient(const double *x, double *g) {
  __enzyme_autodiff((void *)deviance, enzyme_dup, x, g, enzyme_const, cohort, enzyme_const,
                    SUBJECTS);
}

static double tangent(const double *x, const double *v) {
  return __enzyme_fwddiff((void *)deviance, enzyme_dup, x, v, enzyme_const, cohort, enzyme_const,
                          SUBJECTS);
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  for (int s = 0; s < SUBJECTS; s++) {
    cohort[s].visits = 2 + s % (VISITS - 1);
    check_fill(VISITS * EFFECTS, cohort[s].design);
    check_fill(VISITS, cohort[s].y);
  }
  return check(SIZE, x, value, gradient, tangent) != 0;
}
