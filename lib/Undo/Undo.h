// Has the reverse sweep undo the few writes that would otherwise put many reads on the tape.
//
//   for i:  for j:  sum += a[i][j] * x[j]
//           y[i] = sum
//   *norm = ...
//
// Nothing says that `y` or `norm` is not a part of `a`, so all of `a` would be taped. Instead the
// forward sweep saves what `*norm` held, and the reverse sweep puts that back before it reads `a`
// again. The request ends by redoing the write.
//
// A write in a loop is saved only if a test before that loop finds that its range meets that of a
// load which is *watched*. An innermost loop with such a write gets a copy for that case.
#ifndef LIGASE_UNDO_UNDO_H
#define LIGASE_UNDO_UNDO_H

#include "Analysis/RequestInfo.h"
#include "Analysis/Touches.h"

namespace llvm {
class Loop;
class LoopInfo;
class ScalarEvolution;
} // namespace llvm

namespace ligase {

/// A call of this, with a condition, an address and a length, stands before a write that is undone.
constexpr StringLiteral SaveMarker = "ligase.before.write";

class UndoPlan {
public:
  /// Chooses the writes and the loads, and gives them the metadata of Prepare/Form.h.
  UndoPlan(const RequestInfo &Info, FunctionAnalysisManager &Analyses);

  bool empty() const { return Writes.empty(); }
  /// What is still overwritten.
  const OverwriteInfo &overwrites() const { return empty() ? *Info.Overwrites : *Remaining; }

  /// Emits the tests, and leaves control flow as it is.
  void emitTests();
  /// After that: whether a write in an outermost loop is saved, as a value of its preheader.
  Value *emitIsAnySaved(const Loop &L) const;
  /// Places the markers. The root's dominators and loops stay up to date.
  void apply();

private:
  struct Write {
    Touch Access;
    /// Null for one that is always saved.
    Value *IsSaved = nullptr;
  };

  const Loop *nestOf(const Instruction &I) const;
  bool hasRange(const Touch &Access) const;
  std::pair<Value *, Value *> emitRange(const Touch &Access) const;
  void findWrites(const Touches &Whole);
  void findWatched(const Touches &Whole);
  bool savesTape(const Touches &Whole) const;

  const RequestInfo &Info;
  Function &Root;
  FunctionAnalysisManager &Analyses;
  LoopInfo &Loops;
  ScalarEvolution &Evolution;
  SmallVector<Write, 0> Writes;
  /// For each of those, the positions of the watched loads that it may overwrite.
  SmallVector<SmallVector<unsigned>, 0> Threatened;
  SmallVector<Touch, 0> Watched;
  std::optional<OverwriteInfo> Remaining;
};

} // namespace ligase

#endif
