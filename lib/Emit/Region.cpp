#include "Emit/Region.h"
#include "Prepare/Cloner.h"

using namespace ligase;

/// Fills `F`, a sweep of a region, with a call that has each thread run `OfThread`.
static void buildSweep(Derivation &Shared, const DerivedFunction &Own, Function &F,
                       const DerivedFunction &Thread, Function &OfThread) {
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  const DerivedParameters Given = Shared.parametersOf(Own, F);
  Value *Null = Constant::getNullValue(B.getPtrTy());
  DerivedParameters Passed = {Null, Null, {Null, Null}, {}, {}, {}};
  Passed.Primals.append(Given.Primals);
  for (const SmallVector<Value *> &Shadows : Given.Shadows)
    Passed.Shadows.emplace_back(2).append(Shadows);
  // The context and the frame are the thread's own.
  const size_t Skipped = Shared.isReverse() ? 2 : 1;
  const SmallVector<Value *> Operands = Shared.operandsFor(Thread, Passed);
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
  if (&F == Own.Forward)
    Launch.push_back(B.getInt64(Thread.FrameBytes.value_or(0)));
  Shared.Runtime.call(B, &F == Own.Forward ? RuntimeFn::Fork : RuntimeFn::ForkReverse, Launch);
  ReturnedParts{&F == Own.Forward ? nullptr : Constant::getNullValue(F.getReturnType()), {}, {}}
      .leave(B);
}

void ligase::buildRegion(Derivation &Shared, Function &Prepared) {
  DerivedFunction &Own = Shared.derived(Prepared);
  DerivedFunction &Thread = *Shared.derivedCallee(Prepared.getEntryBlock().front());
  const uint64_t Word = Shared.Info.Program.Layout.getPointerSize();
  if (Shared.isReverse())
    Thread.FrameBytes = Thread.FrameBytes.value_or(Word), Own.FrameBytes = Word;
  Own.IsBuilt = true;
  buildSweep(Shared, Own, *Own.Forward, Thread, *Thread.Forward);
  if (Thread.Reverse)
    buildSweep(Shared, Own, *Own.Reverse, Thread, *Thread.Reverse);
  else if (Own.Reverse)
    std::exchange(Own.Reverse, nullptr)->eraseFromParent();
}

void ligase::buildEvent(Sweep &S, Instruction &Event) {
  IRBuilder<> B(cast<Instruction>(S.primal(&Event)));
  if (S.Prepared.hasFnAttribute(ParallelAttribute)) {
    S.Events[&Event] = S.callRuntime(B, RuntimeFn::Event, {S.context()});
    return;
  }
  const std::string Text = S.Shared.Told.trapText(
      Event, "this barrier belongs to an OpenMP region that began before the request, whose "
             "threads have separate reverse sweeps; make one request for the whole region");
  S.callRuntime(B, RuntimeFn::CheckAlone, {B.CreateGlobalString(Text, "ligase.refusal")});
}
