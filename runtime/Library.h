// The user's BLAS as the runtime calls it: column-major, flags as letters,
// integers by value and scalars by address. The declarations come from the
// records, and the pass binds each to the ABI family that the user called.
#ifndef LIGASE_RUNTIME_LIBRARY_H
#define LIGASE_RUNTIME_LIBRARY_H

#include "View.h"

namespace ligase::rt {

namespace library {
#include "Library.inc"
} // namespace library

/// Calls `Call(space, length)` as a query, and again with the work space that it asked for.
template <class T, class Function> void withWorkSpace(Scratch &Room, Function Call) {
  T Asked = 0;
  Call(&Asked, -1);
  // A float may have rounded the length down.
  const auto Length = Index(double(realPart(Asked)) * (1 + 2 * double(Epsilon<T>))) + 1;
  Call(Room.uninitialized<T>(Length, 1).Data, Length);
}

/// The address by which the library knows a vector: its lowest.
template <class T> T *lowestAddress(const View<T> &X) {
  return X.RowStep < 0 ? &X.raw(X.Rows - 1, 0) : X.Data;
}

template <class T> bool isColumnMajor(const View<T> &A) {
  return (A.RowStep == 1 || A.Rows == 1) && (A.ColStep >= A.Rows || A.Cols == 1);
}

/// The leading dimension of a view that `isColumnMajor`.
template <class T> Index leadingDimension(const View<T> &A) {
  return A.Cols == 1 ? A.Rows : A.ColStep;
}

/// A view as op(M), for a column-major M.
template <class T> struct LibraryMatrix {
  View<T> Stored;
  char Trans = 0; ///< Zero if no flag of the library describes the view.

  explicit LibraryMatrix(const View<T> &A) : Stored(A) {
    if (isColumnMajor(A) && !A.isConjugated()) {
      Trans = 'N';
    } else if (isColumnMajor(A.transposed())) {
      Stored = A.transposed();
      Trans = A.isConjugated() ? 'C' : 'T';
    }
  }

  Index stride() const { return leadingDimension(Stored); }
};

} // namespace ligase::rt

#endif
