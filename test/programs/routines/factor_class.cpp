// flags: -llapacke -lopenblas
// A factorisation in a constructor that may throw, and its solves in a method.
#include "derive.h"
#include <lapacke.h>
#include <stdexcept>
#include <vector>

constexpr int n = 5, size = n * n + n;

class Lu {
public:
  __attribute__((noinline)) Lu(const double *entries, double shift)
      : factors(entries, entries + n * n), pivots(n) {
    for (int i = 0; i < n; i++)
      factors[i] *= shift, factors[i * n + i] += 3 * shift;
    if (LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, factors.data(), n, pivots.data()) != 0)
      throw std::runtime_error("singular");
  }

  __attribute__((noinline)) void solve(std::vector<double> &b) const {
    LAPACKE_dgetrs(LAPACK_COL_MAJOR, 'N', n, 1, factors.data(), n, pivots.data(), b.data(), n);
  }

private:
  std::vector<double> factors;
  std::vector<int> pivots;
};

static double solved(const double *x) {
  std::vector<double> b(x + n * n, x + size);
  Lu(x, 1).solve(b);
  return b[0] * b[3];
}

static double retried(const double *x) {
  std::vector<double> b(x + n * n, x + size);
  for (int attempt = 0;; attempt++)
    try {
      Lu(x, attempt).solve(b);
      return b[0] * b[3];
    } catch (const std::runtime_error &) {
      b[1] *= x[0];
    }
}

DERIVE(solved)
DERIVE(retried)

int main() {
  double x[size];
  check_fill(size, x);
  return CHECK(solved, size, x) + CHECK(retried, size, x) != 0;
}
