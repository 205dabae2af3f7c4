#include "Support/Versions.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace ligase;

bool ligase::canKeepCopy(const Loop &L) {
  return L.isInnermost() && L.isLoopSimplifyForm() && L.getExitingBlock() == L.getLoopLatch() &&
         isa<BranchInst>(L.getLoopLatch()->getTerminator()) && L.isSafeToClone();
}

void ligase::keepCopy(Loop &L, Value *Condition, DominatorTree &Dominators, LoopInfo &Loops) {
  formLCSSA(L, Dominators, &Loops, nullptr);
  BasicBlock *Test = L.getLoopPreheader(), *Exit = L.getExitBlock(), *Latch = L.getLoopLatch();
  BasicBlock *Entry = SplitBlock(Test, Test->getTerminator(), &Dominators, &Loops);
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  const Loop *Copy =
      cloneLoopWithPreheader(Entry, Test, &L, Copies, "", &Loops, &Dominators, Blocks);
  remapInstructionsInBlocks(Blocks, Copies);
  auto *Choice = BranchInst::Create(Entry, Copy->getLoopPreheader(), Condition);
  Choice->setMetadata(LLVMContext::MD_prof,
                      MDBuilder(Test->getContext()).createLikelyBranchWeights());
  ReplaceInstWithInst(Test->getTerminator(), Choice);
  for (PHINode &Phi : Exit->phis()) {
    Value *Result = Phi.getIncomingValue(0), *Twin = Copies.lookup(Result);
    Phi.addIncoming(Twin ? Twin : Result, cast<BasicBlock>(Copies[Latch]));
  }
  Dominators.changeImmediateDominator(Exit, Test);
  SplitBlockPredecessors(Exit, {Latch}, "", &Dominators, &Loops);
}
