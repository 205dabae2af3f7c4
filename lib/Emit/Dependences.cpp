#include "Emit/Dependences.h"
#include "Emit/Bits.h"
#include "Prepare/KinkMarks.h"

using namespace ligase;

unsigned ligase::countDependenceBits(const DerivativeSet &Derivatives) {
  const RequestInfo &Info = Derivatives.Info;
  if (Derivatives.isNested())
    return 0;
  unsigned Bits = APFloat::semanticsPrecision(APFloat::IEEEdouble());
  for (Function *F : Info.Program.functions())
    if (Info.isDifferentiated(*F))
      Info.Program.forEachInstruction(*F, [&](Instruction &I) {
        if (const Handler *Owner = Derivatives.handlerOf(I); Owner && Owner->computesTangents())
          Bits = 0;
        if (I.getType()->isFPOrFPVectorTy() && Info.Activity.isActive(&I))
          Bits = std::min(
              Bits, APFloat::semanticsPrecision(I.getType()->getScalarType()->getFltSemantics()));
      });
  return Bits;
}

static Value *bitsOfSet(IRBuilderBase &B, Value *Set) {
  Type *Ty = Set->getType();
  return B.CreateBitCast(Set, Ty->getWithNewType(B.getIntNTy(Ty->getScalarSizeInBits())));
}

static Value *uniteBits(IRBuilderBase &B, Value *SoFar, Value *More) {
  return SoFar ? B.CreateOr(SoFar, More) : More;
}

/// The union of all the sets in a vector or an aggregate, as an integer.
static Value *uniteMembers(IRBuilderBase &B, Value *Sets) {
  Type *Ty = Sets->getType();
  if (!Ty->isAggregateType())
    return Ty->isVectorTy() ? B.CreateOrReduce(bitsOfSet(B, Sets)) : bitsOfSet(B, Sets);
  Value *Union = nullptr;
  for (unsigned I = 0; I < memberCount(Ty); ++I)
    Union = uniteBits(B, Union, uniteMembers(B, B.CreateExtractValue(Sets, I)));
  return Union;
}

/// A value of type `Ty` with the same set in each of its floats.
static Value *repeatSet(IRBuilderBase &B, Value *Bits, Type *Ty) {
  if (auto *Vector = dyn_cast<VectorType>(Ty))
    Bits = B.CreateVectorSplat(Vector->getElementCount(), Bits);
  if (!Ty->isAggregateType())
    return B.CreateBitCast(Bits, Ty);
  Value *Whole = PoisonValue::get(Ty);
  for (unsigned I = 0; I < memberCount(Ty); ++I)
    Whole =
        B.CreateInsertValue(Whole, repeatSet(B, Bits, ExtractValueInst::getIndexedType(Ty, I)), I);
  return Whole;
}

/// Whether the slope of the real function `I` by one operand may be other than 0 at some point.
static bool mayHaveSlope(const Instruction &I, const MathFunction &Rule, unsigned Position) {
  if (const std::optional<KinkMark> Mark = kinkMarkOf(I))
    return Position == (*Mark == KinkMark::Use ? 1 : 0);
  if (Position >= Rule.Arity || Rule.Partials.empty())
    return false;
  ArrayRef<Term> Rest = Rule.Partials;
  for (unsigned Skipped = 0; Skipped < Position; ++Skipped)
    std::ignore = takeExpression(Rest);
  return Rest.front().Kind != Term::Number || Rest.front().Text != "0";
}

/// A mask may drop a float, whose other bits then serve as an integer that must have no derivative.
/// So a set passes only where a tangent would, and with its own sign.
static Value *uniteThroughMask(ForwardSweep &S, IRBuilderBase &B, Instruction &I) {
  Value *Union = Constant::getNullValue(I.getType());
  for (const Use &Operand : I.operands()) {
    if (!S.Info.Activity.isActive(Operand))
      continue;
    Value *Set = S.tangent(Operand), *Scaled = scaleBits(S, B, I, Operand.getOperandNo(), Set);
    if (!Scaled)
      return nullptr;
    Type *Real = S.Info.Types.realsIn(*Operand);
    Real = Real ? Real : S.Info.Types.realsIn(I);
    const unsigned Width = Real->getPrimitiveSizeInBits();
    Type *Lanes =
        FixedVectorType::get(B.getIntNTy(Width), I.getType()->getPrimitiveSizeInBits() / Width);
    Value *Passes = B.CreateIsNotNull(B.CreateShl(B.CreateBitCast(Scaled, Lanes), 1));
    Value *Passed =
        B.CreateSelect(Passes, B.CreateBitCast(Set, Lanes), Constant::getNullValue(Lanes));
    Union = B.CreateOr(Union, B.CreateBitCast(Passed, I.getType()));
  }
  return Union;
}

Value *ligase::uniteDependences(ForwardSweep &S, IRBuilderBase &B, Instruction &I) {
  if (I.isBitwiseLogicOp())
    return uniteThroughMask(S, B, I);
  const auto *Call = dyn_cast<CallBase>(&I);
  const MathFunction *Math = Call ? S.Info.Program.meaning(*Call).Math : nullptr;
  // Each real of such a result depends on all the reals of the operands.
  const bool Mixes =
      Math ? Math->IsComplex : Call && Call->getIntrinsicID() == Intrinsic::vector_reduce_fadd;
  const bool IsArithmetic = isa<BinaryOperator, UnaryOperator>(I) && containsFloat(I.getType());
  if (!Math && !Mixes && !IsArithmetic)
    return nullptr;
  Value *Union = nullptr;
  for (const Use &Operand : Call ? Call->args() : std::as_const(I).operands()) {
    if (!S.Info.Activity.isActive(Operand))
      continue;
    if (Mixes && containsFloat(Operand->getType()))
      Union = uniteBits(B, Union, uniteMembers(B, S.tangent(Operand)));
    else if (Operand->getType() == I.getType() &&
             (!Math || mayHaveSlope(I, *Math, Operand.getOperandNo())))
      Union = uniteBits(B, Union, bitsOfSet(B, S.tangent(Operand)));
  }
  if (!Union)
    return Constant::getNullValue(I.getType());
  return Mixes ? repeatSet(B, Union, I.getType()) : B.CreateBitCast(Union, I.getType());
}

void ligase::uniteAtomically(IRBuilderBase &B, const AtomicRMWInst &Sum, Value *Shadow,
                             Value *Set) {
  Type *Integer = B.getIntNTy(Set->getType()->getPrimitiveSizeInBits());
  B.CreateAtomicRMW(AtomicRMWInst::Or, Shadow, B.CreateBitCast(Set, Integer), Sum.getAlign(),
                    Sum.getOrdering());
}
