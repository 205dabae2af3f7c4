#include "Emit/GangLoops.h"
#include "Emit/GangCalls.h"
#include "Emit/GangSchedule.h"
#include "Support/Versions.h"

#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ligase;

namespace {

class GangLoopBuilder {
public:
  GangLoopBuilder(Function &F, const LaneGangs &Gangs, FunctionAnalysisManager &Analyses)
      : F(F), Gangs(Gangs), Schedule(scheduleGangs(F, Gangs, Analyses)) {
    for (const GangStretch &Each : Schedule.Stretches)
      for (const Instruction *Member : Each.Members)
        StretchOf[Member] = &Each;
  }

  void build();

private:
  const Instruction *findFault() const;
  void buildLoop(const GangStretch &Each);
  Value *entryOf(IRBuilderBase &B, Instruction &Varying, const GangStretch &In);
  Value *fetch(IRBuilderBase &B, Value *V, const GangStretch &In);
  void connectStretches();
  void replaceAny(CallInst &Any) const;

  Function &F;
  const LaneGangs &Gangs;
  const GangSchedule Schedule;
  DenseMap<const Value *, const GangStretch *> StretchOf;
  DenseMap<const GangStretch *, PHINode *> Counters;
  DenseMap<const Value *, AllocaInst *> Arrays;
};

} // namespace

/// An instruction by which gangs would part ways, or overwrite each other's values.
const Instruction *GangLoopBuilder::findFault() const {
  for (Instruction &I : instructions(F)) {
    const auto *Store = dyn_cast<StoreInst>(&I);
    const Value *Address = Store ? Store->getPointerOperand() : nullptr;
    if (Schedule.Varying.contains(&I) && !Schedule.Floating.contains(&I) &&
        (!StretchOf.contains(&I) || isa<ReturnInst, SwitchInst, InvokeInst>(I) ||
         (Store && !Schedule.Varying.contains(Address) && !StretchOf.contains(Address))))
      return &I;
  }
  return nullptr;
}

void GangLoopBuilder::buildLoop(const GangStretch &Each) {
  BasicBlock *After = SplitBlock(Each.End->getParent(), Each.End->getNextNode());
  BasicBlock *Before = Each.First->getParent(), *Header = SplitBlock(Before, Each.First);
  IRBuilder<> B(Header, Header->begin());
  PHINode *Counter = Counters[&Each] = B.CreatePHI(B.getInt64Ty(), 2, "gang");
  BasicBlock *Latch = Each.End->getParent();
  Latch->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Latch);
  Value *Next = B.CreateAdd(Counter, B.getInt64(1), "", /*HasNUW=*/true, /*HasNSW=*/true);
  B.CreateCondBr(B.CreateICmpEQ(Next, B.getInt64(Gangs.Count)), After, Header)
      ->setMetadata(LLVMContext::MD_loop,
                    createLoopID(F.getContext(), {"llvm.loop.unroll.disable"}));
  Counter->addIncoming(B.getInt64(0), Before);
  Counter->addIncoming(Next, Latch);
}

/// Where the current gang's value of `Varying` is kept. Its own stretch puts it there as it ends.
Value *GangLoopBuilder::entryOf(IRBuilderBase &B, Instruction &Varying, const GangStretch &In) {
  Type *Ty = Varying.getType();
  if (const GangStretch &Own = *StretchOf.at(&Varying); !Arrays.contains(&Varying)) {
    Arrays[&Varying] = createEntrySlot(B, ArrayType::get(Ty, Gangs.Count));
    IRBuilder<> AtEnd(Own.End);
    AtEnd.CreateStore(&Varying, entryOf(AtEnd, Varying, Own));
  }
  return B.CreateInBoundsGEP(Ty, Arrays.at(&Varying), Counters.at(&In));
}

Value *GangLoopBuilder::fetch(IRBuilderBase &B, Value *V, const GangStretch &In) {
  if (!Schedule.Varying.contains(V) || StretchOf.lookup(V) == &In)
    return V;
  auto &I = *cast<Instruction>(V);
  if (callsMarker(I, LaneGangs::NumberMarker))
    return Counters.at(&In);
  if (!Schedule.Floating.contains(&I))
    return B.CreateLoad(I.getType(), entryOf(B, I, In));
  Instruction *Again = I.clone();
  for (Use &Operand : Again->operands())
    Operand = fetch(B, Operand, In);
  return B.Insert(Again);
}

void GangLoopBuilder::connectStretches() {
  for (const GangStretch &Each : Schedule.Stretches)
    for (Instruction *Member : Each.Members) {
      auto *Phi = dyn_cast<PHINode>(Member);
      for (Use &Operand : Member->operands()) {
        BasicBlock *From = Phi ? Phi->getIncomingBlock(Operand) : nullptr;
        IRBuilder<> B(Phi ? From->getTerminator() : Member);
        Value *Fetched = fetch(B, Operand, Each);
        Phi ? Phi->setIncomingValueForBlock(From, Fetched) : Operand.set(Fetched);
      }
    }
  for (Instruction *Floating : reverse(Schedule.Floating))
    Floating->eraseFromParent();
}

/// After its loop a value is the last gang's.
void GangLoopBuilder::replaceAny(CallInst &Any) const {
  Value *Last = Any.getArgOperand(0);
  if (Type *Ty = Any.getType(); Ty->isIntOrPtrTy()) {
    PHINode &Counter = *Counters.at(StretchOf.at(&Any));
    PHINode *Earlier = IRBuilder<>(&Counter).CreatePHI(Ty, 2);
    IRBuilder<> B(&Any);
    Last = B.CreateSelect(B.CreateIsNull(Last), Earlier, Last);
    Earlier->addIncoming(Constant::getNullValue(Ty), Counter.getIncomingBlock(0));
    Earlier->addIncoming(Last, Counter.getIncomingBlock(1));
  }
  replaceAndErase(Any, Last);
}

void GangLoopBuilder::build() {
  if (const Instruction *Fault = findFault()) {
    ModuleSlotTracker Slots(F.getParent());
    Slots.incorporateFunction(F);
    F.getContext().emitError("Ligase cannot run the lanes of '" + sourceName(F) +
                             "' in a loop; please report this:\n" + textOf(*Fault, Slots));
    return F.deleteBody();
  }
  // From the end of each block, so that every split moves little.
  for (const GangStretch &Each : reverse(Schedule.Stretches))
    buildLoop(Each);
  connectStretches();
  for (CallInst *Call : instructionsOf<CallInst>(F))
    if (callsMarker(*Call, LaneGangs::AnyMarker))
      replaceAny(*Call);
    else if (callsMarker(*Call, LaneGangs::MeetMarker))
      Call->eraseFromParent();
  for (const GangStretch &Each : Schedule.Stretches)
    Each.End->eraseFromParent();
}

void ligase::buildGangLoops(Module &M, const LaneGangs &Gangs, FunctionAnalysisManager &Analyses) {
  if (!Gangs.areSeveral())
    return;
  passArraysForGangs(M, Gangs, Analyses);
  const auto IsForGangs = [](const Instruction &I) {
    return I.hasMetadata(LaneGangs::VaryingMetadata) || callsMarker(I, LaneGangs::NumberMarker) ||
           callsMarker(I, LaneGangs::AnyMarker) || callsMarker(I, LaneGangs::MeetMarker);
  };
  for (Function &F : M) {
    if (none_of(instructions(F), IsForGangs))
      continue;
    GangLoopBuilder(F, Gangs, Analyses).build();
    for (Instruction &I : instructions(F))
      I.setMetadata(LaneGangs::VaryingMetadata, nullptr);
    Analyses.invalidate(F, PreservedAnalyses::none());
  }
  for (const StringRef Name :
       {LaneGangs::NumberMarker, LaneGangs::AnyMarker, LaneGangs::MeetMarker})
    if (Function *Marker = M.getFunction(Name))
      Marker->eraseFromParent();
}
