// What the models of UMFPACK and KLU share.
//
// Their objects are opaque, so wherever unseen code may have run, the copy of one is checked by a
// solve. If that gives other bits, the object is a new one, and a constant.
#ifndef LIGASE_RUNTIME_MODELS_SPARSELU_H
#define LIGASE_RUNTIME_MODELS_SPARSELU_H

#include "Sparse.h"

namespace ligase::rt::sparse {

// A `Library` describes one of its objects. It has `key()`, which is the address, `order()`,
// `describe(Factors &)`, which extracts or lends, and `solve(const double *b, double *x)`.

template <class Library> Array<double> witnessOf(const Library &Object) {
  Array<double> Solution(Object.order());
  Object.solve(witnessSide(Object.order()).begin(), Solution.begin());
  return Solution;
}

template <class Library> Factors *copyFactors(const Library &Object, Array<double> Witness) {
  auto *Made = create<Factors>(Handle::Kind::LuFactors, Object.order());
  Object.describe(*Made);
  Made->Witness = std::move(Witness);
  return Made;
}

/// The library's object has been found to be the one that `Of` describes.
LIGASE_INLINE Factors *settle(Factors *Of, const void *Key) {
  if (!__ligase_sees_all())
    unseen([=] { Of->complete(); });
  trust(Key);
  return Of;
}

/// The caller becomes a user.
template <class Library> LIGASE_INLINE Factors *findFactors(Library Object) {
  const bool IsTrusted = isTrusted(Object.key());
  Factors *Of = unseen([=] {
    auto *Found = static_cast<Factors *>(acquire(Object.key(), Handle::Kind::LuFactors));
    if (Found && IsTrusted)
      return Found;
    Array<double> Witness = witnessOf(Object);
    if (Found && Found->Witness.size() == Witness.size() &&
        !memcmp(Found->Witness.begin(), Witness.begin(), size_t(Witness.size()) * sizeof(double)))
      return Found;
    release(Found);
    Found = copyFactors(Object, std::move(Witness));
    adopt(Object.key(), Found);
    return Found;
  });
  return settle(Of, Object.key());
}

/// Copies the factors that the library has just found for a matrix in compressed columns.
template <class Library, class Int>
LIGASE_INLINE Factors *adoptFactors(Library Object, const Int *Starts, const Int *Rows,
                                    const double *Values) {
  Factors *Made = unseen([=] {
    Factors *Own = copyFactors(Object, witnessOf(Object));
    Own->Matrix = entriesOfColumns(Object.order(), integers(Starts), integers(Rows));
    Own->Values = Array<double>(Own->Matrix.size());
    adopt(Object.key(), Own);
    return Own;
  });
  double *Kept = valuesOf(Made);
  for (Index At = 0, Count = countOf(Made); At < Count; ++At)
    Kept[At] = Values[At];
  return settle(Made, Object.key());
}

/// The pivots of a singular matrix have no derivatives. Those must come from a linear map, where an
/// unused infinity does no harm.
LIGASE_INLINE bool isSingular(Factors *Of) {
  return unseen([=] {
    Of->complete();
    return !std::all_of(Of->Upper.Diagonal.begin(), Of->Upper.Diagonal.end(),
                        [](double Each) { return __builtin_isnormal(Each); });
  });
}

/// The library has written something that depends on the matrix, and has no derivative here.
LIGASE_INLINE void loseEntries(Factors *Of, double *To, Index Count) {
  loseDerivatives(valuesOf(Of), countOf(Of), To, Count);
}

/// Sets `Pivots` to the diagonal of U, with the derivatives that it has at fixed scales.
LIGASE_INLINE void findPivots(Factors *Of, double *Pivots, Index Order) {
  renew(Pivots, Order);
  unseen([=] { Of->complete(), std::copy_n(Of->Upper.Diagonal.begin(), Order, Pivots); });
  if (unseen([=] { return Of->Matrix.empty(); }))
    return;
  if (__ligase_order() == 1)
    addDerivative(valuesOf(Of), Pivots, [=] { return create<PivotMap>(Of); });
  else
    eliminateWithDerivatives(Of, [=](Index K, const double *S, Line Own) {
      Pivots[K] = withValue(S[Own.Slot - 1], Pivots[K]);
    });
}

/// Visits the number of each pivot with its value and the scale of its row, which have all their
/// derivatives.
template <class Visitor> LIGASE_INLINE void forEachPivot(Factors *Of, Index Order, Visitor Visit) {
  const Reals Pivots(Order), Scales(Order);
  findPivots(Of, Pivots, Order);
  double *Found = Scales;
  renew(Found, Order);
  addDerivative(valuesOf(Of), Found, [=] {
    for (Index K = 0; K < Order; ++K)
      Found[K] = Of->scale(K);
    return Of->HasScales ? createScaleMap(*Of) : nullptr;
  });
  for (Index K = 0; K < Order; ++K)
    Visit(K, Pivots[K] * (frozen(Scales[K]) / Scales[K]), Scales[K]);
}

} // namespace ligase::rt::sparse

#endif
