#include "Shortcuts/Proofs.h"
#include "Library/Calls.h"
#include "Shortcuts/Algebra.h"
#include "Shortcuts/HeldValues.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

using namespace ligase;

/// How far a proof looks at what comes before the decision.
static constexpr unsigned DeepestOperand = 24, LongestLeadIn = 200;

static bool isPlainAccess(const Instruction &I) {
  return isa<LoadInst, StoreInst>(I) && !I.isAtomic() && !I.isVolatile();
}

namespace {

/// The symbols of the values that a decision finds, in one case of its tests.
class Surroundings {
public:
  /// `Inputs` are those of the copy of its sides, if it has one.
  Surroundings(Instruction &Decider, FunctionAnalysisManager &Analyses,
               ArrayRef<Value *> Inputs = {}, ArrayRef<HeldValue> Held = {});

  /// Fails if an operand of a test is undefined. Tests of vectors are taken to hold in `Lane`.
  bool assume(ArrayRef<EqualityTest> Case, unsigned Lane = 0);
  Value *symbolOf(Value *V, unsigned Depth = 0);
  Value *laneOf(Value *V, unsigned Lane);

  Algebra Symbols;
  const MemoryState *Memory = nullptr;

private:
  void runLeadIn();

  Instruction &Decider;
  ArrayRef<Value *> Inputs;
  ArrayRef<HeldValue> Held;
  /// What is sure to run just before the decision, in that order.
  SmallVector<Instruction *> LeadIn;
  DenseMap<const Value *, Value *> Known;
};

/// Runs the copies of two sides on symbols.
class SideEvaluator {
public:
  SideEvaluator(const SideCopies &Sides, const LiveBlocks &Live, Surroundings &Around)
      : Sides(Sides), Live(Live), Around(Around), Symbols(Around.Symbols) {}

  /// Returns whether the sides are equal, and adds to `Into` what it has found.
  bool prove(SideProof &Into, bool AreResultsKnownEqual);

private:
  Value *symbolOf(Value *V);
  bool enter(BasicBlock &Block);
  bool run(Instruction &I);
  Value *load(Value *Address, Type *Ty, int64_t Offset = 0);
  bool runStore(StoreInst &Store);
  bool isIdleRoutine(const Instruction &I);
  bool leave(BasicBlock &Block);
  bool areResultsEqual();

  const SideCopies &Sides;
  const LiveBlocks &Live;
  Surroundings &Around;
  Algebra &Symbols;
  /// A phi of a loop is taken to keep its first value until it is found not to.
  SmallPtrSet<const PHINode *, 8> Changing;

  DenseMap<const Value *, Value *> Known;
  SideProof Found;
  const MemoryState *Memory = nullptr, *AfterSpecial = nullptr;
  DenseMap<const BasicBlock *, const MemoryState *> OnEntry, OnExit;
  SmallVector<Cell> SpecialCells;
};

} // namespace

Surroundings::Surroundings(Instruction &Decider, FunctionAnalysisManager &Analyses,
                           ArrayRef<Value *> Inputs, ArrayRef<HeldValue> Held)
    : Symbols(*Decider.getModule(),
              Analyses.getResult<TargetLibraryAnalysis>(*Decider.getFunction())),
      Decider(Decider), Inputs(Inputs), Held(Held) {
  for (Instruction *I = &Decider; LeadIn.size() < LongestLeadIn;) {
    BasicBlock *Before = I->getParent()->getSinglePredecessor();
    I = I->getPrevNode() || !Before ? I->getPrevNode() : Before->getTerminator();
    if (!I || (I->mayWriteToMemory() && !isPlainAccess(*I) && !Algebra::isPure(*I)))
      break;
    LeadIn.push_back(I);
  }
  std::reverse(LeadIn.begin(), LeadIn.end());
}

Value *Surroundings::symbolOf(Value *V, unsigned Depth) {
  if (isa<Constant>(V))
    return V;
  if (auto *Parameter = dyn_cast<Argument>(V);
      Parameter && Parameter->getParent() != Decider.getFunction())
    return symbolOf(Inputs[Parameter->getArgNo()], Depth);
  if (const auto Earlier = Known.find(V); Earlier != Known.end())
    return Earlier->second;
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Depth == DeepestOperand || !Algebra::isPure(*I))
    return Known[V] = Symbols.unknown(*V);
  const auto Operands =
      map_to_vector(I->operand_values(), [&](Value *Each) { return symbolOf(Each, Depth + 1); });
  return Known[V] = Symbols.compute(*I, Operands);
}

Value *Surroundings::laneOf(Value *V, unsigned Lane) { return Symbols.extract(symbolOf(V), Lane); }

/// This is how the general side is known to find the tested value when it loads that again.
void Surroundings::runLeadIn() {
  Known.clear();
  Memory = Symbols.unknownMemory(Decider);
  for (Instruction *I : LeadIn) {
    if (!isPlainAccess(*I))
      continue;
    Value *Address = symbolOf(getLoadStorePointerOperand(I));
    if (isa<LoadInst>(I)) {
      Known[I] = Address ? Symbols.load(Memory, Symbols.cellAt(Address, I->getType())) : nullptr;
    } else if (Value *Stored = symbolOf(I->getOperand(0)); Stored && Address) {
      Memory = Symbols.store(Memory, Symbols.cellAt(Address, Stored->getType()), Stored);
    } else {
      Memory = Symbols.unknownMemory(*I);
    }
  }
  for (const HeldValue &Each : Held)
    if (Value *Address = symbolOf(Each.Address), *Symbol = symbolOf(Each.Held); Address && Symbol)
      Symbols.define(Memory, Symbols.cellAt(Address, Symbol->getType()), Symbol);
}

bool Surroundings::assume(ArrayRef<EqualityTest> Case, unsigned Lane) {
  runLeadIn();
  return all_of(Case, [&](const EqualityTest &Test) {
    Value *Left = laneOf(Test.Left, Lane), *Right = laneOf(Test.Right, Lane);
    if (!Left || !Right)
      return false;
    Symbols.equate(Left, Right);
    runLeadIn();
    return true;
  });
}

bool ligase::proveOperandsEqual(const Decision &Select, FunctionAnalysisManager &Analyses) {
  Instruction &I = Select.user();
  const auto Cases = Select.cases();
  const auto *Vector = dyn_cast<FixedVectorType>(I.getType());
  for (const ArrayRef<EqualityTest> Case : Cases)
    for (unsigned Lane = 0; Lane < (Vector ? Vector->getNumElements() : 1); ++Lane)
      if (Surroundings Around(I, Analyses);
          !Around.assume(Case, Lane) ||
          !Around.Symbols.areEqual(Around.laneOf(I.getOperand(1), Lane),
                                   Around.laneOf(I.getOperand(2), Lane)))
        return false;
  return !Cases.empty();
}

Value *SideEvaluator::symbolOf(Value *V) {
  return isa<Instruction>(V) ? Known.lookup(V) : Around.symbolOf(V);
}

/// Only the edges from earlier blocks are known yet.
bool SideEvaluator::enter(BasicBlock &Block) {
  const auto From = filter_to_vector(
      predecessors(&Block), [&](BasicBlock *Each) { return Found.Edges.contains({Each, &Block}); });
  if (!From.empty())
    Memory = OnExit.lookup(From.front());
  OnEntry[&Block] = Memory;
  for (PHINode &Phi : Block.phis()) {
    const auto Incoming = map_to_vector(
        From, [&](BasicBlock *Each) { return symbolOf(Phi.getIncomingValueForBlock(Each)); });
    const bool IsOne = all_of(Incoming, [&](Value *V) { return Symbols.areEqual(V, Incoming[0]); });
    Known[&Phi] = is_contained(Incoming, nullptr)     ? nullptr
                  : IsOne && !Changing.contains(&Phi) ? Incoming[0]
                                                      : Symbols.unknown(Phi);
  }
  return all_of(From, [&](BasicBlock *Each) { return OnExit.lookup(Each) == Memory; });
}

/// What is not a float may be the bits of one, and could not be given a derivative.
bool SideEvaluator::runStore(StoreInst &Store) {
  Value *Address = symbolOf(Store.getPointerOperand()), *Stored = symbolOf(Store.getValueOperand());
  if (!Address || !Stored)
    return false;
  const Cell At = Symbols.cellAt(Address, Stored->getType());
  const MemoryState *Before = std::exchange(Memory, Symbols.store(Memory, At, Stored));
  if (!AfterSpecial)
    SpecialCells.push_back(At);
  const bool IsShared = is_contained(SpecialCells, At);
  if (IsShared)
    Found.Shared.insert(&Store);
  return At.Holds->isFPOrFPVectorTy() ? IsShared || Memory == Before
                                      : IsShared && isa<Constant>(Store.getValueOperand());
}

Value *SideEvaluator::load(Value *Address, Type *Ty, int64_t Offset) {
  Value *Symbol = symbolOf(Address);
  if (!Symbol)
    return nullptr;
  Cell At = Symbols.cellAt(Symbol, Ty);
  At.Offset += Offset;
  if (auto *Fixed = dyn_cast<Constant>(At.Base))
    if (Constant *Folded = ConstantFoldLoadFromConstPtr(Fixed, Ty, APInt(64, At.Offset, true),
                                                        Sides.Copy->getDataLayout()))
      return Folded;
  return Symbols.load(Memory, At);
}

/// Whether `I` calls BLAS with scalars at which that changes nothing, not even the sign of a zero.
bool SideEvaluator::isIdleRoutine(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const std::optional<RoutineCall> Decoded = Call ? CallMeaning::of(*Call).Routine : std::nullopt;
  if (!Decoded)
    return false;
  const Routine &Callee = *Decoded->Callee;
  bool HasScalar = false;
  for (const auto &[Formal, Where] : zip(Callee.Parameters, Decoded->Slots)) {
    if (!Formal.IdleAt)
      continue;
    HasScalar = true;
    Type *Real = Callee.realType(Formal, I.getContext());
    const SmallVector<Value *, 2> Passed = Where.in(*Call);
    for (unsigned Part = 0; Part <= unsigned(Callee.isComplex(Formal)); ++Part) {
      Value *Found = Where.ByAddress ? load(Passed[0], Real, Part * Real->getScalarSizeInBits() / 8)
                     : Part < Passed.size() ? symbolOf(Passed[Part])
                                            : nullptr;
      if (!Symbols.areEqual(Found, ConstantFP::get(Real, Part == 0 ? *Formal.IdleAt : 0)))
        return false;
    }
  }
  return HasScalar;
}

bool SideEvaluator::run(Instruction &I) {
  if (&I == Sides.SpecialEnd) {
    AfterSpecial = std::exchange(Memory, Around.Memory);
  } else if (&I == Sides.GeneralEnd) {
    return Memory == AfterSpecial;
  } else if (isPlainAccess(I)) {
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return runStore(*Store);
    return (Known[&I] = load(I.getOperand(0), I.getType())) != nullptr;
  } else if (Algebra::isPure(I)) {
    const auto Operands =
        map_to_vector(I.operand_values(), [this](Value *V) { return symbolOf(V); });
    Known[&I] = Symbols.compute(I, Operands);
  } else {
    return isIdleRoutine(I);
  }
  return true;
}

bool SideEvaluator::leave(BasicBlock &Block) {
  OnExit[&Block] = Memory;
  Instruction &Last = *Block.getTerminator();
  SmallVector<BasicBlock *> Next(successors(&Block));
  if (Next.size() > 1) {
    Value *Condition = symbolOf(Last.getOperand(0));
    if (!Condition)
      return false;
    if (isa<BranchInst>(Last) && isa<ConstantInt>(Condition))
      Next = {Last.getSuccessor(cast<ConstantInt>(Condition)->isZero())};
  }
  for (BasicBlock *To : Next) {
    if (!Live.Positions.contains(To))
      continue;
    Found.Edges.insert({&Block, To});
    if (!OnEntry.contains(To))
      continue;
    for (PHINode &Phi : To->phis()) {
      Value *Later = symbolOf(Phi.getIncomingValueForBlock(&Block));
      if (!Later)
        return false;
      if (!Symbols.areEqual(Later, Known.lookup(&Phi)))
        Changing.insert(&Phi);
    }
    if (OnEntry.lookup(To) != Memory)
      return false;
  }
  return true;
}

/// The optimiser may spell one integer or address in two ways. Those have no derivative, so the
/// detour can compare them.
bool SideEvaluator::areResultsEqual() {
  return all_of(zip(Sides.SpecialEnd->args(), Sides.GeneralEnd->args()), [this](const auto &Pair) {
    Value *Special = symbolOf(std::get<0>(Pair)), *General = symbolOf(std::get<1>(Pair));
    return Symbols.areEqual(Special, General) || (General && General->getType()->isIntOrPtrTy());
  });
}

bool SideEvaluator::prove(SideProof &Into, bool AreResultsKnownEqual) {
  for (size_t Assumed = 0;; Assumed = Changing.size()) {
    Known.clear(), OnEntry.clear(), OnExit.clear(), SpecialCells.clear();
    Found = {};
    Memory = Around.Memory, AfterSpecial = nullptr;
    for (BasicBlock *Block : Live.Ordered) {
      const auto LeadsHere = [&](BasicBlock *From) { return Found.Edges.contains({From, Block}); };
      if (!Block->isEntryBlock() && none_of(predecessors(Block), LeadsHere))
        continue;
      const auto Body = make_range(Block->getFirstNonPHIIt(), std::prev(Block->end()));
      if (!enter(*Block) || !all_of(Body, [this](Instruction &I) { return run(I); }) ||
          !leave(*Block))
        return false;
    }
    if (Changing.size() == Assumed)
      break;
  }
  Into.Edges.insert(Found.Edges.begin(), Found.Edges.end());
  Into.Shared.insert(Found.Shared.begin(), Found.Shared.end());
  return OnExit.contains(Sides.GeneralEnd->getParent()) &&
         (AreResultsKnownEqual || areResultsEqual());
}

/// Whether the special side may be what keeps the general one from running for ever, as it does
/// `while (t < 1) t *= 2`, or from reading past an array, as an interpolation would at its last
/// knot. It may if a float decides when a loop ends, or what an address is.
static bool isSteeredByFloats(const SideCopies &Sides, const LiveBlocks &Live) {
  SmallVector<std::pair<const Value *, unsigned>> Pending;
  for (const BasicBlock *Block : Live.Ordered) {
    for (const Instruction &I : *Block)
      if (const Value *Address = getLoadStorePointerOperand(&I))
        Pending.emplace_back(Address, 0);
    const Loop *Around = Live.Loops.getLoopFor(Block);
    if (Around && any_of(successors(Block), [&](const BasicBlock *To) {
          return !Around->contains(To) && Live.Positions.contains(To);
        }))
      Pending.emplace_back(Block->getTerminator()->getOperand(0), 0);
  }
  for (SmallPtrSet<const Value *, 32> Seen; !Pending.empty();) {
    const auto [V, Depth] = Pending.pop_back_val();
    const auto *Parameter = dyn_cast<Argument>(V);
    const auto *I = dyn_cast<Instruction>(V);
    if (V->getType()->isFPOrFPVectorTy() && !isa<Constant>(V))
      return true;
    if (Depth == DeepestOperand || !Seen.insert(V).second)
      continue;
    if (Parameter && Parameter->getParent() == Sides.Copy)
      Pending.emplace_back(Sides.Inputs[Parameter->getArgNo()], Depth);
    else if (I && !isa<LoadInst>(I) && !isa<AllocaInst>(I))
      for (const Value *Operand : I->operand_values())
        Pending.emplace_back(Operand, Depth + (I->getFunction() != Sides.Copy));
  }
  return false;
}

std::optional<SideProof> ligase::proveSidesEqual(const Decision &Branch, const SideCopies &Sides,
                                                 FunctionAnalysisManager &Analyses) {
  const LiveBlocks Live(*Sides.Copy);
  const SmallVector<HeldValue> Held = findHeldValues(Branch.user(), Sides, Analyses);
  const auto Cases = Branch.cases();
  SideProof Proof;
  const auto Holds = [&](ArrayRef<EqualityTest> Case) {
    Surroundings Around(Branch.user(), Analyses, Sides.Inputs, Held);
    return Around.assume(Case) &&
           SideEvaluator(Sides, Live, Around)
               .prove(Proof, all_of(Case, std::mem_fn(&EqualityTest::isKnownShortcut)));
  };
  if (Cases.empty() || !all_of(Cases, Holds) || isSteeredByFloats(Sides, Live))
    return std::nullopt;
  return Proof;
}
