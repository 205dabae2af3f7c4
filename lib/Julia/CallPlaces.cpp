#include "Julia/CallPlaces.h"
#include "Julia/Conventions.h"
#include "Support/Names.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace ligase;
using namespace ligase::julia;

/// The calls that may lead to a refusal of the package's. An observed call may do so only if it is
/// given the monitor. Guards are seldom taken, so the way to one is not worth slowing.
static SmallSetVector<CallInst *, 16> findAskingCalls(Module &M) {
  SmallSetVector<CallInst *, 16> Found;
  SmallPtrSet<const Function *, 16> Asking;
  const auto AddCallsOf = [&](Function &F) {
    if (Asking.insert(&F).second)
      for (User *By : F.users())
        if (auto *Call = dyn_cast<CallInst>(By); Call && Call->getCalledOperand() == &F)
          Found.insert(Call);
  };
  for (Function &F : M) {
    if (matchesAny("ligase_dispatch ligase_consult julia_DifferentiationError_*", F.getName()))
      AddCallsOf(F);
    const auto Calls = instructionsOf<CallInst>(F);
    if (any_of(Calls, [](CallInst *Call) { return calleeName(*Call) == "ligase_monitor"; }))
      for (CallInst *Call : Calls)
        if (calleeName(*Call) == "ligase_observe")
          Found.insert(Call);
  }
  for (size_t Next = 0; Next < Found.size(); ++Next)
    AddCallsOf(*Found[Next]->getFunction());
  if (Function *Review = M.getFunction("ligase_review"))
    AddCallsOf(*Review);
  return Found;
}

static std::string describePlace(const DILocation *Where) {
  std::string Text;
  for (raw_string_ostream OS(Text); Where; Where = Where->getInlinedAt())
    OS << Where->getScope()->getSubprogram()->getName() << '\t' << Where->getFilename() << ':'
       << Where->getLine() << '\n';
  return Text;
}

void julia::notePlaces(Module &M) {
  for (CallInst *Call : findAskingCalls(M)) {
    if (!Call->getDebugLoc() || Call->isMustTailCall())
      continue;
    IRBuilder<> B(Call);
    callPrelude(B, "ligase_enter_place", B.getVoidTy(),
                {B.CreateGlobalString(describePlace(Call->getDebugLoc()), "ligase.place")});
    B.SetInsertPoint(Call->getNextNode());
    callPrelude(B, "ligase_leave_place", B.getVoidTy(), {});
  }
}
