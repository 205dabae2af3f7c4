#include "Emit/Jitter.h"

#include "Interface.h"

using namespace ligase;

/// `Term`, off by a few units of its last place, or where it is zero a tiny multiple of `Scale`.
/// Neighbouring places are off by different amounts, and always upwards. So neither their terms
/// cancel, nor those of one place that runs twice with opposite seeds.
static Value *jitter(ForwardSweep &S, IRBuilderBase &B, Value *Term, Value *Scale,
                     Value *IsAllowed) {
  Type *Ty = Term->getType(), *Real = Ty->getScalarType();
  const auto Spread = [&](Value *Scalar) {
    auto *Lanes = dyn_cast<VectorType>(Ty);
    return Lanes ? B.CreateVectorSplat(Lanes->getElementCount(), Scalar) : Scalar;
  };
  Value *Trace =
      S.callRuntime(B, RuntimeFn::JitterTrace, {S.context(), B.getInt64(Real->isFloatTy())});
  Trace = B.CreateSelect(IsAllowed, Trace, ConstantFP::getZero(Trace->getType()));
  Value *IsOn = B.CreateFCmpONE(Trace, ConstantFP::getZero(Trace->getType()));
  const unsigned Place = S.Derivatives.JitteredPlaces++;
  const double Error = double(rt::unitsOfJitter(Place)) * (Real->isFloatTy() ? 0x1p-23 : 0x1p-52);
  const auto Ratio = [&](double Change) {
    return Spread(
        B.CreateSelect(IsOn, ConstantFP::get(Real, 1 + Change), ConstantFP::get(Real, 1)));
  };
  Value *Zero = ConstantFP::getZero(Ty),
        *Tiny = Spread(B.CreateFMul(B.CreateFPCast(Trace, Real),
                                    ConstantFP::get(Real, rt::shareOfTrace(Place))));
  Value *IsLost = B.CreateAnd(Spread(IsOn), B.CreateFCmpOEQ(Term, Zero));
  // A seed that is infinite must not come back where its term was dropped.
  Value *Added =
      B.CreateFMul(Scale, B.CreateSelect(B.CreateFCmpOLT(Scale, Zero), B.CreateFNeg(Tiny), Tiny));
  IsLost = B.CreateAnd(IsLost, B.createIsFPClass(Added, fcFinite));
  Value *Raised = Ratio(Error),
        *Factor = B.CreateSelect(B.CreateFCmpOLT(Term, Zero), Ratio(-Error), Raised);
  return B.CreateFAdd(B.CreateFMul(Term, Factor), B.CreateSelect(IsLost, Added, Zero));
}

/// Whether `I` multiplies `Operand` by another active value, or by a function of one. To an outer
/// derivative any factor may be active, and a square has a slope where it is zero.
static bool hasActiveFactor(const ForwardSweep &S, const Instruction &I, const Value *Operand) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call && I.getOpcode() != Instruction::FMul)
    return false;
  auto Factors = to_vector_of<const Value *>(Call ? Call->args() : I.operands());
  if (isMultiplyAdd(I))
    Factors.pop_back();
  else if (const MathFunction *Math = Call ? MathFunction::find(*Call) : nullptr;
           Math && Math->Grows == Growth::Linear)
    return false;
  if (!is_contained(Factors, Operand))
    return false;
  if (S.isNested())
    return !isa<BinaryOperator>(I) || none_of(Factors, IsaPred<Constant>);
  return any_of(Factors,
                [&](const Value *V) { return V != Operand && S.Info.Activity.isActive(V); });
}

Value *ligase::jitterShare(ReverseSweep &R, Instruction &I, Value *Operand, Value *Seed,
                           Value *Share) {
  const RequestInfo &Info = R.S.Info;
  Type *Ty = Share->getType();
  const bool Jitters = Info.Eigenvectors.isFromVectors(Operand) && Ty == Seed->getType() &&
                       Ty->isFPOrFPVectorTy() && hasActiveFactor(R.S, I, Operand);
  return Jitters ? jitter(R.S, R.B, Share, Seed, R.B.getTrue()) : Share;
}

Value *ligase::jitterFactor(ForwardSweep &S, IRBuilderBase &B, Value *Factor, Value *IsAllowed) {
  return jitter(S, B, Factor, ConstantFP::get(Factor->getType(), 1), IsAllowed);
}
