// Tensors: broadcasts, shuffles, reductions, convolution and contraction.
#include <unsupported/Eigen/CXX11/Tensor>

#include "corpus.h"

using namespace Eigen;

static double reduced(const double *x) {
  const TensorMap<const Tensor<double, 3>> a(x, 2, 3, 4);
  const TensorMap<const Tensor<double, 3>> b(x + 24, 4, 1, 3);
  const Tensor<double, 3> c =
      x[47] * a.shuffle(array<int, 3>{2, 0, 1}) * b.broadcast(array<int, 3>{1, 2, 1}).tanh();
  const Tensor<double, 2> d = c.sum(array<int, 1>{1}) + c.chip(0, 1).square();
  return weigh(d.data(), d.size());
}
static double convolved(const double *x) {
  const TensorMap<const Tensor<double, 2>> image(x, 6, 6), kernel(x + 36, 3, 2);
  const Tensor<double, 2> result = image.convolve(kernel, array<Index, 2>{0, 1});
  return weigh(result.data(), result.size());
}
static double contracted(const double *x) {
  const Tensor<double, 3> a = TensorMap<const Tensor<double, 3>>(x, 2, 3, 4);
  const Tensor<double, 2> b = TensorMap<const Tensor<double, 2>>(x + 24, 3, 5);
  const Tensor<double, 3> c = a.contract(b, array<IndexPair<int>, 1>{IndexPair<int>(1, 0)});
  return weigh(c.data(), c.size());
}

DERIVE(reduced)
DERIVE(convolved)
DERIVE(contracted)

int main() {
  double x[48];
  check_fill(48, x);
  int failures = 0;
  failures += CHECK(reduced, 48, x);
  failures += CHECK(convolved, 48, x);
  failures += CHECK(contracted, 48, x);
  return failures != 0;
}
