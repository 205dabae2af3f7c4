#include "Handlers/Threads/Region.h"
#include "Handlers/Threads/InnerSums.h"
#include "Prepare/Cloner.h"
#include "Prepare/Threads.h"

#include "Interface.h"

using namespace ligase;

namespace {

/// Fills one sweep of a region with a call that has each thread run that of `Thread`.
class RegionSweep {
public:
  RegionSweep(DerivativeSet &Derivatives, const Function &Prepared, const DerivedFunction &Thread,
              bool IsForward);

  void build() {
    Derivatives.isNested() ? forkInPlainSight() : forkByRuntime();
    ReturnedParts{IsForward ? nullptr : Constant::getNullValue(F.getReturnType()), {}, {}}.leave(B);
  }

private:
  void forkByRuntime();
  void forkInPlainSight();
  /// Leaves `Inside` in a new function of so many pointers.
  Function &createStart(size_t Parameters);
  Value *enterTeam(Function &Start);

  DerivativeSet &Derivatives;
  RuntimeLinker &Runtime = Derivatives.Runtime;
  const DerivedFunction &Derived, &Thread;
  const bool IsForward, IsInRegion;
  Function &F = *(IsForward ? Derived.Forward : Derived.Reverse);
  Function &OfThread = *(IsForward ? Thread.Forward : Thread.Reverse);
  const DerivedParameters Given = Derivatives.parametersOf(Derived, F);
  IRBuilder<> B{BasicBlock::Create(F.getContext(), "", &F)}, Inside{F.getContext()};
  /// Those of a thread's sweep. The first `Own` of them are its own context and frame.
  SmallVector<Value *> Operands;
  const size_t Own = Derivatives.isReverse() ? 2 : 1;
};

} // namespace

RegionSweep::RegionSweep(DerivativeSet &Derivatives, const Function &Prepared,
                         const DerivedFunction &Thread, bool IsForward)
    : Derivatives(Derivatives), Derived(Derivatives.derived(Prepared)), Thread(Thread),
      IsForward(IsForward), IsInRegion(Prepared.hasFnAttribute(ParallelAttribute)) {
  Value *Null = Constant::getNullValue(B.getPtrTy());
  DerivedParameters Passed = {Null, Null, {Null, Null}, {}, {}, {}};
  Passed.Primals.append(Given.Primals);
  for (const SmallVector<Value *> &Shadows : Given.Shadows)
    Passed.Shadows.emplace_back(2).append(Shadows);
  Operands = Derivatives.operandsFor(Thread, Passed);
}

Function &RegionSweep::createStart(size_t Parameters) {
  Function &Start = *Function::Create(
      FunctionType::get(B.getVoidTy(), SmallVector<Type *>(Parameters, B.getPtrTy()), false),
      GlobalValue::InternalLinkage, OfThread.getName() + ".start", F.getParent());
  inheritAttributes(Start, OfThread);
  Inside.SetInsertPoint(BasicBlock::Create(F.getContext(), "", &Start));
  return Start;
}

void RegionSweep::forkByRuntime() {
  Function &Start = createStart(3);
  auto *Record = ArrayType::get(B.getPtrTy(), Operands.size());
  Value *Data = B.CreateAlloca(ArrayType::get(Record, Derivatives.Gangs.Count));
  Value *Written = Derivatives.Gangs.ownEntry(B, Record, Data),
        *Read = Derivatives.Gangs.ownEntry(Inside, Record, Start.getArg(2));
  for (const auto [I, Operand] : enumerate(Operands))
    if (I < Own) {
      Operand = Start.getArg(I);
    } else {
      B.CreateStore(Operand, B.CreateConstGEP2_64(Record, Written, 0, I));
      Operand = Inside.CreateLoad(B.getPtrTy(), Inside.CreateConstGEP2_64(Record, Read, 0, I));
    }
  Inside.CreateCall(&OfThread, Operands);
  Inside.CreateRetVoid();

  SmallVector<Value *> Launch = {Given.Context,
                                 Given.Frame ? Given.Frame : Constant::getNullValue(B.getPtrTy()),
                                 Given.Primals[0], &Start, Data};
  if (IsForward)
    Launch.push_back(B.getInt64(Thread.FrameBytes.value_or(0)));
  Runtime.call(B, IsForward ? RuntimeFn::Fork : RuntimeFn::ForkReverse, Launch);
}

/// Returns the thread's context. `Start` takes libomp's two numbers, a context, a team and a place.
Value *RegionSweep::enterTeam(Function &Start) {
  Value *Parent = Start.getArg(2), *Team = Start.getArg(3);
  Value *Number = Inside.CreateLoad(B.getInt32Ty(), Start.getArg(1));
  Value *Context = IsForward ? Runtime.call(Inside, RuntimeFn::JoinTeam,
                                            {Parent, Team, Start.getArg(4),
                                             Inside.CreateLoad(B.getInt32Ty(), Start.getArg(0)),
                                             Number, B.getInt1(Derivatives.isReverse())})
                             : Runtime.call(Inside, RuntimeFn::RejoinTeam, {Parent, Team, Number});
  if (!Derivatives.isReverse())
    return Context;
  Value *Frames = Inside.CreateLoad(
      B.getPtrTy(), Inside.CreatePtrAdd(Team, B.getInt64(offsetof(rt::Team, Frames))));
  Value *Kept = Inside.CreateGEP(B.getPtrTy(), Frames, Number);
  if (IsForward)
    Inside.CreateStore(Operands[1] = Runtime.call(Inside, RuntimeFn::Allocate,
                                                  {Context, B.getInt64(*Thread.FrameBytes)}),
                       Kept);
  else
    Operands[1] = Inside.CreateLoad(B.getPtrTy(), Kept);
  return Context;
}

/// To an outer derivative this is a region like the user's.
void RegionSweep::forkInPlainSight() {
  Value *Place = Given.Primals[0], *Team = nullptr, *WasDynamic = nullptr;
  if (!Derivatives.isReverse()) {
    Team = B.CreateAlloca(ArrayType::get(B.getInt64Ty(), sizeof(rt::Team) / sizeof(int64_t)));
  } else if (IsForward) {
    Team = Runtime.call(B, RuntimeFn::Allocate, {Given.Context, B.getInt64(sizeof(rt::Team))});
    B.CreateStore(Team, Given.Frame);
  } else {
    Team = B.CreateLoad(B.getPtrTy(), Given.Frame);
    if (IsInRegion)
      callOnSums(Derivatives, B, RuntimeFn::SettleChanging, {Given.Context});
    WasDynamic = Runtime.call(B, RuntimeFn::RecallTeam, {Given.Context, Team, Place});
  }
  SmallVector<Value *> Captured = {Given.Context, Team, Place};
  append_range(Captured, drop_begin(Operands, Own));

  Function &Start = createStart(2 + Captured.size());
  Operands[0] = enterTeam(Start);
  for (const auto [Operand, Parameter] :
       zip(drop_begin(Operands, Own), drop_begin(Start.args(), 5)))
    Operand = &Parameter;
  Inside.CreateCall(&OfThread, Operands);
  Inside.CreateRetVoid();

  createFork(B, Place, Start, Captured);
  if (WasDynamic)
    Runtime.call(B, RuntimeFn::EndTeam, WasDynamic);
}

void ligase::buildRegion(DerivativeSet &Derivatives, Function &Prepared) {
  DerivedFunction &Derived = Derivatives.derived(Prepared);
  DerivedFunction &Thread = *Derivatives.derivedCallee(Prepared.getEntryBlock().front());
  const uint64_t Word = Derivatives.Info.Program.Layout.getPointerSize();
  if (Derivatives.isReverse())
    Thread.FrameBytes = Thread.FrameBytes.value_or(Word), Derived.FrameBytes = Word;
  Derived.IsBuilt = true;
  RegionSweep(Derivatives, Prepared, Thread, /*IsForward=*/true).build();
  if (Thread.Reverse)
    RegionSweep(Derivatives, Prepared, Thread, /*IsForward=*/false).build();
  else if (Derived.Reverse)
    std::exchange(Derived.Reverse, nullptr)->eraseFromParent();
}
