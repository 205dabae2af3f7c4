// A matrix as the rules see it: an address, two steps and a structure.
//
// A view is a linear map E from storage to a full matrix. Reading it applies E.
// Adding a matrix X into it adds E'(X), the transpose: the projection on a
// triangle, or for a symmetric view the fold of both halves onto the stored one.
// So every primitive's transpose is another primitive on the same views.
#ifndef LIGASE_RUNTIME_VIEW_H
#define LIGASE_RUNTIME_VIEW_H

#include "Number.h"

#include <string.h>

namespace ligase::rt {

enum class Part : uint8_t { Full, Lower, Upper };
enum class Mirror : uint8_t { None, Symmetric, Hermitian };
enum class Diagonal : uint8_t { Stored, Real, Unit, Zero };

struct Structure {
  Part Stored = Part::Full;
  Mirror Other = Mirror::None; ///< What the half that is not stored holds.
  Diagonal Diag = Diagonal::Stored;

  bool operator==(const Structure &) const = default;
};

struct Range {
  Index Begin, End;
};

template <class T> LIGASE_INLINE T least(T A, T B) { return A < B ? A : B; }
template <class T> LIGASE_INLINE T greatest(T A, T B) { return A < B ? B : A; }

/// Entry (i, j) is stored at `Data[i * RowStep + j * ColStep]`. A vector has one
/// column and a scalar one entry.
template <class T> struct View {
  T *Data = nullptr;
  Index Rows = 0, Cols = 0, RowStep = 1, ColStep = 1;
  Structure Form;
  bool Conjugated = false;

  bool isEmpty() const { return Rows <= 0 || Cols <= 0; }
  bool isGeneral() const { return Form.Stored == Part::Full; }
  bool isMirrored() const { return Form.Other != Mirror::None; }
  bool isConjugated() const { return IsComplex<T> && Conjugated; }
  bool storesDiagonal() const { return Form.Diag <= Diagonal::Real; }

  /// Whether walking down columns is the better order in memory.
  bool runsDownColumns() const {
    return Cols == 1 || (Rows != 1 && __builtin_llabs(RowStep) <= __builtin_llabs(ColStep));
  }

  /// Whether its columns follow each other in memory without a gap.
  bool isContiguous() const {
    return isGeneral() && RowStep == 1 && (Cols == 1 || ColStep == Rows);
  }
  View asOneColumn() const { return {Data, Rows * Cols, 1, 1, Rows * Cols, {}, Conjugated}; }

  T &raw(Index I, Index J) const { return Data[I * RowStep + J * ColStep]; }
  T get(Index I, Index J) const { return conjIf(isConjugated(), raw(I, J)); }

  T diagonal(Index I) const {
    if (!storesDiagonal())
      return T(Form.Diag == Diagonal::Unit ? 1 : 0);
    return Form.Diag == Diagonal::Real ? T(realPart(raw(I, I))) : get(I, I);
  }

  /// The stored rows of column `J`, with or without the diagonal entry.
  Range storedRows(Index J, bool WithDiagonal) const {
    if (Form.Stored == Part::Lower)
      return {least(J + !WithDiagonal, Rows), Rows};
    return {0, Form.Stored == Part::Upper ? least(J + WithDiagonal, Rows) : Rows};
  }

  LIGASE_INLINE View transposed() const {
    View Result = {Data, Cols, Rows, ColStep, RowStep, Form, Conjugated};
    if (!isGeneral())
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

  /// A mirrored matrix is the sum of its `triangle` and its `reflection`.
  View triangle() const { return with({Form.Stored, Mirror::None, Form.Diag}); }
  View reflection() const {
    return with({Form.Stored, Mirror::None, Diagonal::Zero})
        .turned(true, Form.Other == Mirror::Hermitian);
  }

  /// A block of stored entries, as a general matrix.
  View block(Range R, Range C) const {
    return {
        &raw(R.Begin, C.Begin), R.End - R.Begin, C.End - C.Begin, RowStep, ColStep, {}, Conjugated};
  }
  View rows(Range R) const { return block(R, {0, Cols}); }
  View columns(Range C) const { return block({0, Rows}, C); }
  View diagonalBlock(Range R) const { return block(R, R).with(Form); }
};

/// Temporaries, taken from the tape and given back at the end of the scope.
class Scratch {
public:
  explicit Scratch(Context &Ctx) : Ctx(Ctx), Mark(Ctx.Cursor) {}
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
