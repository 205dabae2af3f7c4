// Does a curve, which is an operation that is not linear in its varied operands, come before or
// after the mark of a kink?
//
// Before a curve, an adjoint of 0 does not prove that the result is independent of a value: think
// of cos(|x|) at 0. After one, a tangent of 0 does not prove that a value stays as it is. When
// unsure, both answers are yes. Prepare/Kinks.h explains the marks.
#ifndef LIGASE_ANALYSIS_CURVATURE_H
#define LIGASE_ANALYSIS_CURVATURE_H

#include "Analysis/Activity.h"

namespace ligase {

class OriginSearch;

/// The varied values from which an operand of a curve may be computed.
DenseSet<const Value *> findOriginsOfCurves(const PreparedProgram &P, const ActivityInfo &Activity,
                                            OriginSearch Search);

class CurvatureInfo {
public:
  /// Only a request that is differentiated again may ask.
  CurvatureInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                const ActivityInfo &Activity);

  bool feedsCurve(const Instruction &Use) const { return Before.contains(&Use); }
  bool followsCurve(const Instruction &Doubt) const { return After.contains(&Doubt); }

private:
  DenseSet<const Value *> Before, After;
};

} // namespace ligase

#endif
