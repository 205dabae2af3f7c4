/* Loops as applications have them: sizes that are known only at run time, operands behind
   structures, results that are stored through pointers, and stencils. See measure.h. */
#include "measure.h"

#include <cblas.h>

int observations = 100000, centres = 40, joints = 12, rank = 4, steps = 100;
double rate = 0.1;

static inline double datum(int i, int k) { return 0.01 * ((i * 7 + k * 13) % 64 - 32); }

/* A logistic regression on n features, which pass through a scratch array. */
__attribute__((noinline)) static void fit(int n, const double *x, double *features, double *loss) {
  double sum = 0;
  for (int i = 0; i < observations; i++) {
    double score = 0;
    for (int k = 0; k < n; k++)
      features[k] = datum(i, k) - x[n + k];
    for (int k = 0; k < n; k++)
      score += x[k] * features[k] * features[k];
    sum += log(1 + exp(score));
  }
  *loss = sum / observations;
}
static double likelihood(const double *x, int n) {
  double *features = malloc(n * sizeof *features), loss;
  fit(n, x, features, &loss);
  free(features);
  return loss;
}

/* The squared distance of each point from the nearest centre. */
static double clusters(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < observations / 20; i++) {
    double least = INFINITY;
    for (int c = 0; c < centres; c++) {
      double distance = 0;
      for (int k = 0; k < n; k++)
        distance += (datum(i, k) - x[c * n + k]) * (datum(i, k) - x[c * n + k]);
      least = distance < least ? distance : least;
    }
    sum += least;
  }
  return sum;
}

typedef struct {
  int height, width;
  double *at;
} Table;

static Table table(int height, int width) {
  return (Table){height, width, calloc((size_t)height * width, sizeof(double))};
}

__attribute__((noinline)) static void transform(const Table *by, const Table *in, Table *out) {
  for (int p = 0; p < in->height; p++)
    for (int i = 0; i < by->height; i++) {
      out->at[p * out->width + i] = 0;
      for (int k = 0; k < by->width; k++)
        out->at[p * out->width + i] += by->at[i * by->width + k] * in->at[p * in->width + k];
    }
}

/* n points, moved by the small matrix of each joint. */
static double blending(const double *x, int n) {
  Table by = table(rank, rank), points = table(n, rank), moved = table(n, rank);
  memcpy(points.at, x, (size_t)n * rank * sizeof *x);
  double sum = 0;
  for (int joint = 0; joint < joints; joint++) {
    for (int k = 0; k < rank * rank; k++)
      by.at[k] = sin(x[k] * joint + k);
    transform(&by, &points, &moved);
    for (int k = 0; k < n * rank; k++)
      sum += moved.at[k] * moved.at[k];
  }
  free(by.at), free(points.at), free(moved.at);
  return sum;
}

static double energy(const double *u, int count) {
  double sum = 0;
  for (int k = 0; k < count; k++)
    sum += u[k] * u[k];
  return sum;
}

static inline void advect(int n, const double *u, double *v) {
  for (int i = 1; i < n - 1; i++)
    v[i] = u[i] + rate * (u[i - 1] - 2 * u[i] + u[i + 1]) - 0.05 * u[i] * (u[i + 1] - u[i - 1]);
}

/* Burgers' equation on n cells. */
static double burgers(const double *x, int n) {
  double *u = copy_of(x, n), *v = copy_of(x, n);
  for (int t = 0; t < steps; t++) {
    advect(n, u, v);
    double *old = u;
    u = v, v = old;
  }
  const double result = energy(u, n);
  free(u), free(v);
  return result;
}

static inline void conduct(int n, const double *u, double *v) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      const double *p = u + i * n + j;
      v[i * n + j] = p[0] + rate * (1 + p[0] * p[0]) * (p[1] + p[-1] + p[n] + p[-n] - 4 * p[0]);
    }
}

/* Heat on an n by n grid, whose conductivity grows with it. */
static double conduction(const double *x, int n) {
  double *u = copy_of(x, n * n), *v = copy_of(x, n * n);
  for (int t = 0; t < steps / 5; t++) {
    conduct(n, u, v);
    double *old = u;
    u = v, v = old;
  }
  const double result = energy(u, n * n);
  free(u), free(v);
  return result;
}

/* A recurrent network of n units. Each step's adjoint is an update of rank one. */
static double recurrent(const double *x, int n) {
  double *h = copy_of(x + n * n, n), *z = malloc(n * sizeof *z), sum = 0;
  for (int t = 0; t < steps; t++) {
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, n, 1, x, n, h, 1, 0, z, 1);
    for (int i = 0; i < n; i++)
      h[i] = z[i] / (1 + z[i] * z[i]) + datum(t, i), sum += h[i] * h[i];
  }
  free(h), free(z);
  return sum;
}

DERIVE(likelihood)
DERIVE(clusters)
DERIVE(blending)
DERIVE(burgers)
DERIVE(conduction)
DERIVE(recurrent)

static const Workload workloads[] = {
    {"likelihood", 32, 0, 2, 0, MODES(likelihood)},  {"clusters", 32, 0, 40, 0, MODES(clusters)},
    {"blending", 5000, 0, 4, 0, MODES(blending)},    {"burgers", 2000, 0, 1, 0, MODES(burgers)},
    {"conduction", 200, 1, 0, 0, MODES(conduction)}, {"recurrent", 500, 1, 1, 0, MODES(recurrent)},
};

int main(int argc, char **argv) {
  return measure_named(workloads, sizeof workloads / sizeof *workloads, argc, argv);
}
