#include "Analysis/Curvature.h"
#include "Analysis/Origins.h"
#include "Prepare/KinkMarks.h"
#include "Prepare/Norms.h"

using namespace ligase;

/// The operands by which `I` is a curve.
static SmallVector<const Value *, 2>
curvedOperands(const PreparedProgram &P, const ActivityInfo &Activity, const Instruction &I) {
  using Kind = CallMeaning::Kind;
  const auto *Call = dyn_cast<CallBase>(&I);
  const MathFunction *Math = Call ? P.meaning(*Call).Math : nullptr;
  const auto Factors = [&]() -> SmallVector<const Value *, 2> {
    if (!Activity.isVaried(I.getOperand(0)) || !Activity.isVaried(I.getOperand(1)))
      return {};
    return {I.getOperand(0), I.getOperand(1)};
  };
  if (I.getOpcode() == Instruction::FMul ||
      (Math && Math->Grows == Growth::Product && !Math->IsComplex))
    return Factors();
  if (I.getOpcode() == Instruction::FDiv && Activity.isVaried(I.getOperand(1)))
    return {I.getOperand(0), I.getOperand(1)};
  if (Math ? Math->Grows != Growth::Linear
           : Call && aspectOf(*Call) != rt::NormAspect::Motion &&
                 is_contained({Kind::Routine, Kind::Custom, Kind::Described}, P.meaning(*Call).Is))
    return to_vector_of<const Value *, 2>(Call->args());
  return {};
}

DenseSet<const Value *> ligase::findOriginsOfCurves(const PreparedProgram &P,
                                                    const ActivityInfo &Activity,
                                                    OriginSearch Search) {
  P.forEachInstruction([&](const Instruction &I) {
    if (I.mayWriteToMemory() || Activity.isActive(&I))
      for (const Value *Operand : curvedOperands(P, Activity, I))
        Search.from(*Operand);
  });
  return std::move(Search.Found);
}

CurvatureInfo::CurvatureInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                             const ActivityInfo &Activity) {
  SmallVector<const Instruction *> Marks;
  if (P.Req.IsNested)
    P.forEachInstruction([&](const Instruction &I) {
      if (kinkMarkOf(I) && Activity.isActive(&I))
        Marks.push_back(&I);
    });
  if (Marks.empty())
    return;
  OriginSearch OfDoubts(P, PointsTo, Activity);
  Before = findOriginsOfCurves(P, Activity, OfDoubts);
  for (const Instruction *Mark : Marks)
    if (kinkMarkOf(*Mark) == KinkMark::Doubt)
      OfDoubts.from(*Mark);
  After = OfDoubts.foundAfter(
      [&](const Instruction &I) { return !curvedOperands(P, Activity, I).empty(); });
}
