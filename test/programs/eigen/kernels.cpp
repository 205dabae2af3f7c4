// Products, triangular solves and Cholesky factors by rule, in a program that links no BLAS.
// levels: O0
#include "special.h"
#include <Eigen/Cholesky>

// Five numbers move every entry of a matrix that is too large for the runtime's inline loops.
template <class M> static M moved(const double *x, Index rows, Index cols, double diagonal = 0) {
  std::vector<double> entries(2 * rows * cols);
  for (size_t i = 0; i < entries.size(); i++)
    entries[i] = 0.3 * cos(i * i + rows) + x[i % 5] * sin(i);
  return load<M>(entries.data(), rows, cols) + diagonal * M::Identity(rows, cols);
}

static double products(const double *x) {
  const MatrixXcd a = moved<MatrixXcd>(x, 19, 14), b = moved<MatrixXcd>(x, 17, 14);
  return weigh(MatrixXcd(std::complex<double>(x[0], x[1]) * a.conjugate() * b.adjoint()));
}
// The columns of a Hankel matrix overlap.
static double hankel(const double *x) {
  const MatrixXd a = moved<MatrixXd>(x, 20, 15);
  return weigh(
      MatrixXd(Map<const MatrixXd, 0, OuterStride<>>(a.data(), 13, 20, OuterStride<>(1)) * a));
}
static double triangles(const double *x) {
  const MatrixXcd a = moved<MatrixXcd>(x, 35, 35, 6);
  MatrixXcd b = moved<MatrixXcd>(x, 4, 35);
  a.adjoint().triangularView<Upper>().solveInPlace<OnTheRight>(b);
  VectorXcd load = x[0] * VectorXcd::Ones(35);
  load[30] = 1;
  a.conjugate().triangularView<UnitLower>().solveInPlace(load);
  return weigh(b) + weigh(load);
}
static double cholesky(const double *x) {
  const LLT<MatrixXd, Upper> llt(moved<MatrixXd>(x, 90, 90, 20));
  return weigh(VectorXd(llt.solve(x[0] * VectorXd::Ones(90) + VectorXd::Unit(90, 50))));
}

DERIVE_ALL(products, hankel, triangles, cholesky)

int main() {
  const std::vector<double> x = {0, 0.2, -0.1, 0, 0.3};
  return CHECK_AT(products, x) + CHECK_AT(hankel, x) + CHECK_AT(triangles, x) +
             CHECK_AT(cholesky, x) !=
         0;
}
