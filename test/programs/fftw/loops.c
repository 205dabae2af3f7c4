// Transforms on several threads, in an inactive function, and in loops that are long enough for strips.
// flags: -lfftw3 -fopenmp
#include "derive.h"
#include <fftw3.h>

enum { N = 6 };

static fftw_plan plan, in_place;
static double in[N], out[N];

static double threads(const double *x) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
  for (int i = 0; i < 20000; i++) {
    double own[N];
    fftw_execute_r2r(plan, (double *)x, own);
    sum += sin(own[i % N] + i);
  }
  return sum;
}

__attribute__((noinline, annotate("enzyme_inactive"))) static void overwrite(void) {
  for (int i = 0; i < N; i++)
    in[i] = i;
  fftw_execute(plan);
}

static double independent(const double *x) {
  double sum = 0;
  for (int turn = 0; turn < 30000; turn++) {
    for (int i = 0; i < N; i++)
      in[i] = x[i] * sin(turn);
    fftw_execute(plan);
    sum += out[1] * out[1] * out[2] * out[3];
  }
  overwrite();
  return sum * out[3];
}

static double chained(const double *x) {
  memcpy(out, x, sizeof out);
  for (int turn = 0; turn < 3000; turn++) {
    for (int i = 0; i < N; i++)
      in[i] = out[i] / sqrt(N) + 1e-4 * sin(out[i]);
    fftw_execute(plan);
  }
  return out[1] * out[2];
}
/* Each thread transforms a row in place, and then reads the other's. */
static double rows(const double *x) {
  double both[2][N], sum = 0;
  for (int i = 0; i < N; i++)
    both[0][i] = x[i], both[1][i] = x[i] * x[0];
#pragma omp parallel num_threads(2) reduction(+ : sum)
  for (int turn = 0; turn < 3; turn++) {
#pragma omp for
    for (int row = 0; row < 2; row++)
      fftw_execute_r2r(in_place, both[row], both[row]);
#pragma omp for
    for (int row = 0; row < 2; row++) {
      double own[N];
      fftw_execute_r2r(plan, both[1 - row], own);
      sum += sin(0.01 * own[turn] * both[0][row]);
    }
  }
  return sum;
}
DERIVE(threads)
DERIVE(rows)
DERIVE(independent)
DERIVE(chained)

int main(void) {
  double x[N];
  check_fill(N, x);
  plan = fftw_plan_r2r_1d(N, in, out, FFTW_DHT, FFTW_ESTIMATE | FFTW_UNALIGNED);
  in_place = fftw_plan_r2r_1d(N, in, in, FFTW_DHT, FFTW_ESTIMATE | FFTW_UNALIGNED);
  return CHECK(threads, N, x) + CHECK(rows, N, x) + CHECK(independent, N, x) +
             CHECK(chained, N, x) !=
         0;
}
