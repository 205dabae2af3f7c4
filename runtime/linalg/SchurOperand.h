// An operand that a routine takes in Schur form.
//
// The routine reads its upper triangle, and if it is real and quasi-triangular also the diagonal
// below. The rest may hold anything, and its shadow is left alone. But where a decomposition may
// have made the form, the zeros there have tangents too: see procedures/Schur.h. The rule works on
// general copies of the value and of the shadow, which are zero wherever they do not count.
#ifndef LIGASE_RUNTIME_LINALG_SCHUROPERAND_H
#define LIGASE_RUNTIME_LINALG_SCHUROPERAND_H

#include "linalg/Operand.h"
#include "linalg/kernels/Undefined.h"

namespace ligase::rt {

namespace shapes {
LIGASE_INLINE Shape squareMatrix(Index N) { return matrix(N, N); }
} // namespace shapes

namespace detail {

/// The entries of a Schur form that count.
template <class T> struct SchurPattern {
  View<T> Value;
  Index Subdiagonals;
  bool HasZeros;

  bool contains(Index I, Index J) const {
    return I <= J + Subdiagonals || (HasZeros && Value.get(I, J) == T(0));
  }

  LIGASE_OUTLINE bool isWhole() const {
    bool IsWhole = true;
    for (Index J = 0; J < Value.Cols; ++J)
      for (Index I = J; I < Value.Rows; ++I)
        IsWhole &= contains(I, J);
    return IsWhole;
  }

  LIGASE_OUTLINE void copy(const View<T> &To, const View<T> &From, bool Adds) const {
    for (Index J = 0; J < To.Cols; ++J)
      for (Index I = 0; I < To.Rows; ++I)
        if (contains(I, J))
          put(To, I, J, Adds ? To.get(I, J) + From.get(I, J) : From.get(I, J));
  }

  /// A matrix whose blocks overlap is no Schur form, and no formula says what a routine makes of
  /// it.
  LIGASE_OUTLINE View<T> valueOf(Scratch &Room, const View<T> &Given) const {
    const View<T> Copy = Room.zeros<T>(Given.Rows, Given.Cols);
    copy(Copy, Given, false);
    for (Index J = 0; J + 2 < Copy.Rows; ++J)
      if (magnitude(Copy.get(J + 1, J)) > 0 && magnitude(Copy.get(J + 2, J + 1)) > 0)
        makeNotANumber(Copy);
    return Copy;
  }
};

/// A decomposition takes an adjoint of exactly zero for an entry that nothing has read. So a
/// routine that reads them all gives each at least an amount far below the rounding of the others.
template <class T> LIGASE_OUTLINE void markAsRead(const View<T> &Adjoint) {
  const T Least = Epsilon<T> * Epsilon<T> * largestMagnitude(Adjoint);
  update(Adjoint,
         [&](Index I, Index J, T Old) { return I >= J && Old == T(0) ? Old + Least : Old; });
}

} // namespace detail

template <class T, bool IsQuasi> class SchurOperand : public ArrayOperand<T> {
  using Stored = ArrayOperand<T>;

public:
  using Stored::Stored;

  LIGASE_INLINE View<T> before() { return cleaned(Stored::before(), Before); }
  LIGASE_INLINE View<T> after() { return cleaned(Stored::after(), After); }
  LIGASE_INLINE View<T> shadow() const { return Shadow; }
  LIGASE_INLINE View<T> shadowAfter() const { return Shadow; }

  /// A tangent that cannot be stored is lost just as one that is not read.
  LIGASE_INLINE Hint hint() const {
    return {Stored::hint().Value | (pattern().isWhole() ? 0 : Index(MayBeCutToTriangle))};
  }

  LIGASE_INLINE void stage(Scratch &Space, bool Loads) {
    Room = &Space;
    Shadow = Space.zeros<T>(Stored::shadow().Rows, Stored::shadow().Cols);
    if (Loads && this->isActive())
      pattern().copy(Shadow, Stored::shadow(), false);
  }
  LIGASE_INLINE void storeShadow() {
    if (this->isActive())
      pattern().copy(Stored::shadow(), Shadow, false);
  }
  LIGASE_INLINE void addToShadow() {
    if (!this->isActive())
      return;
    if (pattern().HasZeros)
      detail::markAsRead(Shadow);
    pattern().copy(Stored::shadow(), Shadow, true);
  }

private:
  LIGASE_INLINE detail::SchurPattern<T> pattern() const {
    return {Stored::before(), IsQuasi && !IsComplex<T>,
            (Stored::hint().Value & MayBeDecomposed) != 0};
  }

  LIGASE_INLINE View<T> cleaned(const View<T> &Value, View<T> &Copy) {
    return Copy.Data ? Copy : Copy = pattern().valueOf(*Room, Value);
  }

  Scratch *Room = nullptr;
  View<T> Before, After, Shadow;
};

template <class T, class> using QuasiTriangularOperand = SchurOperand<T, true>;
template <class T, class> using SchurTriangleOperand = SchurOperand<T, false>;

} // namespace ligase::rt

#endif
