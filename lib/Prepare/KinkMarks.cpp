#include "Prepare/KinkMarks.h"
#include "Library/Marks.h"
#include "Library/WithValue.h"

using namespace ligase;

static constexpr StringLiteral KinkMarkAttribute = "ligase-kink-mark";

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
  Function &Made = declareWithValue(Name, Ty, Caller);
  Made.addFnAttr(KinkMarkAttribute, std::to_string(int(Kind)));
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
