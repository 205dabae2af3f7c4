// A tape that is misused, or that cannot grow, stops the program with the cause and a remedy.
// RUN: %clang -O2 -g %s -o %t -lm
// RUN: %t fine | FileCheck %s --check-prefix=FINE
// RUN: not --crash %t twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: not --crash %t dropped 2>&1 | FileCheck %s --check-prefix=DROPPED
// RUN: not --crash %t stray 2>&1 | FileCheck %s --check-prefix=STRAY
// RUN: not --crash %t shadows 2>&1 | FileCheck %s --check-prefix=SHADOWS
// RUN: not --crash %t function 2>&1 | FileCheck %s --check-prefix=FUNCTION
// RUN: not --crash %t steps 2>&1 | FileCheck %s --check-prefix=NOFREE
// RUN: not --crash %t rule 2>&1 | FileCheck %s --check-prefix=NOFREE
// RUN: not --crash %t memory 2>&1 | FileCheck %s --check-prefix=MEMORY

#include <math.h>
#include <stdio.h>
#include <string.h>

extern int enzyme_nofree;
void *__enzyme_augmentfwd(void *, ...);
void __enzyme_reverse(void *, ...), __enzyme_autodiff(void *, ...), __ligase_drop_tape(void *);
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *), void *data);

static void square(double *x) { *x *= *x; }
static void sine(double *x) { *x = sin(*x); }

static void step(long i, void *x) { square(x); }
static void stepped(double *x) {
  double y = *x;
  __ligase_checkpoint(3, 2, step, &y);
  *x = y;
}

static void halve(double *x) { *x /= 2; }
static void *halve_first(double *x, double *dx) { return halve(x), dx; }
static void halve_second(double *x, double *dx, void *tape) { *dx /= 2; }
void *__enzyme_register_gradient_halve[] = {halve, halve_first, halve_second};

static void iterate(double *x, long count) {
  for (long i = 0; i < count; i++)
    *x = sin(*x);
}

int main(int argc, char **argv) {
#define IS(name) (strcmp(argv[argc - 1], name) == 0)
  double x = 3, dx = 1, other = 1;
  void *tape = __enzyme_augmentfwd(square, &x, &dx);
  if (IS("twice"))
    __enzyme_reverse(square, &x, &dx, tape);
  if (IS("dropped"))
    __ligase_drop_tape(tape), __ligase_drop_tape(tape);
  // DROPPED: ligase: cannot drop a tape: the tape is used twice
  // FUNCTION: cannot run the reverse sweep of 'sine': the tape was made for another function
  if (IS("function"))
    __enzyme_reverse(sine, &x, &dx, tape);
  // TWICE: tapes.c:[[#@LINE+3]]:3: cannot run the reverse sweep of 'square': the tape is used twice{{.*}} enzyme_nofree
  // STRAY: cannot run the reverse sweep of 'square': 0x{{.*}} is not a tape
  // SHADOWS: the second half for 'square' is given other shadows than the first
  __enzyme_reverse(square, &x, IS("shadows") ? &other : &dx, IS("stray") ? &other : tape);
  // FINE: slope 6
  printf("slope %g\n", dx);

  // NOFREE: enzyme_nofree cannot keep this tape
  if (IS("steps"))
    __enzyme_reverse(stepped, enzyme_nofree, &x, &dx, __enzyme_augmentfwd(stepped, &x, &dx));
  if (IS("rule"))
    __enzyme_reverse(halve, enzyme_nofree, &x, &dx, __enzyme_augmentfwd(halve, &x, &dx));

  // In split mode the loop is taped whole, and reserves its block before it runs.
  // MEMORY: ligase: out of memory: the tape holds {{[0-9]+}} bytes and needs {{[0-9]+}} more. {{.*}} -Rpass=ligase {{.*}} checkpoint
  __ligase_drop_tape(__enzyme_augmentfwd(iterate, &x, &dx, IS("memory") ? 1L << 48 : 1));
  return 0;
}
