// The iterative solvers have their solution's derivative, also where they finish early by luck: for
// an identity, from an exact guess, and for a load with a symmetry.
// levels: O2
#include "special.h"
#include <Eigen/IterativeLinearSolvers>
#include <Eigen/LU>
#include <unsupported/Eigen/IterativeSolvers>

constexpr int n = 8;
using Chain = SparseMatrix<double>;

// `x` has the diagonal, the entries below it, those above it, and the load.
static Chain chain(const double *x, bool is_symmetric, int rows = n) {
  std::vector<Triplet<double>> entries;
  for (int i = 0; i < n; i++) {
    entries.emplace_back(i, i, x[i]);
    if (i + 1 < rows)
      entries.emplace_back(i + 1, i, x[n + i]);
    if (i + 1 < n)
      entries.emplace_back(i, i + 1, x[(is_symmetric ? n : 2 * n) + i]);
  }
  Chain a(rows, n);
  a.setFromTriplets(entries.begin(), entries.end());
  return a;
}

template <class Solver, bool IsSymmetric, int Rows = n> double solved(const double *x) {
  const Chain a = chain(x, IsSymmetric, Rows);
  const VectorXd b = VectorXd::Map(x + 3 * n, Rows);
  return weigh(VectorXd(Solver(a).solve(b)));
}

static double from_its_solution(const double *x) {
  const Chain a = chain(x, true);
  const VectorXd b = VectorXd::Map(x + 3 * n, n);
  VectorXd guess = ConjugateGradient<Chain>(a).solve(b);
  for (double &entry : guess)
    entry = std::rint(entry * 0x1p45) * 0x1p-45;
  ConjugateGradient<Chain> solver(a);
  return weigh(VectorXd(solver.setTolerance(1e-12).solveWithGuess(b, guess)));
}

constexpr auto conjugate = solved<ConjugateGradient<Chain>, true>;
constexpr auto stabilised = solved<BiCGSTAB<Chain>, false>;
constexpr auto minimal = solved<MINRES<Chain>, true>;
constexpr auto least_squares = solved<LeastSquaresConjugateGradient<Chain>, false, n + 1>;

DERIVE_ALL(conjugate, stabilised, minimal, least_squares, from_its_solution)

static double slope(const double *x) {
  static const std::vector<double> along = drawn(4 * n + 1);
  return __enzyme_fwddiff((void *)conjugate, enzyme_dup, x, along.data());
}
DERIVE(slope)

static std::vector<double> uniform(double on, double beside) {
  std::vector<double> x(4 * n + 1, 1);
  std::fill_n(x.begin(), n, on), std::fill_n(x.begin() + n, 2 * n, beside);
  return x;
}

int main() {
  std::vector<double> general = drawn(4 * n + 1), paired = uniform(3, 0);
  for (int i = 0; i < n; i++)
    general[i] += 4, paired[i] += i % 2, paired[n + i] = paired[2 * n + i] = i % 2 == 0;
  int failures = 0;
  for (const std::vector<double> &x : {general, uniform(1, 0), uniform(3, -1), paired})
    failures += CHECK_AT(conjugate, x) + CHECK_AT(stabilised, x) + CHECK_AT(minimal, x) +
                CHECK_AT(least_squares, x) + CHECK_AT(from_its_solution, x) +
                CHECK(slope, 4 * n + 1, x.data());
  return failures != 0;
}
