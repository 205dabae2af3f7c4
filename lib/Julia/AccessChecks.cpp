#include "Julia/AccessChecks.h"
#include "Julia/Conventions.h"
#include "Library/KnownEffects.h"
#include "Support/Names.h"

using namespace ligase;
using namespace ligase::julia;

/// A check of an address in the function's own frame would keep that out of registers.
static bool isOwnOrGlobal(const Value &Address) {
  const auto *Call = dyn_cast<CallBase>(&Address);
  if (isa<GetElementPtrInst>(Address) || (Call && calleeName(*Call) == "julia.pointer_from_objref"))
    return !isa<Constant>(cast<User>(Address).getOperand(0)) &&
           isOwnOrGlobal(*cast<User>(Address).getOperand(0));
  return isa<AllocaInst, GlobalValue>(Address);
}

/// A function that is not known may write all that it is given.
static bool mayWrite(CallBase &Call, const Use &Operand) {
  const StringRef Name = calleeName(Call);
  if (isa<MemIntrinsic>(Call) || matchesAny("memcpy memmove memset ligase_move_*", Name))
    return Operand.getOperandNo() == 0;
  if (matchesAny("llvm.lifetime.* llvm.prefetch* memcmp memchr memrchr strlen memhash*", Name))
    return false;
  const CallMeaning Meaning = CallMeaning::of(Call);
  return !Meaning.Routine ||
         any_of(effectsOf(Call, Meaning).Accesses, [&](const CallEffects::Access &Each) {
           return Each.Address == Operand && Each.Writes;
         });
}

/// The runtime's functions have guards, and one with a body has checks of its own.
static bool needsChecks(const CallBase &Call) {
  const StringRef Name = calleeName(Call);
  return (!calleeOf(Call) || calleeOf(Call)->isDeclaration()) &&
         (!matchesAny("julia.* jl_* ijl_* ligase_*", Name) || Name.starts_with("ligase_move_"));
}

void julia::checkAccesses(Function &F, CheckedAccesses Checks) {
  if (Checks == CheckedAccesses::None)
    return;
  for (Instruction *I : instructionsOf<Instruction>(F)) {
    const auto Check = [&](Value *Address, bool Writes) {
      if (IRBuilder<> B(I); (Writes || Checks == CheckedAccesses::All) && !isOwnOrGlobal(*Address))
        callPrelude(B, Writes ? "ligase_check_write" : "ligase_check_read", B.getVoidTy(),
                    {Address});
    };
    if (Value *Address = getLoadStorePointerOperand(I))
      Check(Address, isa<StoreInst>(I));
    else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
      Check(I->getOperand(0), true);
    else if (auto *Call = dyn_cast<CallBase>(I); Call && needsChecks(*Call))
      for (const Use &Operand : Call->args())
        if (Operand->getType()->isPointerTy())
          Check(Operand, mayWrite(*Call, Operand));
  }
}
