#include "Handlers/Threads/ThreadAccumulators.h"
#include "Emit/Arithmetic.h"
#include "Emit/Moves.h"
#include "Handlers/Threads/InnerSums.h"
#include "Support/Ranges.h"

#include "Interface.h"

#include "llvm/IR/Dominators.h"

using namespace ligase;

/// In bytes.
static constexpr uint64_t LongestIdleStride = 64;

ThreadAccumulators::ThreadAccumulators(ForwardSweep &S, IRBuilderBase &B, ClaimBuilder &Claimer)
    : S(S), Sharing(*S.Info.Sharing), B(B), Claimer(Claimer) {
  if (S.isNested())
    return;
  for (const Loop *L :
       S.Derivatives.Analyses.getResult<LoopAnalysis>(S.Prepared).getLoopsInPreorder())
    if (L->isInnermost() && S.Info.Program.isLive(*L->getHeader()))
      plan(*L, *S.analysis<LoopAnalysis>().getLoopFor(cast<BasicBlock>(S.primal(L->getHeader()))));
}

/// The floats of a write count only if its own type shows them.
Type *ThreadAccumulators::realsOf(Instruction &Access) const {
  const Value &Data = accessedValue(Access);
  return Data.getType()->isFPOrFPVectorTy() || isa<LoadInst>(Access) ? S.Info.Types.realsIn(Data)
                                                                     : nullptr;
}

bool ThreadAccumulators::needsOwn(Instruction &Access) const {
  if (isa<LoadInst>(Access))
    return S.Info.Activity.isActive(&Access) &&
           Sharing.isContested(Access, accessedAddress(Access));
  const auto *Store = dyn_cast<StoreInst>(&Access);
  return (Store ? storesActiveReals(S, *Store) : isAtomicSum(Access)) &&
         Sharing.meetsContested(Access, accessedAddress(Access));
}

/// See `rt::Claim::Group`.
std::optional<unsigned> ThreadAccumulators::groupFor(const Instruction &I, const Value &Address,
                                                     Type *Real) const {
  if (!Real || !(Real->isFloatTy() || Real->isDoubleTy() || Real->isX86_FP80Ty()))
    return std::nullopt;
  return (Real->isFloatTy() ? 0 : Real->isDoubleTy() ? 2 : 4) + Sharing.mayChange(I, Address);
}

/// Any other claim in the loop could move what was claimed before it, so it is all or none.
void ThreadAccumulators::plan(const Loop &Prepared, const Loop &Forward) {
  SmallVector<Instruction *> Accesses;
  for (BasicBlock *Block : Prepared.blocks())
    for (Instruction &I : *Block) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (Call && !S.Info.Program.meaning(*Call).Math &&
          (S.Info.Program.meaning(*Call).Is != CallMeaning::Kind::Operation || isEvent(I)))
        return;
      if (needsOwn(I))
        Accesses.push_back(&I);
    }
  auto &Evolution = S.analysis<ScalarEvolutionAnalysis>();
  const auto &Dominators = S.Derivatives.Analyses.getResult<DominatorTreeAnalysis>(S.Prepared);
  if (Accesses.empty() || Accesses.size() * S.width() > rt::MostClaims ||
      !Evolution.hasLoopInvariantBackedgeTakenCount(&Forward))
    return;
  LoopRanges Ranges(Evolution, Forward);

  // The range of an access, or of its shadow.
  const auto RangeOf = [&](Instruction &Access,
                           Value *Address) -> std::optional<LoopRanges::Range> {
    const SCEV *Where = Evolution.getSCEV(Address);
    if (!Evolution.isLoopInvariant(Where, &Forward)) {
      const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Where);
      if (!Sequence || !Sequence->isAffine())
        return std::nullopt;
      const auto *Stride = dyn_cast<SCEVConstant>(Sequence->getStepRecurrence(Evolution));
      const uint64_t Size = Access.getDataLayout().getTypeAllocSize(realsOf(Access));
      const bool IsAligned = Stride
                                 ? Stride->getAPInt().srem(int64_t(Size)) == 0
                                 : !isAtomicSum(Access) && getLoadStoreAlignment(&Access) >= Size;
      // The range of an access that seldom runs must not cost more than its loop.
      if (!IsAligned || !((Stride && Stride->getAPInt().abs().ule(LongestIdleStride)) ||
                          Dominators.dominates(Access.getParent(), Prepared.getLoopLatch())))
        return std::nullopt;
    }
    return Ranges.of(*Address, Evolution.getConstant(B.getInt64Ty(), accessedBytes(Access)));
  };
  bool AreKnown = true;
  for (Instruction *Access : Accesses)
    S.forEachLane([&, &Address = accessedAddress(*Access)] {
      AreKnown = AreKnown && groupFor(*Access, Address, realsOf(*Access)) &&
                 RangeOf(*Access, S.primal(&Address)) && RangeOf(*Access, S.shadow(&Address));
    });
  if (!AreKnown)
    return;

  IRBuilder<> Outside(Forward.getLoopPreheader()->getTerminator());
  for (Instruction *Access : Accesses)
    S.forEachLane([&, &Address = accessedAddress(*Access)] {
      const LoopRanges::Range Span = *RangeOf(*Access, S.shadow(&Address));
      Value *Begin = Ranges.emitBegin(Span), *End = Ranges.emitEnd(Span);
      if (!S.Info.Activity.isShadowCertain(&Address))
        End = Outside.CreateSelect(
            Outside.CreateICmpEQ(Begin, Ranges.emitBegin(*RangeOf(*Access, S.primal(&Address)))),
            Begin, End);
      const Claim Made = {Begin, End, *groupFor(*Access, Address, realsOf(*Access)),
                          createEntrySlot(B, B.getPtrTy())};
      OfLoop[&Forward].push_back(Planned[{Access, S.Lane}] = Made);
    });
}

SmallVector<Value *> ThreadAccumulators::claim(ArrayRef<Claim> Claims) {
  return Claimer.claim(B, S.context(), Claims, [this](Value *Condition, function_ref<void()> Emit) {
    S.onlyIf(B, Condition, Emit);
  });
}

void ThreadAccumulators::enterLoop(const Loop &L) {
  if (const auto Found = OfLoop.find(&L); Found != OfLoop.end())
    for (const auto &[Each, Own] : zip(Found->second, claim(Found->second)))
      B.CreateStore(Own, Each.Variable);
}

Claim ThreadAccumulators::spanning(Value &Address, Value *Offset, Value *Bytes, unsigned Group) {
  Value *Begin = B.CreatePtrAdd(S.shadow(&Address), Offset);
  return {Begin,
          B.CreatePtrAdd(Begin, B.CreateSelect(S.hasShadowNow(B, &Address), Bytes, B.getInt64(0))),
          Group};
}

void ThreadAccumulators::settle(Value &Address, Value *Offset, Value *Bytes) {
  callOnSums(S.Derivatives, B, RuntimeFn::Settle,
             {S.context(), B.CreatePtrAdd(S.shadow(&Address), Offset), Bytes});
}

void ThreadAccumulators::underLock(function_ref<void()> Emit) {
  callOnSums(S.Derivatives, B, RuntimeFn::LockShadows, S.context());
  Emit();
  S.callRuntime(B, RuntimeFn::UnlockShadows, {S.context()});
}

Value *ThreadAccumulators::accumulatorOf(Instruction &Access) {
  Value &Address = accessedAddress(Access);
  if (const auto Found = Planned.find({&Access, S.Lane}); Found != Planned.end())
    return Found->second.shifted(B, S.shadow(&Address),
                                 B.CreateLoad(B.getPtrTy(), Found->second.Variable));
  if (!needsOwn(Access))
    return nullptr;
  Value *Bytes = B.getInt64(accessedBytes(Access));
  const std::optional<unsigned> Group = groupFor(Access, Address, realsOf(Access));
  if (Group && !S.isNested())
    return claim(spanning(Address, B.getInt64(0), Bytes, *Group)).front();
  if (Group && isa<StoreInst>(Access) && canSumAtomically(*realsOf(Access), accessedBytes(Access)))
    S.onlyIf(B, S.hasShadowNow(B, &Address), [&] {
      S.markAsOfShadow(callOnSums(S.Derivatives, B, RuntimeFn::Settle,
                                  {S.context(), S.shadow(&Address), Bytes}, Group));
    });
  else if (!isa<LoadInst>(Access))
    settle(Address, B.getInt64(0), Bytes);
  return nullptr;
}

bool ThreadAccumulators::adds(LoadInst &Load, Value *Shadow, Value *Share) {
  if (!S.isNested() || !needsOwn(Load))
    return false;
  Type *Real = realsOf(Load);
  if (canSumAtomically(*Real, accessedBytes(Load)))
    S.markAsOfShadow(
        createInnerSum(B, Shadow, Share, *Real, *groupFor(Load, accessedAddress(Load), Real)));
  else
    underLock([&] {
      Value *Old = S.loadShadow(B, Load.getType(), Shadow);
      S.storeShadow(B, addDerivatives(S, B, Load, Old, Share), Shadow);
    });
  return true;
}

/// The bytes may only share their memory with floats, and then have nothing to add.
bool ThreadAccumulators::refuses(LoadInst &Load, Value *Share) {
  if (!needsOwn(Load) || groupFor(Load, accessedAddress(Load), realsOf(Load)))
    return false;
  constexpr StringLiteral Cause =
      "the threads of an OpenMP region share these active bytes, which are not of type float, "
      "double or long double; read them through one of those";
  if (Share->getType()->isIntegerTy())
    S.onlyIf(B, B.CreateIsNotNull(Share),
             [&] { S.callTrap(B, S.Diagnostics.trapText(Load, Cause)); });
  else
    S.refuse(Load, Cause);
  return true;
}

/// The one type of the floats in a move, if each lies at a multiple of its size.
static Type *realsOf(StringRef Granules, LLVMContext &Ctx) {
  const std::pair<StringRef, Type *> Kinds[] = {{"fh", Type::getFloatTy(Ctx)},
                                                {"dw", Type::getDoubleTy(Ctx)},
                                                {"x", Type::getX86_FP80Ty(Ctx)}};
  for (const auto [I, Kind] : enumerate(Kinds)) {
    const size_t Width = size_t(4) << I;
    const bool Fits = all_of(enumerate(Granules), [&, &Letters = Kind.first](const auto &Each) {
      return Letters.contains(Each.value()) ? Each.index() % Width == 0
                                            : StringRef("m.").contains(Each.value());
    });
    if (Fits && Granules.size() % Width == 0)
      return Kind.second;
  }
  return nullptr;
}

void ThreadAccumulators::aroundMove(MemIntrinsic &Move, function_ref<void(Value *)> Emit) {
  auto *Transfer = dyn_cast<MemTransferInst>(&Move);
  Value *From = Transfer && Sharing.isContested(Move, *Transfer->getRawSource())
                    ? Transfer->getRawSource()
                    : nullptr;
  const bool Settles = Sharing.meetsContested(Move, *Move.getRawDest());
  const MoveLayout Layout = From || Settles ? S.Info.Types.layoutOf(Move) : MoveLayout();
  if (!Layout.hasReals() || !S.Info.Activity.isActiveMemory(Move.getRawDest()))
    return Emit(nullptr);
  Value *Zero = B.getInt64(0), *Bytes = B.CreateZExt(S.primal(Move.getLength()), B.getInt64Ty());
  if (Settles)
    settle(*Move.getRawDest(), Zero, Bytes);
  if (!From)
    return Emit(nullptr);
  const auto Group = groupFor(Move, *From, ::realsOf(Layout.Granules, B.getContext()));
  if (!Group || S.isNested())
    return underLock([&] { Emit(nullptr); });
  Emit(claim(spanning(*From, Zero, Bytes, *Group)).front());
}

bool ThreadAccumulators::isContested(const CallBase &Call, OperandAccess Access) const {
  return Access.Writes ? Sharing.meetsContested(Call, *Access.Address)
                       : Sharing.isContested(Call, *Access.Address);
}

void ThreadAccumulators::aroundRanges(Handler &Owner, CallBase &Call, function_ref<void()> Emit) {
  // Each operand is known by the address that is passed for it, and has the hull of its uses.
  struct Hull {
    Value *Begin = nullptr, *End = nullptr;
    Type *Real = nullptr;
  };
  MapVector<Value *, Hull> Read, Written;
  const StringRef Unsized = Owner.forEachRange(
      S, Call, [&](OperandAccess Access) { return Access.Real && isContested(Call, Access); },
      [&](IRBuilderBase &At, OperandAccess Access, Value *Begin, Value *Bytes) {
        Hull &Whole = (Access.Writes ? Written : Read)[Access.Address];
        Begin = At.CreatePtrDiff(At.getInt8Ty(), Begin, S.primal(Access.Address));
        // An empty span is at null.
        Begin = At.CreateSelect(At.CreateIsNull(Bytes), Bytes, Begin);
        Value *End = At.CreateAdd(Begin, Bytes);
        Whole = Whole.Begin
                    ? Hull{At.CreateBinaryIntrinsic(Intrinsic::smin, Whole.Begin, Begin),
                           At.CreateBinaryIntrinsic(Intrinsic::smax, Whole.End, End), Whole.Real}
                    : Hull{Begin, End, Access.Real};
      });
  if (!Unsized.empty())
    return underLock(Emit);

  for (const auto &[Address, Whole] : Written)
    settle(*Address, Whole.Begin, B.CreateSub(Whole.End, Whole.Begin));
  SmallVector<Claim> Claims;
  for (const auto &[Address, Whole] : Read)
    Claims.push_back(spanning(*Address, Whole.Begin, B.CreateSub(Whole.End, Whole.Begin),
                              *groupFor(Call, *Address, Whole.Real)));
  for (const auto &[Address, Each, Own] : zip(make_first_range(Read), Claims, claim(Claims)))
    OfCall[Address] = {Each, Own};
  Emit();
  OfCall.clear();
}

Value *ThreadAccumulators::redirect(const Value &Address, Value *Shadow) {
  const auto Found = OfCall.find(&Address);
  if (Found == OfCall.end())
    return Shadow;
  const auto [Claimed, Own] = Found->second;
  Value *IsConstant = B.CreateICmpEQ(Claimed.Begin, Claimed.End);
  return B.CreateSelect(IsConstant, Shadow, Claimed.shifted(B, Shadow, Own));
}

/// Where nothing tells how far a call reaches, the threads take turns.
void ThreadAccumulators::aroundCall(Handler &Owner, CallBase &Call, function_ref<void()> Emit) {
  const ArrayRef<CallEffects::Access> Accesses = S.Info.Program.accesses(Call);
  if (Owner.listsRanges()) {
    const bool IsAnyContested = any_of(Accesses, [&](const CallEffects::Access &Each) {
      return Each.Holds == CallEffects::Access::Data::Reals &&
             isContested(Call, {Each.Address, Each.Writes});
    });
    if (!IsAnyContested)
      return Emit();
    return S.isNested() ? underLock(Emit) : aroundRanges(Owner, Call, Emit);
  }
  bool MayShare = false;
  for (const CallEffects::Access &Each : Accesses)
    S.Info.PointsTo.forEachPlace(Each, [&](Pointee Place, int64_t) {
      MayShare |=
          Sharing.mayHaveSumsHeld(Place.Object) && S.Info.Activity.isActiveObject(Place.Object);
    });
  MayShare ? underLock(Emit) : Emit();
}
