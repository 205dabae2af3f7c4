// The derivative of Gaussian elimination with given pivots, on a closed pattern.
//
// Elimination turns A into S in place, by s(i,k) -= s(i,j) s(j,k) / s(j,j) for each j before i and
// k. Every kind of factor is S with its columns or rows scaled. Let l and u be column j of the unit
// triangles L and U'. Then step j has the tangent
//
//   p = ds(:,j) - l ds(j,j) / 2;   q = ds(j,:) - u ds(j,j) / 2;   dS -= p u' + l q'.
//
// A symmetric matrix has one side, which serves as both. Each mode takes twice the flops of the
// factorisation.
#ifndef LIGASE_RUNTIME_SPARSE_ELIMINATION_H
#define LIGASE_RUNTIME_SPARSE_ELIMINATION_H

#include "sparse/Panels.h"

namespace ligase::rt::sparse {

/// The first copy of a panel has l and u, and the second p and q.
class Elimination : PanelWalk {
public:
  /// `Factors` has each side's unit triangle. If `HasRoots`, each column is multiplied by its entry
  /// on the diagonal, as in L L'.
  Elimination(const Pattern &Closed, int Sides, const double *Factors, bool HasRoots)
      : PanelWalk(Closed, Sides), Factors(Factors), HasRoots(HasRoots) {}

  /// Replaces dA by dS.
  void runTangent(double *S) {
    for (const Range Columns : Panels) {
      pack(Columns);
      for (Index C = 0; C < Width; ++C) {
        for (int Side = 0; Side < Sides; ++Side) {
          const double *Own = column(S, Side, C), *L = first(Side, C);
          double *P = second(Side, C);
          for (Index I = C + 1; I < Height; ++I)
            P[I] = Own[I] - L[I] * (Own[C] / 2);
        }
        for (int Side = 0; Side < Sides; ++Side)
          for (Index K = C + 1; K < Width; ++K) {
            double *Later = column(S, Side, K);
            const double *P = second(Side, C), *L = first(Side, C);
            const double U = first(other(Side), C)[K], Q = second(other(Side), C)[K];
            for (Index I = K; I < Height; ++I)
              Later[I] -= P[I] * U + L[I] * Q;
          }
      }
      forEachBlock(Width, [&](int Side, Range Down, Range Across, const View<double> &Block) {
        std::fill_n(Block.Data, Block.Rows * Block.Cols, 0);
        own::addProduct(Block, 1.0, secondIn(Side, Down),
                        firstIn(other(Side), Across).transposed());
        own::addProduct(Block, 1.0, firstIn(Side, Down),
                        secondIn(other(Side), Across).transposed());
        forEachTarget(S, Side, Across, Block, [](double &Target, double Own) { Target -= Own; });
      });
    }
  }

  /// The transpose of `runTangent`.
  void runAdjoint(double *S) {
    for (Index Left = Panels.size(); Left-- > 0;) {
      pack(Panels[Left]);
      for (int Side = 0; Side < Sides; ++Side)
        std::fill_n(second(Side, 0), Height * Width, 0);
      forEachBlock(Width, [&](int Side, Range Down, Range Across, const View<double> &Block) {
        gather(S, Side, Across, Block);
        own::addProduct(secondIn(Side, Down), -1.0, Block, firstIn(other(Side), Across));
        own::addProduct(secondIn(other(Side), Across), -1.0, Block.transposed(),
                        firstIn(Side, Down));
      });
      for (Index C = Width; C-- > 0;) {
        for (int Side = 0; Side < Sides; ++Side)
          for (Index K = C + 1; K < Width; ++K) {
            const double *Later = column(S, Side, K), U = first(other(Side), C)[K];
            double *P = second(Side, C);
            for (Index I = K; I < Height; ++I)
              P[I] -= Later[I] * U;
            second(other(Side), C)[K] -= dotFrom(K, Later, first(Side, C));
          }
        for (int Side = 0; Side < Sides; ++Side) {
          double *Own = column(S, Side, C);
          const double *P = second(Side, C);
          for (Index I = C + 1; I < Height; ++I)
            Own[I] += P[I];
          Own[C] -= dotFrom(C + 1, P, first(Side, C)) / 2;
        }
      }
    }
  }

private:
  double dotFrom(Index Top, const double *X, const double *Y) const {
    return detail::sumOfProducts(Height - Top, X + Top, 1, false, Y + Top, 1);
  }

  void pack(Range Columns) {
    enter(Columns);
    for (int Side = 0; Side < Sides; ++Side)
      for (Index C = 0; C < Width; ++C) {
        const double *Own = column(Factors, Side, C), Scale = HasRoots ? 1 / Own[C] : 1;
        double *L = first(Side, C);
        for (Index I = C + 1; I < Height; ++I)
          L[I] = Own[I] * Scale;
      }
  }

  const double *const Factors;
  const bool HasRoots;
};

/// The trilinear form of all that elimination subtracts: the sum of g(i,k) x(i,j) y(k,j) over
/// j < k <= i, and over the sides. `g` and `x` are of one side, and `y` of the other.
class EliminationTerms : PanelWalk {
public:
  using PanelWalk::PanelWalk;

  /// Adds the form's gradient by one of g, x and y to that array.
  void addContraction(Index To, double *const Arrays[3]) {
    for (const Range Columns : Panels) {
      enter(Columns);
      forEachPacked([&](Index Axis, int Side, Index C, double *Packed) {
        const double *Own = column(Arrays[Axis], Side, C);
        for (Index I = 0; I < Height; ++I)
          Packed[I] = I > C && Axis != To ? Own[I] : 0;
      });
      forEachBlock(1, [&](int Side, Range Down, Range Across, const View<double> &Block) {
        const View<double> X = firstIn(Side, Down), Y = secondIn(other(Side), Across);
        if (To != 0) {
          gather(Arrays[0], Side, Across, Block);
          return To == 1 ? own::addProduct(X, 1.0, Block, Y)
                         : own::addProduct(Y, 1.0, Block.transposed(), X);
        }
        std::fill_n(Block.Data, Block.Rows * Block.Cols, 0);
        own::addProduct(Block, 1.0, X, Y.transposed());
        forEachTarget(Arrays[0], Side, Across, Block,
                      [](double &Target, double Own) { Target += Own; });
      });
      forEachPacked([&](Index Axis, int Side, Index C, const double *Packed) {
        double *Own = column(Arrays[Axis], Side, C);
        for (Index I = C + 1; Axis == To && I < Height; ++I)
          Own[I] += Packed[I];
      });
    }
  }

private:
  /// The first copy is of x, and the second of y.
  template <class Visitor> void forEachPacked(Visitor Visit) {
    for (int Side = 0; Side < Sides; ++Side)
      for (Index C = 0; C < Width; ++C)
        Visit(1, Side, C, first(Side, C)), Visit(2, Side, C, second(Side, C));
  }
};

} // namespace ligase::rt::sparse

#endif
