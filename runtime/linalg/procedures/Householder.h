// Products of Householder reflectors I - tau v v^H, and the QR factorisation that makes them.
//
// A panel V of reflectors acts as X := X - V W. With S the strict triangle of V^H V in which
// the earlier reflectors act on the later ones, W = tau (V^H X - S W). No step divides by tau.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_HOUSEHOLDER_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_HOUSEHOLDER_H

#include "linalg/procedures/Lu.h"

namespace ligase::rt {

/// The vectors are below the diagonal of `V`. As tangents, either may have no data.
template <class T> struct Reflectors {
  View<T> V, Tau;
};

namespace detail {

template <class T> struct Panel {
  Range Rows, Cols;
  Part Acting;
  /// `N` is I + tau S.
  View<T> V, Tau, S, N;
  /// The X that it acts on, and W = tau G, if the reflectors have tangents.
  View<T> X, G, W;

  Panel(Scratch &Room, const Reflectors<T> &Q, Range Cols, bool IsAdjoint)
      : Rows{Cols.Begin, Q.V.Rows}, Cols(Cols), Acting(IsAdjoint ? Part::Lower : Part::Upper),
        V(expanded(Room, subviews::unitLower(Q.V.block(Rows, Cols)))),
        Tau(subviews::asDiagonal(Q.Tau.rows(Cols).turned(false, IsAdjoint))),
        S(Room.zeros<T>(Cols.size(), Cols.size()).half(Acting, Diagonal::Zero)) {
    addProduct(Room.context(), S, T(1), V.adjoint(), V);
    N = product(Room, Tau, S).half(Acting, Diagonal::Unit);
  }

  /// Acts on `Whole`, and remembers how.
  void actOn(Scratch &Room, const View<T> &Whole) {
    X = expanded(Room, Whole.rows(Rows));
    G = product(Room, V.adjoint(), X);
    W = solved(Room, N, product(Room, Tau, G));
    addProduct(Room.context(), G, T(-1), S, W);
    addProduct(Room.context(), Whole.rows(Rows), T(-1), V, W);
  }

  template <class Way>
  LIGASE_OUTLINE void differentiate(Way Do, const Reflectors<T> &DQ, const View<T> &Whole) const {
    using namespace step;
    Scratch Room(Do.Ctx);
    const bool HasV = DQ.V.Data, HasTau = DQ.Tau.Data;
    const View<T> DX = Whole.rows(Rows), DW = Room.zeros<T>(V.Cols, DX.Cols);
    const View<T> DV = Room.zeros<T>(V.Rows, HasV ? V.Cols : 0);
    const View<T> DS = Room.zeros<T>(DV.Cols, DV.Cols).half(Acting, Diagonal::Zero);
    const auto ByVectors = [&] {
      Do(addMatrix(DV, 1, subviews::strictLower(DQ.V.block(Rows, Cols))),
         addProductOnRight(DS, 1, DV.adjoint(), V), step::addProduct(DS, 1, V.adjoint(), DV),
         addProductOnRight(DW, 1, DV.adjoint(), X), addProductOnRight(DW, -1, DS, W));
    };
    const auto ByTau = [&] {
      const View<T> DTau = DQ.Tau.rows(Cols).turned(false, Acting == Part::Lower);
      Do(addProductOnRight(DW, 1, subviews::asDiagonal(DTau), G));
    };
    Do(step::addProduct(DW, 1, V.adjoint(), DX), when(HasV, ByVectors), step::multiply(DW, Tau),
       when(HasTau, ByTau), step::solve(DW, N), step::addProduct(DX, -1, V, DW),
       when(HasV, addProductOnRight(DX, -1, DV, W)));
  }
};

/// The tangent of Q X or Q^H X. `X` is read only if the reflectors have tangents.
template <class Way, class T>
LIGASE_OUTLINE void reflect(Way Do, const Reflectors<T> &Q, const Reflectors<T> &DQ, bool IsAdjoint,
                            const View<T> &X, const View<T> &DX) {
  const Index K = Q.Tau.Rows;
  if (K == 0 || DX.isEmpty() || (Way::IsReverse && isZero(DX)))
    return;
  Scratch Room(Do.Ctx);
  // A panel no wider than X costs no more to set up than to apply. If each must remember its
  // X, panels as wide as that take no more room than the reflectors do.
  const bool Remembers = DQ.V.Data || DQ.Tau.Data;
  const Index Width = least(DX.Cols, Remembers ? K : 64), Count = (K + Width - 1) / Width;
  auto *Panels = Do.Ctx.template allocateArray<Panel<T>>(Count);
  const View<T> Acted = Remembers ? expanded(Room, X) : X;
  for (Index I = 0; I < Count; ++I) {
    const Index First = (IsAdjoint ? I : Count - 1 - I) * Width;
    Panels[I] = Panel<T>(Room, Q, {First, least(First + Width, K)}, IsAdjoint);
    if (Remembers)
      Panels[I].actOn(Room, Acted);
  }
  Do.each({0, Count}, [&](Index I) { Panels[I].differentiate(Do, DQ, DX); });
}

/// Keeps the part below the diagonal, and completes it to a skew-Hermitian matrix.
template <class Way, class T> void makeSkew(Way Do, const View<T> &X) {
  const auto KeepImaginary = [&] {
    update(X.diagonalVector(), [](Index, Index, T Old) { return Old - T(realPart(Old)); });
  };
  Do(step::clear(subviews::strictUpper(X)), KeepImaginary,
     step::addMatrix(subviews::strictUpper(X), -1, subviews::strictLower(X).adjoint()));
}

/// From the tangent of Q's leading columns to that of the reflectors, with dtau on the
/// diagonal. Those columns are I - V U for an upper triangle U with tau on its diagonal, which
/// is an LU factorisation (Ballard and others, "Reconstructing Householder vectors from
/// tall-skinny QR", 2014). A reflector that was skipped makes a zero pivot, and the routine jump.
template <class Way, class T>
void reflectorsFromColumns(Way Do, const Reflectors<T> &Q, const View<T> &D) {
  Index Smooth = 0;
  while (Smooth < D.Cols && (Smooth + 1 == D.Rows || !(Q.Tau.get(Smooth, 0) == T(0))))
    ++Smooth;
  Scratch Room(Do.Ctx);
  const Range Before = {0, Smooth}, After = {Smooth, D.Cols};
  const Panel<T> All(Room, Q, Before, false);
  const View<T> U = solved(Room, All.N, product(Room, All.Tau, All.V.rows(Before).adjoint()));
  clear(subviews::upper(All.V));
  add(subviews::upper(All.V.rows(Before)), T(1), U);
  Do([&] { undefine(Do, D.columns(After)); }, step::taint(D.columns(After), D.columns(Before)),
     [&] { scale(D, T(-1)); }, [&] { recursiveLu(Do, All.V, D.columns(Before)); });
}

} // namespace detail

/// The tangent of op(Q) C or C op(Q).
template <class Way, class T>
void applyReflectors(Way Do, Index Side, Index Trans, const View<T> &V, const View<T> &Tau,
                     const View<T> &C, const View<T> &DV, const View<T> &DTau, const View<T> &DC) {
  const bool IsRight = Side == 'R';
  detail::reflect<Way, T>(Do, {V, Tau}, {DV, DTau}, (Trans != 'N') != IsRight,
                          C.turned(IsRight, IsRight), DC.turned(IsRight, IsRight));
}

/// The tangent of Q's leading columns, which replace the vectors.
template <class Way, class T>
LIGASE_OUTLINE void formReflectors(Way Do, const View<T> &V, const View<T> &Tau,
                                   const View<T> &DTau, const View<T> &D) {
  Scratch Room(Do.Ctx);
  const View<T> DQ = Room.zeros<T>(D.Rows, D.Cols), Unit = identity<T>(Room, D.Rows, D.Cols);
  Do([&] { detail::reflect<Way, T>(Do, {V, Tau}, {D, DTau}, false, Unit, DQ); }, step::clear(D),
     step::addMatrix(D, 1, DQ));
}

/// The tangent of A = Q R, as `F` and `Tau` hold them. The leading columns of Q^H dQ are those
/// of Q^H dA inv(R) below the diagonal, since dR inv(R) is upper triangular with a real diagonal.
template <class Way, class T>
LIGASE_OUTLINE void qrFactors(Way Do, const View<T> &F, const View<T> &Tau, const View<T> &D,
                              const View<T> &DTau) {
  using namespace step;
  if (isZero(D) && isZero(DTau))
    return;
  Scratch Room(Do.Ctx);
  const Range Top = {0, Tau.Rows};
  const Reflectors<T> Q = {F, Tau};
  const View<T> Spin = Room.zeros<T>(F.Rows, Top.End), R = subviews::upper(F.rows(Top));
  const auto ToReflectors = [&] {
    if (!isZero(Spin))
      Do([&] { detail::reflect<Way, T>(Do, Q, {}, false, {}, Spin); },
         [&] { detail::reflectorsFromColumns(Do, Q, Spin); });
  };
  Do([&] { detail::reflect<Way, T>(Do, Q, {}, true, {}, D); }, addMatrix(Spin, 1, D.columns(Top)),
     solveOnRight(Spin, R.diagonalBlock(Top)), [&] { detail::makeSkew(Do, Spin.rows(Top)); },
     addProductOnRight(subviews::upper(D.rows(Top)), -1, Spin.rows(Top), R), ToReflectors,
     step::clear(subviews::strictLower(D)),
     addMatrix(subviews::strictLower(D.columns(Top)), 1, Spin), step::clear(DTau),
     addMatrix(DTau, 1, Spin.diagonalVector()));
}

} // namespace ligase::rt

#endif
