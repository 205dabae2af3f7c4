// Which values are computed from eigenvectors or singular vectors?
//
// In a request that is differentiated again their values count too, since the derivative of those
// is made of the vectors. The search goes through calls and memory, blind to the order of
// instructions. When unsure it finds more. lib/Emit/Jitter.h says what it is for.
#ifndef LIGASE_ANALYSIS_EIGENVECTORS_H
#define LIGASE_ANALYSIS_EIGENVECTORS_H

#include "Analysis/Activity.h"

namespace ligase {

class EigenvectorInfo {
public:
  EigenvectorInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                  const ActivityInfo &Activity);

  /// A pointer stands for the floats that it points to.
  bool isFromVectors(const Value *V) const;

private:
  void fill(const Value *Address);
  void follow(const Instruction &I);

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const ActivityInfo &Activity;
  DenseSet<const Value *> Values;
  DenseSet<ObjectId> Objects;
};

} // namespace ligase

#endif
