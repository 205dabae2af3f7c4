#include "Emit/AccessNotes.h"
#include "Interface.h"
#include "Support/Ranges.h"

#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace ligase;

void ligase::noteRoute(DerivativeSet &Derivatives, IRBuilderBase &B, Value *Context,
                       const RouteOrigin &Origin, Value *Begin, Value *End) {
  Value *Lane = B.CreateTrunc(Origin.Lane, B.getInt32Ty());
  // Each gang counts as a place of its own.
  Value *Gang = B.CreateUDiv(Lane, B.getInt32(Derivatives.Gangs.Size));
  Derivatives.Runtime.call(B, RuntimeFn::NoteRoute,
                           {Context, Origin.Base, Origin.Shadow, Begin, End,
                            B.CreateOr(B.CreateShl(Lane, rt::RouteLaneShift), Origin.Flags),
                            B.CreateAdd(Gang, B.getInt32(Derivatives.RouteSites))});
  Derivatives.RouteSites += Derivatives.Gangs.Count;
}

/// Notes a range that is reached from the prepared `Base`, in each lane.
static void noteRange(ForwardSweep &S, IRBuilderBase &B, Value *Base, unsigned Flags, Value *Begin,
                      Value *End) {
  S.forEachLane([&] {
    noteRoute(S.Derivatives, B, S.context(),
              {S.primal(Base), S.shadow(Base), S.laneNumber(B), Flags}, Begin, End);
  });
}

/// `Count` ranges of a shadow, each `Step` bytes after the one before.
static void touch(ForwardSweep &S, IRBuilderBase &B, Value *Shadow, Value *Bytes,
                  Value *Step = nullptr, Value *Count = nullptr) {
  S.callRuntime(
      B, RuntimeFn::Touch,
      {S.context(), Shadow, Bytes, Step ? Step : B.getInt64(0), Count ? Count : B.getInt64(1)});
}

/// The pointer from which `Address` is derived by offsets alone, so that both lie in one block.
static Value *baseOf(Value *Address) {
  SmallVector<const Value *, 2> Bases;
  getUnderlyingObjects(Address, Bases, nullptr, /*MaxLookup=*/0);
  // Around a loop, a pointer may be loaded afresh in each turn.
  const bool IsSteady = Bases.size() == 1 && isa<Argument, Constant>(Bases[0]);
  Value *Base = IsSteady ? const_cast<Value *>(Bases[0]) : getUnderlyingObject(Address, 0);
  return Base->getType() == Address->getType() ? Base : Address;
}

void ligase::noteCall(ForwardSweep &S, CallBase &Call) {
  const RequestInfo &Info = S.Info;
  const SmallVector<RouteInfo::Use, 2> Watched = Info.Routes.watchedIn(Call);
  SmallPtrSet<const Value *, 4> Noted;
  const auto Note = [&](IRBuilderBase &B, Value &Address, Value *Begin, Value *Bytes, bool Writes) {
    if (any_of(Watched, [&](RouteInfo::Use Each) { return Each.Address == &Address; }))
      noteRange(S, B, baseOf(&Address), Info.Routes.flagsOf({&Address, Writes}), Begin,
                B.CreatePtrAdd(Begin, Bytes));
    if (Info.Activity.mayNeedMadeShadow(&Address))
      S.forEachLane([&] {
        Value *Ahead = B.CreatePtrDiff(B.getInt8Ty(), Begin, S.primal(&Address));
        touch(S, B, B.CreatePtrAdd(S.shadow(&Address), Ahead), Bytes);
      });
    Noted.insert(&Address);
  };
  const auto Matters = [&](const Value &Address) {
    return Info.Activity.mayNeedMadeShadow(&Address) ||
           any_of(Watched, [&](RouteInfo::Use Each) { return Each.Address == &Address; });
  };
  Handler *Owner = S.Derivatives.handlerOf(Call);
  const auto UsesShadow = [&](const CallEffects::Access &Each) {
    return Each.Address->getType()->isPointerTy() && Matters(*Each.Address) &&
           (isa<MemIntrinsic>(Call) || forgetsShadow(Each) ||
            (Owner && Each.Holds != CallEffects::Access::Data::Integers &&
             (!Owner->listsRanges() || Each.Holds == CallEffects::Access::Data::Reals)));
  };
  const auto Accesses = filter_to_vector(Info.Program.accesses(Call), UsesShadow);
  if (Owner && Owner->listsRanges() && !Accesses.empty())
    Owner->forEachRange(
        S, Call,
        [&](OperandAccess Access) {
          return any_of(Accesses, [&](const auto &Each) { return Each.Address == Access.Address; });
        },
        [&](IRBuilderBase &B, OperandAccess Access, Value *Begin, Value *Bytes) {
          Note(B, *Access.Address, Begin, Bytes, Access.Writes);
        });

  IRBuilder<> B(cast<Instruction>(S.primal(&Call)));
  for (const CallEffects::Access &Each : Accesses) {
    Value &Address = *Each.Address;
    uint64_t Bytes = 0;
    if (const auto *Move = dyn_cast<MemIntrinsic>(&Call)) {
      Note(B, Address, S.primal(&Address),
           B.CreateZExt(S.primal(Move->getLength()), B.getInt64Ty()), Each.Writes);
    } else if (forgetsShadow(Each)) {
      Note(B, Address, S.primal(&Address), B.getInt64(sizeof(void *)), true);
    } else if (!Noted.contains(&Address)) {
      // Nothing tells how far the call reaches, unless the variable does.
      Note(B, Address, S.primal(&Address), B.getInt64(1), Each.Writes);
      const bool IsSized = getObjectSize(&Address, Bytes, Info.Program.Layout, nullptr);
      if (Info.Activity.mayNeedMadeShadow(&Address))
        S.forEachLane([&] {
          IsSized ? touch(S, B, S.shadow(&Address), B.getInt64(Bytes))
                  : void(S.callRuntime(B, RuntimeFn::TouchAll, {S.context(), S.shadow(&Address)}));
        });
    }
  }
}

namespace {

class AccessNoter {
public:
  explicit AccessNoter(ForwardSweep &S)
      : S(S), Info(S.Info), Dominators(S.analysis<DominatorTreeAnalysis>()),
        Loops(S.analysis<LoopAnalysis>()), Evolution(S.analysis<ScalarEvolutionAnalysis>()) {
    for (BasicBlock &Block : S.Prepared)
      if (!Info.Program.isLive(Block))
        DeadEnds.insert(S.primal(&Block));
  }

  /// An inner loop that steps evenly says so once, also for the turns that skip the access.
  void touchShadow(Instruction &I, Value &Address, uint64_t Bytes) {
    auto &Access = *cast<Instruction>(S.primal(&I));
    const SCEV *Where = Evolution.getSCEV(S.shadow(&Address));
    const Loop *L = Loops.getLoopFor(Access.getParent());
    const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Where);
    const SCEV *Zero = Evolution.getZero(Evolution.getEffectiveSCEVType(Where->getType()));
    const SCEV *First = Where, *Step = Zero, *Last = Zero;
    if (Sequence && Sequence->getLoop() == L && Sequence->isAffine()) {
      First = Sequence->getStart();
      Step = Sequence->getStepRecurrence(Evolution);
      Last = Evolution.getBackedgeTakenCount(L);
    }
    SCEVExpander Expander(LIGASE_EXPANDER_OF(Evolution), "touch", /*PreserveLCSSA=*/false);
    Instruction *Before = L ? L->getLoopPreheader()->getTerminator() : nullptr;
    if (!L || any_of(ArrayRef{First, Step, Last}, [&](const SCEV *Each) {
          return isa<SCEVCouldNotCompute>(Each) || !Evolution.isLoopInvariant(Each, L) ||
                 !Expander.isSafeToExpandAt(Each, Before);
        })) {
      return addToRun(Touches, Access, S.shadow(&Address), Bytes, nullptr, 0);
    }
    if (!Touched.insert({L, Where, Bytes}).second)
      return;
    IRBuilder<> B(Before);
    // The address of an access that never runs may be poison.
    const auto Emit = [&](const SCEV *Of) {
      return B.CreateFreeze(Expander.expandCodeFor(Of, nullptr, Before));
    };
    Value *Start = Emit(First), *Stride = Emit(Step);
    touch(S, B, Start, B.getInt64(Bytes), Stride,
          B.CreateAdd(B.CreateZExtOrTrunc(Emit(Last), B.getInt64Ty()), B.getInt64(1)));
  }

  /// Outside loops, accesses that lie side by side are one range. Within them, each access keeps
  /// the hull of its ranges for as long as its base stays the same.
  void watch(Instruction &I, RouteInfo::Use Access, uint64_t Bytes) {
    const unsigned Flags = Info.Routes.flagsOf(Access);
    auto &Primal = *cast<Instruction>(S.primal(&I));
    Value *Base = baseOf(Access.Address);
    HoistedRange Range = hoistRange(Primal, Evolution, Loops, Dominators);
    const auto IsThere = [&](Value *V) { return Dominators.dominates(V, Range.Before); };
    // A pointer that steps through a loop starts from its base.
    for (auto *Steps = dyn_cast<PHINode>(Base); Steps && !IsThere(S.primal(Base));
         Steps = dyn_cast<PHINode>(Base)) {
      const Loop *Own = Loops.getLoopFor(cast<BasicBlock>(S.primal(Steps->getParent())));
      const auto *Start = find_if(Steps->blocks(), [&](BasicBlock *From) {
        return S.primal(From) == Own->getLoopPreheader();
      });
      if (Start == Steps->block_end())
        break;
      Base = baseOf(Steps->getIncomingValueForBlock(*Start));
    }
    if (!IsThere(S.primal(Base)))
      Range = {&Primal, S.primal(Access.Address), ConstantInt::get(Range.Bytes->getType(), Bytes)};

    const Loop *Outermost = nullptr;
    for (const Loop *L = Loops.getLoopFor(Range.Before->getParent());
         L && L->isLoopInvariant(S.primal(Base)); L = L->getParentLoop())
      Outermost = L;
    IRBuilder<> B(Range.Before);
    if (Outermost)
      return keepHull(B, *Outermost, Base, Flags, Range);
    if (Range.Before != &Primal)
      return noteRange(S, B, Base, Flags, Range.Begin, B.CreatePtrAdd(Range.Begin, Range.Bytes));
    addToRun(Notes, Primal, Range.Begin, Bytes, Base, Flags);
  }

  void finish() {
    // To touch a few bytes in between does no harm.
    constexpr int64_t WidestGap = 256;
    forEachRange(Touches, WidestGap,
                 [this](IRBuilderBase &B, const Run &, Value *Begin, int64_t Bytes) {
                   touch(S, B, Begin, B.getInt64(Bytes));
                 });
    forEachRange(Notes, 0, [this](IRBuilderBase &B, const Run &Each, Value *Begin, int64_t Bytes) {
      noteRange(S, B, Each.Base, Each.Flags, Begin, B.CreatePtrAdd(Begin, B.getInt64(Bytes)));
    });
  }

private:
  /// The accesses of one block at constant distances from one pointer.
  struct Run {
    Instruction *First;
    Value *Base;
    unsigned Flags;
    SmallVector<std::pair<int64_t, int64_t>> Ranges;
  };
  using Runs = MapVector<std::tuple<BasicBlock *, Value *, unsigned>, Run>;

  void addToRun(Runs &All, Instruction &Access, Value *Address, uint64_t Bytes, Value *Base,
                unsigned Flags) const {
    int64_t At = 0;
    Value *Start = GetPointerBaseWithConstantOffset(Address, At, Info.Program.Layout);
    Run &Own =
        All.insert({{Access.getParent(), Start, Flags}, {&Access, Base, Flags, {}}}).first->second;
    Own.Ranges.emplace_back(At, At + int64_t(Bytes));
  }

  static void
  forEachRange(Runs &All, int64_t WidestGap,
               function_ref<void(IRBuilderBase &, const Run &, Value *, int64_t)> Visit) {
    for (auto &[Key, Each] : All) {
      IRBuilder<> B(Each.First);
      sort(Each.Ranges);
      for (const auto *Next = Each.Ranges.begin(); Next != Each.Ranges.end();) {
        auto [Begin, End] = *Next;
        for (; Next != Each.Ranges.end() && Next->first <= End + WidestGap; ++Next)
          End = std::max(End, Next->second);
        Visit(B, Each, B.CreatePtrAdd(std::get<1>(Key), B.getInt64(Begin)), End - Begin);
      }
    }
  }

  Value *isNoting() {
    BasicBlock &Entry = S.Derived.Forward->getEntryBlock();
    if (IRBuilder<> B(&Entry, Entry.begin()); !IsNoting && S.Derivatives.RouteTest)
      IsNoting = S.callRuntime(B, RuntimeFn::NotesRoutes, {S.context()});
    return IsNoting ? IsNoting : ConstantInt::getTrue(Entry.getContext());
  }

  void keepHull(IRBuilderBase &B, const Loop &L, Value *Base, unsigned Flags,
                const HoistedRange &Range) {
    Type *Integer = B.getInt64Ty();
    AllocaInst *Low = createEntrySlot(B, Integer), *High = createEntrySlot(B, Integer);
    const auto Widen = [&](Intrinsic::ID Extreme, AllocaInst *Bound, Value *To) {
      Value *Old = B.CreateLoad(Integer, Bound), *New = B.CreateBinaryIntrinsic(Extreme, Old, To);
      B.CreateStore(B.CreateSelect(B.CreateIsNull(Range.Bytes), Old, New), Bound);
    };
    S.onlyIf(B, isNoting(), [&] {
      Value *Begin = B.CreatePtrDiff(B.getInt8Ty(), Range.Begin, S.primal(Base));
      Widen(Intrinsic::smin, Low, Begin);
      Widen(Intrinsic::smax, High, B.CreateAdd(Begin, Range.Bytes));
    });
    // An empty hull ends before it begins.
    constexpr int64_t Far = int64_t(1) << 40;
    B.SetInsertPoint(L.getLoopPreheader()->getTerminator());
    B.CreateStore(B.getInt64(Far), Low);
    B.CreateStore(B.getInt64(-Far), High);
    SmallVector<BasicBlock *> Exits;
    L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits) {
      if (!Dominators.dominates(L.getHeader(), Exit) || DeadEnds.contains(Exit))
        continue;
      B.SetInsertPoint(Exit, Exit->getFirstInsertionPt());
      Value *First = B.CreatePtrAdd(S.primal(Base), B.CreateLoad(Integer, Low));
      noteRange(S, B, Base, Flags, First,
                B.CreatePtrAdd(S.primal(Base), B.CreateLoad(Integer, High)));
    }
  }

  ForwardSweep &S;
  const RequestInfo &Info;
  DominatorTree &Dominators;
  LoopInfo &Loops;
  ScalarEvolution &Evolution;
  DenseSet<std::tuple<const Loop *, const SCEV *, uint64_t>> Touched;
  /// The blocks from which the request cannot finish, and so never compares its routes.
  SmallPtrSet<const Value *, 16> DeadEnds;
  Runs Touches, Notes;
  Value *IsNoting = nullptr;
};

} // namespace

void ligase::noteAccesses(ForwardSweep &S) {
  const RequestInfo &Info = S.Info;
  std::optional<AccessNoter> Noter;
  const auto Get = [&]() -> AccessNoter & { return Noter ? *Noter : Noter.emplace(S); };
  Info.Program.forEachInstruction(S.Prepared, [&](Instruction &I) {
    if (!isa<LoadInst, StoreInst>(I) && !isAtomicSum(I))
      return;
    Value &Address = accessedAddress(I);
    const uint64_t Bytes = accessedBytes(I);
    const bool UsesShadow = isa<LoadInst>(I)
                                ? Info.Activity.isActive(&I) || Info.Activity.hasShadow(&I)
                                : isAtomicSum(I) || Info.Activity.reachesCaller(&Address) ||
                                      Info.Types.contentOf(cast<StoreInst>(I)) != Content::Integer;
    if (UsesShadow && Info.Activity.mayNeedMadeShadow(&Address))
      S.forEachLane([&] { Get().touchShadow(I, Address, Bytes); });
    for (const RouteInfo::Use Each : Info.Routes.watchedIn(I))
      Get().watch(I, Each, Bytes);
  });
  if (Noter)
    Noter->finish();
}
