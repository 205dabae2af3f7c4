// Tells the optimiser which shadows cannot overlap.
//
// It cannot see that itself once they are on the tape, or behind pointers. Objects that
// one access may reach form a group, all that have escaped are in one, and each group
// is a type of its own to the type-based alias analysis.
#ifndef LIGASE_EMIT_SHADOWTAGS_H
#define LIGASE_EMIT_SHADOWTAGS_H

#include "Analysis/Findings.h"

#include "llvm/ADT/IntEqClasses.h"

namespace ligase {

class ShadowTags {
public:
  explicit ShadowTags(const Findings &Known);

  /// Marks `Access` as one to the shadow of what the prepared load or store `Of` reaches.
  Instruction *tag(Instruction *Access, const Instruction &Of);

private:
  const PointsTo &Pointers;
  IntEqClasses Groups;
  MDNode *Root;
  DenseMap<unsigned, MDNode *> Tags;
};

} // namespace ligase

#endif
