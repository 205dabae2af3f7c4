#include "Prepare/Kinks.h"
#include "Prepare/Form.h"
#include "Prepare/KinkMarks.h"
#include "Prepare/Squares.h"
#include "Prepare/Witnesses.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/CFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

static const MathFunction *realFunctionOf(const Instruction &I) {
  const MathFunction *Math = isa<CallInst>(I) ? CallMeaning::of(cast<CallInst>(I)).Math : nullptr;
  return Math && !Math->IsComplex && !kinkMarkOf(I) ? Math : nullptr;
}

/// Whether `I` returns one of its two operands, as a maximum does.
static bool returnsAnOperand(const Instruction &I) {
  const MathFunction *Math = realFunctionOf(I);
  return Math && Math->chooses() && Math->Name != "fdim";
}

namespace {

class KinkMarker {
public:
  KinkMarker(Function &F, const SmoothedSquares &Squares) : Squares(Squares) {
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      for (Instruction &I : *Block)
        if (I.getType()->isFPOrFPVectorTy())
          Floats.push_back(&I);
  }

  void run() {
    findWaysToChoices();
    const SmallVector<Use *> Marked = findUsesToMark();
    buildWitnesses(Marked);
    for (Use *Each : Marked)
      mark(*Each);
    for (Instruction *I : Floats)
      if (const std::optional<Norm> Kink = Norm::of(*I))
        Kink->settle();
  }

private:
  /// Whether the witness of an operand goes on to the result, so that the use needs no mark.
  bool passes(const Use &Operand) const {
    return !Squares.Factors.contains(&Operand) && !Squares.Beside.contains(&Operand) &&
           (Squares.OnTheWay.contains(&Operand) || BeforeChoice.contains(Operand.getUser()));
  }

  /// A mark is best placed before a factor, which may be 0. So a witness goes through sums alone,
  /// but for what the optimiser may have computed ahead of a `select`.
  void findWaysToChoices() {
    DenseSet<const Value *> BeforeSelect;
    for (Instruction *I : reverse(Floats)) {
      const auto LeadsTo = [&](const DenseSet<const Value *> &Set, bool StaysInBlock) {
        return any_of(I->uses(), [&](const Use &U) {
          const auto &By = *cast<Instruction>(U.getUser());
          return !Squares.Factors.contains(&U) &&
                 (StaysInBlock ? By.getParent() == I->getParent() && Set.contains(&By)
                               : isa<PHINode>(By) || Set.contains(&By));
        });
      };
      const bool IsSum = I->getOpcode() == Instruction::FAdd ||
                         I->getOpcode() == Instruction::FSub || WitnessBuilder::onlyMoves(*I);
      const bool IsArithmetic =
          IsSum || isa<BinaryOperator>(I) || (realFunctionOf(*I) && !Norm::of(*I));
      if (isa<SelectInst>(I) || (IsArithmetic && LeadsTo(BeforeSelect, true)))
        BeforeSelect.insert(I);
      if (isa<PHINode>(I) || returnsAnOperand(*I) || BeforeSelect.contains(I) ||
          (IsSum && LeadsTo(BeforeChoice, false)))
        BeforeChoice.insert(I);
    }
  }

  SmallVector<Use *> findUsesToMark() {
    for (Instruction *I : Floats)
      if (Norm::of(*I))
        Carriers.insert(I);
    SmallVector<Use *> Marked;
    for (size_t Next = 0; Next < Carriers.size(); ++Next)
      for (Use &U : Carriers[Next]->uses())
        if (passes(U))
          Carriers.insert(U.getUser());
        else if (!U.getUser()->getType()->isIntOrIntVectorTy(1) &&
                 !isa_and_nonnull<Constant>(Squares.Factors.lookup(&U)))
          Marked.push_back(&U);
    return Marked;
  }

  Value *witnessAt(const Use &Operand) const {
    return passes(Operand) ? Witnesses.lookup(Operand) : nullptr;
  }

  Value *createWitness(Instruction &I) {
    if (const std::optional<Norm> Kink = Norm::of(I))
      return Builder.of(*Kink);
    if (isa<PHINode>(I))
      return PHINode::Create(I.getType(), I.getNumOperands(), "", I.getIterator());
    IRBuilder<> B(I.getNextNode());
    if (WitnessBuilder::onlyMoves(I))
      return WitnessBuilder::move(B, I, [this](Use &Operand) { return witnessAt(Operand); });
    Value *Witness = nullptr;
    for (Use &Operand : I.operands())
      if (Value *Own = witnessAt(Operand))
        Witness = Builder.join(B, Witness,
                               returnsAnOperand(I)
                                   ? WitnessBuilder::choose(B, B.CreateFCmpOEQ(&I, Operand), Own)
                                   : Own);
    return Witness;
  }

  void buildWitnesses(ArrayRef<Use *> Marked) {
    SetVector<Value *> Needed;
    for (const Use *Each : Marked)
      Needed.insert(Each->get());
    for (size_t Next = 0; Next < Needed.size(); ++Next)
      for (const Use &Operand : cast<User>(Needed[Next])->operands())
        if (passes(Operand) && Carriers.contains(Operand))
          Needed.insert(Operand);
    for (Instruction *I : Floats)
      if (Needed.contains(I))
        Witnesses.insert({I, createWitness(*I)});
    for (Value *V : Needed)
      if (auto *Phi = dyn_cast<PHINode>(V))
        for (const Use &Incoming : Phi->incoming_values()) {
          Value *Own = witnessAt(Incoming);
          cast<PHINode>(Witnesses[Phi])
              ->addIncoming(Own ? Own : Constant::getNullValue(V->getType()),
                            Phi->getIncomingBlock(Incoming));
        }
  }

  void mark(Use &U) {
    IRBuilder<> B(cast<Instruction>(U.getUser()));
    Value *Witness = Witnesses.lookup(U);
    if (Value *IsSmooth = Squares.Factors.lookup(&U))
      Witness = WitnessBuilder::choose(B, IsSmooth, nullptr, Witness);
    if (Witness)
      U.set(createKinkMark(B, KinkMark::Use, Witness, U));
  }

  const SmoothedSquares &Squares;
  /// In an order that has definitions first.
  SmallVector<Instruction *> Floats;
  DenseSet<const Value *> BeforeChoice;
  /// The norms, and the values that their witnesses go on to.
  SetVector<Value *> Carriers;
  DenseMap<const Value *, Value *> Witnesses;
  WitnessBuilder Builder;
};

} // namespace

static bool isComplexRoot(const Instruction &I) {
  const MathFunction *Math = isa<CallInst>(I) ? CallMeaning::of(cast<CallInst>(I)).Math : nullptr;
  return Math && Math->Name == "csqrt" && I.getOperand(0)->getType()->isFPOrFPVectorTy();
}

/// No mark takes a complex number, so those of its root go on the operands.
static void markComplexRoot(CallInst &Root) {
  IRBuilder<> B(&Root);
  Value *AtKink = B.getTrue();
  for (Value *Part : Root.args()) {
    Value *IsZero = B.createIsFPClass(Part, fcZero);
    AtKink =
        B.CreateAnd(IsZero->getType()->isVectorTy() ? B.CreateAndReduce(IsZero) : IsZero, AtKink);
  }
  WitnessBuilder Builder;
  for (Use &Part : Root.args())
    if (Value *Witness = WitnessBuilder::choose(B, AtKink, Builder.ofZero(B, Part)))
      Part = createKinkMark(B, KinkMark::Use, Witness, Part);
}

/// The floats that an integer was cast from, if any.
static Type *floatsIn(Value &Bits) {
  Value *Source = &Bits;
  while (auto *Cast = dyn_cast<BitCastInst>(Source))
    Source = Cast->getOperand(0);
  return Source->getType()->isFPOrFPVectorTy() ? Source->getType() : nullptr;
}

/// Spells a mask that clears the signs of floats as `fabs`, so that its kink is known.
static void recogniseMagnitudes(Function &F) {
  for (BinaryOperator *Masked : instructionsOf<BinaryOperator>(F)) {
    if (Masked->getOpcode() != Instruction::And)
      continue;
    const bool IsMaskFirst = isa<Constant>(Masked->getOperand(0));
    Value *Bits = Masked->getOperand(IsMaskFirst);
    auto *Mask = dyn_cast<Constant>(Masked->getOperand(!IsMaskFirst));
    Type *Floats = floatsIn(*Bits);
    for (User *By : Masked->users())
      if (!Floats && isa<BitCastInst>(By) && By->getType()->isFPOrFPVectorTy())
        Floats = By->getType();
    if (!Mask || !Floats)
      continue;
    Type *Lanes =
        Floats->getWithNewType(Type::getIntNTy(F.getContext(), Floats->getScalarSizeInBits()));
    const Constant *InLanes =
        ConstantFoldCastOperand(Instruction::BitCast, Mask, Lanes, F.getDataLayout());
    if (InLanes != ConstantInt::get(Lanes, APInt::getSignedMaxValue(Lanes->getScalarSizeInBits())))
      continue;
    IRBuilder<> B(Masked);
    Value *Magnitude = B.CreateUnaryIntrinsic(Intrinsic::fabs, B.CreateBitCast(Bits, Floats));
    for (User *By : make_early_inc_range(Masked->users()))
      if (isa<BitCastInst>(By) && By->getType() == Floats)
        By->replaceAllUsesWith(Magnitude);
    replaceAndErase(*Masked, B.CreateBitCast(Magnitude, Masked->getType()));
  }
}

void ligase::markKinks(Function &F) {
  if (F.hasFnAttribute(InactiveAttribute))
    return;
  recogniseMagnitudes(F);
  const SmoothedSquares Squares = smoothSquares(F);
  if (none_of(instructions(F), [](Instruction &I) { return Norm::of(I) || isComplexRoot(I); }))
    return;
  // The witness of an invoke's value needs a place on that edge alone.
  for (InvokeInst *Invoke : instructionsOf<InvokeInst>(F))
    if (Invoke->getType()->isFPOrFPVectorTy())
      FoldSingleEntryPHINodes(SplitEdge(Invoke->getParent(), Invoke->getNormalDest()));
  KinkMarker(F, Squares).run();
  for (CallInst *Call : instructionsOf<CallInst>(F))
    if (isComplexRoot(*Call))
      markComplexRoot(*Call);
}
