// The derivatives of Schur's vectors, from those that the record of `geev` gives to eigenvectors.
//
// The first k Schur vectors span what the first k eigenvectors do, so they follow from those by
// Gram and Schmidt's process. That leaves the phase of a complex vector open, and the angle of the
// two vectors of a real block. Those are the *gauge*, which only Eigen's iteration decides.
#ifndef LIGASE_RUNTIME_MODELS_EIGENSCHUR_H
#define LIGASE_RUNTIME_MODELS_EIGENSCHUR_H

#include "EigenOperands.h"

#include <utility>

namespace ligase::rt::eigen {

// Stand-ins for `geev` that compute, in EigenSchur.cpp.
#define LIGASE_GEEV(R, Record)                                                                     \
  void geev(const char *, const char *, const Index *N, Complex<R> *A, const Index *,              \
            Complex<R> *W, Complex<R> *, const Index *, Complex<R> *X, const Index *,              \
            Complex<R> *Work, const Index *, R *,                                                  \
            Index *Info) __asm__("__ligase_like_ligase_own_" #Record);
LIGASE_GEEV(float, cgeev)
LIGASE_GEEV(double, zgeev)
#undef LIGASE_GEEV

template <class T> using ComplexOf = Complex<RealOf<T>>;

template <class T> LIGASE_INLINE View<T> columnOf(const View<T> &X, Index J) {
  return X.columns({J, J + 1});
}

/// The sum of conj(X) Y, for columns. `Y` may be complex where `X` is not.
template <class Left, class T> LIGASE_OUTLINE T overlapOf(const View<Left> &X, const View<T> &Y) {
  T Sum = 0;
  for (Index I = 0; I < X.Rows; ++I)
    Sum += T(conj(X.get(I, 0))) * Y.get(I, 0);
  return Sum;
}

/// The caller frees it.
template <class T> LIGASE_OUTLINE View<T> productOf(const View<T> &X, const View<T> &Y) {
  const View<T> Product = allocated<T>(X.Rows, Y.Cols);
  fill(Product,
       [&](Index I, Index J) { return overlapOf(columnOf(X.adjoint(), I), columnOf(Y, J)); });
  return Product;
}

/// The rows of the diagonal block of a Schur form that row `J` is in.
template <class T> LIGASE_OUTLINE Range blockOf(const View<T> &Form, Index J) {
  if (!IsComplex<T> && J > 0 && !isZero(Form.get(J, J - 1)))
    return {J - 1, J + 1};
  return {J, !IsComplex<T> && J + 1 < Form.Rows && !isZero(Form.get(J + 1, J)) ? J + 2 : J + 1};
}

/// Eigenvalue `J` of a `Block` of `Form`, without a derivative. The first of a pair is the upper.
template <class T> LIGASE_OUTLINE ComplexOf<T> valueOf(const View<T> &Form, Range Block, Index J) {
  using R = RealOf<T>;
  if (Block.size() == 1)
    return frozen(Form.get(J, J));
  const auto Entry = [&](Index I, Index K) {
    return frozen(realPart(Form.get(Block.Begin + I, Block.Begin + K)));
  };
  const R Half = (Entry(0, 0) - Entry(1, 1)) / 2;
  const R Root = __builtin_elementwise_sqrt(magnitude(Half * Half + Entry(0, 1) * Entry(1, 0)));
  return {Entry(1, 1) + Half, J == Block.Begin ? Root : -Root};
}

/// The first of `N` eigenvalues from which a later one differs by no more than rounding, or `N`.
/// `Pair(j)` is a value's numerator and denominator.
template <class R, class Function> LIGASE_INLINE Index firstRepeated(Index N, Function Pair) {
  R Over = 0, Under = 0;
  for (Index J = 0; J < N; ++J) {
    const auto [Alpha, Beta] = Pair(J);
    Over = greatest(Over, sizeOf(Alpha)), Under = greatest(Under, sizeOf(Beta));
  }
  const R Rounding = 64 * __builtin_elementwise_sqrt(R(N)) * Epsilon<R> * Over * Under;
  for (Index I = 0; I < N; ++I)
    for (Index J = I + 1; J < N; ++J) {
      const auto [Alpha, Beta] = Pair(I);
      const auto [Later, Below] = Pair(J);
      if (sizeOf(frozen(Alpha) * frozen(Below) - frozen(Later) * frozen(Beta)) <= Rounding)
        return I;
    }
  return N;
}

/// The eigenvalues and right vectors of a matrix with their derivatives, in Eigen's order.
template <class R> class Eigenpairs {
  using C = Complex<R>;

public:
  /// `Given(j)` is Eigen's value.
  template <class T, class Function>
  LIGASE_INLINE Eigenpairs(const View<T> &A, Function Given)
      : Values(allocated<C>(A.Rows, 1)), Vectors(allocated<C>(A.Rows, A.Rows)),
        Places(allocated<Index>(A.Rows, 1).Data) {
    const Index N = A.Rows, Length = 2 * N;
    const View<C> Copy = allocated<C>(N, N), Work = allocated<C>(Length, 1);
    fill(Copy, [&](Index I, Index J) { return C(A.get(I, J)); });
    Index Info = 0;
    C Unused = 0;
    geev("N", "V", &N, Copy.Data, &N, Values.Data, &Unused, &N, Vectors.Data, &N, Work.Data,
         &Length, static_cast<R *>(nullptr), &Info);
    free(Copy.Data), free(Work.Data);
    for (Index J = 0; J < N; ++J)
      Places[J] = J;
    for (Index J = 0; J < N; ++J) {
      const C Wanted = Given(J);
      const auto Miss = [&](Index I) { return sizeOf(frozen(value(I)) - Wanted); };
      Index Nearest = J;
      for (Index I = J + 1; I < N; ++I)
        Nearest = Miss(I) < Miss(Nearest) ? I : Nearest;
      const Index Place = Places[Nearest];
      Places[Nearest] = Places[J], Places[J] = Place;
    }
  }
  Eigenpairs(const Eigenpairs &) = delete;
  Eigenpairs &operator=(const Eigenpairs &) = delete;
  LIGASE_INLINE ~Eigenpairs() { free(Values.Data), free(Vectors.Data), free(Places); }

  LIGASE_INLINE C value(Index J) const { return Values.get(Places[J], 0); }
  LIGASE_INLINE View<C> vector(Index J) const { return columnOf(Vectors, Places[J]); }

  /// The vectors, or for a real `Form` the two parts of the first of each pair. The caller frees
  /// it.
  template <class T> LIGASE_OUTLINE View<T> basis(const View<T> &Form) const {
    const View<T> Basis = allocated<T>(Form.Rows, Form.Rows);
    for (Index J = 0; J < Form.Rows; ++J) {
      const Index First = blockOf(Form, J).Begin;
      fill(columnOf(Basis, J), [&](Index I, Index) {
        const C Entry = vector(First).get(I, 0);
        if constexpr (IsComplex<T>)
          return Entry;
        else
          return J == First ? Entry.Re : Entry.Im;
      });
    }
    return Basis;
  }

  /// A copy of the multiple of vector `J` that is `Given`, and keeps its overlap with `Anchor`.
  /// Unless that also fixes its `Length`, it has length 1. The caller frees it.
  template <class T, class Function>
  LIGASE_INLINE View<C> anchored(Index J, const View<T> &Anchor, bool FixesLength,
                                 Function Given) const {
    const View<C> X = copyOf(vector(J));
    C Factor = 0;
    for (Index I = 0; I < X.Rows; ++I)
      Factor += conj(frozen(X.get(I, 0))) * frozen(Given(I));
    // Only the vector of a repeated value can be NaN or miss its anchor, and it has no derivative.
    const C Overlap = __builtin_isfinite(sizeOf(Factor)) ? overlapOf(Anchor, X) : C(0);
    if (sizeOf(Overlap) > Epsilon<R>) {
      const C Turn = frozen(Overlap) / Overlap;
      const R Size = __builtin_elementwise_sqrt(realPart(Turn * conj(Turn)));
      Factor = Factor * Turn * C(FixesLength ? 1 : 1 / Size);
    } else {
      Factor = undefinedBy(X);
    }
    update(X, [&](Index I, Index, C Old) { return withValue(Factor * Old, Given(I)); });
    return X;
  }

private:
  View<C> Values, Vectors;
  Index *Places;
};

/// Makes column `J` a unit vector that is orthogonal to those from `First` up to it. If less than
/// half of its digits would be left, it becomes that of `Fallback`, without a derivative.
template <class T>
LIGASE_OUTLINE void orthonormalise(const View<T> &X, Index First, Index J,
                                   const View<T> &Fallback) {
  const View<T> Own = columnOf(X, J);
  const RealOf<T> Before = largestOf(Own);
  for (Index K = First; K < J; ++K) {
    const T Overlap = overlapOf(columnOf(X, K), Own);
    update(Own, [&](Index I, Index, T Old) { return Old - Overlap * X.get(I, K); });
  }
  if (largestOf(Own) > rootOfEpsilon<T>() * Before) {
    const T Factor = 1 / lengthOf(Own);
    update(Own, [Factor](Index, Index, T Old) { return Factor * Old; });
  } else {
    const T Any = undefinedBy(Own);
    fill(Own, [&](Index I, Index) { return withValue(Any, Fallback.get(I, J)); });
  }
}

/// Gives the Schur vectors `U` of `Form` the derivatives by which they go on spanning what the
/// leading columns of `Basis` do. Of those that they have, only the gauge stays. Frees `Basis`.
template <class T>
LIGASE_OUTLINE void followBasis(const View<T> &U, const View<T> &Form, const View<T> &Basis) {
  const View<T> Turned = allocated<T>(U.Rows, U.Cols);
  for (Index J = 0; J < U.Cols; ++J)
    orthonormalise(Basis, 0, J, U);
  for (Index J = 0; J < U.Cols; ++J) {
    const Range Block = blockOf(Form, J);
    const bool HasGauge = IsComplex<T> || Block.size() > 1;
    const View<T> Own = columnOf(Turned, J);
    fill(Own, [](Index, Index) { return T(0); });
    for (Index K = Block.Begin; K < Block.End; ++K) {
      T Overlap = overlapOf(columnOf(Basis, K), columnOf(U, J));
      if (!HasGauge)
        Overlap = frozen(Overlap);
      update(Own, [&](Index I, Index, T Old) { return Old + Overlap * Basis.get(I, K); });
    }
    orthonormalise(Turned, Block.Begin, J, U);
  }
  adoptDerivatives(U, Turned);
  free(Turned.Data), free(Basis.Data);
}

/// Gives `Form` the derivatives of L^H A R in and above the diagonal blocks of `Blocks`.
template <class T>
LIGASE_OUTLINE void deriveForm(const View<T> &Form, const View<T> &Blocks, const View<T> &Left,
                               const View<T> &A, const View<T> &Right) {
  const View<T> Moved = productOf(A, Right);
  for (Index J = 0; J < Form.Cols; ++J) {
    const Index End = blockOf(Blocks, J).End;
    update(columnOf(Form, J), [&](Index I, Index, T Old) {
      return withValue(I < End ? overlapOf(columnOf(Left, I), columnOf(Moved, J)) : T(0), Old);
    });
  }
  free(Moved.Data);
}

template <class T> LIGASE_OUTLINE void freeze(const View<T> &X) {
  update(X, [](Index, Index, T Old) { return frozen(Old); });
}

} // namespace ligase::rt::eigen

#endif
