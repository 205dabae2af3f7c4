// Divides shadows into groups that cannot overlap. Objects that one load or store may
// reach are in one group, and so are all that have escaped.
//
// The optimiser cannot see that once shadows are on the tape, so each group is a type of
// its own to the type-based alias analysis.
#ifndef LIGASE_EMIT_SHADOWGROUPS_H
#define LIGASE_EMIT_SHADOWGROUPS_H

#include "Analysis/RequestInfo.h"

namespace ligase {

class ShadowGroups {
public:
  ShadowGroups(const RequestInfo &Info);

  /// Marks `Access` as one to the shadow of what the prepared load or store `Of` reaches.
  Instruction *tag(Instruction *Access, const Instruction &Of);

  std::optional<unsigned> groupOf(const Value &Address) const;

private:
  const PointsToInfo &PointsTo;
  IntEqClasses Groups;
  MDNode *Root;
  DenseMap<unsigned, MDNode *> Tags;
};

} // namespace ligase

#endif
