#include "Support/Versions.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace ligase;

bool ligase::canKeepCopy(const Loop &L) {
  return L.isInnermost() && L.isLoopSimplifyForm() && L.isSafeToClone();
}

void ligase::keepCopy(Loop &L, Value *Condition, DominatorTree &Dominators, LoopInfo &Loops) {
  formLCSSA(L, Dominators, &Loops, nullptr);
  BasicBlock *Test = L.getLoopPreheader();
  BasicBlock *Entry = SplitBlock(Test, Test->getTerminator(), &Dominators, &Loops);
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  Loop *Copy = cloneLoopWithPreheader(Entry, Test, &L, Copies, "", &Loops, &Dominators, Blocks);
  remapInstructionsInBlocks(Blocks, Copies);
  addStringMetadataToLoop(Copy, "llvm.loop.unroll.disable", 1);
  addStringMetadataToLoop(Copy, "llvm.loop.interleave.count", 1);
  auto *Choice = BranchInst::Create(Entry, Copy->getLoopPreheader(), Condition);
  Choice->setMetadata(LLVMContext::MD_prof,
                      MDBuilder(Test->getContext()).createLikelyBranchWeights());
  ReplaceInstWithInst(Test->getTerminator(), Choice);

  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  for (const auto &[From, To] : Exits)
    for (PHINode &Phi : To->phis()) {
      Value *Result = Phi.getIncomingValueForBlock(From), *Twin = Copies.lookup(Result);
      Phi.addIncoming(Twin ? Twin : Result, cast<BasicBlock>(Copies[From]));
    }
  for (const BasicBlock *Block : L.blocks())
    for (DomTreeNode *After : to_vector(Dominators.getNode(Block)->children()))
      if (!L.contains(After->getBlock()))
        Dominators.changeImmediateDominator(After->getBlock(), Test);
  for (Loop *Each : {&L, Copy})
    formDedicatedExitBlocks(Each, &Dominators, &Loops, nullptr, /*PreserveLCSSA=*/true);
}
