#include "Prepare/Shield.h"
#include "Request/Request.h"

using namespace ligase;

static constexpr StringLiteral ShieldAttribute = "ligase-shield";

static void shield(FCmpInst &Test) {
  IRBuilder<> B(&Test);
  for (Use &Operand : Test.operands())
    if (!isa<Constant>(Operand)) {
      CallInst *Fence = B.CreateArithmeticFence(Operand, Operand->getType());
      Fence->addFnAttr(Attribute::get(B.getContext(), ShieldAttribute));
      Operand = Fence;
    }
}

void ligase::addShields(Module &M) {
  // A static marker would be folded to its value, and two requests merged into one.
  for (GlobalVariable &G : M.globals())
    if (isMarker(G) && !G.isDeclaration()) {
      G.setConstant(false);
      G.setExternallyInitialized(true);
    }
  for (Function &F : M) {
    if (isRequestFunction(F))
      F.addFnAttr(Attribute::NoMerge);
    for (FCmpInst *Test : instructionsOf<FCmpInst>(F))
      if (Test->isEquality())
        shield(*Test);
  }
}

bool ligase::removeShields(Module &M) {
  bool Changed = false;
  for (Function &F : M)
    if (F.getIntrinsicID() == Intrinsic::arithmetic_fence)
      for (User *U : make_early_inc_range(F.users()))
        if (auto *Fence = cast<CallInst>(U); Fence->hasFnAttr(ShieldAttribute)) {
          Fence->replaceAllUsesWith(Fence->getArgOperand(0));
          Fence->eraseFromParent();
          Changed = true;
        }
  return Changed;
}
