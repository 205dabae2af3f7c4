/* Adjoints of applied.c as a person would write them: one observation at a time, and for a stencil
   one copy of the state for each step. */
#define PRIMAL_ONLY
#define main workloads_main
#include "applied.c"
#undef main

static void likelihood_by_hand(const double *x, double *g, int n) {
  double features[n];
  for (int i = 0; i < observations; i++) {
    double score = 0;
    for (int k = 0; k < n; k++)
      features[k] = datum(i, k) - x[n + k];
    for (int k = 0; k < n; k++)
      score += x[k] * features[k] * features[k];
    const double odds = exp(score), seed = odds / (1 + odds) / observations;
    for (int k = 0; k < n; k++) {
      g[k] += seed * features[k] * features[k];
      g[n + k] -= 2 * seed * x[k] * features[k];
    }
  }
}

static void clusters_by_hand(const double *x, double *g, int n) {
  for (int i = 0; i < observations / 20; i++) {
    double least = INFINITY;
    int nearest = 0;
    for (int c = 0; c < centres; c++) {
      double distance = 0;
      for (int k = 0; k < n; k++)
        distance += (datum(i, k) - x[c * n + k]) * (datum(i, k) - x[c * n + k]);
      if (distance < least)
        least = distance, nearest = c;
    }
    for (int k = 0; k < n; k++)
      g[nearest * n + k] -= 2 * (datum(i, k) - x[nearest * n + k]);
  }
}

static void blending_by_hand(const double *x, double *g, int n) {
  const Table points = {n, rank, (double *)x};
  Table by = table(rank, rank), moved = table(n, rank), shadow = table(rank, rank);
  for (int joint = 0; joint < joints; joint++) {
    for (int k = 0; k < rank * rank; k++)
      by.at[k] = sin(x[k] * joint + k), shadow.at[k] = 0;
    transform(&by, &points, &moved);
    for (int p = 0; p < n; p++)
      for (int i = 0; i < rank; i++) {
        const double seed = 2 * moved.at[p * rank + i];
        for (int k = 0; k < rank; k++) {
          shadow.at[i * rank + k] += seed * x[p * rank + k];
          g[p * rank + k] += seed * by.at[i * rank + k];
        }
      }
    for (int k = 0; k < rank * rank; k++)
      g[k] += shadow.at[k] * joint * cos(x[k] * joint + k);
  }
  free(by.at), free(moved.at), free(shadow.at);
}

static void burgers_by_hand(const double *x, double *g, int n) {
  double *states = malloc((size_t)(steps + 1) * n * sizeof *states);
  memcpy(states, x, n * sizeof *x);
  for (double *u = states; u < states + (size_t)steps * n; u += n) {
    u[n] = x[0], u[2 * n - 1] = x[n - 1];
    advect(n, u, u + n);
  }
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
  for (int i = 1; i < n - 1; i++)
    a[i] = 2 * states[(size_t)steps * n + i];
  g[0] += 2 * x[0], g[n - 1] += 2 * x[n - 1];
  for (int t = steps - 1; t >= 0; t--) {
    const double *u = states + (size_t)t * n;
    for (int i = 1; i < n - 1; i++)
      b[i] = a[i] * (1 - 2 * rate - 0.05 * (u[i + 1] - u[i - 1])) +
             a[i - 1] * (rate - 0.05 * u[i - 1]) + a[i + 1] * (rate + 0.05 * u[i + 1]);
    g[0] += a[1] * (rate + 0.05 * u[1]), g[n - 1] += a[n - 2] * (rate - 0.05 * u[n - 2]);
    double *old = a;
    a = b, b = old;
  }
  for (int i = 1; i < n - 1; i++)
    g[i] += a[i];
  free(states), free(a), free(b);
}

static void conduction_by_hand(const double *x, double *g, int n) {
  const int size = n * n, count = steps / 5;
  double *states = malloc((size_t)(count + 1) * size * sizeof *states);
  memcpy(states, x, size * sizeof *x);
  for (double *u = states; u < states + (size_t)count * size; u += size) {
    for (int k = 0; k < n; k++) {
      u[size + k] = x[k], u[2 * size - 1 - k] = x[size - 1 - k];
      u[size + k * n] = x[k * n], u[size + k * n + n - 1] = x[k * n + n - 1];
    }
    conduct(n, u, u + size);
  }
  /* What each cell gives its neighbours. It has a margin, and is 0 on the boundary. */
  double *margin = calloc(size + 2 * n, sizeof *margin), *given = margin + n;
  for (int k = 0; k < size; k++)
    g[k] = 2 * states[(size_t)count * size + k];
  for (int t = count - 1; t >= 0; t--) {
    const double *u = states + (size_t)t * size;
    for (int i = 1; i < n - 1; i++)
      for (int k = i * n + 1; k < i * n + n - 1; k++) {
        given[k] = g[k] * rate * (1 + u[k] * u[k]);
        g[k] += 2 * rate * g[k] * u[k] * (u[k + 1] + u[k - 1] + u[k + n] + u[k - n] - 4 * u[k]);
      }
    for (int k = 0; k < size; k++)
      g[k] += given[k + 1] + given[k - 1] + given[k + n] + given[k - n] - 4 * given[k];
  }
  free(states), free(margin);
}

static void recurrent_by_hand(const double *x, double *g, int n) {
  double *states = malloc((2 * (size_t)steps + 1) * n * sizeof *states);
  double *inputs = states + ((size_t)steps + 1) * n, *seed = calloc(n, sizeof *seed);
  memcpy(states, x + n * n, n * sizeof *x);
  for (int t = 0; t < steps; t++) {
    double *h = states + (size_t)t * n, *z = inputs + (size_t)t * n;
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, n, 1, x, n, h, 1, 0, z, 1);
    for (int i = 0; i < n; i++)
      h[n + i] = z[i] / (1 + z[i] * z[i]) + datum(t, i);
  }
  for (int t = steps - 1; t >= 0; t--) {
    double *h = states + (size_t)t * n, *z = inputs + (size_t)t * n;
    for (int i = 0; i < n; i++) {
      const double square = z[i] * z[i];
      z[i] = (seed[i] + 2 * h[n + i]) * (1 - square) / ((1 + square) * (1 + square));
    }
    cblas_dgemv(CblasColMajor, CblasTrans, n, n, 1, x, n, z, 1, 0, seed, 1);
  }
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, steps, 1, inputs, n, states, n, 1, g,
              n);
  cblas_daxpy(n, 1, seed, 1, g + n * n, 1);
  free(states), free(seed);
}

int main(int argc, char **argv) {
  static const Adjoint adjoints[] = {likelihood_by_hand, clusters_by_hand,   blending_by_hand,
                                     burgers_by_hand,    conduction_by_hand, recurrent_by_hand};
  return measure_by_hand(workloads, adjoints, sizeof workloads / sizeof *workloads, argc, argv);
}
