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

static SmallVector<CallBase *> findBindings(Module &M) {
  return filter_to_vector(
      callsOf(M, [](const Function &F) { return entryPointOf(F) == EntryPoint::Bind; }),
      [](const CallBase *Call) {
        return Call->arg_size() == 2 && Call->getType()->isPointerTy() &&
               Call->getArgOperand(0)->getType() == Call->getType();
      });
}

/// A callback may bind its first parameter in turn, which only its copy knows. So this goes on
/// while it makes copies, and what is left then is bound to nothing.
bool ligase::bindCallbacks(Module &M, FunctionAnalysisManager &Analyses, BindingSites &Sites) {
  const auto Resolve = [&](CallBase &Call, Value *Result) {
    if (const auto *Callback = dyn_cast<Function>(Result))
      Sites.insert({Callback, {Call.getFunction(), Call.getDebugLoc()}});
    Call.replaceAllUsesWith(Result);
    discardRequest(Call);
  };
  DenseMap<std::pair<Function *, Function *>, Function *> Bound;
  SmallSetVector<Function *, 4> Originals;
  SmallVector<CallBase *> Calls = findBindings(M);
  const bool HasAny = !Calls.empty();
  for (bool HasBound = HasAny; HasBound; Calls = findBindings(M)) {
    HasBound = false;
    exposeConstantOperands(Calls, Analyses);
    for (CallBase *Call : Calls) {
      auto *Callback = dyn_cast<Function>(Call->getArgOperand(0)),
           *Given = dyn_cast<Function>(Call->getArgOperand(1));
      if (!Callback || !Given || Callback->isDeclaration() || !Callback->isDiscardableIfUnused() ||
          Callback->arg_empty() || Callback->getArg(0)->getType() != Given->getType())
        continue;
      Function *&Copy = Bound[{Callback, Given}];
      Resolve(*Call, Copy = Copy ? Copy : copyFor(*Callback, *Given));
      Originals.insert(Callback);
      HasBound = true;
    }
  }
  for (CallBase *Call : Calls)
    Resolve(*Call, Call->getArgOperand(0));
  eraseUnused(Originals.getArrayRef(), Analyses);
  return HasAny;
}
