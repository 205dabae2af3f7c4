#include "Handlers/Strips/StripSweeps.h"
#include "Strips/Outline.h"

using namespace ligase;

namespace {

class StripSweepBuilder {
public:
  StripSweepBuilder(DerivativeSet &Derivatives, Function &Prepared)
      : Derivatives(Derivatives), Prepared(Prepared), Derived(Derivatives.derived(Prepared)),
        StripCall(cast<CallBase>(Prepared.getEntryBlock().front())),
        Strip(*Derivatives.derivedCallee(StripCall)), B(Prepared.getContext()) {}

  void build() {
    Derived.FrameBytes = Derivatives.Info.Program.Layout.getPointerSize();
    Derived.IsBuilt = Derivatives.HasEpilogue = true;
    keepMemory();
    buildSweep(*Derived.Forward);
    if (Strip.Reverse)
      buildSweep(*Derived.Reverse);
    else
      std::exchange(Derived.Reverse, nullptr)->eraseFromParent();
  }

private:
  void keepMemory();
  void storeSettings(const DerivedParameters &Given);
  SmallVector<Value *> operandsOfTurn(const DerivedParameters &Given);
  void buildSweep(Function &F);

  Value *call(RuntimeFn Callee, ArrayRef<Value *> Operands) {
    return Derivatives.Runtime.call(B, Callee, Operands);
  }
  Value *at(size_t Offset) { return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Run, Offset); }
  Value *loadOfTurn(Type *Ty, size_t Offset) {
    return B.CreateLoad(Ty, at(sizeof(rt::StripSettings) + Offset));
  }
  BasicBlock *newBlock() {
    return BasicBlock::Create(B.getContext(), "", B.GetInsertBlock()->getParent());
  }

  DerivativeSet &Derivatives;
  Function &Prepared;
  DerivedFunction &Derived;
  CallBase &StripCall;
  const DerivedFunction &Strip;
  IRBuilder<> B;
  /// The runtime's state, on the stack of the sweep.
  Value *Run = nullptr;
};

} // namespace

/// The reverse sweep runs the primal on all that the strips touch and do not allocate.
void StripSweepBuilder::keepMemory() {
  const RequestInfo &Info = Derivatives.Info;
  const Touches Inside =
      Touches::of(Info.Program, Info.PointsTo, Info.Program.blocks(*calleeOf(StripCall)));
  const auto Own = collect<DenseSet<const Value *>>(Inside.Instructions);
  for (const Touch &Each : Inside.All)
    for (const ObjectId Id : Each.Objects)
      if (!Info.PointsTo[Id].isOwn() || !Own.contains(Info.PointsTo[Id].Site))
        Derivatives.readInReverse(Id);
}

/// The adjoints of parameters are not summed over strips, so a strip that has any is the only one.
void StripSweepBuilder::storeSettings(const DerivedParameters &Given) {
  for (const unsigned Position : seq(SettingsOfStrips))
    B.CreateStore(Given.Primals[Position], at(Position * sizeof(rt::Index)));
  if (!Strip.Reverse || !Strip.Active.empty())
    B.CreateStore(B.getInt64(rt::Index(rt::StripMode::Taped)),
                  at(offsetof(rt::StripSettings, Mode)));
  // Each is a first address and a size. Each gang has its own for shadows.
  SmallVector<Value *> Ranges, OfShadows;
  for (const uint64_t Range : seq(Prepared.getFnAttributeAsParsedInteger(StripsAttribute))) {
    const unsigned Position = SettingsOfStrips + 2 * Range;
    Ranges.append({Given.Primals[Position], Given.Primals[Position + 1]});
    if (Prepared.getAttributes().hasParamAttr(Position, HoldsAddressAttribute))
      for (const ArrayRef<Value *> Shadows : Given.Shadows)
        if (Shadows[Position])
          OfShadows.append({Shadows[Position], Given.Primals[Position + 1]});
  }
  const size_t Words = Ranges.size() + OfShadows.size() * Derivatives.Gangs.Count;
  Value *List = B.CreateAlloca(ArrayType::get(B.getPtrTy(), Words));
  const auto Put = [&](ArrayRef<Value *> Some, Value *First) {
    for (const auto [Position, Word] : enumerate(Some))
      B.CreateStore(Word, B.CreateConstInBoundsGEP1_64(B.getPtrTy(), First, Position));
  };
  Put(Ranges, List);
  Put(OfShadows,
      Derivatives.Gangs.ownEntry(B, ArrayType::get(B.getPtrTy(), OfShadows.size()),
                                 B.CreateConstInBoundsGEP1_64(B.getPtrTy(), List, Ranges.size())));
  B.CreateStore(B.getInt64(*Strip.FrameBytes), at(offsetof(rt::StripSettings, FrameBytes)));
  B.CreateStore(B.getInt64(Words / 2), at(offsetof(rt::StripSettings, RangeCount)));
  B.CreateStore(List, at(offsetof(rt::StripSettings, Ranges)));
}

SmallVector<Value *> StripSweepBuilder::operandsOfTurn(const DerivedParameters &Given) {
  DerivedParameters Passed = {loadOfTurn(B.getPtrTy(), offsetof(rt::StripTurn, Context)),
                              loadOfTurn(B.getPtrTy(), offsetof(rt::StripTurn, Frame)),
                              {loadOfTurn(B.getInt64Ty(), offsetof(rt::StripTurn, Count))},
                              {},
                              {},
                              {}};
  const size_t Operands = StripCall.arg_size() - 1;
  append_range(Passed.Primals, ArrayRef(Given.Primals).take_back(Operands));
  for (const ArrayRef<Value *> Shadows : Given.Shadows)
    append_range(Passed.Shadows.emplace_back(1), Shadows.take_back(Operands));
  return Derivatives.operandsFor(Strip, Passed);
}

void StripSweepBuilder::buildSweep(Function &F) {
  const bool IsReverse = &F == Derived.Reverse;
  const DerivedParameters Given = Derivatives.parametersOf(Derived, F);
  BasicBlock *Entry = BasicBlock::Create(F.getContext(), "", &F);
  B.SetInsertPoint(Entry);
  Run = B.CreateAlloca(ArrayType::get(B.getPtrTy(), rt::StripWords));
  Value *GoesOn = B.CreateAlloca(B.getInt1Ty());
  Value *Adjoints = IsReverse ? B.CreateAlloca(F.getReturnType()) : nullptr;
  storeSettings(Given);
  B.CreateStore(B.getTrue(), GoesOn);
  call(RuntimeFn::BeginStrips, {Run, Given.Context, Given.Frame});

  BasicBlock *Head = newBlock(), *Turn = newBlock(), *Done = newBlock();
  B.CreateBr(Head);
  B.SetInsertPoint(Head);
  B.CreateCondBr(call(IsReverse ? RuntimeFn::NextStripInReverse : RuntimeFn::NextStrip,
                      {Run, B.CreateLoad(B.getInt1Ty(), GoesOn)}),
                 Turn, Done);
  B.SetInsertPoint(Turn);
  const SmallVector<Value *> Operands = operandsOfTurn(Given);
  BasicBlock *Forward = newBlock(), *Taped = newBlock();
  B.CreateCondBr(
      B.CreateIsNotNull(loadOfTurn(B.getInt64Ty(), offsetof(rt::StripTurn, RunsForward))), Forward,
      Taped);
  B.SetInsertPoint(Forward);
  const auto OnException = [&] {
    if (!IsReverse)
      return void(call(RuntimeFn::AbandonStrips, {Run}));
    call(RuntimeFn::Trap,
         {B.CreateGlobalString(prefixOf(Derivatives.Info.Program.Req) +
                                   "out of memory in a loop that the reverse sweep runs",
                               "ligase.refusal")});
  };
  B.CreateStore(Derivatives.callGuarded(B, *Strip.Forward, Operands, OnException), GoesOn);
  B.CreateBr(Taped);
  B.SetInsertPoint(Taped);
  if (IsReverse)
    if (Value *Returned = B.CreateCall(Strip.Reverse, Operands); !Strip.Active.empty())
      B.CreateStore(Returned, Adjoints);
  B.CreateBr(Head);
  B.SetInsertPoint(Done);
  B.CreateRet(IsReverse ? B.CreateLoad(F.getReturnType(), Adjoints) : nullptr);
}

void ligase::buildStripSweeps(DerivativeSet &Derivatives, Function &Prepared) {
  StripSweepBuilder(Derivatives, Prepared).build();
}
