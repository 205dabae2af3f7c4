// Eigen's wrappers of the three libraries.
// flags: -lcholmod -lumfpack -lklu
// levels: O2
#include "derive.h"
#include <Eigen/Sparse>

#include <Eigen/CholmodSupport>
#include <Eigen/KLUSupport>
#include <Eigen/UmfPackSupport>

using Sparse = Eigen::SparseMatrix<double>;
constexpr int N = 7;

static double value(const double *x) {
  Sparse a(N, N);
  for (int i = 0; i < N; i++) {
    a.insert(i, i) = 3 + x[0] * x[0] + i;
    a.insert((i + 1) % N, i) = x[1], a.insert(i, (i + 1) % N) = x[2];
  }
  a.makeCompressed();
  const Eigen::VectorXd b = Eigen::VectorXd::LinSpaced(N, x[0], 2);
  const Eigen::CholmodSupernodalLLT<Sparse> cholesky(a);
  const Eigen::UmfPackLU<Sparse> lu(a);
  const Eigen::KLU<Sparse> circuit(a);
  const Eigen::VectorXd y = cholesky.solve(b), z = lu.solve(y), w = circuit.solve(z);
  return 1e3 * w.sum() + cholesky.logDeterminant() + std::log(lu.determinant());
}

DERIVE(value)

int main() {
  const double x[] = {0.5, 0, -0.7};
  return CHECK(value, 3, x) != 0;
}
