// What the models share that the twins of Eigen's functions call: see lib/Eigen/Twins.h. A model
// here changes derivatives and never a value. Its name ends in the letter of its precision.
#ifndef LIGASE_RUNTIME_MODELS_EIGENOPERANDS_H
#define LIGASE_RUNTIME_MODELS_EIGENOPERANDS_H

#include "Model.h"
#include "linalg/kernels/Entrywise.h"

#include <stdlib.h>

#define LIGASE_EIGEN_MODEL(Result, Name, Letter)                                                   \
  LIGASE_MODEL(Result, ligase_eigen_##Name##_##Letter)

namespace ligase::rt {

template <class R> Complex<R> withValue(Complex<R> X, Complex<R> Value) {
  return {withValue(X.Re, Value.Re), withValue(X.Im, Value.Im)};
}

namespace eigen {

/// A dense operand, as lib/Eigen/TwinBuilder.cpp writes it.
template <class T> struct Operand {
  T *Data;
  Index Rows, Cols, RowStep, ColStep, IsConjugated;

  LIGASE_INLINE View<T> view() const {
    return {Data, Rows, Cols, RowStep, ColStep, {}, IsConjugated != 0};
  }
};

/// `X` without its derivative. The optimiser learns nothing of `X` from a test of this.
template <class T> LIGASE_INLINE T frozen(T X) { return withValue(T(0), X); }

template <class T> LIGASE_INLINE View<T> packedAt(T *Data, Index Rows, Index Cols) {
  return {Data, Rows, Cols, 1, greatest<Index>(Rows, 1), {}, false};
}

/// The caller frees it.
template <class T> LIGASE_INLINE View<T> allocated(Index Rows, Index Cols) {
  auto *Data = static_cast<T *>(malloc(size_t(greatest<Index>(Rows * Cols, 1)) * sizeof(T)));
  if (!Data)
    abort();
  return packedAt(Data, Rows, Cols);
}

template <class T> LIGASE_INLINE View<T> copyOf(const View<T> &X) {
  const View<T> Copy = allocated<T>(X.Rows, X.Cols);
  fill(Copy, [&](Index I, Index J) { return X.get(I, J); });
  return Copy;
}

template <class T> LIGASE_INLINE View<T> frozenCopyOf(const View<T> &X) {
  const View<T> Copy = allocated<T>(X.Rows, X.Cols);
  fill(Copy, [&](Index I, Index J) { return frozen(X.get(I, J)); });
  return Copy;
}

/// `To` keeps its values, and takes the derivatives of `From`.
template <class T> LIGASE_INLINE void adoptDerivatives(const View<T> &To, const View<T> &From) {
  update(To, [&](Index I, Index J, T Old) { return withValue(From.get(I, J), Old); });
}

} // namespace eigen

} // namespace ligase::rt

#endif
