#include "Strips/StripPlan.h"
#include "Analysis/Slopes.h"
#include "Support/Options.h"
#include "Support/Versions.h"

#include "llvm/IR/Dominators.h"

using namespace ligase;

/// A replay costs one more run of the primal. Independent iterations take that on once their tape
/// would leave the caches. Other loops keep the first part of theirs, and more of it, since their
/// snapshots are larger and their users can ask for checkpoints.
static constexpr int64_t BudgetOfIndependent = 6 << 20, BudgetOfOthers = 32 << 20;
/// The iterations in the first strip of a loop that has no other loop or call in it.
static constexpr int64_t FirstFlatStrip = 512;
static constexpr size_t MostPairsApart = 64, MostSavedObjects = 32;

/// Whether the reverse sweep can take over the values that cross the ends of a strip.
static bool hasPlainEdges(const RequestInfo &Info, const Loop &L) {
  SmallVector<BasicBlock *, 2> Joins = liveExitsOf(L, Info.Program);
  Joins.push_back(L.getHeader());
  const auto IsPlain = [&](const PHINode &Phi) {
    Type *Ty = Phi.getType();
    if (Info.Infinities.isRelay(Phi))
      return false;
    if (Ty->isIntegerTy())
      return !Info.Activity.isActive(&Phi) && !Info.Activity.hasShadow(&Phi);
    return (Ty->isFPOrFPVectorTy() || Ty->isPointerTy()) && !Info.Types.isWord(Phi);
  };
  // A strip stores the next iteration's values even if none follows, which would count as a use.
  const auto CarriesPole = [&](const PHINode &Phi) {
    const Value &Next = *Phi.getIncomingValueForBlock(L.getLoopLatch());
    return Info.Infinities.isOnWayToWatch(Next) &&
           all_of(Next.users(),
                  [&](const User *By) { return L.contains(cast<Instruction>(By)); }) &&
           L.isLoopExiting(L.getLoopLatch());
  };
  // So would a relay's passage into a strip.
  const auto TakesRelay = [&](const BasicBlock *Block) {
    return any_of(*Block, [&](const Instruction &I) {
      return any_of(I.operand_values(), [&](const Value *V) {
        return Info.Infinities.followsRelay(*V) && L.isLoopInvariant(V);
      });
    });
  };
  return isa<BranchInst>(L.getLoopLatch()->getTerminator()) && none_of(L.blocks(), TakesRelay) &&
         none_of(L.getHeader()->phis(), CarriesPole) && all_of(Joins, [&](const BasicBlock *Block) {
           return !Block->isEHPad() && all_of(Block->phis(), IsPlain);
         });
}

static bool mayTape(const LoopMemory &Memory, const OverwriteInfo &Overwrites) {
  const RequestInfo &Info = Memory.Info;
  const ArrayRef<Instruction *> Inside = Memory.Inside.Instructions;
  if (none_of(Inside, [&](const Instruction *I) { return Info.Activity.isActive(I); }) &&
      none_of(Memory.Written, [&](ObjectId Id) { return Info.Activity.isActiveObject(Id); }))
    return false;
  const auto IsKept = [&](const Instruction *I) {
    if (const auto *Load = dyn_cast<LoadInst>(I))
      return Overwrites.laterWrite(*Load) != nullptr;
    return !isCheap(*I) && !(isa<PHINode>(I) && I->getType()->isIntOrPtrTy());
  };
  const auto TakesRoom = [&](const Instruction *I) {
    const auto *Call = dyn_cast<CallBase>(I);
    return (Call && Info.Program.meaning(*Call).Routine) ||
           ((Call || isa<AllocaInst>(I)) && Info.Activity.hasShadow(I));
  };
  return options::cutsFinely() || any_of(valuesInSlopes(Info, Inside), IsKept) ||
         any_of(Inside, TakesRoom);
}

StripPlan::StripPlan(LoopMemory Memory, FunctionAnalysisManager &Analyses)
    : Memory(std::move(Memory)),
      Loops(Analyses.getResult<LoopAnalysis>(this->Memory.Info.Program.root())),
      Evolution(Analyses.getResult<ScalarEvolutionAnalysis>(this->Memory.Info.Program.root())) {}

bool StripPlan::findRangesToTest() {
  const PointsToInfo &PointsTo = Memory.Info.PointsTo;
  LoopRanges Ranges(Evolution, loop());
  const auto RangeOf = [&](const Touch &Access) {
    return loop().contains(Access.By) ? Ranges.through(*Access.By, *Access.Address) : std::nullopt;
  };
  const auto Key = [](const Range &Of) { return std::tuple(Of.Base, Of.Begin, Of.End); };
  for (const Touch &Write : Memory.Outer) {
    if (!Write.Writes || all_of(Write.Objects, [&](ObjectId Id) { return Memory.isPrivate(Id); }))
      continue;
    for (const Touch &Other : Memory.Outer) {
      if (none_of(Write.Objects, [&](ObjectId Id) {
            return any_of(Other.Objects, [&](ObjectId With) {
              return Id != With && PointsTo.mayConflict(Id, With);
            });
          }))
        continue;
      const std::optional<Range> Written = RangeOf(Write), Met = RangeOf(Other);
      if (!Written || !Met || MustBeApart.size() == MostPairsApart)
        return false;
      if (none_of(MustBeApart, [&](const auto &Known) {
            return Key(Known.first) == Key(*Written) && Key(Known.second) == Key(*Met);
          }))
        MustBeApart.emplace_back(*Written, *Met);
    }
  }
  return true;
}

bool StripPlan::canPostpone() const {
  const auto Changes = [this](ObjectId Id) { return Memory.isChangedLater(Id); };
  return none_of(Memory.Read, Changes) &&
         none_of(Memory.Written,
                 [&](ObjectId Id) {
                   return Memory.isReadLater(Id) ||
                          (Changes(Id) &&
                           (!Memory.isPrivate(Id) || Memory.Info.Activity.isActiveObject(Id)));
                 }) &&
         !Memory.mayThrow();
}

/// A replay may leave anything in private memory, since what read that later has been reversed. Any
/// other must end as it was, so each iteration may only write the same bytes of its own again.
bool StripPlan::planReplay() {
  for (const ObjectId Id : Memory.Written) {
    if (Memory.isPrivate(Id))
      continue;
    std::optional<OwnBytesTest> Own = OwnBytesTest::find(Memory, Id, Evolution);
    if (!Own || Memory.isChangedLater(Id))
      return false;
    Rewritten.push_back(std::move(*Own));
  }
  for (const ObjectId Id : Memory.Read) {
    const bool IsChanged = Memory.isChangedLater(Id);
    if (!IsChanged && !Memory.Written.contains(Id))
      continue;
    if (!Memory.isPrivate(Id) || !sizeOfObject(Memory, Id, Loops, Evolution) ||
        (IsChanged && Memory.Info.Types.kindsIn(Id) & AddressKind))
      return false;
    Saved.push_back(Id);
  }
  // A flat loop that fills an array tapes about as much as that holds.
  return Saved.size() <= MostSavedObjects &&
         (!isFlat() || Memory.Written.empty() || options::cutsFinely());
}

bool StripPlan::isFlat() const {
  const PreparedProgram &P = Memory.Info.Program;
  return loop().isInnermost() && none_of(Memory.Inside.Instructions, [&](const Instruction *I) {
           return P.preparedCallee(*I) || isa<AllocaInst>(I) ||
                  (isa<CallBase>(I) && !P.meaning(*cast<CallBase>(I)).Math &&
                   P.meaning(*cast<CallBase>(I)).Is != CallMeaning::Kind::Operation);
         });
}

std::unique_ptr<StripPlan> StripPlan::find(const RequestInfo &Info, const OverwriteInfo &Overwrites,
                                           Loop &L, FunctionAnalysisManager &Analyses) {
  Function &Root = Info.Program.root();
  if (!Info.Program.isLive(*L.getHeader()) || isKeptCopy(L) || !L.isLoopSimplifyForm() ||
      !L.isSafeToClone() || !hasPlainEdges(Info, L) ||
      isShort(L, Info.Program, Analyses.getResult<ScalarEvolutionAnalysis>(Root)))
    return nullptr;
  std::optional<LoopMemory> Memory = LoopMemory::of(Info, L);
  if (!Memory || !mayTape(*Memory, Overwrites))
    return nullptr;
  auto Plan = std::make_unique<StripPlan>(std::move(*Memory), Analyses);
  if (!Plan->findRangesToTest())
    return nullptr;
  if (std::optional<IndependenceTest> Test = IndependenceTest::find(Plan->Memory, Analyses))
    Plan->Independence.emplace(std::move(*Test));
  if (Plan->Independence && Plan->canPostpone())
    Plan->Rest = Tail::of(Info, L, Plan->Loops);
  Plan->CanReplay = Plan->planReplay();
  return Plan->Rest || Plan->CanReplay ? std::move(Plan) : nullptr;
}

void StripPlan::emitTests(Value *MustBeTaped) {
  BasicBlock &Preheader = *loop().getLoopPreheader();
  LoopRanges Ranges(Evolution, loop());
  IRBuilder<> B(Preheader.getTerminator());
  Value *MayBeCut = B.CreateNot(MustBeTaped), *IsReplayable = B.getInt1(CanReplay);
  for (const auto &[Written, Met] : MustBeApart)
    MayBeCut = B.CreateAnd(Ranges.emitApart(Written, Met), MayBeCut);
  Value *IsIndependent = Independence ? Independence->emit(loop(), Evolution) : B.getFalse();
  IsPostponed = Rest ? B.CreateAnd(IsIndependent, MayBeCut) : B.getFalse();
  for (const OwnBytesTest &Each : CanReplay ? ArrayRef(Rewritten) : ArrayRef<OwnBytesTest>())
    IsReplayable = B.CreateAnd(Each.emit(loop(), Evolution), IsReplayable);
  for (const ObjectId Id : CanReplay ? ArrayRef(Saved) : ArrayRef<ObjectId>()) {
    Value &Site = *Memory.Info.PointsTo[Id].Site;
    const BasicBlock::iterator Made = positionAfter(Site);
    Value *Bytes = SCEVExpander(LIGASE_EXPANDER_OF(Evolution), "size", /*PreserveLCSSA=*/false)
                       .expandCodeFor(sizeOfObject(Memory, Id, Loops, Evolution), nullptr, Made);
    Operands.Saved.emplace_back(valueIfPassed(Site, *Made->getParent(), Preheader),
                                valueIfPassed(*Bytes, *Made->getParent(), Preheader));
  }

  const auto Code = [&](rt::StripMode Mode) { return B.getInt64(rt::Index(Mode)); };
  Value *Mode = B.CreateSelect(B.CreateAnd(IsReplayable, MayBeCut), Code(rt::StripMode::Replayed),
                               Code(rt::StripMode::Taped));
  Mode = B.CreateSelect(IsPostponed, Code(rt::StripMode::Postponed), Mode);
  const SCEV *Last = liveExitCount(loop(), Memory.Info.Program, Evolution);
  Value *Iterations = Last && Ranges.bound(Last, true)
                          ? B.CreateAdd(B.CreateFreeze(Ranges.emit(Last)), B.getInt64(1))
                          : B.getInt64(0);
  Value *Budget =
      B.CreateSelect(IsIndependent, B.getInt64(BudgetOfIndependent), B.getInt64(BudgetOfOthers));
  const bool IsFine = options::cutsFinely();
  Operands.Settings = {Mode, Iterations, B.getInt64(isFlat() && !IsFine ? FirstFlatStrip : 1),
                       IsFine ? B.getInt64(0) : Budget,
                       B.CreateZExt(IsIndependent, B.getInt64Ty())};
}
