// The derivative of Gaussian elimination with given pivots, on a closed pattern.
//
// Elimination turns A into S in place, by s(i,k) -= s(i,j) s(j,k) / s(j,j) for each j before i and
// k. Every kind of factor is S with its columns or rows scaled. Let l and u be column j of the unit
// triangles L and U'. Then step j has the tangent
//
//   p = ds(:,j) - l ds(j,j) / 2;   q = ds(j,:) - u ds(j,j) / 2;   dS -= p u' + l q'.
//
// S is kept as two *sides*, its lower triangle and its transposed upper one, which both have the
// diagonal. A symmetric matrix has one side, which serves as both. The steps of a supernode run
// together as dense products, so each mode takes twice the flops of the factorisation.
#ifndef LIGASE_RUNTIME_SPARSE_ELIMINATION_H
#define LIGASE_RUNTIME_SPARSE_ELIMINATION_H

#include "linalg/own/Products.h"
#include "sparse/Triangle.h"

namespace ligase::rt::sparse {

class Elimination {
public:
  /// `Factors` has each side's unit triangle, one after the other. If `HasRoots`, each column is
  /// multiplied by its entry on the diagonal, as in L L'.
  Elimination(const Pattern &Closed, int Sides, const double *Factors, bool HasRoots)
      : Closed(Closed), Sides(Sides), Factors(Factors), HasRoots(HasRoots),
        SupernodeEnd(Closed.order()) {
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

  /// Replaces dA by dS. The array has one side after the other.
  void runTangent(double *S) {
    for (const Range Columns : Panels) {
      pack(Columns);
      for (Index C = 0; C < Width; ++C) {
        for (int Side = 0; Side < Sides; ++Side) {
          const double *Own = column(S, Side, C), *L = units(Side, C);
          double *P = halves(Side, C);
          for (Index I = C + 1; I < Height; ++I)
            P[I] = Own[I] - L[I] * (Own[C] / 2);
        }
        for (int Side = 0; Side < Sides; ++Side)
          for (Index K = C + 1; K < Width; ++K) {
            double *Later = column(S, Side, K);
            const double *P = halves(Side, C), *L = units(Side, C);
            const double U = units(other(Side), C)[K], Q = halves(other(Side), C)[K];
            for (Index I = K; I < Height; ++I)
              Later[I] -= P[I] * U + L[I] * Q;
          }
      }
      forEachBlockBelow([&](int Side, Range Down, Range Across, const View<double> &Block) {
        std::fill_n(Block.Data, Block.Rows * Block.Cols, 0);
        own::addProduct(Block, 1.0, halvesIn(Side, Down),
                        unitsIn(other(Side), Across).transposed());
        own::addProduct(Block, 1.0, unitsIn(Side, Down),
                        halvesIn(other(Side), Across).transposed());
        forEachTarget(S, Side, Across, Block, [](double &Target, double Own) { Target -= Own; });
      });
    }
  }

  /// The transpose of `runTangent`.
  void runAdjoint(double *S) {
    for (Index Left = Panels.size(); Left-- > 0;) {
      pack(Panels[Left]);
      for (int Side = 0; Side < Sides; ++Side)
        std::fill_n(halves(Side, 0), Height * Width, 0);
      forEachBlockBelow([&](int Side, Range Down, Range Across, const View<double> &Block) {
        for (Index K = 0; K < Block.Cols; ++K)
          std::fill_n(Block.column(K), K, 0);
        forEachTarget(S, Side, Across, Block, [](double Target, double &Own) { Own = Target; });
        own::addProduct(halvesIn(Side, Down), -1.0, Block, unitsIn(other(Side), Across));
        own::addProduct(halvesIn(other(Side), Across), -1.0, Block.transposed(),
                        unitsIn(Side, Down));
      });
      for (Index C = Width; C-- > 0;) {
        for (int Side = 0; Side < Sides; ++Side)
          for (Index K = C + 1; K < Width; ++K) {
            const double *Later = column(S, Side, K), U = units(other(Side), C)[K];
            double *P = halves(Side, C);
            for (Index I = K; I < Height; ++I)
              P[I] -= Later[I] * U;
            halves(other(Side), C)[K] -= dotFrom(K, Later, units(Side, C));
          }
        for (int Side = 0; Side < Sides; ++Side) {
          double *Own = column(S, Side, C);
          const double *P = halves(Side, C);
          for (Index I = C + 1; I < Height; ++I)
            Own[I] += P[I];
          Own[C] -= dotFrom(C + 1, P, units(Side, C)) / 2;
        }
      }
    }
  }

private:
  /// The most columns in a *panel*, which is a part of a supernode, and in a block that it updates.
  static constexpr Index Widest = 48;

  int other(int Side) const { return Sides - 1 - Side; }

  // A column of the current panel, by the panel's own numbers: of l or u, of p or q, and of S.

  double *units(int Side, Index C) const { return &Work[(1 + Side) * Room + C * Height]; }
  double *halves(int Side, Index C) const { return units(Sides + Side, C); }
  template <class T> T *column(T *S, int Side, Index C) const {
    return S + Side * Closed.Slots + Closed.diagonal(First + C) - C;
  }

  View<double> unitsIn(int Side, Range Rows) const {
    return {units(Side, 0) + Rows.Begin, Rows.size(), Width, 1, Height, {}, false};
  }
  View<double> halvesIn(int Side, Range Rows) const { return unitsIn(Sides + Side, Rows); }

  double dotFrom(Index Top, const double *X, const double *Y) const {
    return detail::sumOfProducts(Height - Top, X + Top, 1, false, Y + Top, 1);
  }

  void pack(Range Columns) {
    First = Columns.Begin, Width = Columns.size(), Height = Closed.Lines[First].Count + 1;
    LocatedUpTo = 0;
    for (int Side = 0; Side < Sides; ++Side)
      for (Index C = 0; C < Width; ++C) {
        const double *Own = column(Factors, Side, C), Scale = HasRoots ? 1 / Own[C] : 1;
        double *L = units(Side, C);
        for (Index I = C + 1; I < Height; ++I)
          L[I] = Own[I] * Scale;
      }
  }

  /// Cuts the triangle that the panel updates into blocks of columns, and lends room for each.
  template <class Visitor> void forEachBlockBelow(Visitor Visit) {
    for (Index Top = Width; Top < Height; Top += Widest) {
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
  const double *const Factors;
  const bool HasRoots;
  Array<int> SupernodeEnd;
  Array<Range> Panels;
  /// A block, then l and u, then p and q, with `Room` entries each.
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
