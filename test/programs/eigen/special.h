// What the tests of Eigen's rules share.
#ifndef SPECIAL_H
#define SPECIAL_H

#include "derive.h"
#include <Eigen/Core>
#include <complex>
#include <vector>

using namespace Eigen;

// A matrix from `x`, column by column. A complex entry takes two numbers.
template <class M> M load(const double *x, Index rows, Index cols) {
  using Real = typename M::RealScalar;
  M m = M::Zero(rows, cols);
  for (Index j = 0; j < cols; j++)
    for (Index i = 0; i < rows; i++)
      if constexpr (NumTraits<typename M::Scalar>::IsComplex)
        m(i, j) = {Real(x[2 * (i + j * rows)]), Real(x[2 * (i + j * rows) + 1])};
      else
        m(i, j) = Real(x[i + j * rows]);
  return m;
}

// A sum in which every entry has a weight of its own.
template <class M> double weigh(const M &m) {
  double sum = 0;
  for (Index j = 0; j < m.cols(); j++)
    for (Index i = 0; i < m.rows(); i++)
      sum += (std::real(m(i, j)) + 0.7 * std::imag(m(i, j))) * sin(1.0 + i + 2.3 * j);
  return sum;
}

// The same of u v^H for column `j` of each, which depends on no sign or shared phase.
template <class U, class V> double weigh_pair(const U &u, const V &v, Index j) {
  double sum = 0;
  for (Index i = 0; i < u.rows(); i++)
    for (Index k = 0; k < v.rows(); k++) {
      const auto entry = u(i, j) * numext::conj(v(k, j));
      sum += (std::real(entry) + 0.7 * std::imag(entry)) * sin(1.0 + j + 1.7 * i + 2.3 * k);
    }
  return sum;
}

// The numbers of a diagonal matrix with `parts` for each entry, and then `more` zeros.
inline std::vector<double> diagonal(int rows, int cols, std::vector<double> entries, int parts = 1,
                                    int more = 0) {
  std::vector<double> x(parts * rows * cols + more);
  for (size_t i = 0; i < entries.size(); i++)
    x[parts * i * (rows + 1)] = entries[i];
  return x;
}

inline std::vector<double> drawn(int n) {
  std::vector<double> x(n);
  check_fill(n, x.data());
  return x;
}

// The functions of a program share one request for each mode, since most of what they reach is the same.
using Function = double (*)(const double *);
inline Function chosen;

#define DERIVE_ALL(...)                                                                            \
  template <Function... All> static double one_of(const double *x) {                               \
    double result = 0;                                                                             \
    ((chosen == All ? result = All(x) : 0), ...);                                                  \
    return result;                                                                                 \
  }                                                                                                \
  static double any(const double *x) { return one_of<__VA_ARGS__>(x); }                            \
  DERIVE(any)

#define CHECK_AT(f, ...)                                                                           \
  [](const std::vector<double> &x) {                                                               \
    chosen = f;                                                                                    \
    return named_failures(#f, check(x.size(), x.data(), f, any_gradient, any_tangent));            \
  }(__VA_ARGS__)

// For a result with Eigen's signs, orders or phases, which jump too often for the usual step.
#define CHECK_GIVEN(f, ...)                                                                        \
  [](const std::vector<double> &x) {                                                               \
    chosen = f;                                                                                    \
    return named_failures(                                                                         \
        #f, check_with(x.size(), x.data(), f, any_gradient, any_tangent, 1e-6, 1e-7));             \
  }(__VA_ARGS__)

// Both modes say that there is no derivative.
#define CHECK_NAN(f, ...)                                                                          \
  [](const std::vector<double> &x) {                                                               \
    std::vector<double> g(x.size());                                                               \
    chosen = f;                                                                                    \
    any_gradient(x.data(), g.data());                                                              \
    return named_failures(#f " without a derivative",                                              \
                          !isnan(g[1]) + !isnan(any_tangent(x.data(), drawn(x.size()).data())));   \
  }(__VA_ARGS__)

#endif
