#include "Emit/GangSchedule.h"
#include "Emit/GangCalls.h"
#include "Emit/LanePacking.h"
#include "Library/RuntimeFunctions.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/Mem2Reg.h"

using namespace ligase;

/// Each access to memory is compared with at most so many others.
static constexpr size_t MostCompared = 256;
/// The most instructions that compute one floating value.
static constexpr unsigned LongestRecipeOfAddress = 8;

static bool isAny(const Value &V) { return callsMarker(V, LaneGangs::AnyMarker); }

/// A trap may as well come a little later.
static bool hasOrderedEffect(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return isa<AllocaInst>(I) || ((I.mayReadOrWriteMemory() || I.mayThrow()) &&
                                !(Call && callsRuntime(*Call, RuntimeFn::Trap)));
}

/// Whether the order of two instructions matters, in whichever iterations they run.
static bool mayConflict(BatchAAResults &Aliases, const Instruction &A, const Instruction &B) {
  if (!isa<LoadInst, StoreInst>(B))
    return !isa<LoadInst, StoreInst>(A) || mayConflict(Aliases, B, A);
  if (A.mayThrow() || callsMarker(A, LaneGangs::MeetMarker))
    return true;
  const ModRefInfo Effect = Aliases.getModRefInfo(
      &A, MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(&B), B.getAAMetadata()));
  return isa<StoreInst>(B) ? isModOrRefSet(Effect) : isModSet(Effect);
}

namespace {

/// Blocks that lie between a branch and the block where its paths join. A stretch has all or none.
struct Detour {
  SmallVector<BasicBlock *, 2> Blocks;
  BasicBlock *Join;
  bool IsLoop;
};

class Scheduler {
public:
  Scheduler(Function &F, const LaneGangs &Gangs, FunctionAnalysisManager &Analyses)
      : F(F), Gangs(Gangs), Analyses(Analyses) {}

  GangSchedule run();

private:
  bool varies(const Value *V) const { return Made.Varying.contains(V); }
  void analyzeAgain();
  void widenSlots();
  bool canRepeat(const Loop &L, BatchAAResults &Aliases) const;
  void findDetours();
  void demotePhis();
  void findFloating();

  void walkFrom(BasicBlock &Start, BatchAAResults &Aliases);
  bool waitsForAllGangs(const Instruction &I) const;
  bool canMoveAhead(const Instruction &I, BatchAAResults &Aliases) const;
  void add(ArrayRef<Instruction *> Members);
  void closeBefore(Instruction &Next);

  Function &F;
  const LaneGangs &Gangs;
  FunctionAnalysisManager &Analyses;
  GangSchedule Made;
  /// By the branch that enters each.
  DenseMap<const Instruction *, Detour> Detours;
  /// Their blocks and their joins.
  DenseSet<const BasicBlock *> Entangled;

  // The stretch that is not yet closed.
  SetVector<Instruction *> Open;
  SmallVector<const Instruction *> Effects;
};

} // namespace

void Scheduler::analyzeAgain() {
  Analyses.invalidate(F, PreservedAnalyses::none());
  Made.Varying = findVaryingValues(F, Gangs);
}

void Scheduler::widenSlots() {
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (AllocaInst *Slot : instructionsOf<AllocaInst>(F)) {
    if (!varies(Slot) || !Slot->isStaticAlloca())
      continue;
    Type *Bytes = ArrayType::get(
        B.getInt8Ty(), alignTo(*Slot->getAllocationSize(F.getDataLayout()), Slot->getAlign()));
    AllocaInst *Array = createEntrySlot(B, ArrayType::get(Bytes, Gangs.Count));
    Array->setAlignment(Slot->getAlign());
    replaceAndErase(*Slot, Gangs.ownEntry(B, Bytes, Array));
  }
}

/// A uniform store may be repeated if nothing in the loop reads it.
bool Scheduler::canRepeat(const Loop &L, BatchAAResults &Aliases) const {
  SmallVector<const Instruction *> Accesses;
  bool HasVarying = false;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      HasVarying |= varies(&I);
      const bool IsPlainAccess = isa<LoadInst, StoreInst>(I) && !I.isVolatile() && !I.isAtomic();
      if (isAny(I) || (hasOrderedEffect(I) && !varies(&I) && !IsPlainAccess))
        return false;
      if (hasOrderedEffect(I))
        Accesses.push_back(&I);
    }
  return HasVarying && Accesses.size() <= MostCompared &&
         all_of(Accesses, [&](const Instruction *Uniform) {
           return varies(Uniform) || none_of(Accesses, [&](const Instruction *Other) {
                    const bool AreStores = isa<StoreInst>(Uniform) && isa<StoreInst>(Other);
                    return (varies(Other) || !AreStores) && mayConflict(Aliases, *Other, *Uniform);
                  });
         });
}

void Scheduler::findDetours() {
  const auto Add = [&](const Instruction &Branch, Detour Found) {
    Entangled.insert(Found.Blocks.begin(), Found.Blocks.end());
    Entangled.insert(Found.Join);
    Detours[&Branch] = std::move(Found);
  };
  BatchAAResults Aliases(Analyses.getResult<AAManager>(F));
  Aliases.enableCrossIterationMode();
  for (const Loop *L : Analyses.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (L->isInnermost() && L->isLoopSimplifyForm() && L->getUniqueExitBlock() &&
        !L->getUniqueExitBlock()->isEHPad() && mayVectorizeAlongArrays(*L) &&
        canRepeat(*L, Aliases))
      Add(*L->getLoopPreheader()->getTerminator(),
          {to_vector<2>(L->blocks()), L->getUniqueExitBlock(), /*IsLoop=*/true});
  for (const BranchInst *Guard : instructionsOf<BranchInst>(F)) {
    if (!varies(Guard))
      continue;
    df_iterator_default_set<BasicBlock *> Visited;
    Visited.insert(joinOf(*Guard));
    Detour Guarded = {{}, joinOf(*Guard), /*IsLoop=*/false};
    for (BasicBlock *Block : depth_first_ext(Guard->getSuccessor(0), Visited))
      Guarded.Blocks.push_back(Block);
    Add(*Guard, std::move(Guarded));
  }
}

void Scheduler::demotePhis() {
  for (PHINode *Phi : instructionsOf<PHINode>(F)) {
    if (!varies(Phi) || Entangled.contains(Phi->getParent()))
      continue;
    IRBuilder<> B(&*Phi->getParent()->getFirstInsertionPt());
    Value *Array = createEntrySlot(B, ArrayType::get(Phi->getType(), Gangs.Count));
    Phi->replaceAllUsesWith(B.CreateLoad(Phi->getType(), Gangs.ownEntry(B, Phi->getType(), Array)));
    for (const auto [Incoming, From] : zip(Phi->incoming_values(), Phi->blocks())) {
      const bool IsOfInvoke = Incoming == From->getTerminator();
      B.SetInsertPoint((IsOfInvoke ? SplitEdge(From, Phi->getParent()) : From)->getTerminator());
      B.CreateStore(Incoming, Gangs.ownEntry(B, Phi->getType(), Array));
    }
    Phi->eraseFromParent();
  }
}

void Scheduler::findFloating() {
  DenseMap<const Value *, unsigned> Lengths;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block) {
      if (!varies(&I) || !(callsMarker(I, LaneGangs::NumberMarker) || arrayOfParameter(I) ||
                           isa<GetElementPtrInst, OverflowingBinaryOperator>(I)))
        continue;
      unsigned Length = 1;
      for (const Value *Operand :
           make_filter_range(I.operand_values(), [&](Value *V) { return varies(V); }))
        Length += Lengths.contains(Operand) ? Lengths.at(Operand) : LongestRecipeOfAddress;
      if (Length <= LongestRecipeOfAddress)
        Lengths[&I] = Length, Made.Floating.insert(&I);
    }
}

bool Scheduler::waitsForAllGangs(const Instruction &I) const {
  return any_of(I.operand_values(), [&](const Value *Operand) {
    return isAny(*Operand) && Open.contains(cast<Instruction>(const_cast<Value *>(Operand)));
  });
}

bool Scheduler::canMoveAhead(const Instruction &I, BatchAAResults &Aliases) const {
  return !waitsForAllGangs(I) &&
         (!hasOrderedEffect(I) ||
          (Effects.size() <= MostCompared && none_of(Effects, [&](const Instruction *Earlier) {
             return mayConflict(Aliases, I, *Earlier);
           })));
}

void Scheduler::add(ArrayRef<Instruction *> Members) {
  if (any_of(Members, [this](const Instruction *I) { return waitsForAllGangs(*I); }))
    closeBefore(*Members.front());
  for (Instruction *I : Members) {
    if (!Made.Floating.contains(I))
      Open.insert(I);
    if (hasOrderedEffect(*I) && !Made.Floating.contains(I))
      Effects.push_back(I);
  }
}

void Scheduler::closeBefore(Instruction &Next) {
  if (Open.empty())
    return;
  Instruction *First = Open.front();
  Made.Stretches.push_back(
      {First, new FreezeInst(ConstantInt::getTrue(F.getContext()), "", Next.getIterator()),
       Open.takeVector()});
  Effects.clear();
}

void Scheduler::walkFrom(BasicBlock &Start, BatchAAResults &Aliases) {
  for (Instruction *Next = &*Start.getFirstNonPHIIt(); Next;) {
    Instruction &I = *std::exchange(Next, Next->getNextNode());
    if (const auto Found = Detours.find(&I); Found != Detours.end()) {
      const Detour &Whole = Found->second;
      SmallVector<Instruction *> Members = {&I};
      for (BasicBlock *Block : Whole.Blocks)
        append_range(Members, make_pointer_range(*Block));
      append_range(Members, make_pointer_range(Whole.Join->phis()));
      Next = &*Whole.Join->getFirstNonPHIIt();
      if (Whole.IsLoop)
        closeBefore(I);
      add(Members);
      if (Whole.IsLoop)
        closeBefore(*Next);
    } else if (I.isTerminator()) {
      closeBefore(I);
    } else if (varies(&I) || isAny(I)) {
      add(&I);
    } else if (!Open.empty()) {
      canMoveAhead(I, Aliases)
          ? I.moveBefore(*Open.front()->getParent(), Open.front()->getIterator())
          : closeBefore(I);
    }
  }
}

GangSchedule Scheduler::run() {
  EliminateUnreachableBlocks(F);
  Analyses.invalidate(F, PreservedAnalyses::none());
  Analyses.invalidate(F, PromotePass().run(F, Analyses));
  Analyses.invalidate(F, InstSimplifyPass().run(F, Analyses));
  // No stretch goes on into another block.
  for (BasicBlock &Block : make_early_inc_range(F))
    MergeBlockIntoPredecessor(&Block);
  gatherStaticSlots(F);
  Analyses.invalidate(F, PreservedAnalyses::none());
  LoopSimplifyPass().run(F, Analyses);
  analyzeAgain();
  for (CallInst *Call : instructionsOf<CallInst>(F))
    if (isAny(*Call) && !varies(Call->getArgOperand(0)))
      replaceAndErase(*Call, Call->getArgOperand(0));
  widenSlots();
  analyzeAgain();
  findDetours();
  demotePhis();
  analyzeAgain();
  findFloating();
  BatchAAResults Aliases(Analyses.getResult<AAManager>(F));
  for (BasicBlock &Block : F)
    if (!Entangled.contains(&Block))
      walkFrom(Block, Aliases);
  return std::move(Made);
}

GangSchedule ligase::scheduleGangs(Function &F, const LaneGangs &Gangs,
                                   FunctionAnalysisManager &Analyses) {
  return Scheduler(F, Gangs, Analyses).run();
}
