// A routine's operands: from the decoded arguments of a call to views.
#ifndef LIGASE_RUNTIME_OPERAND_H
#define LIGASE_RUNTIME_OPERAND_H

#include "View.h"

namespace ligase::rt {

/// Whether a flag is one of `Letters`.
template <size_t N> LIGASE_INLINE bool isOneOf(Index Flag, const char (&Letters)[N]) {
  bool Found = false;
#pragma clang loop unroll(full)
  for (size_t I = 0; I + 1 < N; ++I)
    Found |= Flag == Letters[I];
  return Found;
}

enum class Storage : uint8_t { Vector, AscendingVector, Dense };

struct Shape {
  Storage Kind;
  Index Rows, Cols;
  Structure Form;
};

/// The shapes of Formula.td.
namespace shapes {

LIGASE_INLINE Part partOf(Index Uplo) { return Uplo == 'L' ? Part::Lower : Part::Upper; }

LIGASE_INLINE Shape vector(Index N) { return {Storage::Vector, N, 1, {}}; }
LIGASE_INLINE Shape ascendingVector(Index N) { return {Storage::AscendingVector, N, 1, {}}; }
LIGASE_INLINE Shape matrix(Index M, Index N) { return {Storage::Dense, M, N, {}}; }

LIGASE_INLINE Shape square(Index N, Index Uplo, Mirror Other, Diagonal Diag) {
  return {Storage::Dense, N, N, {partOf(Uplo), Other, Diag}};
}
LIGASE_INLINE Shape triangular(Index N, Index Uplo, Index Diag) {
  return square(N, Uplo, Mirror::None, Diag == 'U' ? Diagonal::Unit : Diagonal::Stored);
}
LIGASE_INLINE Shape triangle(Index N, Index Uplo) {
  return square(N, Uplo, Mirror::None, Diagonal::Stored);
}
LIGASE_INLINE Shape realDiagonalTriangle(Index N, Index Uplo) {
  return square(N, Uplo, Mirror::None, Diagonal::Real);
}
LIGASE_INLINE Shape symmetric(Index N, Index Uplo) {
  return square(N, Uplo, Mirror::Symmetric, Diagonal::Stored);
}
LIGASE_INLINE Shape hermitian(Index N, Index Uplo) {
  return square(N, Uplo, Mirror::Hermitian, Diagonal::Real);
}

} // namespace shapes

/// Copies the stored entries of a view to the tape, packed column by column.
/// With `MayRepeat`, a copy made earlier from the same place serves again if the
/// entries have not changed since. The view is in units of `Width` bytes.
void *saveEntries(Context &Ctx, const View<char> &Entries, Index Width, bool MayRepeat);

/// A vector or a matrix. Its shape on exit may differ in structure alone.
template <class T> class ArrayOperand {
public:
  LIGASE_INLINE ArrayOperand(Argument &Given, bool RowMajor, Shape OnEntry, Shape OnExit)
      : Given(Given), RowMajor(RowMajor), OnEntry(OnEntry), OnExit(OnExit) {}

  /// Whether the library accepts the stride. Routines on vectors alone check nothing.
  LIGASE_INLINE bool isLegal() const {
    if (OnEntry.Kind != Storage::Dense)
      return Given.Shadow.Stride != 0;
    return Given.Shadow.Stride >= (RowMajor ? OnEntry.Cols : OnEntry.Rows);
  }

  LIGASE_INLINE bool isActive() const { return Given.Shadow.Data; }
  LIGASE_INLINE View<T> before() const { return at(Given.Before, OnEntry); }
  LIGASE_INLINE View<T> after() const { return at(Given.After, OnExit); }
  LIGASE_INLINE View<T> shadow() const { return shadowOf(OnEntry); }
  LIGASE_INLINE View<T> shadowAfter() const { return shadowOf(OnExit); }

  /// Points the argument's value on entry or on exit at a copy on the tape.
  LIGASE_INLINE void keep(Context &Ctx, bool IsAfter, bool MayRepeat) {
    Location &Value = IsAfter ? Given.After : Given.Before;
    const bool IsDense = OnEntry.Kind == Storage::Dense;
    const View<T> V = (IsAfter ? after() : before()).turned(IsDense && RowMajor, false);
    const View<char> Bytes = {
        reinterpret_cast<char *>(V.Data), V.Rows, V.Cols, V.RowStep, V.ColStep, V.Form, false};
    Value.Data = saveEntries(Ctx, Bytes, sizeof(T), MayRepeat);
    Value.Stride = IsDense ? greatest<Index>(V.Rows, 1) : 1;
  }

private:
  LIGASE_INLINE View<T> at(Location Where, const Shape &S) const {
    T *Data = static_cast<T *>(Where.Data);
    const Index Step = Where.Stride;
    if (S.Kind == Storage::Dense)
      return {Data, S.Rows, S.Cols, RowMajor ? Step : 1, RowMajor ? 1 : Step, S.Form, false};
    const bool IsSkipped = S.Kind == Storage::AscendingVector && Given.Shadow.Stride <= 0;
    const Index N = IsSkipped ? 0 : greatest<Index>(S.Rows, 0);
    return {Step < 0 && N > 0 ? Data - (N - 1) * Step : Data, N, 1, Step, 1, {}, false};
  }

  /// A unit diagonal is a constant, so its tangent is zero.
  LIGASE_INLINE View<T> shadowOf(Shape S) const {
    if (S.Form.Diag == Diagonal::Unit)
      S.Form.Diag = Diagonal::Zero;
    return at(Given.Shadow, S);
  }

  Argument &Given;
  bool RowMajor;
  Shape OnEntry, OnExit;
};

/// A scalar that is stored as an `S`: a `T`, or its real part alone. The rule
/// works on copies of type `T`.
template <class T, class S> class ScalarOperand {
public:
  LIGASE_INLINE explicit ScalarOperand(Argument &Given) : Given(Given) {}

  LIGASE_INLINE bool isActive() const { return Given.Shadow.Data; }
  LIGASE_INLINE View<T> before() { return viewOf(Before = load(Given.Before)); }
  LIGASE_INLINE View<T> after() { return viewOf(After = load(Given.After)); }
  LIGASE_INLINE View<T> shadow() { return viewOf(Shadow); }
  LIGASE_INLINE View<T> shadowAfter() { return shadow(); }

  LIGASE_INLINE void loadShadow() {
    if (isActive())
      Shadow = load(Given.Shadow);
  }
  LIGASE_INLINE void storeShadow() {
    if (isActive())
      *static_cast<S *>(Given.Shadow.Data) = narrowed();
  }
  LIGASE_INLINE void addToShadow() {
    if (isActive())
      *static_cast<S *>(Given.Shadow.Data) += narrowed();
  }

private:
  LIGASE_INLINE static T load(Location Where) { return T(*static_cast<const S *>(Where.Data)); }
  LIGASE_INLINE static View<T> viewOf(T &Value) { return {&Value, 1, 1, 1, 1, {}, false}; }
  LIGASE_INLINE S narrowed() const {
    if constexpr (IsComplex<S>)
      return Shadow;
    else
      return realPart(Shadow);
  }

  Argument &Given;
  T Before = 0, After = 0, Shadow = 0;
};

} // namespace ligase::rt

#endif
