#include "Library/WithValue.h"
#include "Library/Marks.h"

using namespace ligase;

Value *ligase::createWithValue(IRBuilderBase &B, Value *Differentiated, Value *Primal) {
  Function &Caller = *B.GetInsertBlock()->getParent();
  Type *Ty = Primal->getType();
  Function *Callee =
      Function::Create(FunctionType::get(Ty, {Ty, Ty}, false), GlobalValue::InternalLinkage,
                       "ligase.with_value", Caller.getParent());
  // Without the caller's vector registers, wide arguments would be passed another way.
  for (const char *Name : {"target-cpu", "target-features", "min-legal-vector-width"})
    if (Caller.hasFnAttribute(Name))
      Callee->addFnAttr(Caller.getFnAttribute(Name));
  Callee->addFnAttr(LikeAttribute, "with_value");
  Callee->addFnAttr(Attribute::AlwaysInline);
  Callee->setDoesNotAccessMemory();
  Callee->setDoesNotThrow();
  Callee->setWillReturn();
  IRBuilder<>(BasicBlock::Create(B.getContext(), "", Callee)).CreateRet(Callee->getArg(1));
  return B.CreateCall(Callee, {Differentiated, Primal});
}
