// The runtime's copy of a library's factorisation, and the systems that it solves.
//
// A reverse sweep needs the factors after the program has freed or replaced them, perhaps in code
// that Ligase cannot see. So it borrows the library's only if that cannot happen.
#ifndef LIGASE_RUNTIME_SPARSE_FACTORS_H
#define LIGASE_RUNTIME_SPARSE_FACTORS_H

#include "sparse/Triangle.h"

#include <math.h>

namespace ligase::rt::sparse {

/// With rows and columns in their order, and the rows scaled, a matrix is L D U + F. F is above the
/// blocks on the diagonal, and L and U are within them.
struct Factors : Handle {
  Factors(Kind Own, Index Order) : Handle(), Order(Order) { Is = Own; }
  Factors(const Factors &) = delete;
  Factors &operator=(const Factors &) = delete;
  ~Factors() {
    if (IsOwner)
      Lender->Free(Key);
  }

  /// What a library does with the object at `Key`, if it never changes one.
  struct Loan {
    void (*Solve)(void *Key, double *X, bool IsTransposed);
    void (*Extract)(void *Key, Factors &To);
    void (*Free)(void *Key);
  };

  /// With a lender, the triangles and the orders are empty until `complete` is called.
  const Loan *Lender = nullptr;
  /// The program has freed the lender's object, which is to be done with this one.
  bool IsOwner = false;

  void complete() {
    const Holding Turn(Lender ? &Completion : nullptr);
    if (isBorrowed())
      Lender->Extract(Key, *this), __atomic_store_n(&IsComplete, true, __ATOMIC_RELEASE);
  }
  bool isBorrowed() const { return Lender && !__atomic_load_n(&IsComplete, __ATOMIC_ACQUIRE); }

  Triangle Lower;
  /// U', unless the matrix is symmetric.
  Triangle Upper;
  /// D, unless a triangle has a diagonal.
  Array<double> Middle;
  /// F by columns, and the bounds of the blocks. They are empty if there is one block.
  Triangle Coupling;
  Array<int> Blocks;
  /// The row and the column of the matrix that each pivot is in.
  Array<int> PivotRows, PivotColumns;
  /// What the row of each pivot was divided by. Empty if there is no scaling.
  Array<double> Scales;
  /// False if the scales are all 1 whatever the matrix is.
  bool HasScales = true;
  /// The library takes small pivots to save fill, and makes up for that by refining its solutions.
  bool IsRefined = false;

  /// The matrix, if Ligase saw it factored. A model copies the values in, so they have derivatives.
  Entries Matrix;
  Array<double> Values;

  /// The library's solution for a fixed right-hand side, which tells its object from a later one at
  /// the same address.
  Array<double> Witness;

  Index order() const { return Order; }
  bool isSymmetric() const { return Is == Kind::CholeskyFactors; }
  const Triangle &upper() const { return isSymmetric() ? Lower : Upper; }
  double scale(Index K) const { return Scales.empty() ? 1 : Scales[K]; }

  /// Replaces b by inv(A) b, or by inv(A') b.
  void solve(double *X, bool IsTransposed) const {
    if (isBorrowed())
      return Lender->Solve(Key, X, IsTransposed);
    const Index Count = Blocks.empty() ? 1 : Blocks.size() - 1;
    const Array<double> Y(Order);
    for (Index K = 0; K < Order; ++K)
      Y[K] = IsTransposed ? X[PivotColumns[K]] : X[PivotRows[K]] / scale(K);
    for (Index Step = 0; Step < Count; ++Step) {
      const Index At = IsTransposed ? Step : Count - 1 - Step;
      const Range Block = Blocks.empty() ? Range{0, Order} : Range{Blocks[At], Blocks[At + 1]};
      if (IsTransposed)
        forEachCoupling(Block, [&](Index I, Index J, double F) { Y[J] -= F * Y[I]; });
      (IsTransposed ? upper() : Lower).solve(Y.begin(), false, Block);
      divideByMiddle(Y.begin());
      (IsTransposed ? Lower : upper()).solve(Y.begin(), true, Block);
      if (!IsTransposed)
        forEachCoupling(Block, [&](Index I, Index J, double F) { Y[I] -= F * Y[J]; });
    }
    for (Index K = 0; K < Order; ++K)
      IsTransposed ? X[PivotRows[K]] = Y[K] / scale(K) : X[PivotColumns[K]] = Y[K];
  }

  void divideByMiddle(double *X) const {
    for (Index K = 0; K < Middle.size(); ++K)
      X[K] /= Middle[K];
  }

private:
  template <class Visitor> void forEachCoupling(Range Block, Visitor Visit) const {
    for (Index J = Block.Begin; !Blocks.empty() && J < Block.End; ++J)
      for (Index At = 0; At < Coupling.Lines[J].Count; ++At)
        Visit(Coupling.indices(J)[At], J, Coupling.Values[Coupling.Lines[J].Slot + At]);
  }

  const Index Order;
  bool IsComplete = false;
  static inline SpinLock Completion __asm__("__ligase_completion_lock");
};

/// The right-hand side of a witness. It has no structure that a matrix might share.
inline Array<double> witnessSide(Index Order) {
  Array<double> Side(Order);
  uint64_t State = 1;
  for (double &Each : Side)
    Each =
        0.5 + double((State = State * 6364136223846793005U + 1442695040888963407U) >> 11) * 0x1p-53;
  return Side;
}

/// Subtracts A x from `Residual`, and returns how far that is from zero, relative to its terms.
inline double subtractProduct(const Entries &Matrix, const double *Values, bool IsTransposed,
                              const double *X, const Array<double> &Residual) {
  const Array<double> Sizes(Residual.size());
  std::transform(Residual.begin(), Residual.end(), Sizes.begin(),
                 [](double Each) { return fabs(Each); });
  for (const Entry &Each : Matrix) {
    const Index I = IsTransposed ? Each.Column : Each.Row, J = Each.Row + Index(Each.Column) - I;
    const double Term = Values[Each.Slot] * X[J];
    Residual[I] -= Term, Sizes[I] += fabs(Term);
  }
  double Error = 0;
  for (Index I = 0; I < Sizes.size(); ++I)
    Error = fabs(Residual[I]) > Error * Sizes[I] ? fabs(Residual[I]) / Sizes[I] : Error;
  return Error;
}

/// A factorised matrix, or one of the factors of a symmetric one, with some right-hand sides.
struct System : Handle {
  /// The slots of the last two are those of `Factors::Lower`.
  enum class Piece : uint8_t { Whole, Permutation, Lower, Middle };

  System(Factors *Of, Piece Part, bool IsTransposed, Index Columns)
      : Handle(), Of(Of), Part(Part), IsTransposed(IsTransposed), Columns(Columns) {}

  const Shared<Factors> Of;
  const Piece Part;
  const bool IsTransposed;
  const Index Columns;

  Index order() const { return Of->order(); }
  Index slots() const {
    return Part == Piece::Whole         ? Of->Values.size()
           : Part == Piece::Permutation ? 0
                                        : Of->Lower.Slots;
  }

  /// Visits a row, a column and a slot. A whole matrix that was not seen has none.
  template <class Visitor> void forEachEntry(Visitor Visit) const {
    const auto Turned = [&](Index I, Index J, Index Slot) {
      Visit(IsTransposed ? J : I, IsTransposed ? I : J, Slot);
    };
    if (Part == Piece::Whole) {
      for (const Entry &Each : Of->Matrix)
        Turned(Each.Row, Each.Column, Each.Slot);
      return;
    }
    const bool HasDiagonal = Part == (Of->Middle.empty() ? Piece::Lower : Piece::Middle);
    for (Index K = 0; K < order(); ++K)
      Turned(Part == Piece::Permutation ? Of->PivotRows[K] : K, K,
             HasDiagonal ? Of->Lower.diagonal(K) : Entry::One);
    if (Part == Piece::Lower)
      Of->Lower.forEachEntry(Turned);
  }

  /// Solves for one column by the system, or by its transpose.
  void solve(double *X, bool IsAdjoint) const {
    const bool Transposes = IsTransposed != IsAdjoint;
    if (Part == Piece::Whole)
      return solveWhole(X, Transposes);
    if (Part == Piece::Lower)
      return Of->Lower.solve(X, Transposes, {0, order()});
    if (Part == Piece::Middle)
      return Of->divideByMiddle(X);
    const Array<double> Given(X, order());
    for (Index K = 0; K < order(); ++K)
      Transposes ? X[Of->PivotRows[K]] = Given[K] : X[K] = Given[Of->PivotRows[K]];
  }

private:
  void solveWhole(double *X, bool Transposes) const {
    if (!Of->IsRefined || Of->Matrix.empty())
      return Of->solve(X, Transposes);
    constexpr int MostRefinements = 2;
    const Array<double> Given(X, order());
    Of->solve(X, Transposes);
    for (int Step = 0; Step < MostRefinements; ++Step) {
      const Array<double> Residual(Given.begin(), order());
      if (subtractProduct(Of->Matrix, Of->Values.begin(), Transposes, X, Residual) < 0x1p-46)
        return;
      Of->solve(Residual.begin(), Transposes);
      for (Index K = 0; K < order(); ++K)
        X[K] += Residual[K];
    }
  }
};

} // namespace ligase::rt::sparse

#endif
