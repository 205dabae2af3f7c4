#include "Library/WithValue.h"
#include "Library/Marks.h"
#include "Support/Processor.h"

using namespace ligase;

Function &ligase::declareWithValue(const Twine &Name, Type &Ty, Function &Caller) {
  Function &Made = *Function::Create(FunctionType::get(&Ty, {&Ty, &Ty}, false),
                                     GlobalValue::InternalLinkage, Name, Caller.getParent());
  inheritProcessor(Made, Caller);
  Made.addFnAttr(LikeAttribute, "with_value");
  Made.addFnAttr(Attribute::AlwaysInline);
  Made.setDoesNotAccessMemory();
  Made.setDoesNotThrow();
  Made.setWillReturn();
  return Made;
}

Value *ligase::createWithValue(IRBuilderBase &B, Value *Differentiated, Value *Primal) {
  Function &Callee =
      declareWithValue("ligase.with_value", *Primal->getType(), *B.GetInsertBlock()->getParent());
  IRBuilder<>(BasicBlock::Create(B.getContext(), "", &Callee)).CreateRet(Callee.getArg(1));
  return B.CreateCall(&Callee, {Differentiated, Primal});
}
