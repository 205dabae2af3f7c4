#include "Julia/DynamicCalls.h"
#include "Julia/AddressSpaces.h"
#include "Julia/Conventions.h"
#include "Support/Names.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ligase;
using namespace ligase::julia;

/// The function of the runtime that `Call` comes to.
static StringRef runtimeName(const CallBase &Call) {
  return isGenericCall(Call) ? Call.getArgOperand(0)->getName() : calleeName(Call);
}

bool julia::isDispatchable(const CallBase &Call) {
  return calleeName(Call) == "julia.call"
             ? matchesAny("ijl_apply_generic ijl_new_structv jl_f_*", runtimeName(Call))
             : matchesAny("ijl_new_structt ijl_get_nth_field_*checked", calleeName(Call));
}

static void throwIfAny(Instruction &Before, Value &Exception) {
  IRBuilder<> B(&Before);
  Type *Rooted = B.getPtrTy(unsigned(AddressSpace::CalleeRooted));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(&Exception), Before.getIterator(),
                                             /*Unreachable=*/true));
  B.SetCurrentDebugLocation(Before.getDebugLoc());
  callPrelude(B, "ijl_throw", B.getVoidTy(), {B.CreateAddrSpaceCast(&Exception, Rooted)});
}

static void dispatchCall(CallInst &Call) {
  IRBuilder<> B(&Call);
  Type *Object = Call.getType();
  StringRef Name = runtimeName(Call);
  // The function, and then its arguments.
  SmallVector<Value *> Operands(drop_begin(Call.args(), isGenericCall(Call)));
  if (Name.starts_with("ijl_get_nth_field")) {
    Name = "jl_f_getfield";
    Value *Index = B.CreateAdd(Operands[1], B.getInt64(1));
    Operands = {Constant::getNullValue(Object), Operands[0],
                callPrelude(B, "ijl_box_int64", Object, {Index})};
  }
  for (Value *&Each : Operands)
    Each = B.CreatePointerBitCastOrAddrSpaceCast(Each, B.getPtrTy());
  const size_t Count = Operands.size();
  Operands.insert(Operands.begin(), 2, Constant::getNullValue(B.getPtrTy()));
  Value *List = createArrayOnStack(B, Operands);
  callPrelude(B, "ligase_dispatch", B.getVoidTy(),
              {B.CreateGlobalString(Name, "ligase.builtin"), List, B.getInt64(Count)});
  Value *Result = B.CreateLoad(Object, List);
  throwIfAny(Call, *B.CreateLoad(Object, B.CreateConstGEP1_64(Object, List, 1)));
  replaceAndErase(Call, Result);
}

void julia::dispatchCalls(Module &M) {
  for (Function &F : M)
    for (CallInst *Call : instructionsOf<CallInst>(F))
      if (isDispatchable(*Call))
        dispatchCall(*Call);
}
