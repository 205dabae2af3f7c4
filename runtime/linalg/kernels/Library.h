// The user's BLAS as the runtime calls it: flags as letters, integers by value,
// scalars by address, and last the layout, which is column-major unless the user's
// call shows that the family has another. The declarations come from the records,
// and the pass binds each to the ABI family that the user called. A procedure that calls a routine
// of another file of records includes that file's declarations itself.
#ifndef LIGASE_RUNTIME_LINALG_KERNELS_LIBRARY_H
#define LIGASE_RUNTIME_LINALG_KERNELS_LIBRARY_H

#include "linalg/View.h"

#include "Blas1Library.inc"
#include "Blas2Library.inc"
#include "Blas3Library.inc"
#include "ExtensionsLibrary.inc"
#include "LapackAuxiliaryLibrary.inc"
#include "LapackSystemsLibrary.inc"

namespace ligase::rt {

/// Calls `Call(space, length)` as a query, and again with the work space that it asked for.
template <class T, class Function> void withWorkSpace(Scratch &Room, Function Call) {
  T Asked = 0;
  Call(&Asked, -1);
  // A float may have rounded the length down.
  const auto Length = Index(double(realPart(Asked)) * (1 + 2 * double(Epsilon<T>))) + 1;
  Call(Room.uninitialized<T>(Length, 1).Data, Length);
}

// Where libraries differ, a small call finds out. Only unusual arguments get that far.

/// Whether the library scales a vector whose increment is not positive.
template <class T> LIGASE_OUTLINE bool scalesWithIncrement(Index Step) {
  const T Two = 2;
  T Entry = 1;
  library::scal(1, &Two, &Entry, Step < 0 ? -1 : 0);
  return Entry == Two;
}

// Whether a driver factorises, given its right-hand sides `B`.

template <class T> bool gesvFactorises(const View<T> &B) {
  T One = 1, Unused = 0;
  Index Pivot = B.Cols, Info = 0;
  if (B.Cols == 0)
    library::gesv(1, 0, &One, 1, &Pivot, &Unused, 1, &Info);
  return Pivot != 0;
}

template <class T> bool gtsvFactorises(const View<T> &B) {
  T Below = 1, Main[] = {2, 2}, Above = 1, Unused[] = {0, 0};
  Index Info = 0;
  if (B.Cols == 0)
    library::gtsv(2, 0, &Below, Main, &Above, Unused, 2, &Info);
  return B.Cols > 0 || !(Main[1] == Main[0]);
}

template <class T> bool ptsvFactorises(const View<T> &B) {
  RealOf<T> Main[] = {2, 2};
  T Off = 1, Unused[] = {0, 0};
  Index Info = 0;
  if (B.Cols == 0)
    library::ptsv(2, 0, Main, &Off, Unused, 2, &Info);
  return B.Cols > 0 || Main[1] != Main[0];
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
