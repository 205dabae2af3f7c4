#include "Analysis/Conversions.h"

#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;

static unsigned fractionBits(unsigned Width) { return Width == 32 ? 23 : 52; }

static bool isAsWideAsFloat(const Value &V) {
  return V.getType()->isIntegerTy(32) || V.getType()->isIntegerTy(64);
}

Value *ligase::createExponentTest(IRBuilderBase &B, Value *Bits) {
  const unsigned Width = Bits->getType()->getIntegerBitWidth();
  Value *High = B.CreateAShr(B.CreateFreeze(Bits), fractionBits(Width));
  return B.CreateICmpUGT(B.CreateAdd(High, B.getIntN(Width, 1)), B.getIntN(Width, 1));
}

/// Looks back from the `Wanted` bits of `V` for a source, through steps that keep their order.
static Value *findSource(Value &V, APInt Wanted,
                         function_ref<bool(Value &, const APInt &)> IsSource) {
  const APInt *Fixed = nullptr;
  Value *From = nullptr;
  if (Wanted.isZero() || IsSource(V, Wanted))
    return Wanted.isZero() ? nullptr : &V;
  if (match(&V, m_And(m_Value(From), m_APInt(Fixed))))
    Wanted &= *Fixed;
  else if (match(&V, m_Shl(m_Value(From), m_APInt(Fixed))))
    Wanted.lshrInPlace(*Fixed);
  else if (match(&V, m_Shr(m_Value(From), m_APInt(Fixed))))
    Wanted <<= *Fixed;
  else if (!match(&V, m_Add(m_Value(From), m_APInt(Fixed))) &&
           !match(&V, m_Sub(m_Value(From), m_APInt(Fixed))) &&
           !match(&V, m_ZExtOrSExt(m_Value(From))) && !match(&V, m_Trunc(m_Value(From))))
    return nullptr;
  return findSource(*From, Wanted.zextOrTrunc(From->getType()->getScalarSizeInBits()), IsSource);
}

static std::optional<BitConversion> conversionBy(const Instruction &I, const TypeInfo &Types,
                                                 const ActivityInfo &Activity) {
  if (!isa<SIToFPInst, UIToFPInst, BitCastInst>(I) || isInInactive(I))
    return std::nullopt;
  Value &Given = *I.getOperand(0);
  // The last bits of a double say nothing of its size.
  if (!isa<BitCastInst>(I) && match(&Given, m_Trunc(m_BitCast(m_Value()))))
    return std::nullopt;
  if (const Value *Real = isa<BitCastInst>(I) ? nullptr : floatBehind(Given))
    return Activity.isVaried(Real) ? std::optional(BitConversion()) : std::nullopt;
  if (!isAsWideAsFloat(Given) || !I.getType()->isFloatingPointTy())
    return std::nullopt;

  const unsigned Width = Given.getType()->getIntegerBitWidth();
  if (isa<BitCastInst>(I)) {
    const auto IsActiveNumber = [&](Value &V, const APInt &) {
      return isa<FPToSIInst, FPToUIInst>(V) && Activity.isVaried(cast<User>(V).getOperand(0));
    };
    const APInt Leading = APInt::getOneBitSet(Width, fractionBits(Width) - 1);
    return findSource(Given, Leading, IsActiveNumber) ? std::optional(BitConversion{&Given})
                                                      : std::nullopt;
  }
  // The optimiser computes both readings of a union, and then branches.
  if (all_of(I.users(), IsaPred<PHINode>))
    return std::nullopt;
  const auto MayBeActiveBits = [&](Value &V, const APInt &Wanted) {
    const unsigned Own = Wanted.getBitWidth();
    if (!isAsWideAsFloat(V) || !Wanted.intersects(APInt::getLowBitsSet(Own, fractionBits(Own))))
      return false;
    if (const auto *Load = dyn_cast<LoadInst>(&V))
      return sourceTypeOf(*Load) == SourceType::Unknown &&
             Activity.isActiveMemory(Load->getPointerOperand()) &&
             Types.at(*Load->getPointerOperand(), 1).All & (Own == 32 ? FloatKind : DoubleKind);
    return isa<BitCastInst>(V) && cast<User>(V).getOperand(0)->getType()->isFloatingPointTy() &&
           Activity.isVaried(cast<User>(V).getOperand(0));
  };
  Value *Source = findSource(Given, APInt::getAllOnes(Width), MayBeActiveBits);
  return Source ? std::optional(BitConversion{Source}) : std::nullopt;
}

static constexpr unsigned LongestSpeculation = 4;

static bool isSpeculated(const Value &V) {
  return isa<BinaryOperator, UnaryOperator, CastInst, IntrinsicInst>(V) && V.hasOneUse() &&
         V.getType()->isFloatingPointTy();
}

/// Whether the value of `I` only leads to one arm of a select.
static bool isChosenLater(const Instruction &I) {
  const Value *Step = &I;
  for (unsigned Length = 0; Length < LongestSpeculation && isSpeculated(*Step); ++Length)
    if (Step = Step->user_back(); isa<SelectInst>(Step))
      return true;
  return false;
}

static void findInArm(const Value &V, unsigned Length,
                      function_ref<void(const Instruction &)> Visit) {
  if (Length == LongestSpeculation || !isSpeculated(V))
    return;
  Visit(cast<Instruction>(V));
  for (const Value *Operand : cast<User>(V).operand_values())
    findInArm(*Operand, Length + 1, Visit);
}

SmallVector<BitConversion, 1> BitConversion::takingEffectAt(const Instruction &I,
                                                            const TypeInfo &Types,
                                                            const ActivityInfo &Activity) {
  SmallVector<BitConversion, 1> Found;
  if (const auto Own = conversionBy(I, Types, Activity); Own && !isChosenLater(I))
    Found.push_back(*Own);
  if (isa<SelectInst>(I))
    for (const bool Arm : {false, true})
      findInArm(*I.getOperand(Arm ? 1 : 2), 0, [&](const Instruction &Step) {
        if (const auto Chosen = conversionBy(Step, Types, Activity))
          Found.push_back({Chosen->Tested, Arm});
      });
  return Found;
}
