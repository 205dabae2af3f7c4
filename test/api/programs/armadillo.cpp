// Armadillo's matrices, views and expressions, with Armadillo included before Ligase.
// flags: -std=c++17 -Wall -Wextra -Werror -Wno-deprecated-declarations -DARMA_DONT_USE_WRAPPER -lopenblas
// levels: O0 O3
#include <armadillo>

#include "../expect.hpp"
#include <ligase/ligase.hpp>

template <class A, class B> bool is(const A &got, const B &want) {
  return arma::approx_equal(got, want, "absdiff", 1e-12);
}

// Its value comes from LAPACK, which must not be differentiated too.
struct Solve {
  static arma::vec value(const arma::mat &a, const arma::vec &b) {
    return arma::solve(a, b, arma::solve_opts::fast);
  }
  static auto vjp(const arma::mat &a, const arma::vec &, const arma::vec &x, const arma::vec &dx) {
    const arma::vec db = value(a.t(), dx);
    return std::tuple<arma::mat, arma::vec>(-db * x.t(), db);
  }
};

int main() {
  // Up to 16 entries are inside the object, and more are on the heap.
  for (const arma::uword n : {3, 20}) {
    const arma::mat a = arma::sin(arma::reshape(arma::regspace(1, n * n), n, n));
    const arma::vec x = a.col(1), v = a.col(2);
    EXPECT(is(ligase::gradient([&](const arma::mat &m) { return arma::dot(v, m * x); }, a),
              v * x.t()));
    const auto square = [&](const arma::vec &u) -> arma::vec { return a * arma::square(u); };
    const auto [value, tangent] = ligase::jvp(square, a.row(1).t(), 2 * v);
    EXPECT(is(value, square(a.row(1).t())) && is(tangent, 4 * a * (a.row(1).t() % v)));
  }

  const arma::mat a = {{1, 2, 3}, {4, 5, 6}};
  EXPECT(is(ligase::vjp([](const arma::mat &m) { return m % m; }, a.row(1), a.row(0)).gradient,
            arma::rowvec{8, 20, 36}));
  arma::cx_cube c(1, 2, 2, arma::fill::ones);
  const arma::cx_cube g =
      ligase::gradient([](const arma::cx_cube &z) { return (z(0, 1, 0) * z(0, 0, 1)).imag(); }, c);
  NEAR(g(0, 1, 0), {0, 1}), NEAR(g(0, 1, 1), 0);
  REFUSES("the shadow is real[3, 2], but the value is real[2, 3]",
          ligase::duplicated(a, arma::mat(3, 2)));
  EXPECT(ligase::check_gradient(
      [](const arma::mat &m, const arma::vec &b) { return ligase::custom<Solve>()(m, b)[0]; },
      a.cols(0, 1), a.col(2)));
  return failures;
}
