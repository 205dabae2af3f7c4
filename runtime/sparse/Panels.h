// Walks a closed pattern in dense pieces, so that work on it is done by products of matrices.
//
// An array with the pattern has one or two *sides*, one after the other: a lower triangle, and
// unless it is symmetric a transposed upper one. Both have the diagonal.
#ifndef LIGASE_RUNTIME_SPARSE_PANELS_H
#define LIGASE_RUNTIME_SPARSE_PANELS_H

#include "linalg/own/Products.h"
#include "sparse/Triangle.h"

namespace ligase::rt::sparse {

class PanelWalk {
public:
  PanelWalk(const Pattern &Closed, int Sides)
      : Closed(Closed), Sides(Sides), SupernodeEnd(Closed.order()) {
    Index Tallest = 0;
    for (Index J = Closed.order(); J-- > 0;) {
      SupernodeEnd[J] = Closed.joinsNext(J) ? SupernodeEnd[J + 1] : int(J + 1);
      Tallest = std::max(Tallest, Closed.Lines[J].Count + 1);
    }
    for (Index J = 0; J < Closed.order(); J = Panels.end()[-1].End)
      Panels.append({J, std::min<Index>(J + Widest, SupernodeEnd[J])});
    Room = Tallest * Widest;
    Work = Array<double>((2 * Sides + 1) * Room);
    FromEnd = Array<Index>(Tallest);
  }

protected:
  /// The most columns in a *panel*, which is a part of a supernode, and in a block that it updates.
  static constexpr Index Widest = 48;

  int other(int Side) const { return Sides - 1 - Side; }

  // A column of the current panel, by the panel's own numbers: of two packed copies, and of an
  // array with the pattern.

  double *first(int Side, Index C) const { return &Work[(1 + Side) * Room + C * Height]; }
  double *second(int Side, Index C) const { return first(Sides + Side, C); }
  template <class T> T *column(T *S, int Side, Index C) const {
    return S + Side * Closed.Slots + Closed.diagonal(First + C) - C;
  }

  View<double> firstIn(int Side, Range Rows) const {
    return {first(Side, 0) + Rows.Begin, Rows.size(), Width, 1, Height, {}, false};
  }
  View<double> secondIn(int Side, Range Rows) const { return firstIn(Sides + Side, Rows); }

  void enter(Range Columns) {
    First = Columns.Begin, Width = Columns.size(), Height = Closed.Lines[First].Count + 1;
    LocatedUpTo = 0;
  }

  /// Cuts the triangle that the panel's rows span from `Start` on into blocks of columns, and lends
  /// room for each.
  template <class Visitor> void forEachBlock(Index Start, Visitor Visit) {
    for (Index Top = Start; Top < Height; Top += Widest) {
      const Range Down = {Top, Height}, Across = {Top, std::min(Top + Widest, Height)};
      for (int Side = 0; Side < Sides; ++Side) {
        LocatedUpTo = Sides == 1 ? LocatedUpTo : 0;
        Visit(Side, Down, Across,
              View<double>{Work.begin(), Down.size(), Across.size(), 1, Down.size(), {}, false});
      }
    }
  }

  /// Pairs the lower part of a block with its entries of S.
  template <class Visitor>
  void forEachTarget(double *S, int Side, Range Across, const View<double> &Block, Visitor Visit) {
    const int *Rows = Closed.indices(First) - 1;
    for (Index K = Across.Begin; K < Across.End; ++K) {
      const Line &Target = Closed.Lines[Rows[K]];
      if (Rows[K] >= LocatedUpTo)
        locate(Rows, K);
      double *End = S + Side * Closed.Slots + Target.Slot + Target.Count;
      double *Own = Block.column(K - Across.Begin) - Across.Begin;
      for (Index I = K; I < Height; ++I)
        Visit(End[FromEnd[I]], Own[I]);
    }
  }

  /// Fills the lower part of a block from S, and the rest with zeros.
  void gather(double *S, int Side, Range Across, const View<double> &Block) {
    for (Index K = 0; K < Block.Cols; ++K)
      std::fill_n(Block.column(K), K, 0);
    forEachTarget(S, Side, Across, Block, [](double Target, double &Own) { Own = Target; });
  }

  /// Finds the panel's rows from `K` on in the column of that row. Counted from the end, their
  /// places are the same for the rest of its supernode.
  void locate(const int *Rows, Index K) {
    const int *Found = Closed.indices(Rows[K]), *End = Found + Closed.Lines[Rows[K]].Count;
    FromEnd[K] = Found - 1 - End;
    for (Index I = K + 1; I < Height; ++I, ++Found) {
      if (Found == End || *Found != Rows[I])
        Found = std::lower_bound(Found, End, Rows[I]);
      if (Found == End || *Found != Rows[I])
        stop("the pattern of a sparse factor lacks entries that elimination fills");
      FromEnd[I] = Found - End;
    }
    LocatedUpTo = SupernodeEnd[Rows[K]];
  }

  const Pattern &Closed;
  const int Sides;
  Array<int> SupernodeEnd;
  Array<Range> Panels;
  /// A block, then both copies of each side, with `Room` entries each.
  Array<double> Work;
  Index Room = 0;
  Array<Index> FromEnd;

  // The current panel.
  Index First = 0, Width = 0, Height = 0;
  /// `FromEnd` holds for the columns before this one.
  Index LocatedUpTo = 0;
};

} // namespace ligase::rt::sparse

#endif
