#include "Handlers/Threads/Region.h"
#include "Prepare/Cloner.h"

using namespace ligase;

/// Fills `F`, a sweep of a region, with a call that has each thread run `OfThread`.
static void buildSweep(DerivativeSet &Derivatives, const DerivedFunction &Derived, Function &F,
                       const DerivedFunction &Thread, Function &OfThread) {
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  const DerivedParameters Given = Derivatives.parametersOf(Derived, F);
  Value *Null = Constant::getNullValue(B.getPtrTy());
  DerivedParameters Passed = {Null, Null, {Null, Null}, {}, {}, {}};
  Passed.Primals.append(Given.Primals);
  for (const SmallVector<Value *> &Shadows : Given.Shadows)
    Passed.Shadows.emplace_back(2).append(Shadows);
  // The context and the frame are the thread's own.
  const size_t Skipped = Derivatives.isReverse() ? 2 : 1;
  const SmallVector<Value *> Operands = Derivatives.operandsFor(Thread, Passed);
  auto *Record = ArrayType::get(B.getPtrTy(), Operands.size());
  Value *Data = B.CreateAlloca(Record);
  for (const size_t I : seq(Skipped, Operands.size()))
    B.CreateStore(Operands[I], B.CreateConstGEP2_64(Record, Data, 0, I));

  Function *Start = Function::Create(
      FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getPtrTy(), B.getPtrTy()}, false),
      GlobalValue::InternalLinkage, OfThread.getName() + ".start", F.getParent());
  inheritAttributes(*Start, OfThread);
  IRBuilder<> Inside(BasicBlock::Create(F.getContext(), "", Start));
  SmallVector<Value *> Loaded;
  for (const size_t I : seq(Operands.size()))
    Loaded.push_back(
        I < Skipped ? static_cast<Value *>(Start->getArg(I))
                    : Inside.CreateLoad(B.getPtrTy(),
                                        Inside.CreateConstGEP2_64(Record, Start->getArg(2), 0, I)));
  Inside.CreateCall(&OfThread, Loaded);
  Inside.CreateRetVoid();

  SmallVector<Value *> Launch = {Given.Context, Given.Frame ? Given.Frame : Null, Given.Primals[0],
                                 Start, Data};
  if (&F == Derived.Forward)
    Launch.push_back(B.getInt64(Thread.FrameBytes.value_or(0)));
  Derivatives.Runtime.call(B, &F == Derived.Forward ? RuntimeFn::Fork : RuntimeFn::ForkReverse,
                           Launch);
  ReturnedParts{&F == Derived.Forward ? nullptr : Constant::getNullValue(F.getReturnType()), {}, {}}
      .leave(B);
}

void ligase::buildRegion(DerivativeSet &Derivatives, Function &Prepared) {
  DerivedFunction &Derived = Derivatives.derived(Prepared);
  DerivedFunction &Thread = *Derivatives.derivedCallee(Prepared.getEntryBlock().front());
  const uint64_t Word = Derivatives.Info.Program.Layout.getPointerSize();
  if (Derivatives.isReverse())
    Thread.FrameBytes = Thread.FrameBytes.value_or(Word), Derived.FrameBytes = Word;
  Derived.IsBuilt = true;
  buildSweep(Derivatives, Derived, *Derived.Forward, Thread, *Thread.Forward);
  if (Thread.Reverse)
    buildSweep(Derivatives, Derived, *Derived.Reverse, Thread, *Thread.Reverse);
  else if (Derived.Reverse)
    std::exchange(Derived.Reverse, nullptr)->eraseFromParent();
}
