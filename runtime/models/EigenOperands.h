// What the models share that the twins of Eigen's functions call: see lib/Eigen/Twins.h. A model
// here changes derivatives and never a value. Its name ends in the letter of its precision.
#ifndef LIGASE_RUNTIME_MODELS_EIGENOPERANDS_H
#define LIGASE_RUNTIME_MODELS_EIGENOPERANDS_H

#include "Underived.h"
#include "linalg/kernels/Entrywise.h"

#include <stdlib.h>

#define LIGASE_EIGEN_MODEL(Result, Name, Letter)                                                   \
  LIGASE_MODEL(Result, ligase_eigen_##Name##_##Letter)

/// A function that the engine takes for a routine of the runtime's own LAPACK. It is weak so that
/// the compiler assumes nothing of it.
#define LIGASE_STAND_IN(Name, Record, ...)                                                         \
  void Name(__VA_ARGS__) __asm__("__ligase_like_ligase_own_" #Record);                             \
  __attribute__((weak)) void Name(__VA_ARGS__)

namespace ligase::rt {

namespace eigen {

/// A dense operand, as lib/Eigen/TwinBuilder.cpp writes it.
template <class T> struct Operand {
  T *Data;
  Index Rows, Cols, RowStep, ColStep, IsConjugated;

  LIGASE_INLINE View<T> view() const {
    return {Data, Rows, Cols, RowStep, ColStep, {}, IsConjugated != 0};
  }
};

template <class T> LIGASE_INLINE bool isZero(T X) { return frozen(X) == T(0); }

template <class T> LIGASE_INLINE RealOf<T> rootOfEpsilon() {
  return __builtin_elementwise_sqrt(Epsilon<T>);
}

/// The sum of the magnitudes of the parts, without a derivative.
template <class T> LIGASE_INLINE RealOf<T> sizeOf(T X) {
  return magnitude(realPart(frozen(X))) + magnitude(imaginaryPart(frozen(X)));
}

/// Calls `Visit` on each entry of a general view, as it is read.
template <class T, class Visitor> LIGASE_INLINE void forEach(const View<T> &X, Visitor Visit) {
  for (Index J = 0; J < X.Cols; ++J)
    for (Index I = 0; I < X.Rows; ++I)
      Visit(X.get(I, J));
}

template <class T> LIGASE_OUTLINE RealOf<T> largestOf(const View<T> &X) {
  RealOf<T> Largest = 0;
  forEach(X, [&](T Entry) { Largest = greatest(Largest, sizeOf(Entry)); });
  return Largest;
}

template <class T> LIGASE_OUTLINE bool isFinite(const View<T> &X) {
  bool IsFinite = true;
  forEach(X, [&](T Entry) { IsFinite &= __builtin_isfinite(sizeOf(Entry)); });
  return IsFinite;
}

template <class T> LIGASE_OUTLINE RealOf<T> lengthOf(const View<T> &X) {
  RealOf<T> Sum = 0;
  forEach(X, [&](T Entry) { Sum += realPart(Entry * conj(Entry)); });
  return __builtin_elementwise_sqrt(Sum);
}

/// The `undefinedZero` of all entries.
template <class T> LIGASE_OUTLINE T undefinedBy(const View<T> &X) {
  T Any = 0;
  forEach(X, [&](T Entry) { Any += undefinedZero(Entry); });
  return Any;
}

/// Adds such a zero to each entry of `X`.
template <class T> LIGASE_OUTLINE void undefine(const View<T> &X, T Any) {
  update(X, [Any](Index, Index, T Old) { return withValue(Old + Any, Old); });
}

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
