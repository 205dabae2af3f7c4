#include "Shortcuts/Decisions.h"

#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using Shape = Formula::Kind;

static constexpr size_t MostCases = 8;

static bool isConnective(Value *V) {
  using namespace PatternMatch;
  return isa<Instruction>(V) && V->getType()->isIntOrIntVectorTy(1) &&
         (match(V, m_LogicalOp()) || match(V, m_Not(m_Value())));
}

bool ligase::isVaried(const EqualityTest &Test, VariedTest IsVaried) {
  return any_of(Test.Compare->operand_values(), IsVaried);
}

/// A connective with several uses is a decision of its own, which keeps the formulas small.
static Formula formulaOf(Value *V, bool Wanted, VariedTest IsVaried, bool IsRoot = true) {
  using namespace PatternMatch;
  Value *X = nullptr, *Y = nullptr;
  if (isConnective(V) && (IsRoot || V->hasOneUse())) {
    if (match(V, m_Not(m_Value(X))))
      return {Shape::All, V, Wanted, {formulaOf(X, !Wanted, IsVaried, false)}};
    match(V, m_LogicalOp(m_Value(X), m_Value(Y)));
    return {match(V, m_LogicalAnd()) == Wanted ? Shape::All : Shape::Any,
            V,
            Wanted,
            {formulaOf(X, Wanted, IsVaried, false), formulaOf(Y, Wanted, IsVaried, false)}};
  }
  const std::optional<EqualityTest> Test = EqualityTest::decode(*V);
  if (!Test || !isVaried(*Test, IsVaried))
    return {Shape::Other, V, Wanted, {}};
  return {Test->IsTrueIfEqual == Wanted ? Shape::Equal : Shape::Unequal, V, Wanted, {}, *Test};
}

static bool has(const Formula &F, Shape Leaf) {
  return F.Is == Leaf || any_of(F.Parts, [&](const Formula &Part) { return has(Part, Leaf); });
}

static bool isTest(const Formula &F) { return F.Is == Shape::Equal || F.Is == Shape::Unequal; }

/// Adds the branches that only go on asking whether to take the special side.
void Decision::absorbFollowers(VariedTest IsVaried,
                               SmallPtrSetImpl<const Instruction *> &Absorbed) {
  while (isa<BranchInst>(user()) && specialOutcome()) {
    BasicBlock *From = user().getParent();
    const bool Special = Whole.Parts.back().Wanted;
    BasicBlock *Next = user().getSuccessor(!Special), *General = user().getSuccessor(Special);
    auto *Follower = dyn_cast<BranchInst>(Next->getTerminator());
    const auto IsSameFromBoth = [&](const PHINode &Phi) {
      return Phi.getIncomingValueForBlock(From) == Phi.getIncomingValueForBlock(Next);
    };
    if (!Next->getSinglePredecessor() || !Follower || !Follower->isConditional() ||
        count(successors(Next), General) != 1 || !all_of(General->phis(), IsSameFromBoth) ||
        any_of(*Next, [](const Instruction &I) { return I.mayHaveSideEffects(); }))
      return;
    Formula More =
        formulaOf(Follower->getCondition(), Follower->getSuccessor(1) == General, IsVaried);
    if (has(More, Shape::Unequal))
      return;
    Whole.Parts.push_back(std::move(More));
    Conditions.push_back(&Follower->getOperandUse(0));
    Absorbed.insert(Follower);
  }
}

SmallVector<Decision, 0> Decision::findAll(ArrayRef<BasicBlock *> Blocks, VariedTest IsVaried) {
  const auto Live = collect<SmallPtrSet<const BasicBlock *, 32>>(Blocks);
  SmallPtrSet<const Instruction *, 8> Absorbed;
  SmallVector<Decision, 0> Found;
  const auto Consider = [&](Use &Condition) {
    if (!isa<FCmpInst>(Condition) && !isConnective(Condition))
      return;
    if (isConnective(Condition.getUser()) && (isa<FCmpInst>(Condition) || Condition->hasOneUse()))
      return;
    Formula Own = formulaOf(Condition, true, IsVaried);
    if (!has(Own, Shape::Equal))
      Own = formulaOf(Condition, false, IsVaried);
    if (!has(Own, Shape::Equal))
      return;
    Decision &New = Found.emplace_back();
    New.Conditions = {&Condition};
    New.Whole.Parts = {std::move(Own)};
    New.absorbFollowers(IsVaried, Absorbed);
  };
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      if (!Absorbed.contains(&I))
        for_each(I.operands(), Consider);
  // A program that stops on one side has only the other's derivative.
  erase_if(Found, [&](const Decision &Each) {
    return isa<BranchInst>(Each.user()) &&
           any_of(successors(&Each.user()), [&](BasicBlock *To) { return !Live.contains(To); });
  });
  return Found;
}

static void addTests(const Formula &F, SmallVectorImpl<EqualityTest> &Tests) {
  if (isTest(F))
    Tests.push_back(F.Test);
  for (const Formula &Part : F.Parts)
    addTests(Part, Tests);
}

SmallVector<EqualityTest, 2> Decision::tests() const {
  SmallVector<EqualityTest, 2> Tests;
  addTests(Whole, Tests);
  return Tests;
}

std::optional<bool> Decision::specialOutcome() const {
  return has(Whole, Shape::Unequal) ? std::nullopt : std::optional(Whole.Parts.back().Wanted);
}

using CaseList = SmallVector<SmallVector<EqualityTest, 2>, 1>;

/// The disjunctive normal form, without what is not a test. It is empty if it is too long.
static CaseList casesOf(const Formula &F) {
  CaseList Cases(F.Is == Shape::Any ? 0 : 1);
  if (isTest(F))
    Cases.front().push_back(F.Test);
  for (const Formula &Part : F.Parts) {
    const CaseList More = casesOf(Part);
    if (F.Is == Shape::Any)
      Cases.append(More);
    else
      for (const auto &Earlier : std::exchange(Cases, {}))
        for (const auto &Each : More)
          Cases.emplace_back(Earlier).append(Each);
    if (More.empty() || Cases.size() > MostCases)
      return {};
  }
  return Cases;
}

CaseList Decision::cases() const {
  CaseList Cases = casesOf(Whole);
  erase_if(Cases, [](const auto &Each) { return Each.empty(); });
  return Cases;
}

/// Whether `F` has the truth `Wanted` here, or would if some tests that hold did not.
static Value *createMayBe(IRBuilderBase &B, const Formula &F, bool Wanted,
                          function_ref<Value *(Value *)> Map) {
  if (F.Is == (Wanted ? Shape::Unequal : Shape::Equal))
    return ConstantInt::getTrue(F.Condition->getType());
  if (F.Parts.empty()) {
    // The second operand of a conjunction may be poison.
    Value *Now = B.CreateFreeze(Map(F.Condition));
    return F.Wanted == Wanted ? Now : B.CreateNot(Now);
  }
  const auto Parts = map_to_vector(
      F.Parts, [&](const Formula &Part) { return createMayBe(B, Part, Wanted, Map); });
  return (F.Is == Shape::All) == Wanted ? B.CreateAnd(Parts) : B.CreateOr(Parts);
}

Value *Decision::createHangsOnTests(IRBuilderBase &B, function_ref<Value *(Value *)> Map) const {
  Value *MayHold = createMayBe(B, Whole, true, Map);
  Value *Hangs = B.CreateAnd(MayHold, createMayBe(B, Whole, false, Map));
  return Hangs->getType()->isVectorTy() ? B.CreateOrReduce(Hangs) : Hangs;
}

static Value *createStaysTrue(IRBuilderBase &B, const Formula &F,
                              function_ref<Value *(const EqualityTest &)> Rests) {
  if (F.Parts.empty()) {
    Value *Now = B.CreateFreeze(isTest(F) ? Rests(F.Test) : F.Condition);
    return isTest(F) || F.Wanted ? Now : B.CreateNot(Now);
  }
  const auto Parts =
      map_to_vector(F.Parts, [&](const Formula &Part) { return createStaysTrue(B, Part, Rests); });
  return F.Is == Shape::All ? B.CreateAnd(Parts) : B.CreateOr(Parts);
}

Value *Decision::createStaysSpecial(IRBuilderBase &B,
                                    function_ref<Value *(const EqualityTest &)> Rests) const {
  return createStaysTrue(B, Whole, Rests);
}

static Value *createClosed(IRBuilderBase &B, const Formula &F) {
  if (F.Parts.empty())
    return isTest(F) ? F.Test.createClosed(B) : F.Condition;
  Instruction *Copy = cast<Instruction>(F.Condition)->clone();
  for (const Formula &Part : F.Parts)
    Copy->replaceUsesOfWith(Part.Condition, createClosed(B, Part));
  return B.Insert(Copy);
}

void Decision::close() const {
  for (const auto &[Condition, Part] : zip(Conditions, Whole.Parts)) {
    IRBuilder<> B(cast<Instruction>(Condition->getUser()));
    Condition->set(createClosed(B, Part));
  }
}
