// Which varied values is a value computed from?
//
// The search goes back through calls and memory, blind to the order of instructions and to calling
// context. A pointer stands for the floats that it points to. When unsure it finds more.
#ifndef LIGASE_ANALYSIS_ORIGINS_H
#define LIGASE_ANALYSIS_ORIGINS_H

#include "Analysis/Activity.h"

namespace ligase {

class OriginSearch {
public:
  using Test = function_ref<bool(const Instruction &)>;

  OriginSearch(const PreparedProgram &P, const PointsToInfo &PointsTo,
               const ActivityInfo &Activity);

  /// Finds `Root` and its origins, but not those of an instruction that does not `Pass`. It visits
  /// nothing twice, even in a later call.
  void from(const Value &Root, Test Pass);
  void from(const Value &Root) {
    from(Root, [](const Instruction &) { return true; });
  }

  /// The values that have been found and are computed from an `IsSource`, or are one.
  DenseSet<const Value *> foundAfter(Test IsSource) const;

  DenseSet<const Value *> Found;

private:
  /// A variable or an allocation, or one of these for several.
  using Region = std::pair<const Value *, unsigned>;
  static constexpr Region Unidentified = {nullptr, 0}, EscapedLocals = {nullptr, 1},
                          OtherEscaped = {nullptr, 2};

  struct Contents {
    /// The values that are written there, and the calls that write them.
    SmallVector<const Value *, 2> Sources, Writers;
    /// The first pointer that led here, which stands for all that.
    const Value *Reader = nullptr;
  };

  void index(const Instruction &I);
  SmallVector<Region, 3> regionsWritten(ObjectId Id) const;
  SmallVector<Region, 3> regionsRead(ObjectId Id) const;

  void add(const Value *Origin, const Value *Of);
  void addContents(const Value &Address);
  void addOperands(const Instruction &I);

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const ActivityInfo &Activity;
  DenseMap<Region, Contents> Memory;
  DenseMap<const Function *, SmallVector<const Instruction *, 2>> Callers;
  /// The steps of the search, the other way round.
  DenseMap<const Value *, SmallVector<const Value *, 2>> Results;
  SmallVector<const Value *> Pending;
};

} // namespace ligase

#endif
