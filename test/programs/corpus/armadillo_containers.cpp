// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// Cubes, fields, sparse and complex matrices in Armadillo.
#include <armadillo>

#include "corpus.h"

using namespace arma;

static double cubes(const double *x) {
  cube c(x, 3, 3, 3);
  c.each_slice() %= mat(x + 27, 3, 3);
  c.slice(1) = c.slice(0) * c.slice(2);
  return weigh(mat(sum(tanh(c), 2))) + weigh(vectorise(c.tube(1, 2)));
}
static double fields(const double *x) {
  field<mat> layers(2);
  layers(0) = mat(x, 5, 4), layers(1) = mat(x + 20, 2, 5);
  vec state(x + 30, 4);
  for (const mat &weights : layers)
    state = tanh(weights * state);
  return weigh(state);
}
static double sparse(const double *x) {
  sp_mat a(6, 6);
  for (int i = 0; i < 12; i++)
    a(i % 6, i * i % 5) += x[i];
  return weigh((a * a.t() + x[12] * a) * vec(x + 13, 6));
}
static double complexes(const double *x) {
  const cx_mat a(mat(x, 3, 5), mat(x + 15, 3, 5));
  return weigh(a * a.t() * cx_double(x[30], x[31])) + norm(a, "fro");
}

DERIVE(cubes)
DERIVE(fields)
DERIVE(sparse)
DERIVE(complexes)

int main() {
  double x[36];
  check_fill(36, x);
  int failures = 0;
  failures += CHECK(cubes, 36, x);
  failures += CHECK(fields, 36, x);
  failures += CHECK(sparse, 36, x);
  failures += CHECK(complexes, 36, x);
  x[1] = x[4] = x[7] = x[12] = 0;
  failures += CHECK(sparse, 36, x);
  for (int i = 0; i < 36; i++)
    x[i] = i % 2;
  failures += CHECK(cubes, 36, x) + CHECK(fields, 36, x) + CHECK(complexes, 36, x);
  return failures != 0;
}
