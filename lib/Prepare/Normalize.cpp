#include "Prepare/Normalize.h"
#include "Library/Calls.h"
#include "Prepare/Form.h"
#include "Prepare/Lifetimes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/BreakCriticalEdges.h"
#include "llvm/Transforms/Utils/FixIrreducible.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/LowerSwitch.h"
#include "llvm/Transforms/Utils/UnifyFunctionExitNodes.h"

using namespace ligase;

/// Runs passes on a function that was changed behind the analysis manager's back.
template <class... Passes>
static void run(Function &F, FunctionAnalysisManager &Analyses, Passes... Steps) {
  Analyses.invalidate(F, PreservedAnalyses::none());
  (Analyses.invalidate(F, Steps.run(F, Analyses)), ...);
}

void ligase::simplifyValues(Function &F, FunctionAnalysisManager &Analyses) {
  run(F, Analyses, SimplifyCFGPass(), SROAPass(SROAOptions::ModifyCFG), EarlyCSEPass());
  markScopedSlots(F, Analyses);
  expandInstructions(F);
  run(F, Analyses, SimplifyCFGPass(), ADCEPass());
}

/// The prepared functions whose exceptions `F` may catch: those it invokes, where
/// it can go on to return, or all that it calls if its own exceptions matter.
static void addCalleesUnderCatch(Function &F, bool IsCaught,
                                 SmallSetVector<Function *, 8> &Caught) {
  const DenseSet<const BasicBlock *> Returning = blocksThatReturn(F);
  for (CallBase *Call : instructionsOf<CallBase>(F)) {
    Function *Callee = calleeOf(*Call);
    auto *Invoke = dyn_cast<InvokeInst>(Call);
    if (Callee && Callee->hasFnAttribute(PreparedAttribute) && !Callee->doesNotThrow() &&
        (IsCaught || (Invoke && Returning.contains(Invoke->getUnwindDest()))))
      Caught.insert(Callee);
  }
}

/// Leaves `F` with one block that every exit passes, and that then returns or resumes.
static void routeExceptions(Function &F, Constant &Personality) {
  LLVMContext &Ctx = F.getContext();
  if (!F.hasPersonalityFn())
    F.setPersonalityFn(&Personality);
  IRBuilder<> B(BasicBlock::Create(Ctx, "", &F));
  Type *Exception = StructType::get(B.getPtrTy(), B.getInt32Ty());
  LandingPadInst *Pad = B.CreateLandingPad(Exception, 0);
  B.CreateResume(Pad);
  for (LandingPadInst *Each : instructionsOf<LandingPadInst>(F))
    Each->setCleanup(true);
  for (CallInst *Call : instructionsOf<CallInst>(F)) {
    const CallMeaning::Kind Is = CallMeaning::of(*Call).Is;
    if (!Call->doesNotThrow() && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call) &&
        Is != CallMeaning::Kind::Routine && Is != CallMeaning::Kind::Math)
      changeToInvokeAndSplitBasicBlock(Call, Pad->getParent());
  }

  const SmallVector<Instruction *> Exits =
      filter_to_vector(instructionsOf<Instruction>(F),
                       [](Instruction *I) { return isa<ReturnInst, ResumeInst>(I); });
  BasicBlock *Join = BasicBlock::Create(Ctx, "", &F);
  B.SetInsertPoint(Join);
  PHINode *Threw = B.CreatePHI(B.getInt1Ty(), 2), *Thrown = B.CreatePHI(Exception, 2);
  PHINode *Result = F.getReturnType()->isVoidTy() ? nullptr : B.CreatePHI(F.getReturnType(), 2);
  BasicBlock *Resume = BasicBlock::Create(Ctx, "", &F), *Return = BasicBlock::Create(Ctx, "", &F);
  B.CreateCondBr(Threw, Resume, Return);
  ResumeInst::Create(Thrown, Resume);
  ReturnInst::Create(Ctx, Result, Return);
  for (Instruction *Exit : Exits) {
    BasicBlock *From = Exit->getParent();
    const bool Throws = isa<ResumeInst>(Exit);
    Threw->addIncoming(B.getInt1(Throws), From);
    Thrown->addIncoming(Throws ? Exit->getOperand(0) : PoisonValue::get(Exception), From);
    if (Result)
      Result->addIncoming(Throws ? Constant::getNullValue(Result->getType()) : Exit->getOperand(0),
                          From);
    ReplaceInstWithInst(Exit, BranchInst::Create(Join));
  }
}

void ligase::routeCaughtExceptions(ArrayRef<Function *> Functions) {
  SmallSetVector<Function *, 8> Caught;
  Constant *Personality = nullptr;
  for (Function *F : Functions)
    if (F->hasPersonalityFn()) {
      Personality = F->getPersonalityFn();
      addCalleesUnderCatch(*F, false, Caught);
    }
  for (size_t Next = 0; Next < Caught.size(); ++Next)
    addCalleesUnderCatch(*Caught[Next], true, Caught);
  for (Function *F : Caught)
    routeExceptions(*F, *Personality);
}

void ligase::normalizeControlFlow(Function &F, FunctionAnalysisManager &Analyses) {
  expandInstructions(F);
  removeUnreachableBlocks(F);
  run(F, Analyses, UnifyFunctionExitNodesPass());
  // What is derived from an invoke's value goes at the start of its successor, and
  // LLVM can only redirect the edges of plain branches.
  for (InvokeInst *Invoke : instructionsOf<InvokeInst>(F))
    FoldSingleEntryPHINodes(SplitEdge(Invoke->getParent(), Invoke->getNormalDest()));
  Analyses.invalidate(F, PreservedAnalyses::none());
  ReversePostOrderTraversal<Function *> Order(&F);
  // FixIrreducible gets the phis wrong where one branch leads to two entries of a cycle.
  if (containsIrreducibleCFG<const BasicBlock *>(Order, Analyses.getResult<LoopAnalysis>(F)))
    run(F, Analyses, LowerSwitchPass(), BreakCriticalEdgesPass(), FixIrreduciblePass());
  simplifyLoops(F, Analyses);
}

void ligase::closeOutermostLoops(Function &F, FunctionAnalysisManager &Analyses) {
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  SmallVector<Instruction *> Leaving;
  for (Loop *L : Loops)
    append_range(Leaving, findDefsUsedOutsideOfLoop(L));
  formLCSSAForInstructions(Leaving, Analyses.getResult<DominatorTreeAnalysis>(F), Loops, nullptr);
  Analyses.invalidate(F, PreservedAnalyses::allInSet<CFGAnalyses>());
}

void ligase::hoistInvariants(Function &F, FunctionAnalysisManager &Analyses) {
  // What is computed in vain may be infinite, and would give an outer derivative a NaN.
  LICMOptions Options;
  Options.AllowSpeculation = false;
  run(F, Analyses, createFunctionToLoopPassAdaptor(LICMPass(Options), /*UseMemorySSA=*/true));
}

void ligase::simplifyLoops(Function &F, FunctionAnalysisManager &Analyses) {
  run(F, Analyses, LoopSimplifyPass());
}
