// Decides which of the values that the reverse sweep needs are taped.
//
// What is dear to compute, or gone from memory, is taped. A cheap value is computed
// again if that takes few instructions and tapes no more than the value itself would.
#include "Emit/Tape.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace ligase;

/// The most instructions of one scope that are repeated for one value.
static constexpr size_t LongestRecipe = 24;

bool Tape::isForward(const Value *V) const {
  if (const auto *Parameter = dyn_cast<Argument>(V))
    return Parameter->getParent() == &Forward;
  const auto *I = dyn_cast<Instruction>(V);
  return I && I->getFunction() == &Forward;
}

/// A branch stands in for its loop: it keeps even what was computed before it.
Tape::Scope &Tape::homeOf(const Value &V, Scope &From) {
  Scope *Home = &From;
  while (Home->L && !Home->L->contains(cast<Instruction>(&V)))
    Home = Home->Parent;
  return Home->Head && &V == Home->Parent->Counter ? *Home->Parent : *Home;
}

void Tape::want(Value *V, Scope &From) {
  if (isForward(V) && isa<Instruction>(V))
    homeOf(*V, From).Wanted.insert(V);
}

static bool isCheap(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return is_contained({Intrinsic::fmuladd, Intrinsic::fabs, Intrinsic::smax, Intrinsic::smin,
                         Intrinsic::umax, Intrinsic::umin, Intrinsic::abs, Intrinsic::cttz,
                         Intrinsic::ctlz, Intrinsic::ctpop, Intrinsic::threadlocal_address},
                        Call->getIntrinsicID());
  if (I.isIntDivRem())
    return isa<Constant>(I.getOperand(1));
  return (I.isBinaryOp() && !is_contained({Instruction::FDiv, Instruction::FRem}, I.getOpcode())) ||
         isa<CastInst, GetElementPtrInst, CmpInst, SelectInst, UnaryOperator, ExtractElementInst,
             InsertElementInst, ShuffleVectorInst, ExtractValueInst, InsertValueInst>(I);
}

std::optional<SmallVector<Value *, 3>> Tape::recipeFor(Value &V, Scope &Home) {
  auto &I = cast<Instruction>(V);
  if (Loops.getLoopFor(I.getParent()) != Home.L)
    return std::nullopt;
  // The sweeps of a region need not run on the same threads.
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I);
      Call && Call->getIntrinsicID() == Intrinsic::threadlocal_address &&
      S.Prepared.hasFnAttribute(ParallelAttribute))
    return std::nullopt;
  if (isCheap(I) || S.Reloadable.contains(&I))
    return SmallVector<Value *, 3>(I.operand_values());
  auto *Phi = dyn_cast<PHINode>(&I);
  if (Phi && Phi->getNumIncomingValues() == 1)
    return {{Phi->getIncomingValue(0)}};
  if (!Phi || !Home.L || Phi->getParent() != Home.L->getHeader() ||
      !Evolution.isSCEVable(Phi->getType()))
    return std::nullopt;

  BasicBlock *Preheader = Home.L->getLoopPreheader();
  if (!Steps.contains(Phi)) {
    const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Phi));
    SCEVExpander Expander(LIGASE_EXPANDER_OF(Evolution), "step", /*PreserveLCSSA=*/false);
    if (!Sequence || Sequence->getLoop() != Home.L || !Sequence->isAffine() ||
        !Expander.isSafeToExpandAt(Sequence->getStepRecurrence(Evolution),
                                   Preheader->getTerminator()))
      return std::nullopt;
    Steps[Phi] = Expander.expandCodeFor(Sequence->getStepRecurrence(Evolution), nullptr,
                                        Preheader->getTerminator());
  }
  return {{Phi->getIncomingValueForBlock(Preheader), Steps.lookup(Phi)}};
}

/// Values of outer scopes count as free, since they are taped far less often.
bool Tape::isWorthRecomputing(Value &V, Scope &Home) {
  const DataLayout &DL = Forward.getDataLayout();
  SmallSetVector<Value *, 8> Parts;
  Parts.insert(&V);
  uint64_t NewBytes = 0;
  for (size_t Next = 0; Next < Parts.size() && Next <= LongestRecipe; ++Next) {
    Value *Part = Parts[Next];
    if (Part == Home.Counter || Home.Slots.contains(Part))
      continue;
    const auto Recipe = recipeFor(*Part, Home);
    if (!Recipe && !loopThatRereads(*Part, Home))
      NewBytes += DL.getTypeAllocSize(Part->getType());
    for (Value *Operand : Recipe.value_or(SmallVector<Value *, 3>()))
      if (isa<Instruction>(Operand) && &homeOf(*Operand, Home) == &Home)
        Parts.insert(Operand);
  }
  return Parts.size() <= LongestRecipe && NewBytes <= DL.getTypeAllocSize(V.getType());
}

void Tape::decide(Scope &Home, Value &V) {
  if (&V == Home.Counter || Home.Slots.contains(&V) || Home.Recomputed.contains(&V))
    return;
  if (const uint64_t Bytes = Embeddable.lookup(&V)) {
    Home.Slots[&V] = {.Saved = &V,
                      .Ty = ArrayType::get(Type::getInt8Ty(V.getContext()), Bytes),
                      .IsEmbedded = true};
    return;
  }
  const auto Recipe = recipeFor(V, Home);
  if (!Recipe || !isWorthRecomputing(V, Home)) {
    Type *Ty = V.getType();
    Slot &Entry = Home.Slots[&V] = {&V, Ty->isIntOrIntVectorTy(1) ? Ty->getWithNewBitWidth(8) : Ty};
    if (const Loop *Around = loopThatRereads(V, Home))
      openWindow(Home, Entry, *Around);
    return;
  }
  Home.Recomputed.insert(&V);
  for (Value *Operand : *Recipe) {
    if (isa<Instruction>(Operand) && &homeOf(*Operand, Home) == &Home)
      decide(Home, *Operand);
    else
      want(Operand, Home);
  }
}

void Tape::plan(Scope &Each) {
  // What must be taped comes first, so that the rest can build on it; and the rest
  // in the order of the forward sweep, for the same reason.
  const SmallVector<Value *> Wanted = Each.Wanted.takeVector();
  for (Value *V : Wanted)
    if (!recipeFor(*V, Each))
      decide(Each, *V);
  for (Value *V : reverse(Wanted))
    if (isWorthRecomputing(*V, Each))
      decide(Each, *V);
  for (Value *V : reverse(Wanted))
    decide(Each, *V);
  allocateRecords(Each);
}
