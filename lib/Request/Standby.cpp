#include "Request/Standby.h"
#include "Request/Request.h"

#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

static constexpr StringLiteral Suffix = ".standby";

static bool isStandby(const Function &F) {
  return isRequestFunction(F) && F.getName().ends_with(Suffix);
}

void ligase::addStandby(CallBase &Request) {
  const Function &Asked = *calleeOf(Request);
  auto *Standby = cast<Function>(
      Request.getModule()
          ->getOrInsertFunction((Asked.getName() + Suffix).str(), Asked.getFunctionType())
          .getCallee());
  Standby->setLinkage(GlobalValue::ExternalWeakLinkage);
  CallBase &Copy = versionCallSite(Request, Standby, nullptr);
  Copy.setCalledOperand(Standby);
  auto *Choice = cast<BranchInst>(Copy.getParent()->getSinglePredecessor()->getTerminator());
  Value *Comparison = Choice->getCondition();
  Choice->setCondition(IRBuilder<>(Choice).CreateIsNotNull(Standby));
  RecursivelyDeleteTriviallyDeadInstructions(Comparison);
}

bool ligase::hasStandbys(const Module &M) { return any_of(M, isStandby); }

bool ligase::resolveStandbys(Module &M, function_ref<bool()> AreNeeded) {
  if (!hasStandbys(M))
    return false;
  const bool IsTaken = AreNeeded();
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
