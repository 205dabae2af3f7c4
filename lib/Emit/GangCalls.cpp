#include "Emit/GangCalls.h"

using namespace ligase;

static constexpr StringLiteral ParameterMetadata = "ligase.varying_parameter";

Value *ligase::arrayOfParameter(const Value &V) {
  const auto *Load = dyn_cast<LoadInst>(&V);
  return Load && Load->hasMetadata(ParameterMetadata)
             ? cast<GetElementPtrInst>(Load->getOperand(0))->getPointerOperand()
             : nullptr;
}

static Function &createTwin(Function &Old, LaneGangs::Signature Varying) {
  LLVMContext &Ctx = Old.getContext();
  auto Parameters =
      to_vector(Old.getFunctionType()->params().take_front(Varying.FirstVaryingParameter));
  Parameters.resize(Old.arg_size() + Varying.HasVaryingResult, PointerType::getUnqual(Ctx));
  Type *Result = Varying.HasVaryingResult ? Type::getVoidTy(Ctx) : Old.getReturnType();
  Function &New = *Function::Create(FunctionType::get(Result, Parameters, false), Old.getLinkage(),
                                    "", Old.getParent());
  New.takeName(&Old);
  New.copyAttributesFrom(&Old);
  New.copyMetadata(&Old, 0);
  for (Argument &Array : drop_begin(New.args(), Varying.FirstVaryingParameter))
    if (Array.getArgNo() == Old.arg_size())
      Array.addAttr(Attribute::NoAlias);
    else
      Array.addAttr(Attribute::NoAlias), Array.addAttr(Attribute::ReadOnly);
  return New;
}

static void moveBody(Function &Old, Function &New, const LaneGangs &Gangs) {
  const LaneGangs::Signature Varying = Gangs.Signatures.lookup(&Old);
  New.splice(New.end(), &Old);
  IRBuilder<> B(&*New.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (auto [From, To] : zip_first(Old.args(), New.args())) {
    if (From.getArgNo() < Varying.FirstVaryingParameter) {
      From.replaceAllUsesWith(&To);
      continue;
    }
    LoadInst *Own = B.CreateLoad(From.getType(), Gangs.ownEntry(B, From.getType(), &To));
    Own->setMetadata(ParameterMetadata, MDNode::get(B.getContext(), {}));
    From.replaceAllUsesWith(Own);
  }
  for (ReturnInst *Exit : instructionsOf<ReturnInst>(New)) {
    Value *Result = Exit->getReturnValue();
    B.SetInsertPoint(Exit);
    if (Varying.HasVaryingResult)
      B.CreateStore(Result, Gangs.ownEntry(B, Result->getType(), New.getArg(Old.arg_size())));
    B.CreateRet(Result && !Varying.HasVaryingResult ? Gangs.any(B, Result) : nullptr);
    Exit->eraseFromParent();
  }
}

static void redirectCall(CallBase &Old, Function &Callee, const LaneGangs &Gangs) {
  const LaneGangs::Signature Varying = Gangs.Signatures.lookup(calleeOf(Old));
  IRBuilder<> B(&Old);
  const auto CreateArray = [&](Type *Ty) {
    return createEntrySlot(B, ArrayType::get(Ty, Gangs.Count));
  };
  SmallVector<Value *> Operands;
  for (Value *Operand : Old.args())
    if (Operands.size() < Varying.FirstVaryingParameter)
      Operands.push_back(Gangs.any(B, Operand));
    else if (Value *Array = arrayOfParameter(*Operand))
      Operands.push_back(Array);
    else
      B.CreateStore(Operand,
                    Gangs.ownEntry(B, Operand->getType(),
                                   Operands.emplace_back(CreateArray(Operand->getType()))));
  if (Varying.HasVaryingResult)
    Operands.push_back(CreateArray(Old.getType()));
  CallBase *New = createCallLike(Old, &Callee, Operands);
  if (!Varying.HasVaryingResult)
    return replaceAndErase(Old, New);
  B.SetInsertPoint(positionAfter(Old));
  replaceAndErase(Old,
                  B.CreateLoad(Old.getType(), Gangs.ownEntry(B, Old.getType(), Operands.back())));
}

void ligase::passArraysForGangs(Module &M, const LaneGangs &Gangs,
                                FunctionAnalysisManager &Analyses) {
  SmallVector<std::pair<Function *, Function *>> Twins;
  for (Function &F : M)
    if (Gangs.Signatures.count(&F))
      Twins.emplace_back(&F, nullptr);
  for (auto &[Old, New] : Twins) {
    Analyses.clear(*Old, Old->getName());
    moveBody(*Old, *(New = &createTwin(*Old, Gangs.Signatures.lookup(Old))), Gangs);
  }
  for (const auto &[Old, New] : Twins) {
    for (User *Call : to_vector(Old->users()))
      redirectCall(*cast<CallBase>(Call), *New, Gangs);
    Old->eraseFromParent();
  }
}
