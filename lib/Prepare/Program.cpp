#include "Prepare/Program.h"
#include "Library/KnownEffects.h"
#include "Prepare/Cloner.h"
#include "Prepare/Errno.h"
#include "Prepare/Kinks.h"
#include "Prepare/Normalize.h"
#include "Prepare/Registers.h"
#include "Prepare/Threads.h"
#include "Prepare/Ties.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"

using namespace ligase;

PreparedProgram::PreparedProgram(const Request &R, RuntimeLinker &Runtime,
                                 FunctionAnalysisManager &Analyses, InnerAnswer Answer)
    : Req(R), Layout(R.Call->getDataLayout()), Analyses(Analyses) {
  Cloner Clone(R, Runtime, Analyses, Answer);
  Root = &Clone.createRoot();
  const SmallVector<Function *> Reached = Clone.finish(*Root);
  Clones = Clone.all();
  if (R.IsNested)
    for (Function *F : Reached) {
      breakTies(*F);
      markKinks(*F);
    }
  routeCaughtExceptions(Reached);
  lowerAtomics(Reached);
  for (Function *F : Reached) {
    normalizeControlFlow(*F, Analyses);
    reuseLoadsAcrossMath(*F, Analyses);
    if (keepInRegisters(*F, F == Root, R.Direction == Mode::Reverse, Analyses))
      simplifyLoops(*F, Analyses);
    if (R.Direction == Mode::Reverse)
      markEvents(*F);
  }
  if (R.reversesAtOnce())
    closeOutermostLoops(*Root, Analyses);
  index(*Root);
}

PreparedProgram::~PreparedProgram() {
  for (Function *F : Clones) {
    if (F->hasFnAttribute(RegionAttribute))
      restoreFork(*F);
    for (const StringRef Mark : {PreparedAttribute, ReplayAttribute, StepAttribute, StripsAttribute,
                                 RegionAttribute, ParallelAttribute})
      F->removeFnAttr(Mark);
  }
  eraseUnused(Clones, Analyses);
}

void PreparedProgram::amend(ArrayRef<Function *> Changed, ArrayRef<Function *> Added) {
  append_range(Clones, Added);
  if (Changed.empty())
    return;
  for (Function *F : Changed)
    simplifyLoops(*F, Analyses);
  if (Req.reversesAtOnce())
    closeOutermostLoops(*Root, Analyses);
  Functions.clear(), Blocks.clear(), Returned.clear(), Live.clear(), Calls.clear();
  index(*Root);
}

void PreparedProgram::index(Function &F) {
  if (Open.contains(&F))
    Recursive.insert(&F);
  if (!Blocks.try_emplace(&F).second)
    return;
  Open.insert(&F);
  const DenseSet<const BasicBlock *> Returning = blocksThatReturn(F);
  SmallVector<BasicBlock *> Ordered;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    if (!Returning.contains(Block))
      continue;
    Ordered.push_back(Block);
    Live.insert(Block);
    for (Instruction &I : *Block) {
      if (auto *Return = dyn_cast<ReturnInst>(&I))
        Returned[&F] = Return->getReturnValue();
      if (auto *Call = dyn_cast<CallBase>(&I)) {
        const CallMeaning Meaning = CallMeaning::of(*Call);
        Calls.try_emplace(Call, Meaning, effectsOf(*Call, Meaning));
      }
      if (Function *Callee = preparedCallee(I))
        index(*Callee);
    }
  }
  Blocks[&F] = std::move(Ordered);
  Open.erase(&F);
  Functions.push_back(&F);
}

Function *PreparedProgram::preparedCallee(const Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && meaning(*Call).Is == CallMeaning::Kind::Defined ? calleeOf(*Call) : nullptr;
}

void PreparedProgram::forEachInstruction(const Function &F,
                                         function_ref<void(Instruction &)> Visit) const {
  for (BasicBlock *Block : blocks(F))
    for (Instruction &I : *Block)
      Visit(I);
}

void PreparedProgram::forEachInstruction(function_ref<void(Instruction &)> Visit) const {
  for (const Function *F : reverse(Functions))
    forEachInstruction(*F, Visit);
}
