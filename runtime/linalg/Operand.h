// A routine's operands: from the decoded arguments of a call to views.
#ifndef LIGASE_RUNTIME_LINALG_OPERAND_H
#define LIGASE_RUNTIME_LINALG_OPERAND_H

#include "linalg/Hints.h"
#include "linalg/Jitter.h"
#include "linalg/Shapes.h"
#include "linalg/kernels/Entrywise.h"

namespace ligase::rt {

/// Copies the stored entries of a view to the tape, column by column without padding. The view
/// is in units of `Width` bytes.
void *freshCopy(Context &Ctx, const View<char> &Entries, Index Width);
/// The same, but a copy made earlier from the same place serves again if the entries have not
/// changed since.
void *sharedCopy(Context &Ctx, const View<char> &Entries, Index Width);

LIGASE_INLINE void *saveEntries(Context &Ctx, const View<char> &Entries, Index Width,
                                bool MayRepeat) {
  return MayRepeat ? sharedCopy(Ctx, Entries, Width) : freshCopy(Ctx, Entries, Width);
}

/// A vector or a matrix whose entries are stored as `S`, in a rule that works with `T`.
template <class T, class S = T> class ArrayOperand;

template <class T> class ArrayOperand<T, T> {
public:
  LIGASE_INLINE ArrayOperand(Argument &Given, Layout Order, Shape OnEntry, Shape OnExit)
      : Given(Given), Order(Order), OnEntry(OnEntry), OnExit(OnExit) {
    if (OnEntry.Kind == Storage::AscendingVector && Given.Shadow.Stride <= 0 &&
        !scalesWithIncrement<T>(Given.Shadow.Stride))
      this->OnEntry.Rows = this->OnExit.Rows = 0;
  }

  /// Whether the library accepts the stride. Routines on vectors alone check nothing.
  LIGASE_INLINE bool isLegal() const {
    if (isVector() || OnEntry.Kind == Storage::Packed)
      return Given.Shadow.Stride != 0;
    return Given.Shadow.Stride >= OnEntry.lines(Order).Length;
  }

  LIGASE_INLINE Index stride() const { return Given.Shadow.Stride; }
  LIGASE_INLINE bool isEmpty() const { return OnExit.Rows <= 0 || OnExit.Cols <= 0; }
  /// Whether no two entries share their place, which a routine that checks nothing cannot ensure.
  LIGASE_INLINE bool isSpreadOut() const { return isLegal() || OnEntry.lines(Order).Count <= 1; }

  LIGASE_INLINE bool isActive() const { return Given.Shadow.Data; }
  LIGASE_INLINE bool isWanted() const { return !Given.IsUnread; }
  LIGASE_INLINE Hint hint() const { return {Given.Integer}; }
  LIGASE_INLINE bool isUnused() const { return !isWanted() || isZero(shadowAfter()); }
  LIGASE_INLINE View<T> before() const { return at(Given.Before, OnEntry); }
  LIGASE_INLINE View<T> after() const { return at(Given.After, OnExit); }
  /// The same, also in a subclass whose rule works on a copy.
  LIGASE_INLINE View<T> afterInPlace() const { return after(); }
  LIGASE_INLINE View<T> shadow() const { return shadowOf(OnEntry); }
  LIGASE_INLINE View<T> shadowAfter() const { return shadowOf(OnExit); }

  /// Readies one of several outputs. If it has no shadow, it gets a zeroed one for the length of
  /// the rule. The others read it, so even adding to it is wrong with an increment of 0.
  LIGASE_INLINE void lendShadow(Scratch &Room) {
    if (isVector())
      requireDistinctEntries(shadowAfter());
    if (!isActive())
      Given.Shadow = zeroedLike(Room);
  }

  /// An input whose weight is zero may be null. The derivative by the weight is then NaN.
  LIGASE_INLINE void standInIfNull(Scratch &Room) {
    if (Given.Before.Data)
      return;
    Given.Before = zeroedLike(Room);
    makeNotANumber(before());
  }

  /// If an input's shadow may overlap `Output`, gives it another for the length of the rule.
  LIGASE_INLINE void setApartFrom(Scratch &Room, const View<T> &Output, bool Loads) {
    if (__builtin_expect(!isActive() || !spanOf(shadow()).meets(spanOf(Output)), 1))
      return;
    Own = Given.Shadow;
    Given.Shadow = zeroedLike(Room);
    if (Loads)
      add(shadow(), T(1), at(Own, OnEntry));
  }
  LIGASE_INLINE void rejoin() {
    if (Own.Data)
      add(at(Own, OnEntry), T(1), shadow());
  }

  /// Points the argument's value on entry or on exit at a copy on the tape.
  LIGASE_INLINE void keep(Context &Ctx, bool IsAfter, bool MayRepeat) {
    Location &Value = IsAfter ? Given.After : Given.Before;
    if (!Value.Data)
      return;
    const View<T> V = arrayOf(Value, IsAfter ? OnExit : OnEntry);
    const View<char> Bytes = {
        reinterpret_cast<char *>(V.Data), V.Rows, V.Cols, V.RowStep, V.ColStep, V.Form, false};
    Value = {saveEntries(Ctx, Bytes, sizeof(T), MayRepeat), tightStride(V)};
  }

  /// Its value on entry must be a copy.
  LIGASE_INLINE void jitter(Context &Ctx) { jitterEntries(Ctx, before()); }

  /// The memory that the routine may access, given the operand's address as its value on entry.
  LIGASE_INLINE Range span() const {
    if (!Given.Before.Data)
      return {};
    const Range In = spanOf(arrayOf(Given.Before, OnEntry)),
                Out = spanOf(arrayOf(Given.Before, OnExit));
    return In.size() > Out.size() ? In : Out;
  }

  // The rule works on the shadow itself.
  void stage(Scratch &, bool) {}
  void storeShadow() {}
  void addToShadow() {}

private:
  LIGASE_INLINE bool isVector() const { return OnEntry.Kind < Storage::Dense; }

  LIGASE_INLINE View<T> at(Location Where, const Shape &S) const {
    return S.at(static_cast<T *>(Where.Data), Where.Stride, Order);
  }

  /// The memory that holds the entries, with each of its lines as a column.
  LIGASE_INLINE View<T> arrayOf(Location Where, const Shape &S) const {
    if (S.Kind <= Storage::Dense)
      return at(Where, S).turned(!isVector() && Order != Layout::ColumnMajor, false);
    const auto [Length, Count] = S.lines(Order);
    return {static_cast<T *>(Where.Data), Length, Count, 1, Where.Stride, {}, false};
  }

  LIGASE_INLINE Index tightStride(const View<T> &Array) const {
    return isVector() ? 1 : greatest<Index>(Array.Rows, 1);
  }

  LIGASE_INLINE Location zeroedLike(Scratch &Room) const {
    const View<T> Array = arrayOf(Given.Shadow, OnExit);
    return {Room.zeros<T>(Array.Rows, Array.Cols).Data, tightStride(Array)};
  }

  /// A unit diagonal is a constant, so its tangent is zero.
  LIGASE_INLINE View<T> shadowOf(Shape S) const {
    if (S.Form.Diag == Diagonal::Unit)
      S.Form.Diag = Diagonal::Zero;
    View<T> Result = at(Given.Shadow, S);
    Result.Data = isActive() ? Result.Data : nullptr;
    return Result;
  }

  Argument &Given;
  Layout Order;
  Shape OnEntry, OnExit;
  /// The caller's shadow, while the operand is set apart.
  Location Own = {};
};

/// A real vector of a complex routine, or a vector of floats in a rule that works with doubles. The
/// rule works on wider copies.
template <class T, class S> class ArrayOperand : public ArrayOperand<S> {
  using Stored = ArrayOperand<S>;

public:
  using Stored::Stored;

  LIGASE_INLINE View<T> before() { return widened(Stored::before(), Before); }
  LIGASE_INLINE View<T> after() { return widened(Stored::after(), After); }
  LIGASE_INLINE View<T> shadow() const { return Shadow; }
  LIGASE_INLINE View<T> shadowAfter() const { return Shadow; }

  LIGASE_INLINE void stage(Scratch &Space, bool Loads) {
    Room = &Space;
    if (Loads && this->isActive())
      widened(Stored::shadow(), Shadow);
    else
      Shadow = Space.zeros<T>(Stored::shadow().Rows, 1);
  }
  LIGASE_INLINE void storeShadow() {
    clear(Stored::shadow());
    addToShadow();
  }
  LIGASE_INLINE void addToShadow() {
    if (!this->isActive())
      return;
    const View<S> Own = Stored::shadow();
    // With an increment of 0, all the shares of the one entry are rounded together.
    RealOf<T> Share = 0;
    for (Index I = 0; I < Own.Rows; ++I) {
      Share += realPart(Shadow.raw(I, 0));
      if (Own.RowStep != 0 || I + 1 == Own.Rows)
        Own.raw(I, 0) = S(Own.raw(I, 0) + Share), Share = 0;
    }
  }

private:
  View<T> widened(const View<S> &Value, View<T> &Copy) {
    if (Copy.Cols != 0)
      return Copy;
    Copy = Room->uninitialized<T>(Value.Rows, 1);
    for (Index I = 0; I < Value.Rows; ++I)
      Copy.Data[I] = T(Value.raw(I, 0));
    return Copy;
  }

  Scratch *Room = nullptr;
  View<T> Before, After, Shadow;
};

/// A scalar that is stored as an `S`. The rule works on copies of type `T`.
template <class T, class S> class ScalarOperand {
public:
  LIGASE_INLINE explicit ScalarOperand(Argument &Given) : Given(Given) {}

  LIGASE_INLINE bool isActive() const { return Given.Shadow.Data; }
  LIGASE_INLINE bool isUnused() const { return isJust(Shadow, 0); }
  LIGASE_INLINE View<T> before() { return viewOf(Before = load(Given.Before)); }
  LIGASE_INLINE View<T> after() { return viewOf(After = load(Given.After)); }
  LIGASE_INLINE View<T> shadow() { return viewOf(Shadow); }
  LIGASE_INLINE View<T> shadowAfter() { return shadow(); }

  /// Whether the rule needs nothing that this weight scales.
  LIGASE_INLINE bool cancelsTerms() const { return !isActive() && isJust(load(Given.Before), 0); }
  /// Whether the rule needs what this weight scales although the routine does not.
  LIGASE_INLINE bool passesThroughZero() const {
    return Given.Before.Data && load(Given.Before) == T(0) && !cancelsTerms();
  }

  LIGASE_INLINE void stage(Scratch &, bool Loads) {
    if (Loads && isActive())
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
