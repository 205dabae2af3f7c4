// The reduction A = Q H Q^H to a Hessenberg form, where Q leaves the first row alone.
//
// With the skew matrix S = Q^H dQ, and G = Q^H dA Q + H S, the form changes by G - S H. Column j of
// that is zero below the subdiagonal, and real on it, which gives column j + 1 of S. Without their
// first row and last column, Q and H are the QR factors of A Q, whose tangent is Q G. That gives
// the reflectors' tangents.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_HESSENBERG_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_HESSENBERG_H

#include "linalg/procedures/Householder.h"

namespace ligase::rt {

namespace detail {

template <class T> struct Reduction {
  /// `F` has the form and the reflectors, as a general matrix of order 2 or more.
  Reduction(Scratch &Room, const View<T> &F, const View<T> &Tau)
      : F(F), Tau(Tau), H(Room.zeros<T>(F.Rows, F.Rows)), Q(identity<T>(Room, F.Rows, F.Rows)),
        Spin(Room.zeros<T>(F.Rows, F.Rows)) {
    fill(H, [&](Index I, Index J) { return I <= J + 1 ? F.get(I, J) : T(0); });
    Scratch Work(Room.context());
    Panel<T>(Work, {F.block(Later, Earlier), Tau}, Earlier, false).actOn(Work, Q.rows(Later));
  }

  template <class Way> LIGASE_OUTLINE void findTurn(Way Do, Index J, const View<T> &G) const {
    using namespace step;
    const Range Own = {J, J + 1}, Next = {J + 1, J + 2}, Below = {J + 1, F.Rows};
    const Range Rest = {J + 2, F.Rows}, Known = {0, J + 1};
    const View<T> Turn = Spin.block(Below, Next);
    const auto KeepImaginary = [&] {
      update(Turn.rows({0, 1}), [](Index, Index, T Old) { return Old - T(realPart(Old)); });
    };
    Do(
        addMatrix(Turn, 1, G.block(Below, Own)),
        addProductOnRight(Turn, -1, Spin.block(Below, Known), H.block(Known, Own)), KeepImaginary,
        [&] { divide(Do, H.block(Next, Own), Turn); },
        addMatrix(Spin.block(Next, Rest), -1, Spin.block(Rest, Next).adjoint()),
        step::addProduct(G.columns(Next), 1, H, Spin.columns(Next)));
  }

  /// Takes `D` from the tangent of A to that of `F`, and leaves S in `Spin`.
  template <class Way>
  LIGASE_OUTLINE void differentiate(Way Do, const View<T> &D, const View<T> &DTau) const {
    using namespace step;
    Scratch Room(Do.Ctx);
    const View<T> Half = Room.zeros<T>(F.Rows, F.Rows), G = Room.zeros<T>(F.Rows, F.Rows);
    const Range Last = {F.Rows - 1, F.Rows};
    Do(addProductOnRight(Half, 1, D, Q), step::addProduct(G, 1, Q.adjoint(), Half),
       each(Earlier, [&](Index J) { findTurn(Do, J, G); }), step::clear(D),
       step::addProduct(D.columns(Earlier), 1, Q, G.columns(Earlier)),
       addMatrix(D.columns(Last), 1, G.columns(Last)),
       addProductOnRight(D.columns(Last), -1, Spin, H.columns(Last)),
       [&] { qrFactors(Do, F.block(Later, Earlier), Tau, D.block(Later, Earlier), DTau); });
  }

  View<T> F, Tau, H, Q, Spin;
  Range Earlier = {0, F.Rows - 1}, Later = {1, F.Rows};
};

} // namespace detail

/// Only the rows and columns from `First` to `Last`, counted from 1, are reduced.
template <class Way, class T>
LIGASE_OUTLINE void hessenbergForm(Way Do, Index First, Index Last, const View<T> &F,
                                   const View<T> &Tau, const View<T> &D, const View<T> &DTau) {
  using namespace step;
  if (Last <= First)
    return rt::clear(DTau);
  Scratch Room(Do.Ctx);
  const Range Own = {First - 1, Last}, Taus = {First - 1, Last - 1};
  const detail::Reduction<T> Block(Room, F.block(Own, Own), Tau.rows(Taus));
  // X := X Q, for the rows above the block and the adjoint of the columns beside it.
  const auto Turn = [&](const View<T> &X, const View<T> &DX) {
    const View<T> Old = Room.zeros<T>(X.Rows, X.Cols);
    return when(!X.isEmpty(), [&, X, DX, Old] {
      Do(addMatrix(Old, 1, DX), step::clear(DX), addProductOnRight(DX, 1, Old, Block.Q),
         step::addProduct(DX, 1, X, Block.Spin));
    });
  };
  const Range Above = {0, Own.Begin}, Beside = {Own.End, F.Cols};
  Do(
      step::clear(DTau), [&] { Block.differentiate(Do, D.block(Own, Own), DTau.rows(Taus)); },
      Turn(F.block(Above, Own), D.block(Above, Own)),
      Turn(F.block(Own, Beside).adjoint(), D.block(Own, Beside).adjoint()));
}

/// The same of a Hermitian matrix. In an upper triangle all the indices run the other way.
template <class Way, class T>
LIGASE_OUTLINE void tridiagonalForm(Way Do, const View<T> &Stored, const View<T> &Tau,
                                    const View<T> &DStored, const View<T> &DDiagonal,
                                    const View<T> &DBeside, const View<T> &DTau) {
  using namespace step;
  Scratch Room(Do.Ctx);
  const auto Lower = [&](const View<T> &X) {
    return subviews::reversedIf(X, Stored.Form.Stored == Part::Upper);
  };
  const Index N = Stored.Rows;
  const View<T> F = Room.zeros<T>(N, N), D = Room.zeros<T>(N, N), Given = Lower(Stored);
  fill(F, [&](Index I, Index J) {
    return I == J       ? T(realPart(Given.get(I, I)))
           : I > J      ? Given.get(I, J)
           : I + 1 == J ? Given.get(J, I)
                        : T(0);
  });
  const View<T> Triangle = subviews::lower(Lower(DStored));
  const auto Reduce = [&] {
    Do([&] { detail::Reduction<T>(Room, F, Lower(Tau)).differentiate(Do, D, Lower(DTau)); },
       step::clear(DBeside), addMatrix(Lower(DBeside), 1, D.rows({1, N}).diagonalVector()));
  };
  Do(
      addMatrix(D, 1, subviews::asHermitian(Triangle)), when(N > 1, Reduce),
      [&] { clearImaginaryDiagonal(D); }, step::clear(DDiagonal),
      addMatrix(Lower(DDiagonal), 1, D.diagonalVector()), step::clear(Triangle),
      addMatrix(Triangle, 1, D));
}

} // namespace ligase::rt

#endif
