#include "Support/LLVM.h"

#include "llvm/Demangle/Demangle.h"

using namespace ligase;

BasicBlock::iterator ligase::positionAfter(Value &V) {
  if (auto *A = dyn_cast<Argument>(&V))
    return A->getParent()->getEntryBlock().getFirstInsertionPt();
  return *cast<Instruction>(V).getInsertionPointAfterDef();
}

AllocaInst *ligase::createEntrySlot(IRBuilderBase &B, Type *Ty) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty);
}

CallBase *ligase::createCallLike(CallBase &Old, FunctionCallee Callee, ArrayRef<Value *> Operands) {
  IRBuilder<> B(&Old);
  if (auto *Invoke = dyn_cast<InvokeInst>(&Old))
    return B.CreateInvoke(Callee, Invoke->getNormalDest(), Invoke->getUnwindDest(), Operands);
  return B.CreateCall(Callee, Operands);
}

std::string ligase::x86Operation(const CallBase &Call) {
  StringRef Name = calleeOf(Call) ? calleeOf(Call)->getName() : "";
  if (!Name.consume_front("llvm.x86."))
    return "";
  Name = Name.split('.').second;
  Name.consume_front("mask.");
  const auto [Operation, Rest] = Name.split('.');
  // Scalar forms pass their other lanes through. Some conversions have a name of two parts.
  if (Rest.starts_with("ss") || Rest.starts_with("sd"))
    return "";
  return (Operation +
          (Operation.starts_with("cvt") && Rest.contains("2dq") ? Rest.split('.').first : ""))
      .str();
}

std::string ligase::sourceName(const Value &Named) {
  const StringRef Symbol = Named.getName();
  return demangle(Symbol.starts_with("llvm.") ? Symbol : Symbol.split('.').first);
}
