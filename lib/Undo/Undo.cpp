#include "Undo/Undo.h"
#include "Analysis/Slopes.h"
#include "Support/Ranges.h"
#include "Support/Versions.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace ligase;

/// Beyond these, the tests would cost more time and code than they are likely to save.
static constexpr size_t MostUndoneWrites = 32, MostWatchedLoads = 64, MostRangeTests = 128;
/// A longer move is tested like a loop.
static constexpr int64_t LongestAlwaysSaved = 256;

static void mark(Instruction &I, StringRef Kind, bool IsOn = true) {
  I.setMetadata(Kind, IsOn ? MDNode::get(I.getContext(), {}) : nullptr);
}

static Value *bytesWrittenBy(IRBuilderBase &B, Instruction &Write) {
  if (auto *Move = dyn_cast<MemIntrinsic>(&Write))
    return B.CreateZExt(Move->getLength(), B.getInt64Ty());
  return B.getInt64(Write.getDataLayout().getTypeStoreSize(getLoadStoreType(&Write)));
}

const Loop *UndoPlan::nestOf(const Instruction &I) const {
  const Loop *L = Loops.getLoopFor(I.getParent());
  return L ? L->getOutermostLoop() : nullptr;
}

bool UndoPlan::hasRange(const Touch &Access) const {
  const Loop *Nest = nestOf(*Access.By);
  return !Nest || LoopRanges(Evolution, *Nest).of(*Access.By);
}

std::pair<Value *, Value *> UndoPlan::emitRange(const Touch &Access) const {
  if (const Loop *Nest = nestOf(*Access.By)) {
    LoopRanges Ranges(Evolution, *Nest);
    const LoopRanges::Range Bytes = *Ranges.of(*Access.By);
    Value *Begin = Ranges.emitBegin(Bytes);
    return {Begin, Ranges.emitEnd(Bytes)};
  }
  IRBuilder<> B(Access.By);
  return {Access.Address, B.CreatePtrAdd(Access.Address, bytesWrittenBy(B, *Access.By))};
}

/// The shadow of an address or of an integer would have to be put back too.
void UndoPlan::findWrites(const Touches &Whole) {
  const auto IsOfCaller = [this](ObjectId Id) {
    const MemoryObject &Object = Info.PointsTo[Id];
    return Object.Is <= MemoryObject::Kind::Outside || Object.Is == MemoryObject::Kind::Global;
  };
  for (const Touch &Each : Whole.All) {
    Instruction &I = *Each.By;
    if (!Each.Writes || I.getFunction() != &Root || !isa<StoreInst, MemIntrinsic>(I) ||
        Each.Objects.empty() || !all_of(Each.Objects, IsOfCaller) ||
        Writes.size() == MostUndoneWrites)
      continue;
    const auto *Move = dyn_cast<MemIntrinsic>(&I);
    const bool IsMirrored = Move ? Info.Types.layoutOf(*Move).hasOthers()
                                 : Info.Types.contentOf(cast<StoreInst>(I)) != Content::Real ||
                                       Info.Types.isWord(*I.getOperand(0));
    const Loop *Own = Loops.getLoopFor(I.getParent());
    if ((IsMirrored && Info.Activity.hasShadow(Each.Address)) || !hasRange(Each) ||
        (Own && Own->isInnermost() && !canKeepCopy(*Own)))
      continue;
    mark(I,
         Own || (Move && lengthOf(*Move) > LongestAlwaysSaved) ? TestedMetadata : UndoneMetadata);
    Writes.push_back({Each});
  }
}

/// A load is reloaded anywhere in its own loop, so that must hold no marker. Memory that the
/// request is seen to write would fail the test each time.
void UndoPlan::findWatched(const Touches &Whole) {
  DenseSet<const Loop *> Marked;
  DenseSet<ObjectId> Written;
  for (const Write &Each : Writes) {
    if (whenUndone(*Each.Access.By) == Undone::Always)
      continue;
    Written.insert(Each.Access.Objects.begin(), Each.Access.Objects.end());
    for (const Loop *L = Loops.getLoopFor(Each.Access.By->getParent()); L; L = L->getParentLoop())
      if (!L->isInnermost())
        Marked.insert(L);
  }
  for (const Touch &Each : Whole.All)
    if (const Loop *Own = Loops.getLoopFor(Each.By->getParent());
        Own && !Written.empty() && isa<LoadInst>(Each.By) && !Marked.contains(Own) &&
        Watched.size() < MostWatchedLoads && Remaining->laterWrite(*cast<LoadInst>(Each.By)) &&
        none_of(Each.Objects, [&](ObjectId Id) { return Written.contains(Id); }) &&
        hasRange(Each)) {
      mark(*Each.By, WatchedMetadata);
      if (Remaining->laterWrite(*cast<LoadInst>(Each.By)))
        mark(*Each.By, WatchedMetadata, false);
      else
        Watched.push_back(Each);
    }
}

bool UndoPlan::savesTape(const Touches &Whole) const {
  DenseMap<const Loop *, bool> IsShort;
  for (const Loop *L : Loops)
    IsShort[L] = !Info.Program.isLive(*L->getHeader()) || isShort(*L, Info.Program, Evolution);
  const auto Repeats = [&](Instruction &I) {
    if (I.getFunction() == &Root)
      return nestOf(I) && !IsShort.lookup(nestOf(I));
    return is_contained(make_second_range(IsShort), false) ||
           Analyses.getResult<LoopAnalysis>(*I.getFunction()).getLoopFor(I.getParent());
  };
  for (Instruction *I : valuesInSlopes(Info, Whole.Instructions))
    if (const auto *Load = dyn_cast<LoadInst>(I);
        Load && !Remaining->laterWrite(*Load) && Info.Overwrites->laterWrite(*Load) && Repeats(*I))
      return true;
  return any_of(Whole.All, [&](const Touch &Each) {
    const auto *Call = dyn_cast<CallBase>(Each.By);
    return Call && !Each.Writes && Info.Program.meaning(*Call).Routine &&
           Info.Types.at(*Each.Address, 1).All & RealKinds &&
           !Remaining->laterWrite(*Call, *Each.Address, /*IsReal=*/true, Undone::IfWatched) &&
           Info.Overwrites->laterWrite(*Call, *Each.Address, /*IsReal=*/true);
  });
}

UndoPlan::UndoPlan(const RequestInfo &Info, FunctionAnalysisManager &Analyses)
    : Info(Info), Root(Info.Program.root()), Analyses(Analyses),
      Loops(Analyses.getResult<LoopAnalysis>(Root)),
      Evolution(Analyses.getResult<ScalarEvolutionAnalysis>(Root)) {
  const Touches Whole = Touches::of(Info.Program, Info.PointsTo, Info.Program.blocks(Root));
  // Others might see the old values come back.
  if (!Whole.IsOpen)
    findWrites(Whole);
  if (empty())
    return;
  Remaining.emplace(Info.Program, Info.PointsTo, Info.Types);
  findWatched(Whole);

  const DominatorTree &Dominators = Analyses.getResult<DominatorTreeAnalysis>(Root);
  size_t Tests = 0;
  for (const Write &Each : Writes) {
    SmallVector<unsigned> &Found = Threatened.emplace_back();
    for (const auto [Position, Load] : enumerate(Watched))
      if (whenUndone(*Each.Access.By) == Undone::IfWatched &&
          Whole.mayConflict(Each.Access, Load) &&
          isPotentiallyReachable(Load.By, Each.Access.By, nullptr, &Dominators, &Loops))
        Found.push_back(Position), ++Tests;
  }
  if (Tests > MostRangeTests) {
    for (const Touch &Each : std::exchange(Watched, {}))
      mark(*Each.By, WatchedMetadata, false);
    Threatened.assign(Writes.size(), {});
  }
  if (savesTape(Whole))
    return;
  for (const Touch &Each : Watched)
    mark(*Each.By, WatchedMetadata, false);
  for (const Write &Each : std::exchange(Writes, {}))
    for (const StringRef Kind : {UndoneMetadata, TestedMetadata})
      mark(*Each.Access.By, Kind, false);
}

/// The range of a loop that has not run is empty. That of an access which has not may be poison.
void UndoPlan::emitTests() {
  if (empty())
    return;
  const auto Ranges = map_to_vector(Watched, [this](const Touch &Load) { return emitRange(Load); });
  for (const auto &[Each, Loads] : zip(Writes, Threatened)) {
    if (whenUndone(*Each.Access.By) == Undone::Always)
      continue;
    const Loop *Nest = nestOf(*Each.Access.By);
    IRBuilder<> B(Nest ? Nest->getLoopPreheader()->getTerminator() : Each.Access.By);
    Each.IsSaved = B.getFalse();
    if (Loads.empty())
      continue;
    const auto [Begin, End] = emitRange(Each.Access);
    for (const unsigned Position : Loads) {
      BasicBlock &Before = *nestOf(*Watched[Position].By)->getLoopPreheader();
      const auto IfRun = [&](Value *Bound) {
        return valueIfPassed(*Bound, Before, *B.GetInsertBlock());
      };
      Value *IsAbove = B.CreateICmpULT(Begin, IfRun(Ranges[Position].second));
      Value *IsBelow = B.CreateICmpULT(IfRun(Ranges[Position].first), End);
      Each.IsSaved = B.CreateOr(B.CreateFreeze(B.CreateAnd(IsAbove, IsBelow)), Each.IsSaved);
    }
  }
}

Value *UndoPlan::emitIsAnySaved(const Loop &L) const {
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  Value *IsAny = B.getFalse();
  for (const Write &Each : Writes)
    if (L.contains(Each.Access.By))
      IsAny = B.CreateOr(IsAny, Each.IsSaved);
  return IsAny;
}

void UndoPlan::apply() {
  MapVector<Loop *, SmallVector<CallInst *>> InInnermost;
  for (const Write &Each : Writes) {
    IRBuilder<> B(Each.Access.By);
    if (Each.IsSaved == B.getFalse())
      continue;
    CallInst *Marker =
        B.CreateCall(Root.getParent()->getOrInsertFunction(SaveMarker, B.getVoidTy(), B.getInt1Ty(),
                                                           B.getPtrTy(), B.getInt64Ty()),
                     {Each.IsSaved ? Each.IsSaved : B.getTrue(), Each.Access.Address,
                      bytesWrittenBy(B, *Each.Access.By)});
    Marker->setDoesNotThrow();
    Marker->setOnlyAccessesInaccessibleMemory();
    if (Loop *Own = Loops.getLoopFor(Marker->getParent()); Own && Own->isInnermost())
      InInnermost[Own].push_back(Marker);
  }
  for (const auto &[L, Markers] : InInnermost) {
    IRBuilder<> B(L->getLoopPreheader()->getTerminator());
    Value *IsAny = B.getFalse();
    for (CallInst *Marker : Markers)
      IsAny = B.CreateOr(Marker->getArgOperand(0), IsAny);
    const Loop &Copy =
        keepCopy(*L, B.CreateNot(IsAny), Analyses.getResult<DominatorTreeAnalysis>(Root), Loops);
    for (BasicBlock *Block : Copy.blocks())
      for (Instruction &I : *Block)
        mark(I, WatchedMetadata, false);
    for (CallInst *Marker : Markers)
      Marker->eraseFromParent();
  }
}
