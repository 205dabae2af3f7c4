#include "Julia/Checkpoints.h"
#include "Julia/Conventions.h"

using namespace ligase;
using namespace ligase::julia;

/// The function `void(i64 number, ptr loop)` that the plugin's loop calls. Once a step has left an
/// exception for its caller's handler, the others do nothing.
static Function &wrapStep(const CallInst &Call, Module &M) {
  IRBuilder<> B(M.getContext());
  Function &Wrapper =
      *Function::Create(FunctionType::get(B.getVoidTy(), {B.getInt64Ty(), B.getPtrTy()}, false),
                        GlobalValue::InternalLinkage, "ligase_run_step", M);
  const auto NewBlock = [&] { return BasicBlock::Create(M.getContext(), "", &Wrapper); };
  const auto HasThrown = [&]() -> Value * {
    GlobalVariable *Pending = M.getNamedGlobal("ligase_pending_exception");
    return Pending ? B.CreateIsNotNull(B.CreateLoad(B.getPtrTy(), Pending)) : B.getFalse();
  };
  BasicBlock *Entry = NewBlock(), *Run = NewBlock(), *Done = NewBlock();
  B.SetInsertPoint(Entry);
  B.CreateCondBr(HasThrown(), Done, Run);
  B.SetInsertPoint(Run);
  B.CreateCall(Call.getCalledFunction(), {Wrapper.getArg(1), Wrapper.getArg(0), B.getInt64(0)})
      ->setCallingConv(Call.getCallingConv());
  callPrelude(B, "ligase_end_step", B.getVoidTy(), {B.CreateZExt(HasThrown(), B.getInt32Ty())});
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
  B.CreateRetVoid();
  return Wrapper;
}

void julia::makeCheckpoints(Module &M) {
  SmallVector<CallInst *> Loops, Barriers;
  for (Function &F : M)
    for (CallInst *Call : instructionsOf<CallInst>(F))
      if (calleeName(*Call).rtrim("0123456789") == "julia_ligase_step_")
        Loops.push_back(Call);
      else if (calleeName(*Call) == "julia.write_barrier")
        Barriers.push_back(Call);
  if (Loops.empty())
    return;
  for (CallInst *Call : Loops) {
    IRBuilder<> B(Call);
    callPrelude(B, "__ligase_checkpoint", B.getVoidTy(),
                {Call->getArgOperand(1), Call->getArgOperand(2), &wrapStep(*Call, M),
                 Call->getArgOperand(0)});
    Call->eraseFromParent();
  }
  // Julia stores every reference with release ordering, and a step may make no atomic store.
  for (Function &F : M)
    for (StoreInst *Store : instructionsOf<StoreInst>(F))
      if (Store->getOrdering() == AtomicOrdering::Release &&
          Store->getValueOperand()->getType()->isPointerTy())
        Store->setAtomic(AtomicOrdering::NotAtomic);
  for (CallInst *Barrier : Barriers)
    for (IRBuilder<> B(Barrier); Value *Child : drop_begin(Barrier->args()))
      callPrelude(B, "ligase_note_reference", B.getVoidTy(), {Barrier->getArgOperand(0), Child});
}
