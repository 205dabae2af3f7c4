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

Value *ligase::createLike(IRBuilderBase &B, const MathFunction &Record,
                          ArrayRef<Value *> Parameters, Value *Result) {
  Type *Real = Result->getType();
  auto Operands = map_to_vector(Parameters, [&](Value *V) { return B.CreateFPCast(V, Real); });
  Operands.push_back(Result);
  Module &M = *B.GetInsertBlock()->getModule();
  std::string Name = ("ligase.like." + Record.Name + ".").str();
  raw_string_ostream(Name) << *Real;
  Function *Like = M.getFunction(Name);
  if (!Like) {
    Like = Function::Create(FunctionType::get(Real, typesOf(Operands), false),
                            GlobalValue::InternalLinkage, Name, M);
    inheritProcessor(*Like, *B.GetInsertBlock()->getParent());
    Like->addFnAttr(LikeAttribute, Record.Name);
    Like->addFnAttr(GivenValueAttribute);
    for (const Attribute::AttrKind Kind :
         {Attribute::AlwaysInline, Attribute::NoUnwind, Attribute::WillReturn})
      Like->addFnAttr(Kind);
    Like->setDoesNotAccessMemory();
    IRBuilder<>(BasicBlock::Create(M.getContext(), "", Like)).CreateRet(Like->getArg(Record.Arity));
  }
  return B.CreateCall(Like, Operands);
}
