// A Jacobian that takes a known number of sweeps is still derived once.
// RUN: %clang -O3 -S -emit-llvm %s -o - | grep -c '^define.*derivative' | grep -x 1

#include <ligase/ligase.h>

static void squares(size_t n, const double *x, size_t m, double *y, void *data) {
  for (size_t i = 0; i < m; i++)
    y[i] = x[i] * x[i];
}

void jacobian(const double *x, double *j) { ligase_jacobian(squares, 8, x, 8, j, NULL); }
