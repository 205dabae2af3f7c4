// The eigenproblem of a general matrix, in complex arithmetic whatever the routine's type.
//
// With F = inv(X) dA X, the values change by the diagonal of F and the vectors by X K, where
// K(i, j) = F(i, j) / (w(j) - w(i)). The routine then fixes each vector's length and phase.
// Left vectors are the right ones of A^H.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_EIGENVECTORS_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_EIGENVECTORS_H

#include "linalg/procedures/Spectrum.h"

namespace ligase::rt {

namespace detail {

/// Right eigenvectors of A, in the order of the values `W`.
template <class T> View<T> eigenvectorsFor(Scratch &Room, const View<T> &A, const View<T> &W) {
  const Index N = A.Rows;
  const View<T> X = Room.zeros<T>(N, N);
  Scratch Work(Room.context());
  const View<T> Copy = expanded(Work, A), Found = Work.zeros<T>(N, N), Values = Work.zeros<T>(N, 1);
  T *Reals = Work.uninitialized<T>(N, 1).Data, Unused = 0;
  Index Info = 0;
  withWorkSpace<T>(Work, [&](T *Space, Index Length) {
    library::complexGeev('N', 'V', N, Copy.Data, N, Values.Data, &Unused, 1, Found.Data, N, Space,
                         Length, Reals, &Info);
  });
  for (Index J = 0; J < N; ++J) {
    const auto Miss = [&](Index I) { return magnitude(Values.get(I, 0) - W.get(J, 0)); };
    Index Nearest = 0;
    for (Index I = 0; I < N; ++I)
      Nearest = Miss(I) < Miss(Nearest) ? I : Nearest;
    add(X.columns({J, J + 1}), T(1), Found.columns({Nearest, Nearest + 1}));
    put(Values, Nearest, 0, T(RealOf<T>(__builtin_inf())));
  }
  if (Info != 0)
    makeNotANumber(X);
  return X;
}

/// The rows of inv(X), each from its own value's left vectors, so that a defective value, which
/// makes X singular, spoils no other row.
template <class T> class DualBasis {
  using R = RealOf<T>;

public:
  DualBasis(Scratch &Room, const View<T> &A, const View<T> &W, const View<T> &X,
            const View<T> &Left)
      : Rows(Room.zeros<T>(A.Rows, A.Rows)), W(W), Errors(Room.zeros<R>(A.Rows, 1)),
        Spoilt(Room.zeros<bool>(A.Rows, 1)) {
    const Index N = A.Rows;
    Scratch Work(Room.context());
    const auto Sizes = [&](const View<T> &M) {
      return mapped(Work, M, [](T Entry) { return T(magnitude(Entry)); });
    };
    const auto Column = [](const View<T> &M, Index J) { return M.columns({J, J + 1}); };
    // Rounding moves a value by |y|' |A| |x| / |y' x| epsilon, whatever the scaling of the rows.
    const View<T> OfLeft = Sizes(Left), OfRight = product(Work, Sizes(A), Sizes(X));
    const R Largest = largestMagnitude(W);
    for (Index J = 0; J < N; ++J) {
      const R Moved = inner(Column(OfLeft, J), Column(OfRight, J)).Re;
      const R Overlap = magnitude(inner(Column(Left, J), Column(X, J)));
      put(Errors, J, 0, roundingOfSpectrum<T>(N) * (Largest + (Moved == 0 ? 0 : Moved / Overlap)));
    }
    for (Index J = 0; J < N; ++J)
      solveFor(Work, J, X, Left);
  }

  bool isRepeated(Index J) const {
    for (Index I = 0; I < W.Rows; ++I)
      if (I != J && areTwins(I, J))
        return true;
    return false;
  }

  /// Repeated values whose vectors are nearly parallel split like a root. Their rows are zero.
  bool isDefective(Index J) const { return Spoilt.get(J, 0); }
  bool hasDefect() const { return !seemsZero(Spoilt); }

  View<T> Rows;

private:
  bool areTwins(Index I, Index J) const {
    return !(magnitude(W.get(I, 0) - W.get(J, 0)) > least(Errors.get(I, 0), Errors.get(J, 0)));
  }

  /// Finds the combination of its twins' left vectors that is dual to their right ones.
  void solveFor(Scratch &Outer, Index J, const View<T> &X, const View<T> &Left) {
    Scratch Room(Outer.context());
    const View<Index> Twins = Room.uninitialized<Index>(W.Rows, 2);
    Index Count = 0, Info = 0;
    for (Index I = 0; I < W.Rows; ++I)
      if (areTwins(I, J))
        put(Twins, Count++, 0, I);
    const View<T> Overlaps = Room.zeros<T>(Count, Count), Weights = Room.zeros<T>(Count, 1);
    const auto Of = [&](const View<T> &M, Index K) {
      return M.columns({Twins.get(K, 0), Twins.get(K, 0) + 1});
    };
    for (Index K = 0; K < Count; ++K) {
      put(Weights, K, 0, T(Twins.get(K, 0) == J));
      for (Index L = 0; L < Count; ++L)
        put(Overlaps, L, K, inner(Of(Left, K), Of(X, L)));
    }
    library::gesv(Count, 1, Overlaps.Data, Count, Twins.columns({1, 2}).Data, Weights.Data, Count,
                  &Info);
    const View<T> Row = Rows.rows({J, J + 1});
    for (Index K = 0; K < Count; ++K)
      add(Row, Weights.get(K, 0), Of(Left, K).adjoint());
    const R Condition = magnitude(Row);
    const R Limit = Count > 1 ? 1 / __builtin_elementwise_sqrt(Epsilon<T>) : R(__builtin_inf());
    put(Spoilt, J, 0, Info != 0 || !(Condition * Condition < Limit));
    if (isDefective(J))
      clear(Row);
  }

  View<T> W;
  View<R> Errors;
  View<bool> Spoilt;
};

/// Keeps `X` at length 1, and its largest entry real.
template <class Way, class T> void keepNormalised(Way Do, const View<T> &X, const View<T> &DX) {
  const auto Rank = [&](Index I) { return magnitude(X.get(I, 0)) + (X.get(I, 0).Im == 0); };
  Index Largest = 0;
  for (Index I = 0; I < X.Rows; ++I)
    Largest = Rank(I) > Rank(Largest) ? I : Largest;
  const T Half = T(1 / (2 * X.get(Largest, 0).Re));
  Scratch Room(Do.Ctx);
  const View<T> Rate = Room.zeros<T>(1, 1), Pinned = subviews::at(DX, Largest, 0);
  Do(
      step::addProduct(Rate, -1, X.adjoint(), DX), [&] { keepRealPart(Do, Rate); },
      step::addScalar(Rate, -Half, Pinned), step::addScalar(Rate, Half, Pinned.conjugated()),
      step::addProduct(DX, 1, X, Rate));
}

/// Adds the tangents of the values `W` to `DW`, and of the vectors `X` to a zeroed `DX`. Either
/// may be empty. `Left` has the left vectors.
template <class Way, class T>
LIGASE_OUTLINE void perturbEigenpairs(Way Do, const View<T> &A, const View<T> &W, const View<T> &X,
                                      const View<T> &Left, const View<T> &DA, const View<T> &DW,
                                      const View<T> &DX) {
  using namespace step;
  Scratch Room(Do.Ctx);
  const Index N = A.Rows;
  const DualBasis<T> Y(Room, A, W, X, Left);
  const View<T> G = Room.zeros<T>(N, N), F = Room.zeros<T>(N, N), Any = witness<T>(Room);
  const bool HasDefect = Y.hasDefect();

  const auto Perturb = [&](Index J) {
    const bool IsSimple = !HasDefect && !Y.isRepeated(J);
    const View<T> Column = F.columns({J, J + 1});
    const auto Value = [&] {
      if (Y.isDefective(J))
        Do(step::taint(DW.rows({J, J + 1}), Any));
      else
        Do(addScalar(subviews::at(DW, J, 0), 1, subviews::at(F, J, J)));
    };
    const auto InverseGap = [&](Index I, Index) {
      return I == J ? T(0) : T(1) / (W.get(J, 0) - W.get(I, 0));
    };
    Do(when(!DW.isEmpty(), Value), when(IsSimple, scaleEach(Column, InverseGap)),
       when(!IsSimple, step::clear(Column)),
       when(!IsSimple && !DX.isEmpty(), step::taint(Column, Any)));
  };
  const auto Normalise = [&](Index J) {
    keepNormalised(Do, X.columns({J, J + 1}), DX.columns({J, J + 1}));
  };
  Do(step::taint(Any, DA), addProductOnRight(G, 1, DA, X), step::addProduct(F, 1, Y.Rows, G),
     each({0, N}, Perturb), when(!DX.isEmpty(), step::addProduct(DX, 1, X, F)),
     each({0, DX.Cols}, Normalise));
}

} // namespace detail

/// The tangents of the values `W`, and of the vectors in `VL` and `VR`, which may be empty.
template <class Way, class T>
LIGASE_OUTLINE void eigenpairs(Way Do, const View<T> &A, const View<T> &W, const View<T> &VL,
                               const View<T> &VR, const View<T> &DA, const View<T> &DW,
                               const View<T> &DVL, const View<T> &DVR) {
  Scratch Room(Do.Ctx);
  const View<T> X = VR.isEmpty() ? detail::eigenvectorsFor(Room, A, W) : VR;
  const View<T> Y = VL.isEmpty() ? detail::eigenvectorsFor(Room, A.adjoint(), W.conjugated()) : VL;
  Do(
      step::clear(DW), step::clear(DVL), step::clear(DVR),
      [&] { detail::perturbEigenpairs(Do, A, W, X, Y, DA, DW, DVR); },
      step::when(!VL.isEmpty(), [&] {
        detail::perturbEigenpairs(Do, A.adjoint(), W.conjugated(), Y, X, DA.adjoint(), {}, DVL);
      }));
}

/// The same for a real matrix. The first of two conjugate vectors has its real part in its own
/// column and its imaginary part in the next.
template <class Way, class R>
LIGASE_OUTLINE void realEigenpairs(Way Do, const View<R> &A, const View<R> &WR, const View<R> &WI,
                                   const View<R> &VL, const View<R> &VR, const View<R> &DA,
                                   const View<R> &DWR, const View<R> &DWI, const View<R> &DVL,
                                   const View<R> &DVR) {
  using T = Complex<R>;
  using namespace step;
  Scratch Room(Do.Ctx);
  const auto Zeros = [&](const View<R> &Like) { return Room.zeros<T>(Like.Rows, Like.Cols); };
  const auto Unpacked = [&](const View<R> &V) {
    const View<T> X = Zeros(V);
    fill(X, [&](Index I, Index J) {
      return WI.get(J, 0) < 0   ? T(V.get(I, J - 1), -V.get(I, J))
             : WI.get(J, 0) > 0 ? T(V.get(I, J), V.get(I, J + 1))
                                : T(V.get(I, J));
    });
    return X;
  };
  const auto Pack = [&](const View<R> &DV, const View<T> &DX) {
    return each({0, DV.Cols}, [&, DV, DX](Index J) {
      const View<R> From = WI.get(J, 0) < 0 ? imaginaryParts(DX.columns({J - 1, J}))
                                            : realParts(DX.columns({J, J + 1}));
      Do(step::clear(DV.columns({J, J + 1})), addMatrix(DV.columns({J, J + 1}), 1, From));
    });
  };
  const View<T> Matrix = Zeros(A), W = Zeros(WR), Left = Unpacked(VL), Right = Unpacked(VR);
  const View<T> DMatrix = Zeros(A), DW = Zeros(WR), DLeft = Zeros(VL), DRight = Zeros(VR);
  rt::add(realParts(Matrix), R(1), A);
  rt::add(realParts(W), R(1), WR), rt::add(imaginaryParts(W), R(1), WI);
  Do(
      addMatrix(realParts(DMatrix), 1, DA),
      [&] { eigenpairs(Do, Matrix, W, Left, Right, DMatrix, DW, DLeft, DRight); }, step::clear(DWR),
      step::clear(DWI), addMatrix(DWR, 1, realParts(DW)), addMatrix(DWI, 1, imaginaryParts(DW)),
      Pack(DVL, DLeft), Pack(DVR, DRight));
}

} // namespace ligase::rt

#endif
