#include "Plugin/Alignment.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;

/// LLVM 22's MemCpyOpt may lower the alignment of a stack slot below what its accesses claim:
/// https://github.com/llvm/llvm-project/issues/208092
static void realignSlots(Function &F) {
  const auto Raise = [](Value *Address, Align Claimed) {
    if (auto *Slot = dyn_cast<AllocaInst>(getUnderlyingObject(Address)))
      Slot->setAlignment(std::max(Slot->getAlign(), Claimed));
  };
  for (Instruction &I : instructions(F)) {
    if (isa<LoadInst, StoreInst>(I))
      Raise(getLoadStorePointerOperand(&I), getLoadStoreAlignment(&I));
    if (auto *Write = dyn_cast<MemIntrinsic>(&I))
      Raise(Write->getRawDest(), Write->getDestAlign().valueOrOne());
    if (auto *Move = dyn_cast<MemTransferInst>(&I))
      Raise(Move->getRawSource(), Move->getSourceAlign().valueOrOne());
  }
}

/// The back end for x86 stores a wide vector argument as if the stack pointer were aligned to it,
/// which after an allocation of variable size it is only if that says so.
static void alignDynamicSlots(Function &F) {
  const auto IsWide = [](const Value *Operand) {
    return Operand->getType()->isVectorTy() && Operand->getType()->getPrimitiveSizeInBits() > 128;
  };
  if (none_of(instructionsOf<CallBase>(F), [&](const CallBase *Call) {
        return !isa<IntrinsicInst>(Call) && any_of(Call->args(), IsWide);
      }))
    return;
  for (AllocaInst *Slot : instructionsOf<AllocaInst>(F))
    if (!Slot->isStaticAlloca())
      Slot->setAlignment(std::max(Slot->getAlign(), Align(64)));
}

PreservedAnalyses AlignSlotsPass::run(Function &F, FunctionAnalysisManager &) {
  realignSlots(F);
  alignDynamicSlots(F);
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}
