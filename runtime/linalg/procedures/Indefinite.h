// The Bunch-Kaufman factorisation A = L D L' of a symmetric or Hermitian matrix. D has blocks of
// order 1 and 2, and L is a product of exchanges and eliminations, some of each for every block.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_INDEFINITE_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_INDEFINITE_H

#include "linalg/Steps.h"
#include "linalg/kernels/Elimination.h"

namespace ligase::rt {

/// The bits that rules/LapackIndefinite.td gives a routine.
enum IndefiniteKind : Index {
  HermitianFactors = 1,
  /// Both rows of a block may be exchanged.
  RookPivots = 2
};

namespace detail {

/// The factors in their lower form. The upper form is the lower one with all indices reversed.
template <class T> class Indefinite {
public:
  struct Block {
    Range Own, Below;
    /// The rows that are exchanged with the block's first, and then with its last.
    Index Partners[2];
  };

  Indefinite(Scratch &Room, Index Kind, const View<T> &Factors, const Pivots &P)
      : IsReversed(Factors.Form.Stored == Part::Upper), IsHermitian(Kind & HermitianFactors),
        F(square(Factors)), Blocks(Room.context().allocateArray<Block>(F.Rows)) {
    const Index N = F.Rows;
    const auto Mirrored = [&](Index Row) { return IsReversed ? N - 1 - Row : Row; };
    const auto Partner = [&](Index K) {
      return Mirrored(__builtin_llabs(P.stored(Mirrored(K))) - 1);
    };
    for (Index K = 0; K < N; K = Blocks[Count++].Own.End) {
      const Index End = least(K + 1 + (P.stored(Mirrored(K)) < 0), N);
      const bool HasTwo = Kind & RookPivots && End == K + 2;
      Blocks[Count] = {{K, End}, {End, N}, {HasTwo ? Partner(K) : K, Partner(K + HasTwo)}};
    }
  }

  View<T> rows(const View<T> &X) const {
    return (IsReversed ? subviews::upsideDown(X) : X).with({});
  }
  View<T> square(const View<T> &X) const { return subviews::reversedIf(X, IsReversed); }
  View<T> mirror(const View<T> &X) const { return X.turned(true, IsHermitian); }
  Diagonal diagonal() const { return IsHermitian ? Diagonal::Real : Diagonal::Stored; }

  /// One block of D or of its tangent.
  View<T> pivot(const View<T> &Of, const Block &B) const {
    return Of.diagonalBlock(B.Own).half(Part::Lower, diagonal(),
                                        IsHermitian ? Mirror::Hermitian : Mirror::Symmetric);
  }

  /// X := inv(D) X for one block, whose rows X has; or X := X inv(D), where it has its columns.
  template <class Way> void divide(Way Do, const Block &B, const View<T> &X, bool OnRight) const {
    solveWithPivotBlock(X.turned(OnRight, false),
                        pivot(F, B).turned(false, IsHermitian ? OnRight : Do.IsReverse));
  }

  static void exchange(const Block &B, const View<T> &X, bool Undoes) {
    for (Index Turn = 0; Turn < 2; ++Turn) {
      const bool IsLast = bool(Turn) != Undoes;
      exchangeRows(X, IsLast ? B.Own.End - 1 : B.Own.Begin, B.Partners[IsLast]);
    }
  }

  /// X := inv(A) X. Each block calls `Down` once it has eliminated and `Up` before it substitutes,
  /// which may add to X.
  template <class Way, class First, class Second>
  void solve(Way Do, const View<T> &X, First Down, Second Up) const {
    const auto Descend = [&](Index K) {
      const Block &B = Blocks[K];
      Do([&] { exchange(B, X, Do.IsReverse); },
         step::addProduct(X.rows(B.Below), -1, F.block(B.Below, B.Own), X.rows(B.Own)),
         [&] { Down(K); }, [&] { divide(Do, B, X.rows(B.Own), false); });
    };
    const auto Ascend = [&](Index Done) {
      const Block &B = Blocks[Count - 1 - Done];
      Do([&] { Up(Count - 1 - Done); },
         step::addProduct(X.rows(B.Own), -1, mirror(F.block(B.Below, B.Own)), X.rows(B.Below)),
         [&] { exchange(B, X, !Do.IsReverse); });
    };
    Do(step::each({0, Count}, Descend), step::each({0, Count}, Ascend));
  }

  bool IsReversed, IsHermitian;
  View<T> F;
  Block *Blocks;
  Index Count = 0;
};

} // namespace detail

/// dB := inv(A) dB, for the factors of A.
template <class Way, class T>
LIGASE_OUTLINE void indefiniteSolve(Way Do, Index Kind, const View<T> &Factors, const Pivots &P,
                                    const View<T> &DB) {
  Scratch Room(Do.Ctx);
  const detail::Indefinite<T> A(Room, Kind, Factors, P);
  A.solve(Do, A.rows(DB), [](Index) {}, [](Index) {});
}

/// The tangent of the solution `X`, by the factors too. What each step of the solve saw follows
/// from X: the exchanges up to a block give its rows below, and those its own.
template <class Way, class T>
LIGASE_OUTLINE void indefiniteSolution(Way Do, Index Kind, const View<T> &Factors, const Pivots &P,
                                       const View<T> &X, const View<T> &DFactors,
                                       const View<T> &DB) {
  using namespace step;
  if (!DFactors.Data)
    return indefiniteSolve(Do, Kind, Factors, P, DB);
  Scratch Room(Do.Ctx);
  const detail::Indefinite<T> A(Room, Kind, Factors, P);
  const View<T> D = A.square(DFactors), DX = A.rows(DB), Seen = A.rows(expanded(Room, X));
  Index Exchanged = 0;
  const auto Reach = [&](Index K) -> const auto & {
    for (; Exchanged <= K; ++Exchanged)
      A.exchange(A.Blocks[Exchanged], Seen, false);
    for (; Exchanged > K + 1; --Exchanged)
      A.exchange(A.Blocks[Exchanged - 1], Seen, true);
    return A.Blocks[K];
  };
  const auto Down = [&](Index K) {
    Scratch Work(Do.Ctx);
    const auto &B = Reach(K);
    const View<T> Divided = expanded(Work, Seen.rows(B.Own));
    addProduct(Do.Ctx, Divided, T(1), A.mirror(A.F.block(B.Below, B.Own)), Seen.rows(B.Below));
    Do(addProductOnRight(DX.rows(B.Below), -1, D.block(B.Below, B.Own),
                         product(Work, A.pivot(A.F, B), Divided)),
       addProductOnRight(DX.rows(B.Own), -1, A.pivot(D, B), Divided));
  };
  const auto Up = [&](Index K) {
    const auto &B = Reach(K);
    Do(addProductOnRight(DX.rows(B.Own), -1, A.mirror(D.block(B.Below, B.Own)),
                         Seen.rows(B.Below)));
  };
  A.solve(Do, DX, Down, Up);
}

/// The tangent of the mirrored `Inverse`, which replaces that of the factors.
template <class Way, class T>
LIGASE_OUTLINE void indefiniteInverse(Way Do, Index Kind, const View<T> &Factors, const Pivots &P,
                                      const View<T> &Inverse, const View<T> &D) {
  Scratch Room(Do.Ctx);
  const View<T> DX = Room.zeros<T>(D.Rows, D.Cols);
  Do([&] { indefiniteSolution(Do, Kind, Factors, P, Inverse, D, DX); }, step::clear(D),
     step::addMatrix(D, 1, DX));
}

/// The tangent of the factors. With G = dA21 and W = G - L dD / 2, the rest of the matrix
/// loses W L' + L W', and dL = (G - L dD) inv(D).
template <class Way, class T>
LIGASE_OUTLINE void indefiniteFactors(Way Do, Index Kind, const View<T> &Factors, const Pivots &P,
                                      const View<T> &Tangent) {
  if (isZero(Tangent))
    return;
  Scratch Room(Do.Ctx);
  const detail::Indefinite<T> A(Room, Kind, Factors, P);
  const View<T> D = A.square(Tangent);
  if (A.IsHermitian)
    clearImaginaryDiagonal(D);
  Do.each({0, A.Count}, [&](Index K) {
    const auto &B = A.Blocks[K];
    const View<T> L = A.F.block(B.Below, B.Own), G = D.block(B.Below, B.Own);
    const View<T> Rest = D.diagonalBlock(B.Below).half(Part::Lower, A.diagonal());
    const auto TakeHalf = step::addProduct(G, -0.5, L, A.pivot(D, B));
    const auto Exchange = [&](Index IsLast) {
      exchangeSymmetrically(D, B.Own.Begin, IsLast ? B.Own.End - 1 : B.Own.Begin,
                            B.Partners[IsLast], A.IsHermitian);
    };
    Do(step::each({0, 2}, Exchange), TakeHalf, step::addProductOnRight(Rest, -1, G, A.mirror(L)),
       step::addProduct(Rest, -1, L, A.mirror(G)), TakeHalf, [&] { A.divide(Do, B, G, true); });
  });
}

} // namespace ligase::rt

#endif
