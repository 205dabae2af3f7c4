// Reflectors in blocks I - V T V^H, whose triangles T lie side by side.
//
// With S the strict upper triangle of V^H V, a factorisation leaves T = inv(I + tau S) tau. So
//
//   dT = (I - T S) dtau (I - S T) - T dS T.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_BLOCKREFLECTORS_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_BLOCKREFLECTORS_H

#include "linalg/procedures/Householder.h"

namespace ligase::rt {

namespace detail {

/// The vectors and triangles, or their tangents.
template <class T> struct Blocks {
  View<T> V, Triangles;

  Index count() const { return (Triangles.Cols + Triangles.Rows - 1) / Triangles.Rows; }
  Range columns(Index K) const {
    return {K * Triangles.Rows, least((K + 1) * Triangles.Rows, Triangles.Cols)};
  }
  View<T> vectors(Range Cols) const { return V.block({Cols.Begin, V.Rows}, Cols); }
  View<T> triangle(Range Cols) const {
    return subviews::upper(Triangles.block({0, Cols.size()}, Cols));
  }

  bool areTrianglesZero() const {
    for (Index K = 0; K < count(); ++K)
      if (!isZero(triangle(columns(K))))
        return false;
    return true;
  }

  /// Adds the diagonals to `Tau`.
  template <class Way> void gather(Way Do, const View<T> &Tau) const {
    Do.each({0, count()}, [&](Index K) {
      Do(step::addMatrix(Tau.rows(columns(K)), 1, triangle(columns(K)).diagonalVector()));
    });
  }

  View<T> taus(Scratch &Room) const {
    const View<T> Tau = Room.zeros<T>(Triangles.Cols, 1);
    gather(Direction<false>{Room.context()}, Tau);
    return Tau;
  }
};

/// One block, and the rows `X` that it acts on. It takes away V W, where W = op(T) G.
template <class T> struct BlockAction {
  Range Cols;
  View<T> V, Triangle, X, G, W;

  template <class Way>
  LIGASE_OUTLINE void differentiate(Way Do, const Blocks<T> &DQ, bool IsAdjoint,
                                    const View<T> &Whole) const {
    using namespace step;
    Scratch Room(Do.Ctx);
    const View<T> DX = Whole.rows({Cols.Begin, Whole.Rows}), DW = Room.zeros<T>(V.Cols, DX.Cols);
    const View<T> DV = Room.zeros<T>(V.Rows, DQ.V.Data ? V.Cols : 0);
    const auto ByVectors = [&] {
      Do(addMatrix(DV, 1, subviews::strictLower(DQ.vectors(Cols))),
         addProductOnRight(DW, 1, DV.adjoint(), X));
    };
    const auto ByTriangle = [&] {
      Do(addProductOnRight(DW, 1, DQ.triangle(Cols).turned(IsAdjoint, IsAdjoint), G));
    };
    Do(step::addProduct(DW, 1, V.adjoint(), DX), when(DQ.V.Data, ByVectors),
       step::multiply(DW, Triangle), when(DQ.Triangles.Data, ByTriangle),
       step::addProduct(DX, -1, V, DW), when(DQ.V.Data, addProductOnRight(DX, -1, DV, W)));
  }
};

} // namespace detail

/// The tangent of A = Q R, as `F` and `Triangles` hold them.
template <class Way, class T>
LIGASE_OUTLINE void blockFactors(Way Do, const View<T> &F, const View<T> &Triangles,
                                 const View<T> &D, const View<T> &DTriangles) {
  using namespace step;
  if (Triangles.isEmpty())
    return;
  Scratch Room(Do.Ctx);
  const detail::Blocks<T> Q = {F, Triangles}, DQ = {D, DTriangles};
  const View<T> DTau = Room.zeros<T>(Triangles.Cols, 1);
  const auto Block = [&](Index K) {
    Scratch Work(Do.Ctx);
    const Range Cols = Q.columns(K);
    const Index N = Cols.size();
    const View<T> V = expanded(Work, subviews::unitLower(Q.vectors(Cols))), Own = Q.triangle(Cols);
    const View<T> S = subviews::strictUpper(product(Work, V.adjoint(), V));
    const View<T> Left = identity<T>(Work, N, N), Right = identity<T>(Work, N, N);
    addProduct(Do.Ctx, Left, T(-1), Own, expanded(Work, S));
    addProduct(Do.Ctx, Right, T(-1), S, expanded(Work, Own));
    const View<T> DV = Work.zeros<T>(V.Rows, N), DS = Work.zeros<T>(N, N), Y = Work.zeros<T>(N, N);
    const View<T> DOwn = DQ.triangle(Cols);
    Do(addMatrix(DV, 1, subviews::strictLower(DQ.vectors(Cols))),
       addProductOnRight(subviews::strictUpper(DS), 1, DV.adjoint(), V),
       step::addProduct(subviews::strictUpper(DS), 1, V.adjoint(), DV), step::multiply(DS, Own),
       addProductOnRight(Y, 1, subviews::asDiagonal(DTau.rows(Cols)), Right), step::clear(DOwn),
       step::addProduct(subviews::strictUpper(DOwn), 1, Left, Y),
       addProductOnRight(subviews::strictUpper(DOwn), -1, DS, expanded(Work, Own)),
       addMatrix(DOwn.diagonalVector(), 1, DTau.rows(Cols)));
  };
  Do([&] { qrFactors(Do, F, Q.taus(Room), D, DTau); }, each({0, Q.count()}, Block));
}

/// The tangent of op(Q) C or C op(Q). The triangles of a factorisation that has skipped a reflector
/// have none, but their diagonals tell all.
template <class Way, class T>
LIGASE_OUTLINE void applyBlocks(Way Do, Provenance From, Index Side, Index Trans, const View<T> &V,
                                const View<T> &Triangles, const View<T> &C, const View<T> &DV,
                                const View<T> &DTriangles, const View<T> &DC) {
  if (Triangles.isEmpty() || DC.isEmpty())
    return;
  Scratch Room(Do.Ctx);
  const detail::Blocks<T> Q = {V, Triangles}, DQ = {DV, DTriangles};
  if (const View<T> Tau = Q.taus(Room);
      From != Provenance::Program && DTriangles.Data && detail::Limits<T>(Room, {V, Tau}).Count) {
    const View<T> DTau = Room.zeros<T>(Tau.Rows, 1);
    const auto Doubt = [&](Index K) { Do(step::taint(DTau, DQ.triangle(Q.columns(K)))); };
    return Do([&] { DQ.gather(Do, DTau); },
              step::each({0, From == Provenance::Unknown ? Q.count() : 0}, Doubt),
              [&] { applyReflectors(Do, From, Side, Trans, V, Tau, C, DV, DTau, DC); });
  }
  const bool IsRight = Side == 'R', IsAdjoint = (Trans != 'N') != IsRight;
  const View<T> Acted = expanded(Room, C.turned(IsRight, IsRight));
  auto *Actions = Do.Ctx.template allocateArray<detail::BlockAction<T>>(Q.count());
  for (Index K = 0; K < Q.count(); ++K) {
    detail::BlockAction<T> &Each = Actions[K];
    Each.Cols = Q.columns(IsAdjoint ? K : Q.count() - 1 - K);
    const View<T> Rows = Acted.rows({Each.Cols.Begin, Acted.Rows});
    Each.V = expanded(Room, subviews::unitLower(Q.vectors(Each.Cols)));
    Each.Triangle = Q.triangle(Each.Cols).turned(IsAdjoint, IsAdjoint);
    Each.X = expanded(Room, Rows);
    Each.G = product(Room, Each.V.adjoint(), Rows);
    Each.W = product(Room, Each.Triangle, Each.G);
    addProduct(Do.Ctx, Rows, T(-1), Each.V, Each.W);
  }
  Do.each({0, Q.count()}, [&](Index K) {
    Actions[K].differentiate(Do, DQ, IsAdjoint, DC.turned(IsRight, IsRight));
  });
}

} // namespace ligase::rt

#endif
