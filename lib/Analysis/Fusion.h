// Which solves find their factors just as a factorisation left them? A product with the Q of a QR
// factorisation counts as a solve.
//
// Factorisations and solves whose factors may overlap form a group. A solve is fused if every
// path back from it meets a factorisation of its group before any other write to its factors.
// Solves, moves and fills on the way are let through, since one test of their range at run time
// costs nothing beside them. When unsure, a solve is not fused. runtime/rules/Factorisation.h
// checks the rest while the program runs.
#ifndef LIGASE_ANALYSIS_FUSION_H
#define LIGASE_ANALYSIS_FUSION_H

#include "Analysis/Sharing.h"

namespace ligase {

class FusionInfo {
public:
  FusionInfo(const PreparedProgram &P, const PointsToInfo &PointsTo, const ActivityInfo &Activity,
             const OverwriteInfo &Overwrites, const SharingInfo &Sharing);

  /// The group of a fused solve, or of a factorisation that has one in its group.
  std::optional<unsigned> groupOf(const CallBase &Call) const;

  /// The groups whose factors `I` may overwrite on the way to a fused solve.
  ArrayRef<unsigned> disturbedBy(const Instruction &I) const;

private:
  DenseMap<const Instruction *, unsigned> Groups;
  DenseMap<const Instruction *, SmallVector<unsigned, 1>> Disturbed;
};

} // namespace ligase

#endif
