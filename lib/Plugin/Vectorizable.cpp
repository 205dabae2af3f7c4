#include "Plugin/Vectorizable.h"
#include "Library/RuntimeFunctions.h"
#include "Prepare/Form.h"
#include "Support/Versions.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace ligase;
using namespace llvm::PatternMatch;

/// In instructions.
static constexpr size_t LargestCopiedLoop = 300, LargestMixedLoop = 100;
static constexpr size_t MostMixedTests = 2;

/// If `Test` compares a shadow with its primal, its value where the two differ. Likewise routes
/// are expected to need no notes.
static Constant *valueWithShadow(Value *Test) {
  ComparePredicate Relation = CmpInst::BAD_ICMP_PREDICATE;
  match(Test, m_Freeze(m_Value(Test)));
  if (const auto *Call = dyn_cast<CallBase>(Test);
      Call && callsRuntime(*Call, RuntimeFn::NotesRoutes))
    return ConstantInt::getFalse(Test->getType());
  Value *Left = nullptr, *Right = nullptr;
  if (!match(Test, m_ICmp(Relation, m_Value(Left), m_Value(Right))) ||
      !ICmpInst::isEquality(Relation) || !Left->getType()->isPointerTy() ||
      isa<ConstantPointerNull>(Right))
    return nullptr;
  return ConstantInt::getBool(Test->getType(), Relation == ICmpInst::ICMP_NE);
}

/// The uses in `L` of each test of a shadow that does not change there. None if `L` is not worth
/// copying.
static MapVector<Value *, SmallVector<Use *, 2>> findShadowTests(Loop &L, size_t MostInstructions) {
  MapVector<Value *, SmallVector<Use *, 2>> Tests;
  size_t Instructions = 0;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (++Instructions > MostInstructions || (isa<CallBase>(I) && !isa<IntrinsicInst>(I)))
        return {};
      if (isa<BranchInst, SelectInst>(I) && L.isLoopInvariant(I.getOperand(0)) &&
          valueWithShadow(I.getOperand(0)))
        Tests[I.getOperand(0)].push_back(&I.getOperandUse(0));
    }
  return canKeepCopy(L) ? Tests : decltype(Tests)();
}

static Value *createHasShadow(IRBuilderBase &B, Value *Test) {
  return B.CreateICmpEQ(B.CreateFreeze(Test), valueWithShadow(Test));
}

/// Gives `L` a version for each outcome of `Tests`.
static void splitOnEach(Loop &L, ArrayRef<Value *> Tests, DominatorTree &Dominators,
                        LoopInfo &Loops) {
  if (Tests.empty())
    return;
  Value *Test = takeFirst(Tests);
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  Loop &Without = splitOn(L, createHasShadow(B, Test), Dominators, Loops);
  for (Loop *Version : {&L, &Without}) {
    Test->replaceUsesWithIf(
        Version == &L ? valueWithShadow(Test) : B.CreateNot(valueWithShadow(Test)),
        [&](const Use &U) { return Version->contains(cast<Instruction>(U.getUser())); });
    splitOnEach(*Version, Tests, Dominators, Loops);
  }
}

/// LLVM would copy a loop for each test of a shadow, and soon gives up. One copy is enough for most
/// loops, for when all the shadows are there.
static bool assumeShadows(Loop &L, DominatorTree &Dominators, LoopInfo &Loops) {
  if (getBooleanLoopAttribute(&L, MixedLoopHint))
    if (const auto Tests = findShadowTests(L, LargestMixedLoop);
        !Tests.empty() && Tests.size() <= MostMixedTests) {
      splitOnEach(L, to_vector_of<Value *>(make_first_range(Tests)), Dominators, Loops);
      return true;
    }
  const auto Tests = findShadowTests(L, LargestCopiedLoop);
  if (Tests.empty())
    return false;
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  Value *All = B.getTrue();
  for (Value *Test : make_first_range(Tests))
    All = B.CreateAnd(createHasShadow(B, Test), All);
  keepCopy(L, All, Dominators, Loops);
  for (const auto &[Test, Uses] : Tests)
    for (Use *Each : Uses)
      Each->set(valueWithShadow(Test));
  return true;
}

/// Whether an address in `Inner` may be lower in each iteration of the loop around it.
static bool fallsInParent(const Loop &Inner, ScalarEvolution &Evolution) {
  for (BasicBlock *Block : Inner.blocks())
    for (Instruction &I : *Block)
      if (Value *Address = getLoadStorePointerOperand(&I);
          Address && SCEVExprContains(Evolution.getSCEV(Address), [&](const SCEV *Part) {
            const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Part);
            return Sequence && Sequence->getLoop() == Inner.getParentLoop() &&
                   !Evolution.isKnownNonNegative(Evolution.applyLoopGuards(
                       Sequence->getStepRecurrence(Evolution), Sequence->getLoop()));
          }))
        return true;
  return false;
}

/// If the vectoriser knows the trip count of an outer loop, it tests once for all
/// iterations whether arrays overlap, and takes falling addresses for an overlap. Most
/// addresses fall in a reverse sweep, so the count is hidden behind a hint.
static void hideTripCount(const Loop &L) {
  auto *Repeat =
      L.getLoopLatch() ? dyn_cast<BranchInst>(L.getLoopLatch()->getTerminator()) : nullptr;
  if (!Repeat || !Repeat->isConditional())
    return;
  IRBuilder<> B(Repeat);
  Repeat->setCondition(B.CreateIntrinsic(
      B.getInt1Ty(), Intrinsic::expect,
      {Repeat->getCondition(), B.getInt1(Repeat->getSuccessor(0) == L.getHeader())}));
}

void ligase::makeVectorizable(Function &F, FunctionAnalysisManager &Analyses) {
  // The function may have changed since its analyses were made.
  Analyses.invalidate(F, PreservedAnalyses::none());
  Analyses.invalidate(F, LoopSimplifyPass().run(F, Analyses));
  LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  const auto Innermost =
      filter_to_vector(Loops.getLoopsInPreorder(), [](const Loop *L) { return L->isInnermost(); });
  SmallSetVector<const Loop *, 8> Falling;
  for (const Loop *L : Innermost)
    if (L->getParentLoop() && fallsInParent(*L, Analyses.getResult<ScalarEvolutionAnalysis>(F)))
      Falling.insert(L->getParentLoop());
  for (const Loop *L : Falling)
    hideTripCount(*L);
  bool IsCopied = false;
  for (Loop *L : Innermost)
    IsCopied |= assumeShadows(*L, Analyses.getResult<DominatorTreeAnalysis>(F), Loops);
  Analyses.invalidate(F, PreservedAnalyses::none());
  if (!IsCopied)
    return;
  Analyses.invalidate(F, SimplifyCFGPass().run(F, Analyses));
  Analyses.invalidate(F, InstSimplifyPass().run(F, Analyses));
}
