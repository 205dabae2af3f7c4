#include "Driver/BoundCallbacks.h"
#include "Library/Entries.h"
#include "Prepare/Form.h"
#include "Request/Operands.h"
#include "Request/Request.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

static Function *copyFor(Function &Callback, Function &Given) {
  ValueToValueMapTy Copies;
  Function *Copy = CloneFunction(&Callback, Copies);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  Copy->getArg(0)->replaceAllUsesWith(&Given);
  return Copy;
}

bool ligase::bindCallbacks(Module &M, FunctionAnalysisManager &Analyses) {
  const SmallVector<CallBase *> Calls = filter_to_vector(
      callsOf(M, [](const Function &F) { return entryPointOf(F) == EntryPoint::Bind; }),
      [](const CallBase *Call) {
        return Call->arg_size() == 2 && Call->getType()->isPointerTy() &&
               Call->getArgOperand(0)->getType() == Call->getType();
      });
  exposeConstantOperands(Calls, Analyses);
  DenseMap<std::pair<Function *, Function *>, Function *> Bound;
  SmallSetVector<Function *, 4> Originals;
  for (CallBase *Call : Calls) {
    Value *Result = Call->getArgOperand(0);
    auto *Callback = dyn_cast<Function>(Result),
         *Given = dyn_cast<Function>(Call->getArgOperand(1));
    if (Callback && Given && !Callback->isDeclaration() && Callback->isDiscardableIfUnused() &&
        !Callback->arg_empty() && Callback->getArg(0)->getType() == Given->getType()) {
      Function *&Copy = Bound[{Callback, Given}];
      Result = Copy = Copy ? Copy : copyFor(*Callback, *Given);
      Originals.insert(Callback);
    }
    Call->replaceAllUsesWith(Result);
    discardRequest(*Call);
  }
  eraseUnused(Originals.getArrayRef(), Analyses);
  return !Calls.empty();
}
