// The Bunch-Kaufman factorisation A = L D L' of a symmetric matrix. D has blocks of order
// 1 and 2, and L is a product of exchanges and eliminations, one of each for every block.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_INDEFINITE_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_INDEFINITE_H

#include "linalg/Steps.h"

namespace ligase::rt {

namespace detail {

/// The factors in their lower form. The upper form is the lower one with all indices reversed.
template <class T> class Indefinite {
public:
  struct Block {
    Range Own, Below;
    /// The row that is exchanged with the block's last.
    Index Partner;
  };

  Indefinite(Scratch &Room, const View<T> &Factors, const Pivots &P)
      : IsReversed(Factors.Form.Stored == Part::Upper), F(square(Factors)),
        Blocks(Room.context().allocateArray<Block>(F.Rows)) {
    const Index N = F.Rows;
    for (Index K = 0; K < N; K = Blocks[Count++].Own.End) {
      const Index Stored = P.stored(IsReversed ? N - 1 - K : K), End = K + 1 + (Stored < 0);
      const Index Partner = __builtin_llabs(Stored) - 1;
      Blocks[Count] = {{K, End}, {End, N}, IsReversed ? N - 1 - Partner : Partner};
    }
  }

  View<T> rows(View<T> X) const {
    if (IsReversed)
      X = subviews::upsideDown(X);
    return X.with({});
  }
  View<T> square(const View<T> &X) const { return rows(rows(X).transposed()).transposed(); }

  /// X := inv(D) X for one block, whose rows X has.
  template <class Way> void divide(Way Do, const Block &B, const View<T> &X) const {
    solveWithPivotBlock(X, F.diagonalBlock(B.Own).turned(false, Do.IsReverse));
  }

  bool IsReversed;
  View<T> F;
  Block *Blocks;
  Index Count = 0;
};

} // namespace detail

/// dB := inv(A) dB, for the factors of A.
template <class Way, class T>
LIGASE_OUTLINE void indefiniteSolve(Way Do, const View<T> &Factors, const Pivots &P,
                                    const View<T> &DB) {
  Scratch Room(Do.Ctx);
  const detail::Indefinite<T> A(Room, Factors, P);
  const View<T> X = A.rows(DB);
  const auto Exchange = [&](const auto &B) {
    return [&X, B] { exchangeRows(X, B.Own.End - 1, B.Partner); };
  };
  const auto Down = [&](Index K) {
    const auto &B = A.Blocks[K];
    Do(Exchange(B), step::addProduct(X.rows(B.Below), -1, A.F.block(B.Below, B.Own), X.rows(B.Own)),
       [&] { A.divide(Do, B, X.rows(B.Own)); });
  };
  const auto Up = [&](Index Done) {
    const auto &B = A.Blocks[A.Count - 1 - Done];
    Do(step::addProduct(X.rows(B.Own), -1, A.F.block(B.Below, B.Own).transposed(), X.rows(B.Below)),
       Exchange(B));
  };
  Do(step::each({0, A.Count}, Down), step::each({0, A.Count}, Up));
}

/// The tangent of the factors. With G = dA21 and W = G - L dD / 2, the rest of the matrix
/// loses W L' + L W', and dL = (G - L dD) inv(D).
template <class Way, class T>
LIGASE_OUTLINE void indefiniteFactors(Way Do, const View<T> &Factors, const Pivots &P,
                                      const View<T> &Tangent) {
  if (isZero(Tangent))
    return;
  Scratch Room(Do.Ctx);
  const detail::Indefinite<T> A(Room, Factors, P);
  const View<T> D = A.square(Tangent);
  Do.each({0, A.Count}, [&](Index K) {
    const auto &B = A.Blocks[K];
    const View<T> L = A.F.block(B.Below, B.Own), G = D.block(B.Below, B.Own);
    const View<T> Rest = D.diagonalBlock(B.Below).half(Part::Lower, Diagonal::Stored);
    const auto TakeHalf = step::addProduct(
        G, -0.5, L, D.diagonalBlock(B.Own).half(Part::Lower, Diagonal::Stored, Mirror::Symmetric));
    Do([&] { exchangeSymmetrically(D, B.Own.Begin, B.Own.End - 1, B.Partner); }, TakeHalf,
       step::addProductOnRight(Rest, -1, G, L.transposed()),
       step::addProduct(Rest, -1, L, G.transposed()), TakeHalf,
       [&] { A.divide(Do, B, G.transposed()); });
  });
}

} // namespace ligase::rt

#endif
