#include "Strips/Independence.h"
#include "Analysis/Sums.h"

using namespace ligase;

std::optional<OwnBytesTest> OwnBytesTest::find(const LoopMemory &Memory, ObjectId Id,
                                               ScalarEvolution &Evolution) {
  const Loop &L = Memory.L;
  LoopRanges Ranges(Evolution, L);
  OwnBytesTest Found;
  const SCEV *Base = nullptr;
  for (const Touch &Each : Memory.touchesOf(Id)) {
    if (!L.contains(Each.By) || !isa<LoadInst, StoreInst, MemIntrinsic>(Each.By))
      return std::nullopt;
    const SCEV *Address = Evolution.getSCEV(Each.Address);
    const SCEV *Offset = Evolution.removePointerBase(Address);
    LoopToScevMapT AtStart = {{&L, Evolution.getZero(Offset->getType())}};
    const SCEV *Within = SCEVLoopAddRecRewriter::rewrite(Offset, AtStart, Evolution);
    const auto *Moves = dyn_cast<SCEVAddRecExpr>(Evolution.getMinusSCEV(Offset, Within));
    if (!Moves || Moves->getLoop() != &L || !Moves->isAffine() || !Moves->getStart()->isZero())
      return std::nullopt;
    if (!Base)
      Base = Evolution.getPointerBase(Address), Found.Stride = Moves->getStepRecurrence(Evolution);
    const SCEV *Begin = Ranges.bound(Within, false);
    const SCEV *End =
        Ranges.bound(Evolution.getAddExpr(Within, bytesAccessedBy(*Each.By, Evolution)), true);
    if (!Begin || !End || Base != Evolution.getPointerBase(Address) ||
        Found.Stride != Moves->getStepRecurrence(Evolution) ||
        !Evolution.isLoopInvariant(Base, &L) || !Ranges.bound(Found.Stride, true))
      return std::nullopt;
    Found.Bounds.insert({Begin, End});
  }
  return Found;
}

/// The bounds of an access that never runs may be poison. Frozen, they only widen the others.
Value *OwnBytesTest::emit(const Loop &L, ScalarEvolution &Evolution) const {
  LoopRanges Ranges(Evolution, L);
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  const auto Emit = [&](const SCEV *Of) { return B.CreateFreeze(Ranges.emit(Of)); };
  Value *Least = B.getInt64(INT64_MAX), *Most = B.getInt64(INT64_MIN);
  for (const auto &[Begin, End] : Bounds) {
    Least = B.CreateBinaryIntrinsic(Intrinsic::smin, Emit(Begin), Least);
    Most = B.CreateBinaryIntrinsic(Intrinsic::smax, Emit(End), Most);
  }
  return B.CreateICmpULE(B.CreateSub(Most, Least), Emit(Evolution.getAbsExpr(Stride, false)));
}

PHINode *ligase::sumLeavingBy(const PHINode &Result, const Loop &L) {
  for (PHINode &Carried : L.getHeader()->phis())
    if (const std::optional<SumParts> Parts = partsOfCarriedSum(Carried, L);
        Parts && all_of(Result.incoming_values(),
                        [&](Value *V) { return Parts->contains(dyn_cast<Instruction>(V)); }))
      return &Carried;
  return nullptr;
}

static bool carriesOnlySums(const LoopMemory &Memory) {
  const RequestInfo &Info = Memory.Info;
  SmallPtrSet<const PHINode *, 4> Left;
  for (const BasicBlock *Exit : liveExitsOf(Memory.L, Info.Program))
    for (const PHINode &Result : Exit->phis())
      if (const PHINode *Sum = sumLeavingBy(Result, Memory.L);
          (!Sum || !Left.insert(Sum).second) && Info.Activity.isActive(&Result))
        return false;
  return all_of(Memory.L.getHeader()->phis(), [&](PHINode &Carried) {
    if (!Info.Activity.isActive(&Carried))
      return true;
    const std::optional<SumParts> Parts = partsOfCarriedSum(Carried, Memory.L);
    return Parts && none_of(*Parts, [&](const Instruction *Part) {
             return Info.Rounding.undoneAddend(*Part);
           });
  });
}

/// Whether all that is stored in an object has been loaded from the same place and added to. The
/// adjoint of that leaves the shadow as it was.
static bool holdsOnlySums(const LoopMemory &Memory, ObjectId Id, ScalarEvolution &Evolution) {
  const Loop &L = Memory.L;
  const SmallVector<Touch> All = Memory.touchesOf(Id);
  DenseSet<const Instruction *> Adding;
  for (const Touch &Each : All) {
    if (Each.Writes)
      continue;
    const std::optional<SumParts> Parts =
        isa<LoadInst>(Each.By) && L.contains(Each.By) ? partsOfSum(*Each.By, L) : std::nullopt;
    if (!Parts)
      return false;
    for (Instruction *Part : *Parts)
      for (User *By : Part->users()) {
        auto *Store = dyn_cast<StoreInst>(By);
        if (!L.contains(cast<Instruction>(By)) || Memory.Info.Rounding.undoneAddend(*Part) ||
            (Store &&
             Evolution.getSCEV(Store->getPointerOperand()) != Evolution.getSCEV(Each.Address)))
          return false;
        if (Store)
          Adding.insert(Store);
      }
  }
  return all_of(All, [&](const Touch &Each) { return !Each.Writes || Adding.contains(Each.By); });
}

/// Whether the shadow of an object may hold anything when the loop's adjoint begins.
static bool mayHoldSeeds(const LoopMemory &Memory, ObjectId Id) {
  const MemoryObject &Object = Memory.Info.PointsTo[Id];
  const auto *Global = dyn_cast_or_null<GlobalVariable>(Object.Site);
  return Object.Is == MemoryObject::Kind::Duplicated || Object.ReachesCaller ||
         Memory.isReadLater(Id) ||
         (Global &&
          (Global->hasMetadata(ShadowMetadata) || Memory.Info.Program.Req.argumentIn(Global)));
}

std::optional<IndependenceTest> IndependenceTest::find(const LoopMemory &Memory,
                                                       FunctionAnalysisManager &Analyses) {
  if (!carriesOnlySums(Memory))
    return std::nullopt;
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(Memory.Info.Program.root());
  IndependenceTest Found;
  for (const ObjectId Id : Memory.Written) {
    if (!Memory.Info.Activity.isActiveObject(Id) || holdsOnlySums(Memory, Id, Evolution))
      continue;
    if (std::optional<OwnBytesTest> Own = OwnBytesTest::find(Memory, Id, Evolution)) {
      Found.Outputs.push_back(std::move(*Own));
      continue;
    }
    std::optional<ScratchTest> Scratch = ScratchTest::find(Memory, Id, Analyses);
    if (!Scratch || mayHoldSeeds(Memory, Id))
      return std::nullopt;
    Found.Scratch.push_back(std::move(*Scratch));
  }
  return Found;
}

Value *IndependenceTest::emit(const Loop &L, ScalarEvolution &Evolution) const {
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  Value *Holds = B.getTrue();
  for (const OwnBytesTest &Each : Outputs)
    Holds = B.CreateAnd(Each.emit(L, Evolution), Holds);
  for (const ScratchTest &Each : Scratch)
    Holds = B.CreateAnd(Each.emit(), Holds);
  return Holds;
}
