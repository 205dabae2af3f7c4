// Code that the reverse sweep runs again must leave no trace that cannot be undone.
// RUN: not %clang -O0 -g -DREFUSED -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang -O2 -g -DREFUSED -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: %clang -O2 -g -Werror %s -o %t
// RUN: %t | FileCheck %s --check-prefix=FINE
// RUN: not --crash %t leak 2>&1 | FileCheck %s --check-prefix=BLOCK
// RUN: not --crash %t free 2>&1 | FileCheck %s --check-prefix=BLOCK
// RUN: not --crash %t none 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: not --crash %t tight 2>&1 | FileCheck %s --check-prefix=TIGHT

#include <stdio.h>
#include <stdlib.h>

double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
void *__enzyme_augmentfwd(void *, ...);
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);

#define LOOP(step)                                                                                 \
  static double step##_loop(double x) { return __ligase_checkpoint(3, 2, step, &x), x; }

static void prints(long i, void *x) { printf("step %ld\n", i), *(double *)x *= 2; }
LOOP(prints)

#ifdef REFUSED

volatile int port;
_Atomic int counter;
static void signals(long i, void *x) { port = 1, *(double *)x *= 2; }
static void counts(long i, void *x) { counter++, *(double *)x *= 2; }
static void squares(long i, void *x) { *(double *)x *= *(double *)x; }
LOOP(signals)
LOOP(counts)

static double noisy(double x) { return x * x * rand(); }
void *__ligase_recompute_noisy = noisy;
static void in_place(double *x) { __ligase_checkpoint(3, 2, squares, x); }

void requests(double *x, double *dx) {
  // CHECK-DAG: checkpoints.c:[[#@LINE+1]]:{{.*}} error: cannot use __ligase_checkpoint: it needs at least 1 snapshot
  __ligase_checkpoint(3, 0, squares, x);
  // CHECK: cannot differentiate 'prints_loop' in reverse mode
  // CHECK: note: the reverse sweep runs this code again, and would repeat the side effects of 'printf'; move it out
  __enzyme_autodiff(prints_loop, 1.0);
  // CHECK: note: {{.*}} would repeat this volatile or atomic access
  __enzyme_autodiff(signals_loop, 1.0);
  // CHECK: note: {{.*}} would repeat this atomic operation
  __enzyme_autodiff(counts_loop, 1.0);
  // CHECK: error: cannot differentiate 'noisy' in reverse mode
  // CHECK: note: {{.*}} would repeat the side effects of 'rand'
  __enzyme_autodiff(noisy, 1.0);
  // CHECK: note: {{.*}} on memory that the caller may have freed by then; mark that argument enzyme_not_overwritten
  __enzyme_augmentfwd(in_place, x, dx);
}

#endif

typedef struct {
  double x, *block;
  int fault;
} State;

static void exchanges(long i, void *data) {
  State *s = data;
  s->x *= *s->block;
  if (s->fault == 'l')
    *(s->block = malloc(sizeof(double))) = s->x;
  if (s->fault == 'f' && i == 2)
    free(s->block), s->block = NULL;
}

static double with_block(double x, int fault) {
  State s = {1, malloc(sizeof(double)), fault};
  *s.block = x;
  // BLOCK: checkpoints.c:[[#@LINE+3]]:{{.*}} note: {{.*}} allocates a block that outlives it, or frees one from before
  // NONE: a checkpointed loop needs at least 1 snapshot, but it is given 0
  // TIGHT: a checkpointed loop is limited to 100 bytes, but it needs {{[0-9]+}} for the tape
  __ligase_checkpoint(3, fault == 'n' ? 0 : fault == 't' ? -100 : 2, exchanges, &s);
  free(s.block);
  return s.x;
}

int main(int argc, char **argv) {
  // Forward mode runs each step once, so it may print.
  // FINE-COUNT-3: step
  // FINE-NEXT: slopes 8 12
  const double tangent = __enzyme_fwddiff(prints_loop, 1.0, 1.0);
  printf("slopes %g %g\n", tangent, __enzyme_autodiff(with_block, 2.0, argc > 1 ? *argv[1] : 0));
  return 0;
}
