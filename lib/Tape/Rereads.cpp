#include "Tape/Rereads.h"
#include "Support/Ranges.h"

using namespace ligase;

/// Each load that a loop is asked about may be tested against each of its writes.
static constexpr size_t MostWrites = 64, MostQuestions = 32;

/// Whether `I` leaves all floats in memory as they are.
static bool leavesFloats(const RequestInfo &Info, Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return !I.mayWriteToMemory() ||
         (Call && (Info.Program.meaning(*Call).Math || Call->onlyAccessesInaccessibleMemory()));
}

RereadInfo::RereadInfo(const RequestInfo &Info, Function &Prepared, Function &Forward,
                       PrimalMap PrimalOf, FunctionAnalysisManager &Analyses)
    : Info(Info), Dominators(Analyses.getResult<DominatorTreeAnalysis>(Forward)),
      Loops(Analyses.getResult<LoopAnalysis>(Forward)),
      Evolution(Analyses.getResult<ScalarEvolutionAnalysis>(Forward)) {
  Info.Program.forEachInstruction(Prepared, [&](Instruction &I) {
    if (isa<LoadInst>(I))
      PreparedLoads[PrimalOf(&I)] = cast<LoadInst>(&I);
    if (leavesFloats(Info, I))
      return;
    for (const Loop *L = Loops.getLoopFor(cast<BasicBlock>(PrimalOf(I.getParent()))); L;
         L = L->getParentLoop())
      if (auto &Writes = WritesOf[L].All; Writes.size() <= MostWrites)
        Writes.emplace_back(&I, cast<Instruction>(PrimalOf(&I)));
  });
}

/// Whether `Write` stores each entry before `Load` first reads it, as in a substitution:
/// both advance alike in the loop around that of `Load`, and the store stays ahead.
bool RereadInfo::staysAhead(Instruction &Write, LoadInst &Load, const Loop &Around) {
  const Loop &Inner = *Loops.getLoopFor(Load.getParent());
  if (!isa<StoreInst>(Write) || Inner.getParentLoop() != &Around ||
      Loops.getLoopFor(Write.getParent()) != &Around)
    return false;
  LoopRanges OneTurn(Evolution, Inner);
  const auto Read = OneTurn.of(Load), Written = OneTurn.of(Write);
  const auto *Front = Written ? dyn_cast<SCEVAddRecExpr>(Written->Begin) : nullptr;
  if (!Read || !Front || Read->Base != Written->Base || Front->getLoop() != &Around)
    return false;
  const auto *Stride = dyn_cast<SCEVConstant>(Front->getStepRecurrence(Evolution));
  if (!Stride)
    return false;
  const auto *Lead = dyn_cast<SCEVConstant>(
      Stride->getAPInt().isNegative() ? Evolution.getMinusSCEV(Read->Begin, Written->End)
                                      : Evolution.getMinusSCEV(Written->Begin, Read->End));
  // A store that comes first in its turn can disturb only the turns before.
  return Lead && (Dominators.dominates(&Write, &Load) ? Lead->getAPInt() + Stride->getAPInt().abs()
                                                      : Lead->getAPInt())
                     .isNonNegative();
}

/// The writes of `Around` that may reach what `Load` reads, if all have a known range.
std::optional<RereadInfo::Conflicts> RereadInfo::conflictsOf(LoadInst &Load, const Loop &Around) {
  if (WritesOf[&Around].All.size() > MostWrites)
    return std::nullopt;
  LoopRanges Ranges(Evolution, Around);
  const auto Read = Ranges.of(Load);
  if (!Read)
    return std::nullopt;
  Conflicts Found;
  for (const auto &[Write, Primal] : WritesOf[&Around].All) {
    if (!isa<StoreInst, MemIntrinsic>(Write))
      return std::nullopt;
    if (!Info.PointsTo.mayAlias(*PreparedLoads.lookup(&Load)->getPointerOperand(),
                                *Write->getOperand(isa<StoreInst>(Write))))
      continue;
    if (staysAhead(*Primal, Load, Around)) {
      Found.IsAnyAhead = true;
      continue;
    }
    const auto Written = Ranges.of(*Primal);
    const std::optional<bool> Apart = Written ? Ranges.areApart(*Read, *Written) : false;
    if (Apart == false)
      return std::nullopt;
    if (!Apart)
      Found.ToTest.push_back(Primal);
  }
  return Found;
}

const Loop *RereadInfo::loopThatRereads(Value &V, const TapeScope &Home) {
  auto *Load = dyn_cast<LoadInst>(&V);
  if (!Load || !Home.Last || !Load->isSimple() || !V.getType()->isFPOrFPVectorTy() ||
      !PreparedLoads.contains(Load) || Loops.getLoopFor(Load->getParent()) != Home.L)
    return nullptr;
  const auto [Cached, IsNew] = Rereads.try_emplace(Load);
  const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Load->getPointerOperand()));
  if (!IsNew || !Sequence || Sequence->getLoop() != Home.L || !Sequence->isAffine() ||
      !SCEVExpander(LIGASE_EXPANDER_OF(Evolution), "")
           .isSafeToExpandAt(Sequence->getStart(), Home.L->getLoopPreheader()->getTerminator()))
    return Cached->second;
  // An outer loop rereads if it does not move the start, or only slides it along.
  const SCEV *Start = Sequence->getStart(), *Stride = Sequence->getStepRecurrence(Evolution);
  for (const Loop *Around = Home.L->getParentLoop(); Around; Around = Around->getParentLoop()) {
    const auto *Moves = dyn_cast<SCEVAddRecExpr>(Start);
    if (Moves && Moves->getLoop() == Around) {
      const SCEV *Slide = Moves->getStepRecurrence(Evolution);
      Start = Moves->getStart();
      if (Slide != Stride && Slide != Evolution.getNegativeSCEV(Stride))
        continue;
    }
    if (++WritesOf[Around].Questions <= MostQuestions && conflictsOf(*Load, *Around) &&
        LoopRanges(Evolution, *Around).bound(Stride, true))
      Cached->second = Around;
    break;
  }
  return Cached->second;
}

/// Whether `Load` runs in every iteration of each loop out to `Around`, so that all of
/// its range exists, and neither its own loop nor a store ahead of it writes there.
bool RereadInfo::canCopy(const LoadInst &Load, const Loop &Around, const Conflicts &Writes) const {
  const Loop *Own = Loops.getLoopFor(Load.getParent());
  for (const Loop *L = Own; L != Around.getParentLoop(); L = L->getParentLoop())
    if (L->getExitingBlock() != L->getLoopLatch() ||
        !Dominators.dominates(Load.getParent(), L->getLoopLatch()))
      return false;
  return !Writes.IsAnyAhead &&
         none_of(Writes.ToTest, [&](const Instruction *Write) { return Own->contains(Write); });
}

std::optional<SharedArray> RereadInfo::sharedArrayFor(Value &V, const TapeScope &Home) {
  const Loop *Around = loopThatRereads(V, Home);
  if (!Around)
    return std::nullopt;
  auto &Load = cast<LoadInst>(V);
  const auto *Stride =
      dyn_cast<SCEVConstant>(cast<SCEVAddRecExpr>(Evolution.getSCEV(Load.getPointerOperand()))
                                 ->getStepRecurrence(Evolution));
  const bool IsDense =
      Stride && Stride->getAPInt().abs() == Load.getDataLayout().getTypeAllocSize(Load.getType());
  const Conflicts Writes = *conflictsOf(Load, *Around);
  return SharedArray{Around, Writes.ToTest,
                     IsDense && LoopRanges(Evolution, *Around).of(Load)->IsTight &&
                         canCopy(Load, *Around, Writes)};
}
