// A general system of a few equations, which lives on the stack.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_TINY_H
#define LIGASE_RUNTIME_LINALG_KERNELS_TINY_H

#include "linalg/View.h"

namespace ligase::rt {

template <class T> class TinySystem {
public:
  static constexpr Index LargestOrder = 8;

  /// With `IsAdjoint`, it is the adjoint of the matrix whose coefficients it is given.
  LIGASE_INLINE TinySystem(Index Order, bool IsAdjoint) : Order(Order), IsAdjoint(IsAdjoint) {
    for (Index I = 0; I < Order; ++I)
      for (Index J = 0; J < LargestOrder; ++J)
        Rows[I][J] = 0;
  }

  LIGASE_INLINE void addCoefficient(Index Equation, Index Unknown, T Value) {
    (IsAdjoint ? Rows[Unknown][Equation] : Rows[Equation][Unknown]) += conjIf(IsAdjoint, Value);
  }

  /// An entry of the right-hand side, and afterwards of the solution.
  LIGASE_INLINE T &operator[](Index I) { return Side[I]; }

  /// Gaussian elimination with partial pivoting. It gives up at a pivot of zero.
  LIGASE_INLINE bool solve() {
    const auto Size = [](T X) { return magnitude(realPart(X)) + magnitude(imaginaryPart(X)); };
    for (Index K = 0; K < Order; ++K) {
      Index Pivot = K;
      for (Index I = K + 1; I < Order; ++I)
        Pivot = Size(Rows[I][K]) > Size(Rows[Pivot][K]) ? I : Pivot;
      if (Size(Rows[Pivot][K]) == 0)
        return false;
      for (Index J = K; J < Order; ++J)
        exchange(Rows[K][J], Rows[Pivot][J]);
      exchange(Side[K], Side[Pivot]);
      Rows[K][K] = T(1) / Rows[K][K];
      for (Index I = K + 1; I < Order; ++I) {
        const T Factor = Rows[I][K] * Rows[K][K];
        for (Index J = K + 1; J < Order; ++J)
          Rows[I][J] -= Factor * Rows[K][J];
        Side[I] -= Factor * Side[K];
      }
    }
    for (Index K = Order - 1; K >= 0; --K) {
      for (Index J = K + 1; J < Order; ++J)
        Side[K] -= Rows[K][J] * Side[J];
      Side[K] = Side[K] * Rows[K][K];
    }
    return true;
  }

private:
  LIGASE_INLINE static void exchange(T &X, T &Y) {
    const T Old = X;
    X = Y, Y = Old;
  }

  Index Order;
  bool IsAdjoint;
  T Rows[LargestOrder][LargestOrder], Side[LargestOrder];
};

} // namespace ligase::rt

#endif
