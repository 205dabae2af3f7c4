// Stack slots, allocations and frees: where their shadows come from, and how long both must live.
#include "Emit/AccessNotes.h"
#include "Emit/ReverseSweep.h"
#include "Handlers/Allocators/Collected.h"
#include "Handlers/Allocators/Recycling.h"

#include "Interface.h"

#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

namespace {

class AllocatorHandler : public Handler {
public:
  explicit AllocatorHandler(DerivativeSet &Derivatives)
      : Handler(Derivatives), Info(Derivatives.Info), Recycling(Derivatives),
        Collected(Derivatives) {
    Info.Program.forEachInstruction([this](Instruction &I) {
      if (const auto *Call = dyn_cast<CallBase>(&I); Call && calleeOf(*Call))
        UsesUsableSize |= calleeOf(*Call)->getName() == "malloc_usable_size";
    });
  }

  bool computesTangents() const override { return false; }

  bool handles(const Instruction &I) const override {
    return isa<AllocaInst>(I) || is(I, CallMeaning::Kind::Allocate) ||
           is(I, CallMeaning::Kind::Free);
  }

  void beginRequest() override { Collected.describeSteps(); }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    auto *Call = dyn_cast<CallBase>(&I);
    const bool Frees = is(I, CallMeaning::Kind::Free);
    if (Frees)
      endRoutes(S, *Call);
    IRBuilder<> B(I.getContext());
    S.moveAfter(B, I);
    S.forEachLane([&] {
      if (!Call)
        return allocateSlot(S, B, cast<AllocaInst>(I));
      const KnownFunction &Known = Info.Program.meaning(*Call).Known;
      Frees ? release(S, B, *Call, Known) : allocate(S, B, *Call, Known);
    });
    keepOrderOfSpares(B, I);
  }

  void endForwardSweep(ForwardSweep &S) override {
    for (ReturnInst *Exit : instructionsOf<ReturnInst>(*S.Derived.Forward))
      for (IRBuilder<> B(Exit); Value *Shadow : SpareOnReturn)
        S.callRuntime(B, RuntimeFn::GiveSpare, {S.context(), Shadow});
    SpareOnReturn.clear();
  }

  Reversal reversalOf(const Instruction &I) const override {
    return !is(I, CallMeaning::Kind::Free) && Info.Activity.hasShadow(&I) && Recycling.groupOf(I)
               ? Reversal::EachLaneIfReturned
               : Reversal::Never;
  }

  /// Leaves a recycled shadow zero for the allocation that had it before.
  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && isa<Constant>(Slot->getArraySize()))
      R.B.CreateMemSet(R.S.shadow(&I), R.B.getInt8(0), bytesOf(R.B, *Slot), Align(1));
    else
      R.S.callRuntime(R.B, RuntimeFn::ClearSpare, {R.S.shadow(&I)});
  }

  void afterAdjoint(ReverseSweep &R, Instruction &I) override { keepOrderOfSpares(R.B, I); }

  /// Stack slots that the reverse sweep reads move to the tape, and frees wait for it.
  /// Which those are is known only when every function has been planned.
  void endRequest() override {
    Collected.offerPrimals();
    for (auto [Address, I, Block] : Lifetimes) {
      if (!Derivatives.isReadInReverse(*Address))
        continue;
      if (auto *Invoke = dyn_cast<InvokeInst>(I))
        I = changeToCall(Invoke);
      IRBuilder<> B(I);
      Value *Context = I->getFunction()->getArg(0);
      if (auto *Slot = dyn_cast<AllocaInst>(I))
        Slot->replaceAllUsesWith(Derivatives.Runtime.call(
            B, RuntimeFn::AllocateAligned,
            {Context, bytesOf(B, *Slot), B.getInt64(Slot->getAlign().value())}));
      else
        Derivatives.defer(B, Context, *cast<CallBase>(I), Block, I->getOperand(Block));
      if (!I->use_empty())
        I->replaceAllUsesWith(Constant::getNullValue(I->getType()));
      I->eraseFromParent();
    }
  }

private:
  /// A stack slot or a free: prepared, and in a forward sweep.
  struct Lifetime {
    const Value *Address;
    Instruction *InSweep;
    /// The position of a free's block.
    unsigned Block = 0;
  };

  bool is(const Instruction &I, CallMeaning::Kind Kind) const {
    return isa<CallBase>(I) && Info.Program.meaning(cast<CallBase>(I)).Is == Kind;
  }

  /// A recycled shadow may pass from one gang to another, so none may run ahead.
  void keepOrderOfSpares(IRBuilderBase &B, const Instruction &I) const {
    if (handles(I) && reversalOf(I) != Reversal::Never)
      Derivatives.Gangs.meet(B);
  }

  static CallInst *repeat(IRBuilderBase &At, CallBase &Call, ArrayRef<Value *> Operands) {
    CallInst *Again = At.CreateCall(Call.getFunctionType(), Call.getCalledOperand(), Operands);
    Again->setCallingConv(Call.getCallingConv());
    return Again;
  }

  static void takeSpare(ForwardSweep &S, IRBuilderBase &B, Instruction &Allocation, Value *Bytes,
                        unsigned Group) {
    S.setShadow(Allocation,
                S.callRuntime(B, RuntimeFn::TakeSpare, {S.context(), Bytes, B.getInt64(Group)}));
  }

  void allocateSlot(ForwardSweep &S, IRBuilderBase &B, AllocaInst &I) {
    auto &Slot = *cast<AllocaInst>(S.primal(&I));
    if (S.isReverse() && S.Lane == 0)
      Lifetimes.push_back({&I, &Slot});
    if (!Info.Activity.hasShadow(&I))
      return;
    Value *Bytes = bytesOf(B, Slot);
    if (const std::optional<unsigned> Group = Recycling.groupOf(I)) {
      takeSpare(S, B, I, Bytes, *Group);
      if (I.getParent()->isEntryBlock())
        SpareOnReturn.push_back(cast<Instruction>(S.shadow(&I)));
      return;
    }
    Value *Twin = S.isReverse() ? S.callRuntime(B, RuntimeFn::Allocate, {S.context(), Bytes})
                                : S.ownIfInLane(B.Insert(Slot.clone()));
    B.CreateMemSet(Twin, B.getInt8(0), Bytes, Align(1));
    S.setShadow(I, Twin);
  }

  void allocate(ForwardSweep &S, IRBuilderBase &B, CallBase &Call, const KnownFunction &Allocator) {
    Collected.noteCopy(S, Call);
    if (!Info.Activity.hasShadow(&Call))
      return;
    auto &Primal = *cast<CallBase>(S.primal(&Call));
    Value *Bytes = B.CreateZExtOrTrunc(Primal.getArgOperand(*Allocator.Size), B.getInt64Ty());
    if (Allocator.Count)
      Bytes = B.CreateMul(
          Bytes, B.CreateZExtOrTrunc(Primal.getArgOperand(*Allocator.Count), B.getInt64Ty()));
    Module &M = *Call.getModule();
    const bool IsOfMalloc = !Allocator.IsForeignAllocator && !Allocator.IsRuntime &&
                            !calleeOf(Call)->getName().starts_with("_Z");
    const auto UsableSize = [&](Value *Block) {
      return B.CreateCall(M.getOrInsertFunction("malloc_usable_size", B.getInt64Ty(), B.getPtrTy()),
                          Block);
    };
    if (UsesUsableSize && IsOfMalloc)
      Bytes = UsableSize(&Primal);
    Bytes = B.CreateSelect(B.CreateIsNull(&Primal), B.getInt64(0), Bytes);

    if (const std::optional<unsigned> Group = Recycling.groupOf(Call)) {
      takeSpare(S, B, Call, Collected.prepareSpare(S, B, Call, Bytes), *Group);
      return Collected.offerSpare(S, B, Call);
    }
    // Only a shadow that the caller may free must come from the allocator.
    Value *Twin = nullptr;
    if (S.isReverse() && !Info.Activity.reachesCaller(&Call)) {
      Twin = S.callRuntime(B, RuntimeFn::Allocate, {S.context(), Bytes});
    } else {
      SmallVector<Value *> Operands(Primal.args());
      Operands[*Allocator.Size] = B.CreateZExtOrTrunc(Bytes, Operands[*Allocator.Size]->getType());
      if (Allocator.Count)
        Operands[*Allocator.Count] = ConstantInt::get(Operands[*Allocator.Count]->getType(), 1);
      Twin = S.ownIfInLane(repeat(B, Primal, Operands));
      Collected.offerTwin(B, Call, *Twin);
      // When the block is freed, its size is no longer known, and all of it is searched for seeds.
      if (S.isReverse() && IsOfMalloc && !S.isNested())
        Bytes = UsableSize(Twin);
    }
    S.callRuntime(B, RuntimeFn::ClearBlock, {Twin, Bytes});
    S.setShadow(Call, Twin);
  }

  /// The addresses of a freed block may come back with other shadows.
  void endRoutes(ForwardSweep &S, CallBase &Free) {
    Value *Block = Free.getArgOperand(Info.Program.meaning(Free).Known.Block);
    if (!Info.Routes.isWatched(*Block))
      return;
    IRBuilder<> B(cast<Instruction>(S.primal(&Free)));
    Block = S.primal(Block);
    noteRoute(Derivatives, B, S.context(), {Block, Block, B.getInt64(0), rt::RouteIsFreed}, Block,
              B.CreatePtrAdd(Block, B.getInt64(1)));
  }

  void release(ForwardSweep &S, IRBuilderBase &B, CallBase &Call, const KnownFunction &Freer) {
    auto &Primal = *cast<CallBase>(S.primal(&Call));
    Value *Address = Call.getArgOperand(Freer.Block), *Block = Primal.getArgOperand(Freer.Block);
    const bool IsReverse = S.isReverse();
    // What an inner derivative defers now waits for this one.
    const bool MayWait = IsReverse && !Freer.HasOwner;
    if (MayWait && S.Lane == 0)
      Lifetimes.push_back({Address, &Primal, Freer.Block});
    if (Info.Activity.hasShadow(Address) && Recycling.groupOf(*Address)) {
      IRBuilder<> Before(&Primal);
      S.callRuntime(Before, RuntimeFn::ReleaseSpare, {S.context(), S.shadow(Address), Block});
      return;
    }
    const auto IsNestedInCallers = [&](ObjectId Id) {
      return Info.PointsTo[Id].Is == MemoryObject::Kind::Duplicated &&
             !isa_and_nonnull<Argument>(Info.PointsTo[Id].Site);
    };
    // The shadow of an argument itself stays the caller's, who will read it.
    if (!Info.PointsTo.any(Address, [&](ObjectId Id) {
          const MemoryObject &Object = Info.PointsTo[Id];
          return IsNestedInCallers(Id) ||
                 (Object.Is == MemoryObject::Kind::Heap && Info.Activity.isShadowedObject(Id) &&
                  (!IsReverse || Object.ReachesCaller));
        }))
      return;
    IRBuilder<> Before(&Primal);
    Value *Shadow = S.shadow(Address);
    Value *IsAllocated =
        S.callRuntime(Before, RuntimeFn::IsAllocated,
                      {IsReverse ? S.context() : Constant::getNullValue(B.getPtrTy()), S.context(),
                       Shadow, Block});
    S.onlyIf(Before, IsAllocated, [&] {
      if (MayWait && Info.PointsTo.any(Address, IsNestedInCallers) && !Freer.IsForeignAllocator) {
        const bool IsSized = calleeOf(Call)->getName().starts_with("_Zd") &&
                             calleeOf(Call)->getName().substr(6, 1) == "m";
        const std::string Text = S.Diagnostics.trapText(
            Call,
            "a block of the caller's is freed while its shadow holds a seed or a gradient, which "
            "would be lost; give outputs their final size before the request");
        S.callRuntime(Before, RuntimeFn::CheckSeedless,
                      {Shadow, IsSized ? Primal.getArgOperand(1) : Before.getInt64(-1),
                       Before.CreateGlobalString(Text, "ligase.refusal")});
      }
      SmallVector<Value *> Operands(Primal.args());
      Operands[Freer.Block] = Shadow;
      if (MayWait)
        S.Derivatives.defer(Before, S.context(), Primal, Freer.Block, Shadow);
      else
        repeat(Before, Primal, Operands);
    });
  }

  const RequestInfo &Info;
  const RecyclingInfo Recycling;
  CollectedBlocks Collected;
  SmallVector<Lifetime> Lifetimes;
  /// The shadows of the current function's stack slots that later calls can use again.
  SmallVector<Instruction *> SpareOnReturn;
  /// The program asks how large its blocks really are, so their shadows must match.
  bool UsesUsableSize = false;
};

const RegisterHandler<AllocatorHandler> Allocators("allocators");

} // namespace
