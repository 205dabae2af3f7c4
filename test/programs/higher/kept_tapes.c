// flags: -lopenblas -lpthread
// Split tapes are reversed twice, on another thread, in lanes, or dropped, and leave nothing behind.
#include "check.h"
#include <cblas.h>
#include <malloc.h>
#include <pthread.h>

extern int enzyme_nofree, enzyme_tape, enzyme_allocated, enzyme_noret, enzyme_not_overwritten;
void *__enzyme_augmentfwd(void *, ...);
void __enzyme_reverse(void *, ...), __ligase_drop_tape(void *), __ligase_reverse(void *),
    __ligase_release_tape(void);
size_t __enzyme_augmentsize(void *, ...), __ligase_tape_peak(void);

enum { N = 40 };
static double total;

/* The sums start from zero in memory, so a reverse sweep leaves adjoints in their shadows. */
static double model(const double *x) {
  double *sums = calloc(N, sizeof *sums);
  for (int i = 0; i < N; i++) {
    const double factor = x[i];
    for (int j = 0; j <= i; j++)
      sums[j] += sin(factor * x[j]);
  }
  const double before = total;
  total += cblas_ddot(N, sums, 1, x, 1);
  const double value = total * total;
  total = before;
  free(sums);
  return value;
}

static void *reverse_there(void *tape) {
  __ligase_reverse(tape);
  return NULL;
}

static void churn(const double *x, double *g, int rounds) {
  for (int round = 0; round < rounds; round++) {
    pthread_t thread;
    __ligase_drop_tape(__enzyme_augmentfwd((void *)model, x, g));
    pthread_create(&thread, NULL, reverse_there, __enzyme_augmentfwd((void *)model, x, g));
    pthread_join(thread, NULL);
  }
}

int main(void) {
  double x[N], want[N] = {0}, g[4][N] = {{0}};
  check_fill(N, x);
  __enzyme_autodiff((void *)model, x, want);

  double *gone = memcpy(malloc(sizeof x), x, sizeof x);
  void *tape = __enzyme_augmentfwd((void *)model, gone, g[0]);
  memset(gone, 0xFF, sizeof x);
  __enzyme_reverse((void *)model, enzyme_nofree, gone, g[0], 3.0, tape);
  __enzyme_reverse((void *)model, gone, g[0], -2.0, tape);
  free(gone);
  int failures = check_within("twice", check_distance(N, g[0], want), 1e-13);

  char room[64];
  const size_t bytes = __enzyme_augmentsize((void *)model, enzyme_dup);
  __enzyme_augmentfwd((void *)model, enzyme_allocated, bytes, enzyme_tape, room, enzyme_noret,
                      enzyme_width, 2, enzyme_not_overwritten, x, g[1], g[2]);
  __enzyme_reverse((void *)model, enzyme_allocated, bytes, enzyme_tape, room, enzyme_width, 2, x,
                   g[1], g[2], 1.0, -1.0);
  cblas_dscal(N, -1, g[2], 1);
  failures +=
      check_within("lanes", check_distance(N, g[1], want) + check_distance(N, g[2], want), 1e-13);

  churn(x, g[3], 4);
  cblas_dscal(N, 0.25, g[3], 1);
  failures += check_within("another thread", check_distance(N, g[3], want), 1e-13);
  const size_t held = mallinfo2().uordblks;
  churn(x, g[3], 200);
  failures += check_within("growth", fmax((double)mallinfo2().uordblks - (double)held, 0), 1 << 16);

  /* The tape holds the shadow of the sums, and far less than a number for each product. */
  failures += check_within(
      "peak", __ligase_tape_peak() < sizeof x || __ligase_tape_peak() > N * sizeof x / 2, 0);
  __ligase_release_tape();
  return failures + check_within("peak after release", __ligase_tape_peak(), 0) != 0;
}
