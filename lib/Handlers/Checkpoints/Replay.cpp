#include "Handlers/Checkpoints/Replay.h"

#include "Interface.h"

using namespace ligase;

namespace {

class ReplayBuilder {
public:
  ReplayBuilder(DerivativeSet &Derivatives, Function &Prepared)
      : Derivatives(Derivatives), Prepared(Prepared), Derived(Derivatives.derived(Prepared)),
        B(Prepared.getContext()) {
    Derivatives.Info.Program.forEachInstruction(Prepared, [this](Instruction &I) {
      if (this->Derivatives.derivedCallee(I))
        StepCall = cast<CallBase>(&I);
    });
  }

  void build();

private:
  void buildSweep(Function &F);
  Value *runStep(const DerivedParameters &Given, Value *Number, Value *Context, bool MayTurn);
  Value *call(RuntimeFn Callee, ArrayRef<Value *> Operands) {
    return Derivatives.Runtime.call(B, Callee, Operands);
  }
  Value *text(const Twine &Cause) {
    const Instruction *Marked = Derivatives.Info.Certainty.callOf(Prepared);
    return B.CreateGlobalString(Derivatives.Diagnostics.trapText(*Marked, Cause), "ligase.refusal");
  }
  BasicBlock *newBlock() {
    return BasicBlock::Create(B.getContext(), "", B.GetInsertBlock()->getParent());
  }

  DerivativeSet &Derivatives;
  Function &Prepared;
  DerivedFunction &Derived;
  CallBase *StepCall = nullptr;
  IRBuilder<> B;
};

} // namespace

/// Returns what the step's forward sweep does, or if it `MayTurn` what its reverse one does, with
/// `B` in the branch that has run that.
Value *ReplayBuilder::runStep(const DerivedParameters &Given, Value *Number, Value *Context,
                              bool MayTurn) {
  DerivedFunction &Step = *Derivatives.derivedCallee(*StepCall);
  if (!Step.FrameBytes)
    Step.FrameBytes = Derivatives.Info.Program.Layout.getPointerSize();
  DerivedParameters Passed = {
      Context, call(RuntimeFn::Allocate, {Context, B.getInt64(*Step.FrameBytes)}), {}, {}, {}, {}};
  Passed.Shadows.resize(Derivatives.width());
  for (Value *Operand : StepCall->args()) {
    const auto *Parameter = dyn_cast<Argument>(Operand);
    Passed.Primals.push_back(Parameter ? Given.Primals[Parameter->getArgNo()] : Number);
    for (const auto [To, From] : zip(Passed.Shadows, Given.Shadows))
      To.push_back(Parameter ? From[Parameter->getArgNo()] : nullptr);
  }
  SmallVector<Value *> Operands = Derivatives.operandsFor(Step, Passed);
  BasicBlock *Next = B.GetInsertBlock()->getSinglePredecessor();
  Value *Result = Derivatives.callGuarded(B, *Step.Forward, Operands, [&] {
    // Its reverse sweep would throw again.
    if (isa<InvokeInst>(StepCall))
      call(RuntimeFn::Trap,
           {text("an exception leaves code that the reverse sweep would run again, and the request "
                 "goes on; catch it inside, or outside the request")});
    call(RuntimeFn::Close, {Context});
  });
  if (!MayTurn)
    return Result;
  BasicBlock *Turn = newBlock();
  B.CreateCondBr(call(RuntimeFn::ReplayTurns, {Context}), Turn, Next);
  B.SetInsertPoint(Turn);
  if (Step.IsResultActive)
    Operands.append(Given.Seeds);
  return B.CreateCall(Step.Reverse, Operands);
}

/// Whether any step of the request may find eigenvectors or singular vectors.
static bool stepsFindVectors(const PreparedProgram &Program) {
  bool Found = false;
  Program.forEachInstruction([&](Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    Found |= Call && I.getFunction()->hasFnAttribute(StepAttribute) &&
             Program.meaning(*Call).Routine &&
             Program.meaning(*Call).Routine->Callee->findsVectors();
  });
  return Found;
}

/// Only a single step has a result, or arguments that are active, and those are the step's own.
void ReplayBuilder::buildSweep(Function &F) {
  const bool IsLoop = Prepared.getFnAttribute(ReplayAttribute).getValueAsString() == "loop";
  const DerivedParameters Given = Derivatives.parametersOf(Derived, F);
  B.SetInsertPoint(BasicBlock::Create(F.getContext(), "", &F));
  Value *Context = B.CreateAlloca(ArrayType::get(B.getPtrTy(), rt::ReplayWords));
  Value *Results =
      IsLoop || F.getReturnType()->isVoidTy() ? nullptr : B.CreateAlloca(F.getReturnType());
  Value *Misuse = text("code that the reverse sweep runs again allocates a block that outlives it, "
                       "or frees one from before; "
                       "give the state its final size first, and copy into it");
  // The steps run without their rules at first, so nothing will look at their spectra.
  if (&F == Derived.Forward && stepsFindVectors(Derivatives.Info.Program))
    call(RuntimeFn::StartJitter, {Given.Context, B.getInt64(sizeof(double))});
  if (&F == Derived.Reverse)
    call(RuntimeFn::ReplayReverse, {Context, Given.Context, Given.Frame, Misuse});
  else
    call(RuntimeFn::ReplayForward,
         {Context, Given.Context, Given.Frame, IsLoop ? Given.Primals[0] : B.getInt64(1),
          IsLoop ? Given.Primals[1] : B.getInt64(1), Misuse});

  BasicBlock *Head = newBlock(), *Body = newBlock(), *Done = newBlock();
  B.CreateBr(Head);
  B.SetInsertPoint(Head);
  Value *Number = call(RuntimeFn::ReplayNext, {Context});
  B.CreateCondBr(B.CreateIsNeg(Number), Done, Body);
  B.SetInsertPoint(Body);
  Value *Result = runStep(Given, Number, Context, &F == Derived.Reverse);
  if (Results)
    B.CreateStore(Result, Results);
  B.CreateBr(Head);
  B.SetInsertPoint(Done);
  ReturnedParts Whole;
  if (!F.getReturnType()->isVoidTy())
    Whole.Primal = Results ? static_cast<Value *>(B.CreateLoad(F.getReturnType(), Results))
                           : Constant::getNullValue(F.getReturnType());
  Whole.leave(B);
}

void ReplayBuilder::build() {
  Derived.IsBuilt = true;
  Derivatives.CanRepeat = false;
  buildSweep(*Derived.Forward);
  if (Derivatives.derivedCallee(*StepCall)->Reverse)
    buildSweep(*Derived.Reverse);
  else
    std::exchange(Derived.Reverse, nullptr)->eraseFromParent();
}

void ligase::buildReplay(DerivativeSet &Derivatives, Function &Prepared) {
  ReplayBuilder(Derivatives, Prepared).build();
}
