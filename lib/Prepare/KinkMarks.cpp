#include "Prepare/KinkMarks.h"
#include "Prepare/Cloner.h"

using namespace ligase;

static constexpr StringLiteral KinkMarkAttribute = "ligase-kink-mark";

/// A mark stays a call without the optimiser, and must then pass vectors as its caller does.
static Function &functionOfMark(KinkMark Kind, Type &Ty, Function &Caller) {
  std::string Name = "ligase.kink." + std::to_string(int(Kind)) + ".";
  raw_string_ostream(Name) << Ty;
  for (;; Name += '+') {
    Function *Known = Caller.getParent()->getFunction(Name);
    if (!Known)
      break;
    if (Known->hasFnAttribute(LikeAttribute) && Known->arg_size() == 2 &&
        Known->getFnAttribute("target-features") == Caller.getFnAttribute("target-features"))
      return *Known;
  }
  Function &Made = *Function::Create(FunctionType::get(&Ty, {&Ty, &Ty}, false),
                                     GlobalValue::InternalLinkage, Name, Caller.getParent());
  inheritAttributes(Made, Caller);
  Made.removeFnAttr("min-legal-vector-width");
  Made.addFnAttr(LikeAttribute, "with_value");
  Made.addFnAttr(KinkMarkAttribute, std::to_string(int(Kind)));
  Made.addFnAttr(Attribute::AlwaysInline);
  Made.setDoesNotAccessMemory();
  Made.setDoesNotThrow();
  Made.setWillReturn();
  IRBuilder<>(BasicBlock::Create(Ty.getContext(), "", &Made))
      .CreateRet(Kind <= KinkMark::Use ? cast<Value>(Made.getArg(1)) : Constant::getNullValue(&Ty));
  return Made;
}

Value *ligase::createKinkMark(IRBuilderBase &B, KinkMark Kind, Value *First, Value *Second) {
  Type &Ty = *First->getType();
  return B.CreateCall(&functionOfMark(Kind, Ty, *B.GetInsertBlock()->getParent()),
                      {First, Second ? Second : Constant::getNullValue(&Ty)});
}

std::optional<KinkMark> ligase::kinkMarkOf(const Value &V) {
  const Function *Callee = isa<CallInst>(V) ? calleeOf(cast<CallInst>(V)) : nullptr;
  if (!Callee || !Callee->hasFnAttribute(KinkMarkAttribute))
    return std::nullopt;
  return KinkMark(Callee->getFnAttributeAsParsedInteger(KinkMarkAttribute));
}
