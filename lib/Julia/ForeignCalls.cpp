#include "Julia/ForeignCalls.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;
using namespace ligase::julia;

/// A stub has the C function's type. It is called through a global, in which it puts that function.
static void bindStub(Function &Stub, GlobalVariable &Slot, Function &Bound) {
  if (Bound.use_empty() && Bound.getFunctionType() == Stub.getFunctionType())
    Bound.setAttributes(Stub.getAttributes().removeFnAttributes(Stub.getContext()));
  Stub.deleteBody();
  for (User *By : to_vector(Slot.users()))
    if (auto *Load = dyn_cast<LoadInst>(By)) {
      Load->replaceAllUsesWith(&Bound);
      Load->eraseFromParent();
    }
  if (Slot.use_empty())
    Slot.eraseFromParent();
}

/// A variadic function has no stub. A phi has its address from the lookup, or from an earlier one.
static SmallVector<CallBase *> callsOfResult(CallBase &Lookup) {
  SmallVector<CallBase *> Calls;
  for (User *Either : Lookup.users())
    for (Use &U : Either->uses())
      if (auto *Call = dyn_cast<CallBase>(U.getUser());
          isa<PHINode>(Either) && Call && Call->isCallee(&U))
        Calls.push_back(Call);
  return Calls;
}

ForeignFunctions julia::bindForeignCalls(Module &M, const Description &Described) {
  ForeignFunctions Found;
  Function *Finder = M.getFunction("ijl_load_and_lookup");
  for (User *By : Finder ? to_vector(Finder->users()) : SmallVector<User *>()) {
    auto *Lookup = dyn_cast<CallBase>(By);
    StringRef Library, Symbol;
    if (!Lookup || !getConstantStringInfo(Lookup->getArgOperand(1), Symbol))
      continue;
    // A number stands for one of Julia's own libraries.
    getConstantStringInfo(Lookup->getArgOperand(0), Library);
    const auto Entry = Described.Symbols.find({Library, Symbol});
    if (Entry == Described.Symbols.end())
      continue;
    const auto Declare = [&](FunctionType *Signature) -> Function & {
      auto *Bound = cast<Function>(M.getOrInsertFunction(Symbol, Signature).getCallee());
      (Entry->second ? Found.LinearAlgebra : Found.Others).insert(Symbol);
      return *Bound;
    };
    Function &In = *Lookup->getFunction();
    if (GlobalVariable *Slot = M.getNamedGlobal((In.getName() + "_got").str()))
      bindStub(In, *Slot, Declare(In.getFunctionType()));
    else
      for (CallBase *Call : callsOfResult(*Lookup))
        Call->setCalledOperand(&Declare(Call->getFunctionType()));
  }
  return Found;
}
