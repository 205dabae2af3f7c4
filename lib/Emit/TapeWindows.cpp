// Tapes once what an inner loop loads again and again.
//
//   for i:  for j:  y[i] += a[i][j] * h[j]
//
// If `h` changes after the outer loop, its entries must be taped, but every run of the
// inner loop tapes the same ones. So they share a window: a block that is allocated
// before the outer loop, and holds each entry at its distance from the lowest address.
//
// A test of addresses before the outer loop finds whether it writes there. If it does,
// each run gets an array of its own, as usual. The inner loop is the same either way.
// It stores each entry as it loads it, unless the entries can be copied beforehand.
#include "Emit/Tape.h"
#include "Support/Ranges.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace ligase;

/// Each load that a loop is asked about may be tested against each of its writes.
static constexpr size_t MostWrites = 64, MostQuestions = 32;
/// The range of a loop that never runs means nothing, and may be vast.
static constexpr uint64_t LargestWindow = uint64_t(1) << 30;

/// Whether `I` leaves all floats in memory as they are.
static bool leavesFloats(const RequestInfo &Info, Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return !I.mayWriteToMemory() ||
         (Call && (Info.Program.meaning(*Call).Math || Call->onlyAccessesInaccessibleMemory()));
}

void Tape::indexAccesses() {
  S.Info.Program.forEachInstruction(S.Prepared, [this](Instruction &I) {
    if (isa<LoadInst>(I))
      PreparedLoads[S.primal(&I)] = cast<LoadInst>(&I);
    if (leavesFloats(S.Info, I))
      return;
    for (const Loop *L = Loops.getLoopFor(cast<BasicBlock>(S.primal(I.getParent()))); L;
         L = L->getParentLoop())
      if (auto &Writes = scopeOf(L).Writes; Writes.size() <= MostWrites)
        Writes.push_back(&I);
  });
}

/// Whether `Write` stores each entry before `Load` first reads it, as in a substitution:
/// both advance alike in the loop around that of `Load`, and the store stays ahead.
bool Tape::staysAhead(Instruction &Write, LoadInst &Load, const Loop &Around) {
  const Loop &Inner = *Loops.getLoopFor(Load.getParent());
  if (!isa<StoreInst>(Write) || Inner.getParentLoop() != &Around ||
      Loops.getLoopFor(Write.getParent()) != &Around)
    return false;
  LoopRanges OneTurn(Evolution, Inner);
  const auto Read = OneTurn.of(Load), Written = OneTurn.of(Write);
  const auto *Front = Written ? dyn_cast<SCEVAddRecExpr>(Written->Begin) : nullptr;
  if (!Read || !Front || Read->Base != Written->Base || Front->getLoop() != &Around)
    return false;
  const auto *Step = dyn_cast<SCEVConstant>(Front->getStepRecurrence(Evolution));
  if (!Step)
    return false;
  const auto *Lead = dyn_cast<SCEVConstant>(
      Step->getAPInt().isNegative() ? Evolution.getMinusSCEV(Read->Begin, Written->End)
                                    : Evolution.getMinusSCEV(Written->Begin, Read->End));
  // A store that comes first in its turn can disturb only the turns before.
  return Lead && (Dominators.dominates(&Write, &Load) ? Lead->getAPInt() + Step->getAPInt().abs()
                                                      : Lead->getAPInt())
                     .isNonNegative();
}

/// The writes of `Around` that may reach what `Load` reads, if all have a known range.
std::optional<Tape::Rivals> Tape::rivalsOf(LoadInst &Load, const Loop &Around) {
  if (scopeOf(&Around).Writes.size() > MostWrites)
    return std::nullopt;
  LoopRanges Ranges(Evolution, Around);
  const auto Read = Ranges.of(Load);
  if (!Read)
    return std::nullopt;
  Rivals Found;
  for (Instruction *Write : scopeOf(&Around).Writes) {
    if (!isa<StoreInst, MemIntrinsic>(Write))
      return std::nullopt;
    if (!S.Info.PointsTo.mayAlias(*PreparedLoads.lookup(&Load)->getPointerOperand(),
                                  *Write->getOperand(isa<StoreInst>(Write))))
      continue;
    auto *Rival = cast<Instruction>(S.primal(Write));
    if (staysAhead(*Rival, Load, Around)) {
      Found.IsAnyAhead = true;
      continue;
    }
    const auto Written = Ranges.of(*Rival);
    const std::optional<bool> Apart = Written ? Ranges.areApart(*Read, *Written) : false;
    if (Apart == false)
      return std::nullopt;
    if (!Apart)
      Found.ToTest.push_back(Rival);
  }
  return Found;
}

/// The nearest loop around `Home` in which `V` loads the same entries again, or null.
const Loop *Tape::loopThatRereads(Value &V, const Scope &Home) {
  auto *Load = dyn_cast<LoadInst>(&V);
  if (!Load || !Home.Last || !Load->isSimple() || !V.getType()->isFPOrFPVectorTy() ||
      !PreparedLoads.contains(Load) || Loops.getLoopFor(Load->getParent()) != Home.L)
    return nullptr;
  const auto [Known, IsNew] = Rereads.try_emplace(Load);
  const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Load->getPointerOperand()));
  if (!IsNew || !Sequence || Sequence->getLoop() != Home.L || !Sequence->isAffine() ||
      !SCEVExpander(LIGASE_EXPANDER_OF(Evolution), "")
           .isSafeToExpandAt(Sequence->getStart(), Home.L->getLoopPreheader()->getTerminator()))
    return Known->second;
  // An outer loop rereads if it does not move the start, or only slides it along.
  const SCEV *Start = Sequence->getStart(), *Step = Sequence->getStepRecurrence(Evolution);
  for (const Loop *Around = Home.L->getParentLoop(); Around; Around = Around->getParentLoop()) {
    const auto *Moves = dyn_cast<SCEVAddRecExpr>(Start);
    if (Moves && Moves->getLoop() == Around) {
      const SCEV *Slide = Moves->getStepRecurrence(Evolution);
      Start = Moves->getStart();
      if (Slide != Step && Slide != Evolution.getNegativeSCEV(Step))
        continue;
    }
    if (++scopeOf(Around).Questions <= MostQuestions && rivalsOf(*Load, *Around) &&
        LoopRanges(Evolution, *Around).bound(Step, true))
      Known->second = Around;
    break;
  }
  return Known->second;
}

/// Whether `Load` runs in every iteration of each loop out to `Around`, so that all of
/// its range exists, and neither its own loop nor a store ahead of it writes there.
bool Tape::canCopy(const LoadInst &Load, const Loop &Around, const Rivals &Writes) const {
  const Loop *Own = Loops.getLoopFor(Load.getParent());
  for (const Loop *L = Own; L != Around.getParentLoop(); L = L->getParentLoop())
    if (L->getExitingBlock() != L->getLoopLatch() ||
        !Dominators.dominates(Load.getParent(), L->getLoopLatch()))
      return false;
  return !Writes.IsAnyAhead &&
         none_of(Writes.ToTest, [&](const Instruction *Write) { return Own->contains(Write); });
}

void Tape::openWindow(Scope &Home, Slot &Entry, const Loop &Around) {
  auto &Load = *cast<LoadInst>(Entry.Saved);
  LoopRanges Ranges(Evolution, Around);
  const LoopRanges::Range Read = *Ranges.of(Load);
  IRBuilder<> B(Around.getLoopPreheader()->getTerminator());
  Value *Size = B.getInt64(Forward.getDataLayout().getTypeAllocSize(Entry.Ty));

  // A window with wide gaps could be larger than all the arrays that it replaces.
  const SCEV *Replaced = Evolution.getSCEV(Size);
  for (const Loop *L = Home.L; L != Around.getParentLoop(); L = L->getParentLoop()) {
    const SCEV *Count = Evolution.getBackedgeTakenCount(L);
    if (!isa<SCEVCouldNotCompute>(Count))
      if ((Count = Ranges.bound(Evolution.getTruncateOrZeroExtend(Count, Size->getType()), true)))
        Replaced = Evolution.getMulExpr(
            Replaced, Evolution.getAddExpr(Count, Evolution.getOne(Size->getType())));
  }
  Value *Bytes = B.CreateFreeze(Ranges.emit(Evolution.getMinusSCEV(Read.End, Read.Begin)));
  Value *IsShared = B.CreateFreeze(B.CreateICmpULE(
      Bytes, Ranges.emit(Evolution.getUMinExpr(
                 Replaced, Evolution.getConstant(Size->getType(), LargestWindow)))));
  const Rivals Writes = *rivalsOf(Load, Around);
  for (Instruction *Rival : Writes.ToTest)
    IsShared = B.CreateAnd(IsShared, Ranges.emitApart(Read, *Ranges.of(*Rival)));
  Value *Window = allocate(B, B.CreateSelect(IsShared, Bytes, B.getInt64(0)));

  const auto &Sequence = *cast<SCEVAddRecExpr>(Evolution.getSCEV(Load.getPointerOperand()));
  LoopRanges Inner(Evolution, *Home.L);
  B.SetInsertPoint(Home.L->getLoopPreheader()->getTerminator());
  Value *Step = Inner.emit(Sequence.getStepRecurrence(Evolution));
  Value *Distance = Inner.emit(
      Evolution.getMinusSCEV(Evolution.removePointerBase(Sequence.getStart()), Read.Begin));
  Value *Span = B.CreateMul(Home.Last, Size);
  Value *OwnBytes = B.CreateAdd(Span, Size);
  Value *Own = allocate(B, B.CreateSelect(IsShared, B.getInt64(0), OwnBytes));
  const bool Descends = Step == B.CreateNeg(Size);
  Entry.Array = B.CreateSelect(IsShared, B.CreatePtrAdd(Window, Distance),
                               Descends ? B.CreatePtrAdd(Own, Span) : Own);
  Entry.Stride = Descends || Step == Size ? Step : B.CreateSelect(IsShared, Step, Size);
  want(Entry.Array, *Home.Parent);
  want(Entry.Stride, *Home.Parent);

  Entry.IsCopied = (Descends || Step == Size) && Read.IsTight && canCopy(Load, Around, Writes);
  if (!Entry.IsCopied)
    return;
  const auto CopyIf = [&](Value *Condition, Value *To, Value *From, Value *Length) {
    S.onlyIf(B, Condition, [&] { B.CreateMemCpy(To, Align(1), From, Align(1), Length); });
  };
  Value *First = Inner.emit(Sequence.getStart());
  CopyIf(B.CreateNot(IsShared), Own, Descends ? B.CreatePtrAdd(First, B.CreateNeg(Span)) : First,
         OwnBytes);
  B.SetInsertPoint(Around.getLoopPreheader()->getTerminator());
  CopyIf(IsShared, Window, Ranges.emit(Evolution.getAddExpr(Read.Base, Read.Begin)), Bytes);
}
