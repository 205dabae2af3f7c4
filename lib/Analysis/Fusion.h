// Which solves find their factors just as a factorisation left them?
//
// Factorisations and solves whose factors may overlap form a group. A solve is fused if every
// path back from it meets a factorisation of its group before any other write to its factors.
// When unsure, it is not. runtime/Factorisation.h checks the rest while the program runs.
#ifndef LIGASE_ANALYSIS_FUSION_H
#define LIGASE_ANALYSIS_FUSION_H

#include "Analysis/Activity.h"
#include "Analysis/Clobbers.h"

namespace ligase {

class Fusion {
public:
  Fusion(const Program &P, const PointsTo &Pointers, const Activity &Active,
         const Clobbers &Overwrites);

  /// The group of a fused solve, or of a factorisation that has one in its group.
  std::optional<unsigned> groupOf(const CallBase &Call) const;

private:
  DenseMap<const Instruction *, unsigned> Groups;
};

} // namespace ligase

#endif
