// Sets of places in memory.
#ifndef LIGASE_ANALYSIS_POINTEES_H
#define LIGASE_ANALYSIS_POINTEES_H

#include "Analysis/Offset.h"
#include "Support/LLVM.h"

#include "llvm/ADT/IntEqClasses.h"

namespace ligase {

using ObjectId = unsigned;

/// The first objects stand for no memory in particular, and have no offsets.
constexpr ObjectId PlaceholderCount = 7;

struct Pointee {
  ObjectId Object;
  Offset Where;
  /// The stride only leads upwards from `Where.At`, as an unsigned index does.
  bool IsLeast = false;

  bool staysAbove(int64_t Bound) const {
    return (IsLeast || Where.Stride == 0) && Where.At >= Bound;
  }
  /// `Rises` says that the stride of `By` only leads upwards.
  Pointee shifted(Offset By, bool Rises = false) const {
    return {Object, Where + By, staysAbove(Where.At) && (Rises || By.Stride == 0)};
  }
  /// Where some words lie that are given relative to it.
  Words place(Words Relative) const {
    Words Placed = Relative.shifted(Where);
    Placed.Begin = IsLeast ? Relative.shifted({Where.At, 0}).Begin : Placed.Begin;
    return Placed;
  }
  /// The words in the `Length` bytes there.
  Words words(int64_t Length) const { return place(Words::in(Length)); }
};

/// Sorted by object. An object may appear a few times, since one stride for two members of a
/// structure would take in other members as well.
class PointeeSet {
public:
  PointeeSet() = default;
  explicit PointeeSet(Pointee Only) { add(Only); }

  /// These return whether there was any news.
  bool add(Pointee New);
  bool add(const PointeeSet &Others, Offset Shift = {}, bool Rises = false);

  const Pointee *begin() const { return Entries.begin(); }
  const Pointee *end() const { return Entries.end(); }
  bool empty() const { return Entries.empty(); }

  /// Puts all of its objects into one class.
  void joinIn(IntEqClasses &Classes) const {
    for (const Pointee To : Entries)
      Classes.join(Entries.front().Object, To.Object);
  }

  /// When the solver last added to it.
  unsigned Time = 0;

private:
  bool addAt(size_t First, Pointee New);

  SmallVector<Pointee, 1> Entries;
};

/// The addresses that some words may hold.
struct Field {
  Words Where;
  PointeeSet Held;
};

/// The addresses in one object. Where there would be too many fields, they are merged.
class FieldList {
public:
  /// Returns the field that has changed, if any.
  Field *add(Words Where, const PointeeSet &Held);

  const Field *begin() const { return Fields.begin(); }
  const Field *end() const { return Fields.end(); }

private:
  SmallVector<Field, 0> Fields;
};

} // namespace ligase

#endif
