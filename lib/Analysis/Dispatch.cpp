#include "Analysis/Dispatch.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;

std::optional<Dispatch> Dispatch::of(const CallBase &Call) {
  const BasicBlock *Test = Call.getParent()->getSinglePredecessor();
  const auto *Branch = Test ? dyn_cast<BranchInst>(Test->getTerminator()) : nullptr;
  Value *Called = nullptr;
  Constant *Target = nullptr;
  if (!Branch || !Branch->isConditional() || Branch->getSuccessor(0) != Call.getParent() ||
      !match(Branch->getCondition(),
             m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(Called), m_Constant(Target))) ||
      !isa<Function>(Target))
    return std::nullopt;
  Dispatch Found = {Called, cast<Function>(Target)};
  if (auto *Entry = dyn_cast<LoadInst>(Called))
    if (const auto *Table = dyn_cast<LoadInst>(GetPointerBaseWithConstantOffset(
            Entry->getPointerOperand(), Found.Slot, Call.getDataLayout())))
      Found.Object = Table->getPointerOperand();
  return Found;
}
