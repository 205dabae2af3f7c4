// Eigen's matrices, views and expressions, with Eigen included after Ligase.
// flags: -std=c++17 -Wall -Wextra -Werror
// levels: O0 O3
#include <ligase/ligase.hpp>

#include "../expect.hpp"
#include <Eigen/Core>

using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, 2, 3, Eigen::RowMajor>;

static double corner(const Eigen::Ref<const MatrixXd> &a) { return a(0, 1) * a(1, 0) * a(1, 0); }
static double frozen(double x) { return x; }
LIGASE_INACTIVE_FUNCTION(frozen);

int main() {
  MatrixXd a(3, 3);
  a << 1, 2, 3, 4, 5, 6, 7, 8, 9;
  const auto is = [](const auto &got, const auto &want) {
    return got.rows() == want.rows() && got.cols() == want.cols() && (got - want).norm() < 1e-13;
  };

  EXPECT(is(ligase::gradient(corner, a.block(1, 1, 2, 2)), Eigen::Matrix2d{{0, 64}, {96, 0}}));
  using Strided = Eigen::Map<const VectorXd, 0, Eigen::InnerStride<4>>;
  EXPECT(is(ligase::gradient([](const auto &v) { return v.squaredNorm(); }, Strided(a.data(), 3)),
            Eigen::Vector3d(2, 10, 18)));
  using Packed = Eigen::Map<const Eigen::Vector2cf>;
  const std::complex<float> z[2] = {{1, 2}, {3, 4}};
  NEAR(ligase::gradient([](Packed v) { return (v[0] * v[1]).real(); }, Packed(z))[0], {3, -4});

  // The argument, the direction and the result are expressions.
  const auto [value, tangent] = ligase::jvp([&](const VectorXd &x) { return a * x.cwiseAbs2(); },
                                            2 * a.row(0).transpose(), VectorXd::Unit(3, 1));
  EXPECT(is(value, Eigen::Vector3d(144, 312, 480)) && is(tangent, 8 * a.col(1)));

  // Entries are matched by row and column, whatever the order in memory.
  const RowMajor r = a.topRows(2);
  const auto square = [](const RowMajor &m) { return m.cwiseAbs2(); };
  const auto pull = [&](const MatrixXd &seed) { return ligase::vjp(square, r, seed).gradient; };
  EXPECT(is(pull(a.bottomRows(2)), 2 * r.cwiseProduct(a.bottomRows(2))));
  REFUSES("the seed is real[3, 2], but the function's value is real[2, 3]", pull(a.leftCols(2)));
  MATRIX(ligase::jacobian<ligase::mode::reverse>(
             [](const RowMajor &m) { return m(1, 0) * m(0, 2); }, r),
         {{0, 3, 0, 0, 4, 0}});
  EXPECT(ligase::check_gradient([](const RowMajor &m) { return m(1, 0) * frozen(m(0, 2)); }, r)
             .entry == "(0, 2)");
  return failures;
}
