#include "Support/Versions.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace ligase;

static constexpr const char *CopyHint = "ligase.loop.copy";

bool ligase::canKeepCopy(const Loop &L) {
  return L.isInnermost() && L.isLoopSimplifyForm() && L.isSafeToClone();
}

Loop &ligase::splitOn(Loop &L, Value *Condition, DominatorTree &Dominators, LoopInfo &Loops) {
  formLCSSA(L, Dominators, &Loops, nullptr);
  BasicBlock *Test = L.getLoopPreheader();
  BasicBlock *Entry = SplitBlock(Test, Test->getTerminator(), &Dominators, &Loops);
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  Loop *Copy = cloneLoopWithPreheader(Entry, Test, &L, Copies, "", &Loops, &Dominators, Blocks);
  remapInstructionsInBlocks(Blocks, Copies);
  ReplaceInstWithInst(Test->getTerminator(),
                      BranchInst::Create(Entry, Copy->getLoopPreheader(), Condition));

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
  return *Copy;
}

Loop &ligase::keepCopy(Loop &L, Value *Condition, DominatorTree &Dominators, LoopInfo &Loops) {
  BasicBlock *Test = L.getLoopPreheader();
  Loop &Copy = splitOn(L, Condition, Dominators, Loops);
  for (const char *Hint : {CopyHint, "llvm.loop.unroll.disable", "llvm.loop.interleave.count"})
    addStringMetadataToLoop(&Copy, Hint, 1);
  Test->getTerminator()->setMetadata(LLVMContext::MD_prof,
                                     MDBuilder(Test->getContext()).createLikelyBranchWeights());
  return Copy;
}

MDNode *ligase::createLoopID(LLVMContext &Ctx, ArrayRef<StringRef> Hints) {
  const auto NodeOf = [&](StringRef Hint) -> MDNode * {
    return MDNode::get(Ctx, MDString::get(Ctx, Hint));
  };
  return makePostTransformationMetadata(Ctx, nullptr, {}, map_to_vector(Hints, NodeOf));
}

bool ligase::isKeptCopy(const Loop &L) { return getBooleanLoopAttribute(&L, CopyHint); }
