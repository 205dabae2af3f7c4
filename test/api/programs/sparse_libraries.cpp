// Sparse Jacobians of code that calls Eigen, BLAS and OpenMP, and their conversion to Eigen's.
// flags: -std=c++17 -Wall -Wextra -Werror -fopenmp -lopenblas
// environment: OMP_NUM_THREADS=2
// levels: O3
#include <ligase/ligase.hpp>

#include "../expect_sparse.hpp"
#include <Eigen/SparseCore>
#include <cblas.h>

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Reals = std::vector<double>;

static VectorXd diffusion(const VectorXd &u) {
  const Eigen::Index n = u.size() - 1;
  return (u.tail(n) - u.head(n)).cwiseAbs2() + u.head(n).cwiseAbs();
}

/// y = x[0] B x for the band B of ones on and below the diagonal, and then the square of x's norm.
static Reals banded(const Reals &x, const Reals &band) {
  const int n = int(x.size());
  Reals y(n + 1);
  cblas_dgbmv(CblasColMajor, CblasNoTrans, n, n, 1, 0, x[0], band.data(), 2, x.data(), 1, 0,
              y.data(), 1);
  y[n] = cblas_ddot(n, x.data(), 1, x.data(), 1);
  return y;
}

[[gnu::noinline]] static auto jacobian_of_banded(ligase::sparsity &pattern, const Reals &x,
                                                 const Reals &band) {
  return ligase::sparse_jacobian(pattern, banded, x, ligase::constant(band));
}

static Reals assembled(const Reals &x) {
  Reals y(x.size());
#pragma omp parallel for
  for (size_t i = 1; i < x.size(); ++i) {
#pragma omp atomic
    y[i] += x[i] * x[i - 1];
#pragma omp atomic
    y[i - 1] -= x[i] * x[i - 1];
  }
  return y;
}

int main() {
  constexpr size_t n = 150;
  constexpr auto forward = ligase::mode::forward;
  const VectorXd u = VectorXd::LinSpaced(n, 0, 1);
  MatrixXd want = MatrixXd::Zero(n - 1, n);
  for (Eigen::Index i = 0; i < want.rows(); ++i) {
    want(i, i + 1) = 2 * (u[i + 1] - u[i]);
    want(i, i) = (i > 0) - want(i, i + 1);
  }
  const auto jacobian = ligase::sparse_jacobian<forward>(diffusion, u);
  SPARSE(jacobian, want, 2 * (n - 1));
  Eigen::SparseMatrix<double> by_columns = jacobian;
  const Eigen::SparseMatrix<double, Eigen::RowMajor, long> by_rows = jacobian;
  EXPECT(by_columns.nonZeros() == 2 * (n - 1) && (MatrixXd(by_columns) - want).norm() < 1e-13);
  by_columns.setZero();
  by_columns = jacobian;
  EXPECT(MatrixXd(by_rows) == MatrixXd(by_columns));
  REFUSES("too large for the index type",
          jacobian.operator Eigen::SparseMatrix<double, 0, signed char>());

  // BLAS skips the product where x[0] is 0, so the second point may have more entries.
  ligase::sparsity pattern;
  Reals x(n), band(2 * n, 1);
  for (int round = 0; round < 2; ++round) {
    want = MatrixXd::Zero(n + 1, n);
    for (Eigen::Index i = 0; i < want.cols(); ++i) {
      want(i, i) += x[0];
      want(i, 0) += x[i] + (i > 0 ? x[i - 1] : 0);
      want(i, std::max<Eigen::Index>(i - 1, 0)) += i > 0 ? x[0] : 0;
      want(n, i) = 2 * x[i];
    }
    SPARSE(jacobian_of_banded(pattern, x, band), want, round == 0 ? 2 * n : 4 * n - 3);
    std::iota(x.begin(), x.end(), 1);
  }
  EXPECT(pattern.colours() <= 5);
  REFUSES("are NaN in every direction",
          jacobian_of_banded(pattern, Reals(50000, 1), Reals(100000, NAN)));

  want = MatrixXd::Zero(n, n);
  for (Eigen::Index i = 1; i < want.rows(); ++i)
    want.block<2, 2>(i - 1, i - 1) += Eigen::Vector2d(-1, 1) * Eigen::RowVector2d(x[i], x[i - 1]);
  SPARSE(ligase::sparse_jacobian<forward>(assembled, x), want, 3 * n - 2);
  return failures;
}
