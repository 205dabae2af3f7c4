// What only the data can tell stops the program when it happens, and not before.
// RUN: %clang -O0 -g %s -o %t
// RUN: %t | FileCheck %s --check-prefix=FINE
// RUN: not --crash %t bytes 2>&1 | FileCheck %s --check-prefix=BYTES
// RUN: not --crash %t seed 2>&1 | FileCheck %s --check-prefix=SEED

#include <stdio.h>
#include <stdlib.h>

double __enzyme_autodiff(void *, ...);

static double byte_by_byte(double x, size_t bytes) {
  double from[2] = {x, x}, to[2] = {1, 1};
  // BYTES: run_time.c:[[#@LINE+2]]:{{.*}} note: an active float is moved in pieces
  for (size_t i = 0; i < bytes; i++)
    ((char *)to)[i] = ((char *)from)[i];
  return to[0] * from[1];
}

static void resize(double x, double **out) {
  // SEED: run_time.c:[[#@LINE+1]]:{{.*}} note: a block of the caller's is freed while its shadow holds a seed
  free(*out);
  *out = malloc(2 * sizeof **out);
  **out = x;
}

int main(int argc, char **argv) {
  const int fault = argc > 1 ? *argv[1] : 0;
  double *out = calloc(1, sizeof *out), *seed = calloc(1, sizeof *seed);
  *seed = fault == 's';
  __enzyme_autodiff((void *)resize, 1.0, &out, &seed);
  // FINE: slope 1
  printf("slope %g\n",
         __enzyme_autodiff((void *)byte_by_byte, 3.0, (size_t)(fault == 'b' ? 8 : 0)));
  free(out), free(seed);
  return 0;
}
