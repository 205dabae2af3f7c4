#include "Request/Standby.h"
#include "Request/Operands.h"
#include "Request/Request.h"

#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

static constexpr StringLiteral Suffix = ".standby";

static bool isStandby(const Function &F) {
  return isRequestFunction(F) && F.getName().ends_with(Suffix);
}

void ligase::addStandby(CallBase &Request) {
  const Function &Req = *calleeOf(Request);
  auto *Standby = cast<Function>(
      Request.getModule()
          ->getOrInsertFunction((Req.getName() + Suffix).str(), Req.getFunctionType())
          .getCallee());
  Request.removeFnAttr("dontcall-error");
  Standby->setLinkage(GlobalValue::ExternalWeakLinkage);
  CallBase &Copy = versionCallSite(Request, Standby, nullptr);
  Copy.setCalledOperand(Standby);
  auto *Choice = cast<BranchInst>(Copy.getParent()->getSinglePredecessor()->getTerminator());
  Value *Comparison = Choice->getCondition();
  Choice->setCondition(IRBuilder<>(Choice).CreateIsNotNull(Standby));
  RecursivelyDeleteTriviallyDeadInstructions(Comparison);
}

bool ligase::hasStandbys(const Module &M) { return any_of(M, isStandby); }

/// Follows every name of a function or a global, from the requests' own functions on.
static bool isAnyNested(Module &M) {
  SmallSetVector<const Constant *, 32> Reached;
  for (const CallBase *Request : callsOf(M, isRequestFunction))
    for (const Value *Operand : Request->args())
      if (const auto *Named = dyn_cast<Constant>(originOf(const_cast<Value *>(Operand))))
        Reached.insert(Named);
  const auto Follow = [&](const User &By) {
    for (const Value *Operand : By.operand_values())
      if (isa<Constant>(Operand) && !isa<ConstantData>(Operand))
        Reached.insert(cast<Constant>(Operand));
  };
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    Follow(*Reached[Next]);
    if (const auto *F = dyn_cast<Function>(Reached[Next]); F && isStandby(*F))
      return true;
    else if (F)
      for_each(instructions(*F), Follow);
  }
  return false;
}

bool ligase::resolveStandbys(Module &M, function_ref<bool()> HaveRulesChanged) {
  if (!hasStandbys(M))
    return false;
  const bool IsTaken = HaveRulesChanged() || isAnyNested(M);
  for (Function &F : make_filter_range(M, isStandby)) {
    Constant *Address = ConstantExpr::getIntToPtr(
        ConstantInt::get(Type::getInt64Ty(M.getContext()), IsTaken), F.getType());
    F.replaceUsesWithIf(Address, [&](const Use &U) {
      const auto *Call = dyn_cast<CallBase>(U.getUser());
      return !IsTaken || !Call || !Call->isCallee(&U);
    });
  }
  return true;
}
