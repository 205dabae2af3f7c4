#include "Prepare/Witnesses.h"
#include "Prepare/Alike.h"
#include "Prepare/KinkMarks.h"

#include "llvm/IR/PatternMatch.h"

#include <cmath>

using namespace ligase;

/// How many operations are looked through.
static constexpr unsigned DeepestWitness = 200;

static Value *createIsZero(IRBuilderBase &B, Value *V) { return B.createIsFPClass(V, fcZero); }

static Value *orZero(Value *Witness, Type *Ty) {
  return Witness ? Witness : Constant::getNullValue(Ty);
}

Value *WitnessBuilder::choose(IRBuilderBase &B, Value *Condition, Value *Then, Value *Else) {
  if (!Then && !Else)
    return nullptr;
  Type *Ty = (Then ? Then : Else)->getType();
  return B.CreateSelect(Condition, orZero(Then, Ty), orZero(Else, Ty));
}

/// Unrelated weights keep the two from cancelling. They are just above 1, so that a loop neither
/// loses an early witness nor magnifies it much.
Value *WitnessBuilder::join(IRBuilderBase &B, Value *First, Value *Second) {
  if (!First || !Second || First == Second)
    return First ? First : Second;
  const double Weight = 1 + std::fmod(++Joins * numbers::phi, 1) / 1024;
  return B.CreateFAdd(B.CreateFMul(First, ConstantFP::get(First->getType(), Weight)), Second);
}

bool WitnessBuilder::onlyMoves(const Instruction &I) {
  return I.getType()->isFPOrFPVectorTy() &&
         isa<SelectInst, UnaryOperator, FPExtInst, FPTruncInst, FreezeInst, ExtractElementInst,
             InsertElementInst, ShuffleVectorInst>(I);
}

Value *WitnessBuilder::move(IRBuilderBase &B, Instruction &I,
                            function_ref<Value *(Use &)> WitnessOf) {
  Instruction *Twin = I.clone();
  Twin->dropPoisonGeneratingAnnotations();
  for (Use &Operand : I.operands())
    if (Operand->getType()->isFPOrFPVectorTy())
      Twin->setOperand(Operand.getOperandNo(), orZero(WitnessOf(Operand), Operand->getType()));
  return B.Insert(Twin);
}

/// Whether two values are computed alike from the same memory, as on the diagonal of a matrix of
/// distances. Their difference is then 0 whatever the inputs are.
static Value *createSameTest(IRBuilderBase &B, Value *X, Value *Y) {
  Value *AreSame = B.getTrue();
  const auto Require = [&](Value *First, Value *Second) {
    AreSame = B.CreateAnd(B.CreateICmpEQ(First, Second), AreSame);
    return true;
  };
  return areComputedAlike(*X, *Y, Require) ? AreSame : B.getFalse();
}

Value *WitnessBuilder::ofZero(IRBuilderBase &B, Value *V) {
  return isa<Constant>(V) ? nullptr : join(B, choose(B, createIsZero(B, V), V), ofHigherOrders(V));
}

/// A product moves at first order unless both its factors are 0.
Value *WitnessBuilder::ofProduct(IRBuilderBase &B, Value *X, Value *Y) {
  if (X == Y)
    return ofZero(B, X);
  Value *OfFactors = join(B, ofHigherOrders(X), ofHigherOrders(Y));
  if (isa<Constant>(X) || isa<Constant>(Y))
    return OfFactors;
  Value *AreZero = B.CreateAnd(createIsZero(B, X), createIsZero(B, Y));
  return join(B, choose(B, AreZero, join(B, X, Y)), OfFactors);
}

Value *WitnessBuilder::lookThrough(IRBuilderBase &B, Instruction &I) {
  const auto Operand = [&](unsigned Position) { return I.getOperand(Position); };
  const auto Doubt = [&] { return createKinkMark(B, KinkMark::Doubt, &I); };
  if (onlyMoves(I))
    return move(B, I, [this](Use &Each) { return ofHigherOrders(Each); });
  if (kinkMarkOf(I) == KinkMark::Value)
    return ofHigherOrders(Operand(0));
  if (I.getOpcode() == Instruction::FMul)
    return ofProduct(B, Operand(0), Operand(1));
  if (I.getOpcode() == Instruction::FDiv)
    return ofHigherOrders(Operand(0));

  const MathFunction *Math = isa<CallInst>(I) ? CallMeaning::of(cast<CallInst>(I)).Math : nullptr;
  const bool IsFused = Math && is_contained({"fma", "fmuladd"}, Math->Name);
  Value *Witness = nullptr;
  if (Math && Math->Name == "pow" && match(Operand(1), PatternMatch::m_SpecificFP(2))) {
    return ofZero(B, Operand(0));
  } else if (IsFused || I.getOpcode() == Instruction::FAdd || I.getOpcode() == Instruction::FSub) {
    // Nothing is known of terms that cancel.
    Value *Last = Operand(IsFused ? 2 : 1);
    Value *OfFirst = IsFused ? ofProduct(B, Operand(0), Operand(1)) : ofHigherOrders(Operand(0));
    Witness = choose(B, createIsZero(B, Last), join(B, OfFirst, ofHigherOrders(Last)), Doubt());
    if (I.getOpcode() == Instruction::FSub)
      Witness = choose(B, createSameTest(B, Operand(0), Last), nullptr, Witness);
  }
  return choose(B, createIsZero(B, &I), Witness ? Witness : Doubt());
}

/// It is ready after `V`, and moves only where that is 0.
Value *WitnessBuilder::ofHigherOrders(Value *V) {
  if (isa<Constant>(V))
    return nullptr;
  if (const auto Found = Known.find(V); Found != Known.end())
    return Found->second;
  IRBuilder<> B(V->getContext());
  B.SetInsertPoint(positionAfter(*V));
  auto *I = Depth < DeepestWitness ? dyn_cast<Instruction>(V) : nullptr;
  Value *Witness = nullptr;
  ++Depth;
  if (auto *Phi = dyn_cast_or_null<PHINode>(I)) {
    PHINode *Twin = PHINode::Create(V->getType(), Phi->getNumOperands(), "", Phi->getIterator());
    Known[V] = Witness = Twin;
    for (Use &Incoming : Phi->incoming_values())
      Twin->addIncoming(orZero(ofHigherOrders(Incoming), V->getType()),
                        Phi->getIncomingBlock(Incoming));
  } else if (I) {
    Witness = lookThrough(B, *I);
  } else {
    Witness = choose(B, createIsZero(B, V), createKinkMark(B, KinkMark::Doubt, V));
  }
  --Depth;
  return Known[V] = Witness;
}

Value *WitnessBuilder::of(const Norm &Kink) {
  IRBuilder<> B(Kink.Call->getNextNode());
  // An entry may be at the kink of a sum that is not 0. The call for the motion sees which.
  if (Kink.isRoutine()) {
    Value *Motion = Kink.createAspect(rt::NormAspect::Motion);
    return join(B, Motion,
                choose(B, createIsZero(B, Kink.Call), createKinkMark(B, KinkMark::Doubt, Motion)));
  }
  Value *Witness = nullptr;
  for (Value *Part : Kink.createParts(B))
    Witness = join(B, Witness, ofZero(B, Part));
  return choose(B, createIsZero(B, Kink.Call), Witness);
}
