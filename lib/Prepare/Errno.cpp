#include "Prepare/Errno.h"
#include "Library/Calls.h"
#include "Prepare/Form.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"

using namespace ligase;

bool ligase::preparedCodeMayUseErrno(const Module &M) {
  const Function *Location = M.getFunction(ErrnoFunction);
  return Location && any_of(Location->users(), [](const User *By) {
           const auto *Call = dyn_cast<CallBase>(By);
           return Call && (Call->getFunction()->hasFnAttribute(PreparedAttribute) ||
                           any_of(Call->users(), [Call](const User *Access) {
                             return getLoadStorePointerOperand(Access) != Call;
                           }));
         });
}

/// The logarithm of the gamma function also writes `signgam`.
static bool writesOnlyErrno(const CallBase &Call) {
  return CallMeaning::of(Call).Is == CallMeaning::Kind::Math && Call.mayWriteToMemory() &&
         !Call.getModule()->getNamedGlobal("signgam") &&
         none_of(Call.args(), [](const Use &Given) { return Given->getType()->isPointerTy(); });
}

/// The one value that enters a web of phis, or null.
static Value *soleSourceOf(PHINode &Start) {
  static constexpr size_t MostPhis = 32;
  SmallSetVector<PHINode *, 8> Web;
  Web.insert(&Start);
  Value *Source = nullptr;
  for (size_t Next = 0; Next < Web.size(); ++Next)
    for (Value *Incoming : Web[Next]->incoming_values()) {
      if (auto *Phi = dyn_cast<PHINode>(Incoming); Phi && Web.size() < MostPhis)
        Web.insert(Phi);
      else if (Value *Earlier = std::exchange(Source, Incoming); Earlier && Earlier != Source)
        return nullptr;
    }
  return Source;
}

void ligase::reuseLoadsAcrossMath(Function &F, FunctionAnalysisManager &Analyses) {
  SmallVector<std::pair<CallBase *, AttributeList>> Calls;
  for (CallBase *Call : instructionsOf<CallBase>(F))
    if (writesOnlyErrno(*Call))
      Calls.emplace_back(Call, Call->getAttributes());
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  if (none_of(Calls, [&](const auto &Each) { return Loops.getLoopFor(Each.first->getParent()); }) ||
      preparedCodeMayUseErrno(*F.getParent()))
    return;
  SmallVector<WeakVH> Marked;
  for (CallBase *Call : make_first_range(Calls)) {
    Call->setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
    Marked.emplace_back(Call);
  }
  Analyses.invalidate(F, PreservedAnalyses::allInSet<CFGAnalyses>());
  EarlyCSEPass(/*UseMemorySSA=*/true).run(F, Analyses);
  for (const auto [Call, Before] : zip(Marked, make_second_range(Calls)))
    if (Call)
      cast<CallBase>(Call)->setAttributes(Before);
  // The optimiser has passed each load on to the next iteration.
  for (PHINode *Phi : instructionsOf<PHINode>(F))
    if (Value *Source = soleSourceOf(*Phi))
      replaceAndErase(*Phi, Source);
  Analyses.invalidate(F, PreservedAnalyses::allInSet<CFGAnalyses>());
}
