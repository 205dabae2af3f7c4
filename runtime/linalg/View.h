// A matrix as the rules see it: an address, two steps and a structure.
//
// A view is a linear map E from storage to a full matrix. Reading it applies E.
// Adding a matrix X into it adds E'(X), the transpose: the projection on a
// triangle, or for a symmetric view the fold of both halves onto the stored one.
// So every primitive's transpose is another primitive on the same views.
#ifndef LIGASE_RUNTIME_LINALG_VIEW_H
#define LIGASE_RUNTIME_LINALG_VIEW_H

#include "linalg/Number.h"

#include <string.h>

namespace ligase::rt {

enum class Part : uint8_t { Full, Lower, Upper, Band };
enum class Mirror : uint8_t { None, Symmetric, Hermitian };
enum class Diagonal : uint8_t { Stored, Real, Unit, Zero };
/// Whether the lines of a packed triangle, which follow each other, get longer or shorter.
enum class Packing : uint8_t { None, Growing, Shrinking };

struct Structure {
  static constexpr uint32_t Unlimited = ~uint32_t(0);

  Part Stored = Part::Full;
  Mirror Other = Mirror::None; ///< What the half that is not stored holds.
  Diagonal Diag = Diagonal::Stored;
  Packing Packed = Packing::None;
  /// The number of diagonals on each side of the main one, unless the part is `Full`.
  uint32_t Below = Unlimited, Above = Unlimited;

  bool operator==(const Structure &) const = default;
};

struct Range {
  Index Begin, End;

  Index size() const { return End - Begin; }
  bool meets(Range Other) const { return Begin < Other.End && Other.Begin < End; }
};

template <class T> LIGASE_INLINE T least(T A, T B) { return A < B ? A : B; }
template <class T> LIGASE_INLINE T greatest(T A, T B) { return A < B ? B : A; }

/// Entry (i, j) is stored at `Data[i * RowStep + j * ColStep]`. A vector has one
/// column and a scalar one entry. Band storage fits that rule too. Packed storage does not: its
/// step is 1 along its lines and 0 across them, and `column` finds its entries.
template <class T> struct View {
  T *Data = nullptr;
  Index Rows = 0, Cols = 0, RowStep = 1, ColStep = 1;
  Structure Form;
  bool Conjugated = false;

  bool isEmpty() const { return Rows <= 0 || Cols <= 0; }
  bool isGeneral() const { return Form.Stored == Part::Full; }
  bool isMirrored() const { return Form.Other != Mirror::None; }
  /// Whether it takes too little room to be cut into the library's general blocks.
  bool isNarrow() const { return isPacked() || (Form.Below & Form.Above) != Structure::Unlimited; }
  bool isPacked() const { return Form.Packed != Packing::None; }
  bool isConjugated() const { return IsComplex<T> && Conjugated; }
  bool storesDiagonal() const { return Form.Diag <= Diagonal::Real; }

  bool isSameAs(const View &Other) const {
    return Data == Other.Data && Rows == Other.Rows && Cols == Other.Cols &&
           RowStep == Other.RowStep && ColStep == Other.ColStep && Form == Other.Form &&
           isConjugated() == Other.isConjugated();
  }

  /// Whether walking down columns is the better order in memory.
  bool runsDownColumns() const {
    if (isPacked())
      return RowStep == 1;
    return Cols == 1 || (Rows != 1 && __builtin_llabs(RowStep) <= __builtin_llabs(ColStep));
  }

  /// Whether its columns follow each other in memory without a gap.
  bool isContiguous() const {
    return isGeneral() && RowStep == 1 && (Cols == 1 || ColStep == Rows);
  }
  View asOneColumn() const { return {Data, Rows * Cols, 1, 1, Rows * Cols, {}, Conjugated}; }

  T &raw(Index I, Index J) const { return Data[I * RowStep + J * ColStep]; }
  T get(Index I, Index J) const { return conjIf(isConjugated(), raw(I, J)); }

  /// Where column `J` would have its first row. If packed, the view must run down columns.
  T *column(Index J) const {
    if (!isPacked())
      return Data + J * ColStep;
    return Data + (Form.Packed == Packing::Growing ? J * (J + 1) : J * (2 * Rows - J - 1)) / 2;
  }

  T &rawDiagonal(Index I) const { return isPacked() ? column(I)[I] : raw(I, I); }

  T diagonal(Index I) const {
    if (!storesDiagonal())
      return T(Form.Diag == Diagonal::Unit ? 1 : 0);
    return Form.Diag == Diagonal::Real ? T(realPart(rawDiagonal(I)))
                                       : conjIf(isConjugated(), rawDiagonal(I));
  }

  /// The stored rows of column `J`. A triangle's are with or without the diagonal entry.
  Range storedRows(Index J, bool WithDiagonal) const {
    if (isGeneral())
      return {0, Rows};
    const Index First = Form.Above == Structure::Unlimited ? 0 : greatest<Index>(J - Form.Above, 0);
    const Index Last = Form.Below == Structure::Unlimited ? Rows : J + Form.Below + 1;
    const Index End = least(Form.Stored == Part::Upper ? J + WithDiagonal : Last, Rows);
    return {least(Form.Stored == Part::Lower ? J + !WithDiagonal : First, End), End};
  }

  LIGASE_INLINE View transposed() const {
    View Result = {Data, Cols, Rows, ColStep, RowStep, Form, Conjugated};
    Result.Form.Below = Form.Above, Result.Form.Above = Form.Below;
    if (Form.Stored == Part::Lower || Form.Stored == Part::Upper)
      Result.Form.Stored = Form.Stored == Part::Lower ? Part::Upper : Part::Lower;
    return Result;
  }

  LIGASE_INLINE View turned(bool Transpose, bool Conjugate) const {
    View Result = Transpose ? transposed() : *this;
    Result.Conjugated ^= Conjugate;
    return Result;
  }

  LIGASE_INLINE View conjugated() const { return turned(false, true); }
  LIGASE_INLINE View adjoint() const { return turned(true, true); }

  View with(Structure NewForm) const {
    return {Data, Rows, Cols, RowStep, ColStep, NewForm, Conjugated};
  }

  /// One half of what is stored, in the same storage.
  View half(Part Stored, Diagonal Diag, Mirror Other = Mirror::None) const {
    return with({Stored, Other, Diag, Form.Packed, Form.Below, Form.Above});
  }

  /// A mirrored matrix is the sum of its `triangle` and its `reflection`.
  View triangle() const { return half(Form.Stored, Form.Diag); }
  View reflection() const {
    return half(Form.Stored, Diagonal::Zero).turned(true, Form.Other == Mirror::Hermitian);
  }

  /// A block of stored entries, as a general matrix.
  View block(Range R, Range C) const {
    return {
        &raw(R.Begin, C.Begin), R.End - R.Begin, C.End - C.Begin, RowStep, ColStep, {}, Conjugated};
  }
  View rows(Range R) const { return block(R, {0, Cols}); }
  View columns(Range C) const { return block({0, Rows}, C); }
  View diagonalBlock(Range R) const { return block(R, R).with(Form); }
  View diagonalVector() const {
    return {Data, least(Rows, Cols), 1, RowStep + ColStep, 1, {}, Conjugated};
  }
};

/// The addresses between which a view that is not packed lies.
template <class T> LIGASE_INLINE Range spanOf(const View<T> &X) {
  const Index Down = (X.Rows - 1) * X.RowStep, Across = (X.Cols - 1) * X.ColStep;
  const auto Address = [&](Index Entries) { return reinterpret_cast<Index>(X.Data + Entries); };
  if (X.isEmpty())
    return {0, 0};
  return {Address(least<Index>(Down, 0) + least<Index>(Across, 0)),
          Address(greatest<Index>(Down, 0) + greatest<Index>(Across, 0) + 1)};
}

/// Temporaries, taken from the tape and given back at the end of the scope.
class Scratch {
public:
  explicit Scratch(Context &Ctx) : Ctx(Ctx), Mark(Ctx.mark()) {}
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { Ctx.rewind(Mark); }

  Context &context() const { return Ctx; }

  template <class T> View<T> uninitialized(Index Rows, Index Cols) {
    return {Ctx.allocateArray<T>(Rows * Cols), Rows, Cols, 1, greatest<Index>(Rows, 1), {}, false};
  }

  template <class T> View<T> zeros(Index Rows, Index Cols) {
    View<T> Result = uninitialized<T>(Rows, Cols);
    if (!Result.isEmpty())
      memset(static_cast<void *>(Result.Data), 0, size_t(Rows * Cols) * sizeof(T));
    return Result;
  }

private:
  Context &Ctx;
  char *Mark;
};

/// A view that `Compute` gives when it is first asked for.
template <class T, class Function> LIGASE_INLINE auto once(Function Compute) {
  return [Compute, Value = View<T>(), IsKnown = false]() mutable {
    if (!IsKnown)
      Value = Compute(), IsKnown = true;
    return Value;
  };
}

/// Halves a range of order `N` for a recursion, on a boundary that suits kernels.
struct Halves {
  Range First, Second;

  explicit Halves(Index N) {
    const Index Half = N > 32 ? (N / 2 + 15) / 16 * 16 : N / 2;
    First = {0, Half};
    Second = {Half, N};
  }
};

} // namespace ligase::rt

#endif
