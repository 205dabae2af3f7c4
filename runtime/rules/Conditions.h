// The integers and conditions of Formula.td.
#ifndef LIGASE_RUNTIME_RULES_CONDITIONS_H
#define LIGASE_RUNTIME_RULES_CONDITIONS_H

#include "linalg/Shapes.h"

namespace ligase::rt {

/// Whether a flag is one of `Letters`.
template <size_t N> LIGASE_INLINE bool isOneOf(Index Flag, const char (&Letters)[N]) {
  bool Found = false;
#pragma clang loop unroll(full)
  for (size_t I = 0; I + 1 < N; ++I)
    Found |= Flag == Letters[I];
  return Found;
}

/// The letter that an open flag stands for.
template <size_t N> LIGASE_INLINE Index letterOrLast(Index Flag, const char (&Letters)[N]) {
  return isOneOf(Flag, Letters) ? Flag : Letters[N - 2];
}

LIGASE_INLINE bool isEqual(Index A, Index B) { return A == B; }
LIGASE_INLINE bool isLess(Index A, Index B) { return A < B; }
LIGASE_INLINE bool both(bool A, bool B) { return A && B; }
LIGASE_INLINE bool either(bool A, bool B) { return A || B; }
LIGASE_INLINE bool isFalse(bool A) { return !A; }
LIGASE_INLINE Index plus(Index A, Index B) { return A + B; }
LIGASE_INLINE Index minus(Index A, Index B) { return A - B; }
LIGASE_INLINE bool isEmpty(const Shape &S) { return S.Rows <= 0 || S.Cols <= 0; }

template <class T> LIGASE_INLINE bool holds(const View<T> &X, Index Value) {
  return isJust(X.get(0, 0), double(Value), /*IsLenient=*/true);
}

template <class T> LIGASE_INLINE bool vanishes(const View<T> &X) { return isJust(X.get(0, 0), 0); }

template <class T> LIGASE_INLINE bool isBelowOne(const View<T> &X) {
  return magnitude(X.get(0, 0)) < 1;
}

} // namespace ligase::rt

#endif
