#include "Emit/IdleInfinities.h"

using namespace ligase;

/// Whether `I` may have a pole that a later power undoes.
static bool mayBeUndone(const ForwardSweep &S, const Instruction &I) {
  return S.Info.Infinities.feedsPower(I) && growthOf(S.Info.Program, I) == Growth::Power;
}

/// `Condition`, but false where the operand at `Position` is at such a pole. A quotient has its
/// pole where the divisor is 0. The functions have theirs at 0 or below it, by their first operand.
static Value *offPole(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                      Value *Condition) {
  const bool IsQuotient = I.getOpcode() == Instruction::FDiv;
  if (!mayBeUndone(S, I) || Position != (IsQuotient ? 1 : 0))
    return Condition;
  Value *Operand = S.primal(I.getOperand(Position));
  return B.CreateAnd(Condition, B.CreateFCmp(IsQuotient ? FCmpInst::FCMP_UNE : FCmpInst::FCMP_UGT,
                                             Operand, Constant::getNullValue(Operand->getType())));
}

static Value *createZeroTest(IRBuilderBase &B, Value *V) {
  return B.CreateFCmpOEQ(V, Constant::getNullValue(V->getType()));
}

static Value *zeroIf(IRBuilderBase &B, Value *Condition, Value *Term) {
  return B.CreateSelect(Condition, Constant::getNullValue(Term->getType()), Term);
}

/// The tangent of an infinity does no harm until the value is finite again. A function that levels
/// off drops it then. A power cannot, so it is dropped ahead of one, wherever the value would stay
/// infinite if the operand moved.
static Value *scaleTangent(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                           Value *Seed, function_ref<Value *(Value *)> Scale) {
  const Growth Is = growthOf(S.Info.Program, I);
  const bool IsQuotient = I.getOpcode() == Instruction::FDiv;
  const bool FeedsPower = S.Info.Infinities.feedsPower(I);
  Value *Term = Scale(Is == Growth::Levelling ? ConstantFP::get(Seed->getType(), 1) : Seed);
  if (!Term || (!FeedsPower && (IsQuotient || Is == Growth::Product)))
    return Term;
  if (IsQuotient && Position == 0)
    return zeroIf(B, createZeroTest(B, S.primal(I.getOperand(1))), Term);
  Term = Is == Growth::Levelling ? zeroIf(B, createZeroTest(B, Term), B.CreateFMul(Seed, Term))
                                 : zeroIf(B, createZeroTest(B, Seed), Term);
  if (!FeedsPower)
    return Term;
  Value *StaysInfinite =
      B.CreateAnd(B.createIsFPClass(S.primal(&I), fcInf), B.createIsFPClass(Seed, fcFinite));
  return zeroIf(B, offPole(S, B, I, Position, StaysInfinite), Term);
}

/// In reverse mode the seed tells, since whatever makes an infinity finite has the slope 0.
Value *ligase::scaleUnlessIdle(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                               Value *Seed, function_ref<Value *(Value *)> Scale) {
  if (!S.Info.Infinities.isSteep(I))
    return Scale(Seed);
  if (!S.isReverse())
    return scaleTangent(S, B, I, Position, Seed, Scale);
  Value *Term = Scale(Seed);
  return !Term || Term == Seed
             ? Term
             : zeroIf(B, offPole(S, B, I, Position, createZeroTest(B, Seed)), Term);
}

bool ligase::dropsUnseededTerms(const ForwardSweep &S, const Instruction &I) {
  return S.Info.Infinities.isSteep(I) && !(S.isReverse() && mayBeUndone(S, I));
}
