#include "Julia/InnerRequests.h"
#include "Support/Names.h"

using namespace ligase;

/// A root takes a constant, and then two pairs of an object and its shadow.
static void makeRequest(CallInst &Call, StringRef Entry) {
  IRBuilder<> B(&Call);
  const auto Marker = [&](StringRef Name) {
    return MetadataAsValue::get(B.getContext(), MDString::get(B.getContext(), Name));
  };
  SmallVector<Value *> Operands = {Call.getCalledOperand(), Marker("enzyme_const"),
                                   Call.getArgOperand(0)};
  for (const unsigned Position : {1, 3})
    Operands.append({Marker("enzyme_dup"), Call.getArgOperand(Position),
                     Call.getArgOperand(Position + 1), Marker("enzyme_const"),
                     ConstantPointerNull::get(B.getPtrTy())});
  B.CreateCall(Call.getModule()->getOrInsertFunction(Entry, FunctionType::get(B.getVoidTy(), true)),
               Operands);
  Call.eraseFromParent();
}

/// An `llvmcall` that Julia has inlined into a root is named after that root, and is
/// `alwaysinline`.
void julia::makeInnerRequests(Function &F) {
  for (CallInst *Call : instructionsOf<CallInst>(F))
    if (const StringRef Name = calleeName(*Call).rtrim("0123456789");
        matchesAny("julia_ligase_reverse_root_ julia_ligase_forward_root_", Name) &&
        !Call->hasFnAttr(Attribute::AlwaysInline))
      makeRequest(*Call, Name.contains("reverse") ? "__enzyme_autodiff" : "__enzyme_fwddiff");
}
