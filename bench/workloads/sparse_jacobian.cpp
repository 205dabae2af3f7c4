// Sparse Jacobians of -Δu + g(u) on a square grid with five points. For each g it prints the
// seconds of the processor for the function, for a Jacobian with a kept pattern, and for the first
// one.
#include <cmath>
#include <ctime>
#include <ligase/ligase.hpp>

using Reals = std::vector<double>;

struct Bratu {
  static double value(double u) { return -std::exp(u); }
  static double slope(double u) { return -std::exp(u); }
};

struct Cubic {
  static double value(double u) { return u * u * u; }
  static double slope(double u) { return 3 * u * u; }
};

template <class Source> [[gnu::noinline]] static Reals residual(const Reals &u, size_t side) {
  Reals r(u.size());
  for (size_t i = 0; i < side; ++i)
    for (size_t j = 0; j < side; ++j) {
      const size_t at = i * side + j;
      r[at] = 4 * u[at] - (i > 0 ? u[at - side] : 0) - (i + 1 < side ? u[at + side] : 0) -
              (j > 0 ? u[at - 1] : 0) - (j + 1 < side ? u[at + 1] : 0) + Source::value(u[at]);
    }
  return r;
}

template <class Run> static double seconds_of(Run run) {
  const std::clock_t start = std::clock();
  run();
  return double(std::clock() - start) / CLOCKS_PER_SEC;
}

template <class Source> static bool measure(const char *name, size_t side, int rounds) {
  Reals u(side * side), r;
  for (size_t at = 0; at < u.size(); ++at)
    u[at] = std::sin(double(at));
  ligase::sparsity pattern;
  ligase::sparse_matrix<double> jacobian;
  const auto differentiate = [&] {
    jacobian = ligase::sparse_jacobian(pattern, residual<Source>, u, ligase::constant(side));
  };
  const double first = seconds_of(differentiate);
  double primal = INFINITY, kept = INFINITY;
  for (int round = 0; round < rounds; ++round) {
    for (double &each : u)
      each *= 0.99;
    kept = std::fmin(kept, seconds_of(differentiate));
  }
  for (int round = 0; round < rounds; ++round)
    primal = std::fmin(primal, seconds_of([&] { r = residual<Source>(u, side); }));
  std::printf("%s %g %g %g %zu\n", name, primal, kept, first, pattern.colours());

  bool is_right = pattern.searches() == 1 && jacobian.nonzeros() == 5 * u.size() - 4 * side;
  for (size_t j = 0; j < u.size(); ++j)
    for (int at = jacobian.column_starts()[j]; at < jacobian.column_starts()[j + 1]; ++at) {
      const double want = size_t(jacobian.row_indices()[at]) == j ? 4 + Source::slope(u[j]) : -1;
      is_right &= std::fabs(jacobian.values()[at] - want) < 1e-14;
    }
  if (!is_right)
    std::fprintf(stderr, "The Jacobian of %s is wrong.\n", name);
  return is_right;
}

int main(int count, char **arguments) {
  if (count != 3) {
    std::fprintf(stderr, "usage: %s SIDE ROUNDS\n", arguments[0]);
    return 2;
  }
  const size_t side = std::strtoul(arguments[1], nullptr, 10);
  const int rounds = int(std::strtol(arguments[2], nullptr, 10));
  return !measure<Bratu>("bratu", side, rounds) || !measure<Cubic>("cubic", side, rounds);
}
