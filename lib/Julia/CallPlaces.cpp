#include "Julia/CallPlaces.h"
#include "Julia/Conventions.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace ligase;
using namespace ligase::julia;

/// The calls that may lead to a refusal of the package's. What is observed on the way to one of
/// Julia's own exceptions does not count, since most arithmetic has such a path.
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
    if (is_contained({"ligase_dispatch", "ligase_review"}, F.getName()) ||
        F.getName().starts_with("julia_DifferentiationError_"))
      AddCallsOf(F);
    if (F.isDeclaration())
      continue;
    const DenseSet<const BasicBlock *> CanReturn = blocksThatReturn(F);
    for (CallInst *Call : instructionsOf<CallInst>(F))
      if (calleeName(*Call) == "ligase_observe" && CanReturn.contains(Call->getParent()))
        Found.insert(Call);
  }
  for (size_t Next = 0; Next < Found.size(); ++Next)
    AddCallsOf(*Found[Next]->getFunction());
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
