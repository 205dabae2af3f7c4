// The derivative of a matrix's factors by its values.
#ifndef LIGASE_RUNTIME_SPARSE_FACTORMAP_H
#define LIGASE_RUNTIME_SPARSE_FACTORMAP_H

#include "sparse/Elimination.h"
#include "sparse/Maps.h"

namespace ligase::rt::sparse {

/// The array S in which a factorisation's elimination runs. See Elimination.h.
///
/// A library drops the entries of L and U that are zero, although they have derivatives. So the
/// pattern of an LU factorisation is found again, from the matrix and its transpose.
class EliminationLayout : public Handle {
public:
  explicit EliminationLayout(Factors *Of) : Handle(), Of(Of) {
    const Index Order = Of->order();
    const Array<int> RowPlaces(Order), ColumnPlaces(Order), BlockEnds(Order);
    for (Index K = 0, Next = 1; K < Order; ++K) {
      RowPlaces[Of->PivotRows[K]] = ColumnPlaces[Of->PivotColumns[K]] = int(K);
      Next += !Of->Blocks.empty() && K == Of->Blocks[Next];
      BlockEnds[K] = Of->Blocks.empty() ? int(Order) : Of->Blocks[Next];
    }
    const auto ForEachEntry = [&](auto Visit) {
      for (const Entry &Each : Of->Matrix)
        if (const int I = RowPlaces[Each.Row], J = ColumnPlaces[Each.Column]; J < BlockEnds[I])
          Visit(I, J, Each.Slot);
    };
    if (!Of->isSymmetric()) {
      Entries Folded;
      ForEachEntry(
          [&](int I, int J, Index) { Folded.append({std::max(I, J), std::min(I, J), 0}); });
      Closure = Pattern::closureOf(Order, EntryIndex(Folded));
    }
    ForEachEntry([&](int I, int J, Index Slot) {
      if (I >= J)
        Inputs.append({pattern().slot(I, J), Slot, 1 / Of->scale(I)});
      if (I <= J && !Of->isSymmetric())
        Inputs.append({pattern().Slots + pattern().slot(J, I), Slot, 1 / Of->scale(I)});
    });
    if (!Of->isSymmetric())
      findUnits();
  }

  const Pattern &pattern() const { return Of->isSymmetric() ? Of->Lower : Closure; }
  int sides() const { return Of->isSymmetric() ? 1 : 2; }
  Index size() const { return sides() * pattern().Slots; }

  /// Visits each side's part of each column.
  template <class Visitor> void forEachLine(Visitor Visit) const {
    for (Index Side = 0; Side < size(); Side += pattern().Slots)
      for (const Line &Each : pattern().Lines)
        Visit(Line{Side + Each.Slot, Each.Start, Each.Count});
  }

  Elimination elimination() const { return {pattern(), sides(), factors(), hasRoots()}; }

  /// Writes S as the elimination leaves it.
  void fill(double *S) const {
    Index Count = 0;
    forEachLine([&](Line Own) {
      const Index J = Count++ % Of->order();
      const double Diagonal = Of->Middle.empty() ? Of->upper().Diagonal[J] : Of->Middle[J];
      S[Own.Slot - 1] = hasRoots() ? Diagonal * Diagonal : Diagonal;
      for (Index At = Own.Slot; At < Own.Slot + Own.Count; ++At)
        S[At] = factors()[At] * Diagonal;
    });
  }

  /// From the matrix's values to S before the elimination.
  MoveMap inputs() const { return MoveMap({Inputs.begin(), Inputs.size()}); }

private:
  bool hasRoots() const { return Of->isSymmetric() && Of->Middle.empty(); }
  const double *factors() const { return (Of->isSymmetric() ? Of->Lower.Values : Units).begin(); }

  /// L and U' of an LU factorisation as unit triangles, laid out like S.
  void findUnits() {
    Units = Array<double>(size());
    const Array<Index> Next(Of->order());
    for (const Triangle *Side : {&Of->Lower, &Of->Upper}) {
      double *To = &Units[Side == &Of->Upper ? Closure.Slots : 0];
      std::fill(Next.begin(), Next.end(), 0);
      Side->forEachEntry([&](Index I, Index J, Index Slot) {
        if (Side->Values[Slot] == 0)
          return;
        // The entries of a column mostly come in order.
        const Line &Own = Closure.Lines[J];
        const bool IsNext = Next[J] < Own.Count && Closure.indices(J)[Next[J]] == I;
        Next[J] = 1 + (IsNext ? Next[J] : Closure.slot(I, J) - Own.Slot);
        To[Own.Slot + Next[J] - 1] =
            Side->Values[Slot] / (Side->Diagonal.empty() ? 1 : Side->Diagonal[J]);
      });
    }
  }

  const Shared<Factors> Of;
  Pattern Closure;
  Array<Move> Inputs;
  Array<double> Units;
};

/// From dA to dS, which are both laid out like S.
struct EliminationMap : AddingMap<EliminationMap> {
  explicit EliminationMap(EliminationLayout *Of) : AddingMap(Of->size(), Of->size()), Of(Of) {}

  void addTangent(const double *From, double *To) const { add(From, To, &Elimination::runTangent); }
  void addAdjoint(const double *To, double *From) const { add(To, From, &Elimination::runAdjoint); }

private:
  void add(const double *Source, double *Target, void (Elimination::*Run)(double *)) const {
    const Array<double> S(Source, Outputs);
    (Of->elimination().*Run)(S.begin());
    for (Index At = 0; At < Outputs; ++At)
      Target[At] += S[At];
  }

  const Shared<EliminationLayout> Of;
};

struct EliminationForm : TrilinearForm {
  explicit EliminationForm(EliminationLayout *Layout) : TrilinearForm(), Of(Layout) {
    Contract = [](TrilinearForm *Self, Index To, double *const Arrays[3]) {
      const EliminationLayout &Own = *static_cast<EliminationForm *>(Self)->Of;
      EliminationTerms(Own.pattern(), Own.sides()).addContraction(To, Arrays);
    };
  }

  const Shared<EliminationLayout> Of;
};

/// To the values of a symmetric matrix's factor, L L' or L with D on its diagonal.
struct CholeskyMap : AddingMap<CholeskyMap> {
  explicit CholeskyMap(Factors *Of) : AddingMap(Of->Values.size(), Of->Lower.Slots), Of(Of) {}

  void addTangent(const double *Values, double *Factor) const {
    const EliminationLayout Layout(Of);
    const Array<double> S(Outputs);
    Layout.inputs().addTangent(Values, S.begin());
    Layout.elimination().runTangent(S.begin());
    forEachSlope([&](Index To, Index From, double Slope) { Factor[To] += Slope * S[From]; });
  }

  void addAdjoint(const double *Factor, double *Values) const {
    const EliminationLayout Layout(Of);
    const Array<double> S(Outputs);
    forEachSlope([&](Index To, Index From, double Slope) { S[From] += Slope * Factor[To]; });
    Layout.elimination().runAdjoint(S.begin());
    Layout.inputs().addAdjoint(S.begin(), Values);
  }

private:
  /// The derivatives of l = s / d, where d is the pivot or its root.
  template <class Visitor> void forEachSlope(Visitor Visit) const {
    const Triangle &L = Of->Lower;
    for (Index J = 0; J < L.order(); ++J) {
      const Index Pivot = L.diagonal(J);
      const double Inverse = 1 / L.Values[Pivot], Slope = Of->Middle.empty() ? Inverse / 2 : 1;
      Visit(Pivot, Pivot, Slope);
      for (Index At = Pivot + 1; At <= Pivot + L.Lines[J].Count; ++At)
        Visit(At, At, Inverse), Visit(At, Pivot, -L.Values[At] * Inverse * Slope);
    }
  }

  const Shared<Factors> Of;
};

/// To the diagonal of U in an LU factorisation, with the scales of the rows taken as fixed.
struct PivotMap : AddingMap<PivotMap> {
  explicit PivotMap(Factors *Of) : AddingMap(Of->Values.size(), Of->order()), Of(Of) {}

  void addTangent(const double *Values, double *Pivots) const {
    const EliminationLayout Layout(Of);
    const Array<double> S(Layout.size());
    Layout.inputs().addTangent(Values, S.begin());
    Layout.elimination().runTangent(S.begin());
    for (Index K = 0; K < Outputs; ++K)
      Pivots[K] += S[Layout.pattern().diagonal(K)];
  }

  void addAdjoint(const double *Pivots, double *Values) const {
    const EliminationLayout Layout(Of);
    const Array<double> S(Layout.size());
    for (Index K = 0; K < Outputs; ++K)
      S[Layout.pattern().diagonal(K)] = Pivots[K];
    Layout.elimination().runAdjoint(S.begin());
    Layout.inputs().addAdjoint(S.begin(), Values);
  }

private:
  const Shared<Factors> Of;
};

/// To the scales of the rows, which are the sums of the entries' sizes or else the largest sizes.
inline MoveMap *createScaleMap(const Factors &Of) {
  const Array<double> Sums(Of.order());
  const Array<int> Places(Of.order());
  for (const Entry &Each : Of.Matrix)
    Sums[Each.Row] += fabs(Of.Values[Each.Slot]);
  bool AreSums = true;
  for (Index K = 0; K < Of.order(); ++K) {
    const double Sum = Sums[Of.PivotRows[K]];
    AreSums &= Sum == 0 || fabs(Sum - Of.scale(K)) <= 0x1p-40 * Sum;
    Places[Of.PivotRows[K]] = int(K);
  }
  const Array<const Entry *> Largest(Of.order());
  for (const Entry &Each : Of.Matrix)
    if (const Entry *&Best = Largest[Each.Row];
        !Best || fabs(Of.Values[Each.Slot]) > fabs(Of.Values[Best->Slot]))
      Best = &Each;
  Array<Move> Moves;
  for (const Entry &Each : Of.Matrix)
    if (const double Value = Of.Values[Each.Slot];
        Value != 0 && (AreSums || Largest[Each.Row] == &Each))
      Moves.append({Places[Each.Row], Each.Slot, copysign(1, Value)});
  return create<MoveMap>(std::move(Moves));
}

} // namespace ligase::rt::sparse

#endif
