#include "Support/Ranges.h"
#include "Support/RunConditions.h"

#include "llvm/Analysis/LoopInfo.h"

#include "llvm/IR/Dominators.h"

using namespace ligase;

/// A bound may visit each part of an expression twice for each loop that it depends on.
static constexpr unsigned LargestExpression = 200;

LoopRanges::LoopRanges(ScalarEvolution &Evolution, const Loop &L)
    : Evolution(Evolution), L(L), Before(L.getLoopPreheader()->getTerminator()),
      Expander(LIGASE_EXPANDER_OF(Evolution), "range", /*PreserveLCSSA=*/false) {}

/// Offsets within an object do not overflow, so a sequence has its bounds at its ends.
const SCEV *LoopRanges::bound(const SCEV *Of, bool IsUpper) {
  if (isa<SCEVCouldNotCompute>(Of) || !Of->getType()->isIntegerTy(64) ||
      Of->getExpressionSize() > LargestExpression)
    return nullptr;
  if (Evolution.isLoopInvariant(Of, &L))
    return Expander.isSafeToExpandAt(Of, Before) ? Of : nullptr;

  if (const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Of)) {
    const SCEV *Count = Evolution.getBackedgeTakenCount(Sequence->getLoop());
    if (!Sequence->isAffine() || !L.contains(Sequence->getLoop()) ||
        isa<SCEVCouldNotCompute>(Count))
      return nullptr;
    IsLoose |= Bounded && !Sequence->getLoop()->contains(Bounded);
    const SCEV *Step = Sequence->getStepRecurrence(Evolution), *First = Sequence->getStart();
    const SCEV *Last = Evolution.getAddExpr(
        First, Evolution.getMulExpr(Step, Evolution.getTruncateOrZeroExtend(Count, Of->getType())));
    if (const bool Rises = Evolution.isKnownNonNegative(Step);
        Rises || Evolution.isKnownNonPositive(Step))
      return bound(Rises == IsUpper ? Last : First, IsUpper);
    if (!(First = bound(First, IsUpper)) || !(Last = bound(Last, IsUpper)))
      return nullptr;
    return IsUpper ? Evolution.getSMaxExpr(First, Last) : Evolution.getSMinExpr(First, Last);
  }

  if (isa<SCEVMulExpr>(Of) && Of->operands().size() == 2)
    if (const auto *Factor = dyn_cast<SCEVConstant>(Of->operands()[0])) {
      const SCEV *Rest = bound(Of->operands()[1], IsUpper != Factor->getAPInt().isNegative());
      return Rest ? Evolution.getMulExpr(Factor, Rest) : nullptr;
    }
  if (!isa<SCEVAddExpr, SCEVSMaxExpr, SCEVSMinExpr>(Of))
    return nullptr;
  IsLoose = true;
  SmallVector<const SCEV *> Parts;
  for (const SCEV *Part : Of->operands())
    if (!Parts.emplace_back(bound(Part, IsUpper)))
      return nullptr;
  return isa<SCEVAddExpr>(Of) ? Evolution.getAddExpr(Parts)
                              : Evolution.getMinMaxExpr(Of->getSCEVType(), Parts);
}

std::optional<LoopRanges::Range> LoopRanges::of(Value &Pointer, const SCEV *Bytes) {
  if (Pointer.getType()->getPointerAddressSpace() != 0)
    return std::nullopt;
  const SCEV *Address = Evolution.getSCEV(&Pointer), *Base = Evolution.getPointerBase(Address);
  if (!Evolution.isLoopInvariant(Base, &L) || !Expander.isSafeToExpandAt(Base, Before))
    return std::nullopt;
  const SCEV *Offset = Evolution.removePointerBase(Address);
  const SCEV *Begin = bound(Offset, false),
             *End = bound(Evolution.getAddExpr(
                              Offset, Evolution.getTruncateOrZeroExtend(Bytes, Offset->getType())),
                          true);
  return Begin && End ? std::optional(Range{Base, Begin, End}) : std::nullopt;
}

LoopRanges::Range LoopRanges::hull(const Range &A, const Range &B) const {
  return {A.Base, Evolution.getSMinExpr(A.Begin, B.Begin), Evolution.getSMaxExpr(A.End, B.End)};
}

const SCEV *ligase::bytesAccessedBy(Instruction &Access, ScalarEvolution &Evolution) {
  Type *Integer = Type::getInt64Ty(Access.getContext());
  if (auto *Move = dyn_cast<MemIntrinsic>(&Access))
    return Evolution.getTruncateOrZeroExtend(Evolution.getSCEV(Move->getLength()), Integer);
  return Evolution.getStoreSizeOfExpr(Integer, accessedValue(Access).getType());
}

std::optional<LoopRanges::Range> LoopRanges::through(Instruction &Access, Value &Address) {
  if (!isa<LoadInst, StoreInst, AtomicRMWInst, MemIntrinsic>(Access))
    return std::nullopt;
  Bounded = &Access;
  IsLoose = false;
  std::optional<Range> Found = of(Address, bytesAccessedBy(Access, Evolution));
  if (Found)
    Found->IsTight = !IsLoose;
  return Found;
}

std::optional<LoopRanges::Range> LoopRanges::of(Instruction &Access) {
  if (isa<LoadInst, StoreInst, AtomicRMWInst>(Access))
    return through(Access, accessedAddress(Access));
  auto *Move = dyn_cast<MemIntrinsic>(&Access);
  return Move ? through(Access, *Move->getRawDest()) : std::nullopt;
}

std::optional<bool> LoopRanges::areApart(const Range &A, const Range &B) {
  if (A.Base != B.Base)
    return std::nullopt;
  if (!Guards)
    Guards.emplace(ScalarEvolution::LoopGuards::collect(&L, Evolution));
  const auto Gap = [&](const Range &Low, const Range &High) {
    return Evolution.applyLoopGuards(Evolution.getMinusSCEV(High.Begin, Low.End), *Guards);
  };
  const SCEV *Up = Gap(A, B), *Down = Gap(B, A);
  if (Evolution.isKnownNonNegative(Up) || Evolution.isKnownNonNegative(Down))
    return true;
  if (A.Begin == B.Begin || A.End == B.End ||
      (Evolution.isKnownNegative(Up) && Evolution.isKnownNegative(Down)))
    return false;
  return std::nullopt;
}

/// An access that never runs may have poison in its address, so the test is frozen.
Value *LoopRanges::emitApart(const Range &A, const Range &B) {
  IRBuilder<> At(Before);
  const auto IsBelow = [&](const Range &Low, const Range &High) {
    if (Low.Base == High.Base)
      return At.CreateIsNotNeg(emit(Evolution.getMinusSCEV(High.Begin, Low.End)));
    Value *End = emitEnd(Low);
    return At.CreateICmpULE(End, emitBegin(High));
  };
  Value *IsFirst = IsBelow(A, B);
  return At.CreateFreeze(At.CreateOr(IsFirst, IsBelow(B, A)));
}

std::optional<int64_t> ligase::strideOf(const SCEV *Address, const Loop &L,
                                        ScalarEvolution &Evolution) {
  const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Address);
  const auto *Stride = Sequence && Sequence->getLoop() == &L
                           ? dyn_cast<SCEVConstant>(Sequence->getStepRecurrence(Evolution))
                           : nullptr;
  return Stride ? std::optional(Stride->getAPInt().getSExtValue()) : std::nullopt;
}

std::optional<int64_t> ligase::leadOf(const SCEV *Address, const SCEV *Other, const Loop &L,
                                      ScalarEvolution &Evolution) {
  constexpr int64_t Farthest = 8;
  const std::optional<int64_t> Stride = strideOf(Address, L, Evolution);
  const auto *Distance = Stride && Address->getType() == Other->getType()
                             ? dyn_cast<SCEVConstant>(Evolution.getMinusSCEV(Address, Other))
                             : nullptr;
  if (!Distance || Distance->getAPInt().srem(*Stride) != 0)
    return std::nullopt;
  const int64_t Lead = Distance->getAPInt().getSExtValue() / *Stride;
  return std::abs(Lead) <= Farthest ? std::optional(Lead) : std::nullopt;
}

HoistedRange ligase::hoistRange(Instruction &Access, ScalarEvolution &Evolution,
                                const LoopInfo &Loops, const DominatorTree &Dominators) {
  const Loop *Outermost = nullptr;
  RunConditions Conditions;
  for (const Loop *L = Loops.getLoopFor(Access.getParent()); L; L = L->getParentLoop()) {
    // What comes before the only test runs in the last iteration too.
    const BasicBlock *Test = L->getExitingBlock(), *Latch = L->getLoopLatch();
    if (!Test || !Latch || !Dominators.dominates(Test, Latch))
      break;
    const std::optional<RunConditions> Wider = Conditions.within(
        *L, Outermost ? *Outermost->getLoopPreheader() : *Access.getParent(), *Test, Dominators);
    const auto Range = Wider ? LoopRanges(Evolution, *L).of(Access) : std::nullopt;
    if (!Range || !Range->IsTight)
      break;
    Outermost = L, Conditions = *Wider;
  }
  if (!Outermost)
    return {&Access, &accessedAddress(Access),
            ConstantInt::get(Type::getInt64Ty(Access.getContext()), accessedBytes(Access))};
  LoopRanges Ranges(Evolution, *Outermost);
  const LoopRanges::Range Span = *Ranges.of(Access);
  Value *Begin = Ranges.emitBegin(Span);
  Value *Bytes = Ranges.emit(Evolution.getMinusSCEV(Span.End, Span.Begin));
  Instruction *Before = Outermost->getLoopPreheader()->getTerminator();
  IRBuilder<> B(Before);
  if (Value *Runs = Conditions.emit(B); Runs != B.getTrue())
    Begin = B.CreateFreeze(Begin), Bytes = B.CreateSelect(Runs, Bytes, B.getInt64(0));
  return {Before, Begin, Bytes};
}
