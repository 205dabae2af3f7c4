#include "Prepare/Shield.h"
#include "Prepare/Strings.h"
#include "Request/Request.h"

using namespace ligase;

static constexpr StringLiteral ShieldAttribute = "ligase-was-shielded", PinAttribute = "ligase-pin";

bool ligase::isShield(const Value *V) {
  return isa<CallInst>(V) && cast<CallInst>(V)->getAttributes().hasFnAttr(ShieldAttribute);
}

bool ligase::isShielded(const Function &F) { return F.hasFnAttribute(ShieldAttribute); }

CallInst *ligase::createShield(IRBuilderBase &B, Value *Real) {
  CallInst *Fence = B.CreateArithmeticFence(Real, Real->getType());
  Fence->addFnAttr(Attribute::get(B.getContext(), ShieldAttribute));
  return Fence;
}

static bool isPin(const Value &V) {
  return isa<CallInst>(V) && cast<CallInst>(V).hasFnAttr(PinAttribute);
}

bool ligase::pinBlock(BasicBlock &Block) {
  if (any_of(Block, isPin))
    return false;
  IRBuilder<> B(&Block, Block.getFirstInsertionPt());
  CallInst *Pin = B.CreateIntrinsic(B.getVoidTy(), Intrinsic::sideeffect, {});
  Pin->addFnAttr(Attribute::get(B.getContext(), PinAttribute));
  Pin->setConvergent();
  return true;
}

/// An integer is fenced as the float of its width.
static bool shield(Use &Operand) {
  const auto *Cast = dyn_cast<BitCastInst>(Operand);
  if (isa<Constant>(Operand) || isShield(Cast ? Cast->getOperand(0) : Operand.get()))
    return false;
  IRBuilder<> B(cast<Instruction>(Operand.getUser()));
  Type *Ty = Operand->getType(), *Real = Ty->isIntegerTy(64)   ? B.getDoubleTy()
                                         : Ty->isIntegerTy(32) ? B.getFloatTy()
                                                               : Ty;
  Operand = B.CreateBitCast(createShield(B, B.CreateBitCast(Operand, Real)), Ty);
  return true;
}

/// Whether the optimiser may make a float of the integer `V`, as it does when the same bytes are
/// loaded as both.
static bool mayBeFloatBits(const Value *V) {
  const auto IsCast = [](const Value *Each) {
    const auto *Cast = dyn_cast<BitCastInst>(Each);
    return Cast && (containsFloat(Cast->getSrcTy()) || containsFloat(Cast->getDestTy()));
  };
  const Value *Address = isa<LoadInst>(V) ? getLoadStorePointerOperand(V) : nullptr;
  const auto AccessesFloat = [](const User *By) {
    return isa<LoadInst, StoreInst>(By) && containsFloat(getLoadStoreType(By));
  };
  return !isa<Constant>(V) && (V->getType()->isIntegerTy(64) || V->getType()->isIntegerTy(32)) &&
         (IsCast(V) || any_of(V->users(), IsCast) ||
          (Address && !isa<ConstantData>(Address) && any_of(Address->users(), AccessesFloat)));
}

static void unshield(Instruction &Fence) {
  Fence.replaceAllUsesWith(Fence.getOperand(0));
  Fence.eraseFromParent();
}

bool ligase::updateShields(Function &F) {
  if (!isShielded(F))
    return false;
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    const auto *Test = dyn_cast<ICmpInst>(&I);
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (isShield(&I) && isa<Constant>(I.getOperand(0)))
      unshield(I), Changed = true;
    else if (isa<FCmpInst>(I) ||
             (Test && Test->isEquality() && any_of(I.operand_values(), mayBeFloatBits)))
      Changed |= shield(I.getOperandUse(0)) | int(shield(I.getOperandUse(1)));
    else if ((Call && Call->getIntrinsicID() == Intrinsic::is_fpclass) ||
             (isa<SwitchInst>(I) && mayBeFloatBits(I.getOperand(0))))
      Changed |= shield(I.getOperandUse(0));
  }
  return Changed;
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
    if (!F.isDeclaration())
      F.addFnAttr(ShieldAttribute);
    updateShields(F);
    markStrings(F);
  }
}

bool ligase::removeShields(Module &M) {
  bool Changed = unmarkStrings(M);
  for (Function &F : M) {
    Changed |= F.hasFnAttribute(ShieldAttribute);
    F.removeFnAttr(ShieldAttribute);
    if (F.getIntrinsicID() == Intrinsic::arithmetic_fence)
      for (User *Fence : make_early_inc_range(F.users()))
        if (isShield(Fence))
          unshield(*cast<Instruction>(Fence)), Changed = true;
    if (F.getIntrinsicID() == Intrinsic::sideeffect)
      for (User *Pin : make_early_inc_range(F.users()))
        if (isPin(*Pin))
          cast<Instruction>(Pin)->eraseFromParent(), Changed = true;
  }
  return Changed;
}
