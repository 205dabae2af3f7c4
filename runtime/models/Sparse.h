// The derivatives that the models of sparse solvers share.
//
// The library computes every value. The code here, which the engine differentiates, only gives
// those values their derivatives. First derivatives come from the linear maps of sparse/Maps.h.
#ifndef LIGASE_RUNTIME_MODELS_SPARSE_H
#define LIGASE_RUNTIME_MODELS_SPARSE_H

#include "Underived.h"
#include "handles/Unseen.h"
#include "sparse/FactorMap.h"

namespace ligase::rt::sparse {

/// False in an inactive function, where a model only calls its library.
LIGASE_INLINE bool isDerived() { return __ligase_order() > 0; }

/// An array of the model's own, which starts as zeros.
class Reals {
public:
  LIGASE_INLINE explicit Reals(Index Size)
      : First(static_cast<double *>(calloc(size_t(Size) + 1, sizeof(double)))) {
    if (!First)
      abort();
  }
  /// A packed copy of a matrix.
  LIGASE_INLINE Reals(const double *From, Index Rows, Index Columns = 1, Index Step = 0)
      : Reals(Rows * Columns) {
    for (Index J = 0; J < Columns; ++J)
      for (Index I = 0; I < Rows; ++I)
        First[I + J * Rows] = From[I + J * Step];
  }
  Reals(const Reals &) = delete;
  Reals &operator=(const Reals &) = delete;
  LIGASE_INLINE ~Reals() { free(First); }

  LIGASE_INLINE operator double *() const { return First; }

private:
  double *const First;
};

/// Visits the items of the array that `Make()` returns, which runs unseen.
template <class Maker, class Visitor> LIGASE_INLINE void forEachOf(Maker Make, Visitor Visit) {
  using Items = decltype(Make());
  Items *All = unseen([=] { return new (checked(malloc(sizeof(Items)))) Items(Make()); });
  auto *First = unseen([=] { return All->begin(); });
  for (Index At = 0, Count = unseen([=] { return All->size(); }); At < Count; ++At)
    Visit(First[At]);
  changes(First);
  unseen([=] { All->~Items(), free(All); });
}

/// The slots of one product in a sum of them.
struct Term {
  Index To, Left, Right;
};

template <class Maker>
LIGASE_INLINE void addProducts(double *To, const double *Left, const double *Right, Maker Terms) {
  forEachOf(Terms, [=](const Term &Each) { To[Each.To] += Left[Each.Left] * Right[Each.Right]; });
}

/// Adds the derivatives of a packed matrix to those of one that has the same values.
LIGASE_INLINE void passDerivatives(const double *From, double *To, Index Rows, Index Columns = 1,
                                   Index Step = 0) {
  addDerivative(From, To, [=] { return create<CopyMap>(Rows, Columns, Rows, Step); });
}

/// Makes the derivatives of `To` NaN where they matter, or stops the program with a `Refusal`.
LIGASE_INLINE void loseDerivatives(const double *From, Index Inputs, double *To, Index Outputs,
                                   const char *Refusal = nullptr) {
  addDerivative(From, To, [=] {
    return From && To && Inputs > 0 ? create<UnknownMap>(Inputs, Outputs, Refusal) : nullptr;
  });
}

LIGASE_INLINE void drop(Handle *Used) {
  unseen([=] { release(Used); });
}

LIGASE_INLINE double *valuesOf(Factors *Of) {
  return unseen([=] { return Of->Values.begin(); });
}

LIGASE_INLINE Index countOf(Factors *Of) {
  return unseen([=] { return Of->Values.size(); });
}

/// The library is about to free a factorisation.
template <class Object> void forget(Object *const *Handle) {
  if (Handle)
    __ligase_forget_handle(*Handle);
}

/// Replaces the packed right-hand sides `X` by their solutions. Those are at `Known` if the library
/// has found them. The system's matrix has the `Values`. Drops the caller's use of the system.
///
/// With A and x as constants, dx = inv(A) (db - dA x). Each Newton step x += inv(A) (b - A x)
/// leaves the value alone and makes one more order of derivatives right.
LIGASE_INLINE void solveWithDerivatives(System *By, const double *Values, double *X, Index Rows,
                                        Index Columns, const double *Known, Index KnownStep) {
  const Reals Given(X, Rows * Columns);
  renew(X, Rows * Columns);
  unseen([=] {
    for (Index J = 0; J < Columns; ++J)
      Known ? void(std::copy_n(Known + J * KnownStep, Rows, X + J * Rows))
            : By->solve(X + J * Rows, false);
  });
  const auto ListEntries = [=] {
    Entries All;
    By->forEachEntry([&](Index I, Index J, Index Slot) { All.append({int(I), int(J), Slot}); });
    return All;
  };
  // Without the matrix's entries the solution is linear, and one step is all.
  const Index Steps = unseen([=] { return By->slots(); }) > 0 ? __ligase_order() : 1;
  for (Index Step = 0; Step < Steps; ++Step) {
    const Reals Residual(Given, Rows * Columns);
    if (Step == 0)
      addDerivative(Values, Residual,
                    [=] { return By->slots() > 0 ? create<ProductMap>(By, X) : nullptr; });
    else
      forEachOf(ListEntries, [&](const Entry &Each) {
        const double Value = Each.Slot == Entry::One ? 1 : Values[Each.Slot];
        for (Index Top = 0; Top < Rows * Columns; Top += Rows)
          Residual[Top + Each.Row] -= Value * X[Top + Each.Column];
      });
    addDerivative(Residual, X, [=] { return create<InverseMap>(By); });
  }
  drop(By);
}

/// Gives the result S of the elimination its derivatives of every order. Then it visits the number
/// of each column, with S and the column's place there.
///
/// S solves A = S + T(S), where T has all that the elimination subtracts. Its Newton steps are like
/// those of a solution.
template <class Visitor> LIGASE_INLINE void eliminateWithDerivatives(Factors *Of, Visitor Visit) {
  auto *Layout = unseen([=] { return create<EliminationLayout>(Of); });
  const Index Size = unseen([=] { return Layout->size(); });
  const auto ListLines = [=] {
    Array<Line> All;
    Layout->forEachLine([&](Line Each) { All.append(Each); });
    return All;
  };
  const Reals Result(Size);
  double *S = Result;
  renew(S, Size);
  unseen([=] { Layout->fill(S); });
  for (Index Step = 0; Step < __ligase_order(); ++Step) {
    const Reals Residual(Size);
    addDerivative(valuesOf(Of), Residual, [=] { return create<MoveMap>(Layout->inputs()); });
    if (Step > 0) {
      const Reals Multipliers(Size);
      forEachOf(ListLines, [&](const Line &Own) {
        const Index First = Own.Slot, End = First + Own.Count;
        const double Scale = -1 / S[First - 1];
        Residual[First - 1] -= S[First - 1];
        for (Index At = First; At < End; ++At)
          Residual[At] -= S[At], Multipliers[At] = Scale * S[At];
      });
      auto *Form = unseen([=] { return create<EliminationForm>(Layout); });
      __ligase_contract_form(Form, Size, false, 0, Residual, 1, Multipliers, S);
      drop(Form);
    }
    addDerivative(Residual, S, [=] { return create<EliminationMap>(Layout); });
  }
  const Index Order = unseen([=] { return Of->order(); });
  Index Count = 0;
  forEachOf(ListLines, [&](const Line &Own) {
    if (Count < Order)
      Visit(Count++, S, Own);
  });
  drop(Layout);
}

} // namespace ligase::rt::sparse

/// Declares a function of a library, and defines its model as the statements at the end. In those,
/// `Call()` is the library's own call, to be run unseen.
#define LIGASE_AROUND(Result, Name, Typed, Names, ...)                                             \
  extern "C" Result Name Typed;                                                                    \
  LIGASE_MODEL(Result, Name) Typed {                                                               \
    const auto Call = [=] { return Name Names; };                                                  \
    __VA_ARGS__;                                                                                   \
  }

#endif
