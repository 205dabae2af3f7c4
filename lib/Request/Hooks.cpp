#include "Request/Hooks.h"
#include "Library/Modelled.h"
#include "Request/Protect.h"

using namespace ligase;

Value *ligase::callHook(IRBuilderBase &B, StringRef Model, ArrayRef<Value *> Operands, Type *Result,
                        MemoryEffects Effects, PlainResult Plain) {
  Module &M = *B.GetInsertBlock()->getModule();
  const std::string Name = ("ligase." + Model).str();
  Function *Hook = M.getFunction(Name);
  if (!Hook) {
    Hook = Function::Create(FunctionType::get(Result, typesOf(Operands), false),
                            GlobalValue::InternalLinkage, Name, M);
    Hook->addFnAttr(ModelledAttribute, Model);
    Hook->addFnAttr(Attribute::AlwaysInline);
    Hook->setDoesNotThrow();
    Hook->setWillReturn();
    Hook->setMemoryEffects(Effects);
    IRBuilder<> Body(BasicBlock::Create(M.getContext(), "", Hook));
    Body.CreateRet(Plain(Body, to_vector_of<Value *>(make_pointer_range(Hook->args()))));
    protect(*Hook);
  }
  return B.CreateCall(Hook, Operands);
}

Value *ligase::callHook(IRBuilderBase &B, StringRef Model, ArrayRef<Value *> Operands,
                        MemoryEffects Effects, Constant *Plain) {
  return callHook(B, Model, Operands, Plain ? Plain->getType() : B.getVoidTy(), Effects,
                  [&](IRBuilderBase &, ArrayRef<Value *>) { return Plain; });
}
