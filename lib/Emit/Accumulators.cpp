#include "Emit/Accumulators.h"
#include "Emit/Moves.h"
#include "Emit/RoutineBuilder.h"

#include "Interface.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace ligase;

/// In bytes.
static constexpr uint64_t LongestIdleStep = 64;

static Value &addressOf(Instruction &Access) { return *Access.getOperand(isa<StoreInst>(Access)); }

static Value &valueOf(Instruction &Access) {
  return isa<LoadInst>(Access) ? Access : *Access.getOperand(!isa<StoreInst>(Access));
}

static uint64_t bytesOf(Instruction &Access) {
  return Access.getDataLayout().getTypeStoreSize(valueOf(Access).getType());
}

Accumulators::Accumulators(Sweep &S, const Tape &Saved, IRBuilderBase &B)
    : S(S), Sharing(*S.Info.Sharing), B(B) {
  if (!S.Prepared.hasFnAttribute(ParallelAttribute))
    return;
  for (const Loop *L : S.Shared.Analyses.getResult<LoopAnalysis>(S.Prepared).getLoopsInPreorder())
    if (L->isInnermost() && S.Info.Program.isLive(*L->getHeader()))
      plan(*L, *Saved.Loops.getLoopFor(cast<BasicBlock>(S.primal(L->getHeader()))));
}

/// The floats of a write count only if its own type shows them.
Type *Accumulators::realsOf(Instruction &Access) const {
  const Value &Data = valueOf(Access);
  return Data.getType()->isFPOrFPVectorTy() || isa<LoadInst>(Access) ? S.Info.Types.realsIn(Data)
                                                                     : nullptr;
}

bool Accumulators::needsOwn(Instruction &Access) const {
  if (isa<LoadInst>(Access))
    return S.Info.Activity.isActive(&Access) && Sharing.isContested(Access, addressOf(Access));
  const auto *Store = dyn_cast<StoreInst>(&Access);
  return (Store ? storesActiveReals(S, *Store) : isAtomicSum(Access)) &&
         Sharing.meetsContested(Access, addressOf(Access));
}

/// See `rt::Claim::Group`.
std::optional<unsigned> Accumulators::groupFor(const Instruction &I, const Value &Address,
                                               Type *Real) const {
  if (!Real || !(Real->isFloatTy() || Real->isDoubleTy() || Real->isX86_FP80Ty()))
    return std::nullopt;
  return (Real->isFloatTy() ? 0 : Real->isDoubleTy() ? 2 : 4) + Sharing.mayChange(I, Address);
}

/// Any other claim in the loop could move what was claimed before it, so it is all or none.
void Accumulators::plan(const Loop &Prepared, const Loop &Forward) {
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
  auto &Evolution = S.Shared.Analyses.getResult<ScalarEvolutionAnalysis>(*S.Own.Forward);
  const auto &Dominators = S.Shared.Analyses.getResult<DominatorTreeAnalysis>(S.Prepared);
  if (Accesses.empty() || Accesses.size() * S.Shared.width() > rt::MostClaims ||
      !Evolution.hasLoopInvariantBackedgeTakenCount(&Forward))
    return;
  SCEVExpander Expander(LIGASE_EXPANDER_OF(Evolution), "claim", /*PreserveLCSSA=*/false);
  Instruction *Before = Forward.getLoopPreheader()->getTerminator();

  // The first and the last address of an access, or of its shadow.
  const auto EndsOf = [&](Instruction &Access, Value *Address) -> SmallVector<const SCEV *, 2> {
    const SCEV *Where = Evolution.getSCEV(Address);
    if (Evolution.isLoopInvariant(Where, &Forward))
      return {Where, Where};
    const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Where);
    if (!Sequence || Sequence->getLoop() != &Forward || !Sequence->isAffine())
      return {};
    const auto *Step = dyn_cast<SCEVConstant>(Sequence->getStepRecurrence(Evolution));
    const uint64_t Size = Access.getDataLayout().getTypeAllocSize(realsOf(Access));
    const bool IsAligned = Step ? Step->getAPInt().srem(int64_t(Size)) == 0
                                : !isAtomicSum(Access) && getLoadStoreAlignment(&Access) >= Size;
    // The range of an access that seldom runs must not cost more than its loop.
    if (!IsAligned || !((Step && Step->getAPInt().abs().ule(LongestIdleStep)) ||
                        Dominators.dominates(Access.getParent(), Prepared.getLoopLatch())))
      return {};
    return {Sequence->getStart(),
            Sequence->evaluateAtIteration(Evolution.getBackedgeTakenCount(&Forward), Evolution)};
  };
  const auto IsKnown = [&](Instruction &Access, Value *Address) {
    const SmallVector<const SCEV *, 2> Ends = EndsOf(Access, Address);
    return !Ends.empty() &&
           all_of(Ends, [&](const SCEV *End) { return Expander.isSafeToExpandAt(End, Before); });
  };
  bool AreKnown = true;
  for (Instruction *Access : Accesses)
    S.forEachLane([&, &Address = addressOf(*Access)] {
      AreKnown = AreKnown && groupFor(*Access, Address, realsOf(*Access)) &&
                 IsKnown(*Access, S.primal(&Address)) && IsKnown(*Access, S.shadow(&Address));
    });
  if (!AreKnown)
    return;

  IRBuilder<> Outside(Before);
  const auto Emit = [&](const SCEV *Where) {
    return Expander.expandCodeFor(Where, Outside.getPtrTy(), Before);
  };
  for (Instruction *Access : Accesses)
    S.forEachLane([&, &Address = addressOf(*Access)] {
      const SmallVector<const SCEV *, 2> Ends = EndsOf(*Access, S.shadow(&Address));
      Value *First = Emit(Ends[0]), *Last = Emit(Ends[1]);
      Value *Rises = Outside.CreateICmpULE(First, Last);
      Value *Begin = Outside.CreateSelect(Rises, First, Last);
      Value *End = Outside.CreatePtrAdd(Outside.CreateSelect(Rises, Last, First),
                                        Outside.getInt64(::bytesOf(*Access)));
      if (!S.Info.Activity.isShadowCertain(&Address))
        End = Outside.CreateSelect(
            Outside.CreateICmpEQ(First, Emit(EndsOf(*Access, S.primal(&Address))[0])), Begin, End);
      const Claim Made = {Begin, End, *groupFor(*Access, Address, realsOf(*Access)),
                          createEntrySlot(B, B.getPtrTy())};
      OfLoop[&Forward].push_back(Planned[{Access, S.Lane}] = Made);
    });
}

/// Returns the accumulator for the beginning of each.
SmallVector<Value *> Accumulators::claim(ArrayRef<Claim> Claims) {
  const unsigned FirstSite = S.Shared.ClaimSites;
  S.Shared.ClaimSites += Claims.size();
  Value *AreCovered = B.getTrue();
  SmallVector<SmallVector<Value *, 4>> Fields;
  for (const auto [I, Each] : enumerate(Claims)) {
    const auto &Own = Fields.emplace_back(SmallVector<Value *, 4>{
        B.getInt64(Each.Group), B.getInt64(FirstSite + I), Each.Begin, Each.End});
    Value *IsCovered =
        S.callRuntime(B, RuntimeFn::IsCovered, {S.context(), Own[0], Own[1], Own[2], Own[3]});
    AreCovered =
        B.CreateAnd(B.CreateOr(IsCovered, B.CreateICmpEQ(Each.Begin, Each.End)), AreCovered);
  }
  S.onlyIf(B, B.CreateNot(AreCovered), [&] {
    constexpr size_t Words = sizeof(rt::Claim) / sizeof(int64_t);
    Value *List = createEntrySlot(B, ArrayType::get(B.getInt64Ty(), Claims.size() * Words));
    for (const size_t I : seq(Claims.size() * Words))
      B.CreateStore(Fields[I / Words][I % Words], B.CreateConstGEP1_64(B.getInt64Ty(), List, I));
    S.callRuntime(B, RuntimeFn::Cover, {S.context(), List, B.getInt64(Claims.size())});
  });
  return map_to_vector(Fields, [&](const SmallVector<Value *, 4> &Own) -> Value * {
    return S.callRuntime(B, RuntimeFn::Accumulator, {S.context(), Own[0], Own[1], Own[2]});
  });
}

void Accumulators::enterLoop(const Loop &L) {
  if (const auto Found = OfLoop.find(&L); Found != OfLoop.end())
    for (const auto &[Each, Own] : zip(Found->second, claim(Found->second)))
      B.CreateStore(Own, Each.Variable);
}

/// What stands for `Shadow`, if `Own` does for the beginning of `In`.
Value *Accumulators::shifted(Value *Shadow, const Claim &In, Value *Own) {
  return B.CreatePtrAdd(Own, B.CreatePtrDiff(B.getInt8Ty(), Shadow, In.Begin));
}

Accumulators::Claim Accumulators::spanning(Value &Address, Value *Offset, Value *Bytes,
                                           unsigned Group) {
  Value *Begin = B.CreatePtrAdd(S.shadow(&Address), Offset);
  return {Begin,
          B.CreatePtrAdd(Begin, B.CreateSelect(S.hasShadowNow(B, &Address), Bytes, B.getInt64(0))),
          Group};
}

void Accumulators::settle(Value &Address, Value *Offset, Value *Bytes) {
  S.callRuntime(B, RuntimeFn::Settle,
                {S.context(), B.CreatePtrAdd(S.shadow(&Address), Offset), Bytes});
}

void Accumulators::underLock(function_ref<void()> Emit) {
  S.callRuntime(B, RuntimeFn::LockShadows, {S.context()});
  Emit();
  S.callRuntime(B, RuntimeFn::UnlockShadows, {S.context()});
}

Value *Accumulators::of(Instruction &Access) {
  Value &Address = addressOf(Access);
  if (const auto Found = Planned.find({&Access, S.Lane}); Found != Planned.end())
    return shifted(S.shadow(&Address), Found->second,
                   B.CreateLoad(B.getPtrTy(), Found->second.Variable));
  if (!needsOwn(Access))
    return nullptr;
  Value *Bytes = B.getInt64(::bytesOf(Access));
  if (const std::optional<unsigned> Group = groupFor(Access, Address, realsOf(Access)))
    return claim(spanning(Address, B.getInt64(0), Bytes, *Group)).front();
  settle(Address, B.getInt64(0), Bytes);
  return nullptr;
}

/// The bytes may only share their memory with floats, and then have nothing to add.
bool Accumulators::checkUntyped(LoadInst &Load, Value *Share) {
  if (!needsOwn(Load) || groupFor(Load, addressOf(Load), realsOf(Load)))
    return false;
  constexpr StringLiteral Cause =
      "the threads of an OpenMP region share these active bytes, which are not of type float, "
      "double or long double; read them through one of those";
  if (Share->getType()->isIntegerTy())
    S.onlyIf(B, B.CreateIsNotNull(Share),
             [&] { S.callTrap(B, S.Shared.Told.trapText(Load, Cause)); });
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

void Accumulators::aroundMove(MemIntrinsic &Move, function_ref<void(Value *)> Emit) {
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
  if (!Group)
    return underLock([&] { Emit(nullptr); });
  Emit(claim(spanning(*From, Zero, Bytes, *Group)).front());
}

void Accumulators::aroundRoutine(CallBase &Call, function_ref<void()> Emit) {
  const auto Decoded = S.lane().DecodedCalls.find(&Call);
  if (Decoded == S.lane().DecodedCalls.end() || !S.Prepared.hasFnAttribute(ParallelAttribute))
    return Emit();
  // Each operand is known by the address that is passed for it, and has the hull of its uses.
  const RoutineCall &Abi = *S.Info.Program.meaning(Call).Routine;
  struct Operand {
    SmallVector<unsigned, 1> Positions;
    Value *Begin = nullptr, *End = nullptr;
  };
  MapVector<const Value *, Operand> ByRole[2];
  for (const auto [I, Formal, Where] : enumerate(Abi.Callee->Parameters, Abi.Slots))
    if (Formal.isOperand() && Where.ByAddress)
      if (const Value &Address = *Where.in(Call).front();
          Formal.Writes ? Sharing.meetsContested(Call, Address)
                        : Sharing.isContested(Call, Address))
        ByRole[Formal.Writes][&Address].Positions.push_back(I);
  if (ByRole[0].empty() && ByRole[1].empty())
    return Emit();
  const bool IsAnyUnknown = RoutineBuilder(S, Call).listAccesses(
      [&](const Value &Address, bool Writes) { return ByRole[Writes].contains(&Address); },
      [&](IRBuilderBase &At, Value &Address, Value *Begin, Value *Bytes, bool Writes) {
        Operand &Own = ByRole[Writes][&Address];
        Begin = At.CreatePtrDiff(At.getInt8Ty(), Begin, S.primal(&Address));
        // An empty span is at null.
        Begin = At.CreateSelect(At.CreateIsNull(Bytes), Bytes, Begin);
        Value *End = At.CreateAdd(Begin, Bytes);
        Own.Begin = Own.Begin ? At.CreateBinaryIntrinsic(Intrinsic::smin, Own.Begin, Begin) : Begin;
        Own.End = Own.End ? At.CreateBinaryIntrinsic(Intrinsic::smax, Own.End, End) : End;
      });
  if (IsAnyUnknown)
    return underLock(Emit);

  for (const auto &[Address, Own] : ByRole[1])
    settle(*const_cast<Value *>(Address), Own.Begin, B.CreateSub(Own.End, Own.Begin));
  SmallVector<Claim> Claims;
  for (const auto &[Address, Own] : ByRole[0]) {
    Type *Real = Abi.Callee->realType(Abi.Callee->Parameters[Own.Positions[0]], B.getContext());
    Claims.push_back(spanning(*const_cast<Value *>(Address), Own.Begin,
                              B.CreateSub(Own.End, Own.Begin), *groupFor(Call, *Address, Real)));
  }
  for (const auto &[Entry, Each, Own] : zip(ByRole[0], Claims, claim(Claims)))
    for (const unsigned Position : Entry.second.Positions) {
      Value *&Shadow = Decoded->second.Arguments[Position].Shadow;
      Shadow =
          B.CreateSelect(B.CreateICmpEQ(Each.Begin, Each.End), Shadow, shifted(Shadow, Each, Own));
    }
  Emit();
}

/// Nothing tells how far a rule of the user's reaches.
void Accumulators::aroundRule(CallBase &Call, function_ref<void()> Emit) {
  bool MayShare = false;
  for (const CallEffects::Access &Each : S.Info.Program.accesses(Call))
    S.Info.PointsTo.forEachPlace(Each, [&](Pointee Place, int64_t) {
      MayShare |= S.Prepared.hasFnAttribute(ParallelAttribute) &&
                  Sharing.isSharedObject(Place.Object) &&
                  S.Info.Activity.isActiveObject(Place.Object);
    });
  MayShare ? underLock(Emit) : Emit();
}
