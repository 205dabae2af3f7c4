// Sparse Jacobians and Hessians against dense ones, for each kind of argument and of arithmetic.
// flags: -std=c++20 -Wall -Wextra -Werror
// levels: O0
#include <ligase/ligase.hpp>

#include "../expect_sparse.hpp"
#include <bit>

using Reals = std::vector<double>;
using Complex = std::complex<double>;

struct Dense : std::vector<Reals> {
  using vector::vector;
  size_t rows() const { return size(); }
  size_t cols() const { return front().size(); }
  double operator()(size_t i, size_t j) const { return at(i).at(j); }
};

struct Spring {
  int coils;
  Reals ends;
};

template <> struct ligase::traits<Spring> {
  template <class Self, class Visit> static void for_each(Self &s, Visit visit) { visit(s.ends); }
};

/// At zeros and at ones, most of these have a slope of 0 by some operand that they depend on.
static Reals kinks(const Reals &x) {
  return {x[0] * x[1],
          std::fabs(x[1]) + std::sqrt(x[2]),
          std::fmax(x[2], x[3] + 1),
          std::copysign(x[3], x[4]) + std::floor(x[0]),
          std::pow(x[4], x[5] + 2),
          -x[5] - std::cos(x[0]),
          x[0] > 1.5 ? x[1] : x[2]};
}

/// The first result is y with the sign of x, divided by the power of two in x. The second is x
/// rounded, times y.
static std::array<double, 2> masks(double x, double y) {
  constexpr uint64_t sign = 1ULL << 63, exponent = 0x7ffULL << 52, two_biases = 0x7feULL << 52;
  const auto bits = std::bit_cast<uint64_t>(x);
  return {std::bit_cast<double>(two_biases - (bits & exponent)) *
              std::bit_cast<double>(std::bit_cast<uint64_t>(y) ^ (bits & sign)),
          (x + 0x1.8p52 - 0x1.8p52) * y};
}

static double chain(std::span<const double> x) {
  double sum = 0;
  for (size_t i = 1; i < x.size(); ++i)
    sum += x[i] * x[i] * x[i - 1] + std::sin(x[0]) * x[i];
  return sum;
}

int main() {
  constexpr auto forward = ligase::mode::forward;
  ligase::sparsity pattern;
  for (const Reals &x : {Reals(6, 0), Reals(6, 1), Reals{1.2, 2, 3, 1, 5, 2}, Reals(6, 2)})
    SPARSE(ligase::sparse_jacobian<forward>(pattern, kinks, x), ligase::jacobian<forward>(kinks, x),
           x[0] > 1.5 ? 13 : 12);
  EXPECT(pattern.searches() == 2);

  SPARSE((ligase::sparse_jacobian<forward, 1>(masks, -5.25, 3.0)), Dense{{0, -0.25}, {0, -5}}, 2);

  // The Hessian is an arrowhead, whose first row comes from its first column.
  ligase::sparsity of_hessian;
  Reals x(200);
  for (int round = 0; round < 2; ++round) {
    const std::span<const double> view = x;
    SPARSE(ligase::sparse_hessian(of_hessian, chain, view), ligase::hessian(chain, view),
           5 * 200 - 6);
    std::iota(x.begin(), x.end(), 0.5);
  }
  EXPECT(of_hessian.searches() == 1 && of_hessian.colours() <= 5);

  // Several arguments, of which one has traits and one is complex.
  const auto mixed = [](const Spring &s, int shift, Complex z, float scale) {
    return std::tuple(s.ends[shift] / s.coils, std::exp(z) / Complex(s.ends[0], 1), scale * 2);
  };
  const Spring spring = {2, {1, 2, 3}};
  const auto two = ligase::constant(2);
  SPARSE(ligase::sparse_jacobian<forward>(mixed, spring, two, Complex(0, 1), 3.0F),
         ligase::jacobian<forward>(mixed, spring, two, Complex(0, 1), 3.0F), 8);

  // A set that passes through a float must keep all its members.
  const auto rounded = [](const auto &v) {
    auto y = v;
    for (size_t i = 1; i < v.size(); ++i)
      y[i] = static_cast<float>(v[i - 1]) * v[i];
    return y;
  };
  const std::vector<long double> longs(x.begin(), x.end());
  SPARSE(ligase::sparse_jacobian<forward>(rounded, longs),
         ligase::jacobian<forward>(rounded, longs), 399);
  const std::vector<float> floats(x.begin(), x.end());
  const auto dense = ligase::jacobian<forward>(rounded, floats);
  SPARSE((ligase::sparse_jacobian<forward, 1>(rounded, floats)), dense, 399);
  SPARSE(ligase::sparse_jacobian<ligase::mode::reverse>(rounded, floats), dense, 399);

  size_t size = 0;
  const auto grows = [&](double t) { return Reals(++size, t); };
  REFUSES("has changed its size between two calls", ligase::sparse_jacobian<forward>(grows, 1.0));
  return failures;
}
