// Gaussian elimination with partial pivoting. A program with an implicit solution need not link
// LAPACK.
#ifndef LIGASE_IMPLICIT_DENSELU_H
#define LIGASE_IMPLICIT_DENSELU_H

#include "implicit/Reals.h"

#include <algorithm>

namespace ligase::rt::implicit {

class DenseLu {
public:
  explicit DenseLu(size_t Order) : Order(Order), Entries(Order * Order), Pivots(Order) {}

  Vector column(size_t J) const { return Entries.subspan(J * Order, Order); }

  /// Returns whether the matrix is finite and regular.
  bool factor() {
    if (!__builtin_isfinite(largestMagnitude(Entries)))
      return false;
    for (size_t K = 0; K < Order; ++K) {
      const Vector Rest = column(K).subspan(K);
      const auto IsSmaller = [](double A, double B) {
        return __builtin_fabs(A) < __builtin_fabs(B);
      };
      Pivots[K] = K + size_t(std::max_element(Rest.begin(), Rest.end(), IsSmaller) - Rest.begin());
      for (size_t J = 0; J < Order; ++J)
        std::swap(column(J)[K], column(J)[Pivots[K]]);
      if (Rest[0] == 0)
        return false;
      divide(below(K), Rest[0]);
      for (size_t J = K + 1; J < Order; ++J)
        if (column(J)[K] != 0)
          addMultiple(column(J).subspan(K + 1), -column(J)[K], below(K));
    }
    return true;
  }

  void solve(Vector B) const {
    for (size_t K = 0; K < Order; ++K)
      std::swap(B[K], B[Pivots[K]]);
    for (size_t K = 0; K < Order; ++K)
      addMultiple(B.subspan(K + 1), -B[K], below(K));
    for (size_t K = Order; K-- > 0;)
      addMultiple(B.first(K), -(B[K] /= column(K)[K]), column(K));
  }

  void solveTransposed(Vector B) const {
    for (size_t K = 0; K < Order; ++K)
      B[K] = (B[K] - dot(B.first(K), column(K))) / column(K)[K];
    for (size_t K = Order; K-- > 0;)
      B[K] -= dot(below(K), B.subspan(K + 1));
    for (size_t K = Order; K-- > 0;)
      std::swap(B[K], B[Pivots[K]]);
  }

private:
  Vector below(size_t K) const { return column(K).subspan(K + 1); }

  const size_t Order;
  const HeapArray<double> Entries;
  const HeapArray<size_t> Pivots;
};

} // namespace ligase::rt::implicit

#endif
