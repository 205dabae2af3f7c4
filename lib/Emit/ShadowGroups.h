// Divides shadows into groups that cannot overlap. Objects that one load or store may
// reach are in one group, and so are all that have escaped.
//
// The optimiser cannot see that once shadows are on the tape, so each group is a type of
// its own to the type-based alias analysis.
//
// In reverse mode, the shadow of a temporary that holds no address is zero throughout the
// forward sweep. So once the temporary is freed, the next of its group and size can have
// the same shadow, provided that the reverse sweep clears it in between.
#ifndef LIGASE_EMIT_SHADOWGROUPS_H
#define LIGASE_EMIT_SHADOWGROUPS_H

#include "Analysis/RequestInfo.h"

#include "llvm/ADT/IntEqClasses.h"

namespace llvm {
class LoopInfo;
} // namespace llvm

namespace ligase {

class ShadowGroups {
public:
  ShadowGroups(const RequestInfo &Info, FunctionAnalysisManager &Analyses);

  /// Marks `Access` as one to the shadow of what the prepared load or store `Of` reaches.
  Instruction *tag(Instruction *Access, const Instruction &Of);

  /// The group of an allocation, or of what is freed, if its shadows are used again.
  std::optional<unsigned> recycledGroupOf(const Value &Block) const;

private:
  void findRecycled(const RequestInfo &Info, const LoopInfo &RootLoops);
  std::optional<unsigned> groupOf(const Value &Address) const;

  const PointsToInfo &PointsTo;
  IntEqClasses Groups;
  BitVector IsRecycled;
  MDNode *Root;
  DenseMap<unsigned, MDNode *> Tags;
};

} // namespace ligase

#endif
