#include "Emit/KinkRules.h"
#include "Prepare/KinkMarks.h"

using namespace ligase;

static Value *createNonzeroTest(IRBuilderBase &B, Value *V) {
  return B.CreateFCmpUNE(V, Constant::getNullValue(V->getType()));
}

static Value *notANumberIf(IRBuilderBase &B, Value *Condition, Type *Ty) {
  return B.CreateSelect(Condition, ConstantFP::getNaN(Ty), Constant::getNullValue(Ty));
}

/// The constant factor by which the one user of `I` multiplies it, if there is one.
static Value *weightOf(const ForwardSweep &S, Instruction &I) {
  auto *By = I.hasOneUse() ? cast<Instruction>(I.user_back()) : nullptr;
  const auto *Fused = dyn_cast_or_null<IntrinsicInst>(By);
  const unsigned Position = By ? I.use_begin()->getOperandNo() : 0;
  if (!By || Position > 1 ||
      (By->getOpcode() != Instruction::FMul &&
       !(Fused && Fused->getIntrinsicID() == Intrinsic::fmuladd)))
    return nullptr;
  Value *Weight = By->getOperand(1 - Position);
  return S.Info.Activity.isVaried(Weight) || kinkMarkOf(*Weight) ? nullptr : Weight;
}

/// The term of a `Use` by its witness is 0. What counts is the mark that says so.
static Value *scaleUse(ForwardSweep &S, IRBuilderBase &B, Instruction &I, Value *Seed) {
  if (!S.isNested())
    return Constant::getNullValue(I.getType());
  Value *Witness = S.primal(I.getOperand(0));
  // Only a constant factor of 0 then shows that the result does not depend on the value.
  const bool FeedsCurve = S.Info.Curvature.feedsCurve(I);
  if (S.isReverse() && FeedsCurve)
    Seed = ConstantFP::get(I.getType(), 1);
  if (Value *Weight = weightOf(S, I))
    Seed = B.CreateSelect(createNonzeroTest(B, S.primal(Weight)), Seed,
                          Constant::getNullValue(I.getType()));
  return createKinkMark(B,
                        S.isReverse() ? KinkMark::Adjoint
                        : FeedsCurve  ? KinkMark::TangentBeforeCurve
                                      : KinkMark::Tangent,
                        Witness, Seed);
}

static Value *scaleDoubt(ForwardSweep &S, IRBuilderBase &B, Instruction &I, Value *Seed) {
  if (S.isNested() && !S.Info.Curvature.followsCurve(I))
    return Constant::getNullValue(I.getType());
  if (!S.isReverse())
    return ConstantFP::get(I.getType(), 1);
  return S.isNested() ? createKinkMark(B, KinkMark::AdjointOfDoubt, Seed) : Seed;
}

Value *ligase::scaleKinkMark(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                             Value *Seed) {
  const std::optional<KinkMark> Kind = kinkMarkOf(I);
  if (!Kind)
    return nullptr;
  Type *Ty = I.getType();
  switch (*Kind) {
  case KinkMark::Value:
    return nullptr;
  case KinkMark::Use:
    return Position == 0 ? scaleUse(S, B, I, Seed) : Seed;
  case KinkMark::Doubt:
    return scaleDoubt(S, B, I, Seed);
  case KinkMark::AdjointOfDoubt:
    // Reversed twice, this is a tangent again.
    return S.isReverse() ? ConstantFP::get(Ty, 1) : Seed;
  case KinkMark::Tangent:
  case KinkMark::TangentBeforeCurve:
  case KinkMark::Adjoint:
    break;
  }
  if (Position == 1)
    return Constant::getNullValue(Ty);
  Value *Counts = createNonzeroTest(B, S.primal(I.getOperand(1)));
  if (*Kind != KinkMark::TangentBeforeCurve || !S.isReverse())
    Counts = B.CreateAnd(Counts, createNonzeroTest(B, Seed));
  return notANumberIf(B, Counts, Ty);
}
