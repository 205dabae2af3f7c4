// The linear maps that the derivatives of sparse matrices are made of.
//
// Each adds to its output, and leaves its input alone. A model applies them with `addDerivative`.
#ifndef LIGASE_RUNTIME_SPARSE_MAPS_H
#define LIGASE_RUNTIME_SPARSE_MAPS_H

#include "sparse/Factors.h"

namespace ligase::rt::sparse {

/// `Derived` has `addTangent(from, to)` and its transpose `addAdjoint(to, from)`. Neither runs on
/// zeros, which keeps the NaNs of an unused call to itself.
template <class Derived> class AddingMap : public LinearMap {
  friend Derived;

  AddingMap(Index Inputs, Index Outputs) : LinearMap(), Inputs(Inputs), Outputs(Outputs) {
    OfInput = {0, Inputs * Index(sizeof(double))}, OfOutput = {0, Outputs * Index(sizeof(double))};
    Apply = [](LinearMap *Map, MapUse Use, void *Source, void *Target) {
      const auto &Self = *static_cast<Derived *>(Map);
      const auto *From = static_cast<const double *>(Source);
      if (Use == MapUse::Tangent && From && !areZero(From, Self.Inputs))
        Self.addTangent(From, static_cast<double *>(Target));
      else if (Use == MapUse::Adjoint && Target && !areZero(From, Self.Outputs))
        Self.addAdjoint(From, static_cast<double *>(Target));
    };
  }

  const Index Inputs, Outputs;
};

/// A matrix goes from one array to another, each with its own distance between columns.
struct CopyMap : AddingMap<CopyMap> {
  CopyMap(Index Rows, Index Columns, Index FromStep, Index ToStep)
      : AddingMap(Columns ? (Columns - 1) * FromStep + Rows : 0,
                  Columns ? (Columns - 1) * ToStep + Rows : 0),
        Rows(Rows), Columns(Columns), FromStep(FromStep), ToStep(ToStep) {}

  void addTangent(const double *From, double *To) const { add(From, FromStep, To, ToStep); }
  void addAdjoint(const double *To, double *From) const { add(To, ToStep, From, FromStep); }

private:
  void add(const double *Source, Index SourceStep, double *Target, Index TargetStep) const {
    for (Index J = 0; J < Columns; ++J)
      for (Index I = 0; I < Rows; ++I)
        Target[I + J * TargetStep] += Source[I + J * SourceStep];
  }

  const Index Rows, Columns, FromStep, ToStep;
};

struct Move {
  Index To, From;
  double Weight;
};

struct MoveMap : AddingMap<MoveMap> {
  explicit MoveMap(Array<Move> All)
      : AddingMap(extent(All, &Move::From), extent(All, &Move::To)), Moves(std::move(All)) {}

  void addTangent(const double *From, double *To) const {
    for (const Move &Each : Moves)
      To[Each.To] += Each.Weight * From[Each.From];
  }
  void addAdjoint(const double *To, double *From) const {
    for (const Move &Each : Moves)
      From[Each.From] += Each.Weight * To[Each.To];
  }

private:
  static Index extent(const Array<Move> &All, Index Move::*Side) {
    Index End = 0;
    for (const Move &Each : All)
      End = std::max(End, Each.*Side + 1);
    return End;
  }

  Array<Move> Moves;
};

struct Place {
  Index Row, Column;
};

struct SamePlace {
  Place operator()(Index I, Index J) const { return {I, J}; }
};

/// Each of the entries `To` is the sum of those of `From` at the place `Source(i, j)`.
template <class Finder>
Array<Move> gatherMoves(const Entries &To, const EntryIndex &From, Finder Source) {
  Array<Move> Moves;
  for (const Entry &Target : To) {
    const Place At = Source(Target.Row, Target.Column);
    for (const Entry &Each : From.at(At.Row, At.Column))
      Moves.append({Target.Slot, Each.Slot, 1});
  }
  return Moves;
}

template <class Finder>
MoveMap *createGatherMap(const Entries &To, const EntryIndex &From, Finder Source) {
  return create<MoveMap>(gatherMoves(To, From, Source));
}

/// Every output depends on every input, in a way that is not known. If there is a `Refusal`, the
/// program stops with it. Otherwise the derivatives are NaN.
struct UnknownMap : AddingMap<UnknownMap> {
  UnknownMap(Index Inputs, Index Outputs, const char *Refusal)
      : AddingMap(Inputs, Outputs), Refusal(Refusal) {}

  void addTangent(const double *, double *To) const { std::fill_n(To, Outputs, lost()); }
  void addAdjoint(const double *, double *From) const { std::fill_n(From, Inputs, lost()); }

private:
  double lost() const {
    if (Refusal)
      stop("%s", Refusal);
    return NAN;
  }

  const char *const Refusal;
};

/// For inputs whose outputs a library may have dropped. No seed tells whether a result depends on
/// them, so their adjoints are always NaN. Their tangents have nowhere to go, and must be 0.
struct DroppedMap : LinearMap {
  /// The slots ascend.
  DroppedMap(Array<Index> Dropped, const char *Refusal)
      : LinearMap(), Slots(std::move(Dropped)), Refusal(Refusal) {
    OfInput = {0, (Slots.end()[-1] + 1) * Index(sizeof(double))};
    Apply = [](LinearMap *Self, MapUse Use, void *From, void *To) {
      for (const Index At : static_cast<DroppedMap *>(Self)->Slots)
        if (Use == MapUse::Adjoint && To)
          static_cast<double *>(To)[At] = NAN;
        else if (Use == MapUse::Tangent && From && static_cast<double *>(From)[At] != 0)
          stop("%s", static_cast<DroppedMap *>(Self)->Refusal);
    };
  }

  const Array<Index> Slots;
  const char *const Refusal;
};

/// From the values of a system's matrix to -dA X, for a fixed X.
struct ProductMap : AddingMap<ProductMap> {
  ProductMap(System *Of, const double *X)
      : AddingMap(Of->slots(), Of->order() * Of->Columns), Of(Of), X(X, Outputs) {}

  void addTangent(const double *Values, double *Product) const {
    forEachTerm([&](Index Slot, Index To, double Factor) { Product[To] -= Values[Slot] * Factor; });
  }
  void addAdjoint(const double *Product, double *Values) const {
    forEachTerm([&](Index Slot, Index To, double Factor) { Values[Slot] -= Product[To] * Factor; });
  }

private:
  template <class Visitor> void forEachTerm(Visitor Visit) const {
    for (Index Top = 0; Top < Outputs; Top += Of->order())
      Of->forEachEntry([&](Index I, Index J, Index Slot) {
        if (Slot != Entry::One)
          Visit(Slot, Top + I, X[Top + J]);
      });
  }

  const Shared<System> Of;
  const Array<double> X;
};

/// From B to inv(A) B, for a fixed A.
struct InverseMap : AddingMap<InverseMap> {
  explicit InverseMap(System *Of)
      : AddingMap(Of->order() * Of->Columns, Of->order() * Of->Columns), Of(Of) {}

  void addTangent(const double *From, double *To) const { add(From, To, false); }
  void addAdjoint(const double *To, double *From) const { add(To, From, true); }

private:
  void add(const double *Source, double *Target, bool IsAdjoint) const {
    for (Index Top = 0, Order = Of->order(); Top < Outputs; Top += Order) {
      if (areZero(Source + Top, Order))
        continue;
      const Array<double> Column(Source + Top, Order);
      Of->solve(Column.begin(), IsAdjoint);
      for (Index I = 0; I < Order; ++I)
        Target[Top + I] += Column[I];
    }
  }

  const Shared<System> Of;
};

} // namespace ligase::rt::sparse

#endif
