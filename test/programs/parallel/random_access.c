// flags: -fopenmp -lopenblas -Werror
// levels: O2 TSan
// Seeded runs of reads and writes at all distances, which make accumulators grow, merge and give
// way. The threads' gradient must be that of the same code without them.
#include "threads.h"

#include <cblas.h>

enum { SIZE = 1 << 19, OWNERS = 6, STEPS = 150, PHASES = 3 };

typedef struct {
  int kind, from, to, length, stride;
} Step;

static Step steps[PHASES][OWNERS][STEPS];

static int below(int limit) { return (int)((check_random() + 1) / 2 * limit); }

// An owner writes every OWNERS-th entry of `y`. It reads those, and all of `x`.
static double run(const Step *own, const double *x, double *y) {
  double total = 0;
  for (const Step *s = own; s < own + STEPS; s++) {
    const double *from = x + s->from;
    double *to = y + s->to * OWNERS;
    if (s->kind == 0)
      total += *from * *to;
    else if (s->kind == 1)
      for (int i = 0; i < s->length; i++)
        total += from[i] * from[s->length - i];
    else if (s->kind == 2)
      for (int i = 0; i < s->length; i++)
        to[(i + 1) * OWNERS] = to[i * OWNERS] * from[i * s->stride];
    else if (s->kind == 3)
      total += cblas_ddot(s->length, from, s->stride, to, OWNERS);
    else
      cblas_daxpy(s->length, *from, from, -s->stride, to, OWNERS);
  }
  return total;
}

#define MODEL(name, region, loop)                                                                  \
  static double name(double *x, double *y) {                                                       \
    double total = 0;                                                                              \
    _Pragma(region) for (int phase = 0; phase < PHASES; phase++) {                                 \
      _Pragma(loop) for (int k = 0; k < OWNERS; k++) total +=                                      \
          phase % 2 ? run(steps[phase][k], y, x + k) : run(steps[phase][k], x, y + k);             \
    }                                                                                              \
    return total;                                                                                  \
  }

MODEL(threaded, "omp parallel reduction(+ : total)", "omp for schedule(dynamic)")
MODEL(serial, "nounroll", "nounroll")

int main(void) {
  double *start = malloc(sizeof(double[2 * SIZE])), *x = malloc(sizeof(double[2 * SIZE]));
  double *got = malloc(sizeof(double[2 * SIZE])), *want = malloc(sizeof(double[2 * SIZE]));
  check_fill(2 * SIZE, start);
  int failures = 0;
  for (int reach = 1 << 8; reach < SIZE; reach *= 4) {
    for (Step *s = steps[0][0]; s < steps[0][0] + PHASES * OWNERS * STEPS; s++)
      *s = (Step){below(5), below(reach), below(reach / OWNERS), below(1 << below(10)),
                  1 + below(9)};
    memcpy(x, start, sizeof(double[2 * SIZE])), memcpy(want, start, sizeof(double[2 * SIZE]));
    __enzyme_autodiff((void *)serial, x, want, x + SIZE, want + SIZE);
    memcpy(x, start, sizeof(double[2 * SIZE])), memcpy(got, start, sizeof(double[2 * SIZE]));
    omp_set_num_threads(1 + below(5));
    __enzyme_autodiff((void *)threaded, x, got, x + SIZE, got + SIZE);
    failures += check_within("against one thread", check_distance(2 * SIZE, got, want), 1e-12);
  }
  free(start), free(x), free(got), free(want);
  return failures != 0;
}
