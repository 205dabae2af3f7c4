#include "Prepare/EqualityTests.h"
#include "Library/IntendedTests.h"
#include "Prepare/KinkMarks.h"
#include "Prepare/Places.h"
#include "Prepare/Shield.h"
#include "Support/Names.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;

static constexpr StringLiteral ClosedAttribute = "ligase-closed-test",
                               PlaceAttribute = "ligase-test-place",
                               KnownAttribute = "ligase-known-shortcut";

/// The functions that only spell a comparison, by their names in C++ and in Julia. A test in one of
/// them is told of as its caller's.
static bool isComparisonOperator(StringRef Name) {
  return matchesAny("*operator==* *operator!=* *equal_strict* std::*equal_to<* == != iszero isone",
                    Name.rtrim(';'));
}

/// Ahead of the linker, the vectoriser may have packed the fences of several tests.
static SmallVector<CallInst *, 2> fencesOf(const FCmpInst &Compare) {
  SmallVector<CallInst *, 2> Fences;
  SmallSetVector<Value *, 4> Parts(Compare.op_begin(), Compare.op_end());
  for (size_t Next = 0; Next < Parts.size(); ++Next)
    if (isShield(Parts[Next]))
      Fences.push_back(cast<CallInst>(Parts[Next]));
    else if (auto *Pack = dyn_cast<User>(Parts[Next]);
             isa_and_nonnull<InsertElementInst, ShuffleVectorInst>(Pack))
      Parts.insert(Pack->op_begin(), Pack->op_end());
  return Fences;
}

static void closeFences(const FCmpInst &Compare) {
  for (CallInst *Fence : fencesOf(Compare))
    Fence->addFnAttr(Attribute::get(Fence->getContext(), ClosedAttribute));
}

/// Whether `V` is an infinity, a NaN, or the largest float, which programs use in their place.
static bool isSentinel(Value *V) {
  const APFloat *Fixed = nullptr;
  return match(V, PatternMatch::m_APFloat(Fixed)) && (!Fixed->isFinite() || Fixed->isLargest());
}

std::optional<EqualityTest> EqualityTest::decode(Value &V) {
  using namespace PatternMatch;
  auto *Compare = dyn_cast<FCmpInst>(&V);
  const auto Fences = Compare ? fencesOf(*Compare) : SmallVector<CallInst *, 2>();
  if (Fences.empty() || any_of(Fences, [](CallInst *F) { return F->hasFnAttr(ClosedAttribute); }))
    return std::nullopt;
  Value *Left = behindShield(Compare->getOperand(0)), *Right = behindShield(Compare->getOperand(1));
  FCmpInst::Predicate Is = Compare->getOrderedPredicate();
  if (isa<Constant>(Left))
    std::swap(Left, Right), Is = FCmpInst::getSwappedPredicate(Is);
  if (Left == Right || isSentinel(Right))
    return std::nullopt;
  if (kinkMarkOf(*Left) == KinkMark::Use)
    Left = cast<User>(Left)->getOperand(1);
  const bool IsSizeAgainstZero = match(Right, m_AnyZeroFP()) && match(Left, m_FAbs(m_Value(Left)));
  if (Is == FCmpInst::FCMP_OEQ || (IsSizeAgainstZero && Is == FCmpInst::FCMP_OLE))
    return EqualityTest{Compare, true, Left, Right};
  if (Is == FCmpInst::FCMP_ONE || (IsSizeAgainstZero && Is == FCmpInst::FCMP_OGT))
    return EqualityTest{Compare, false, Left, Right};
  return std::nullopt;
}

std::string EqualityTest::place() const {
  const CallInst &Fence = *fencesOf(*Compare).front();
  if (Fence.hasFnAttr(PlaceAttribute))
    return Fence.getFnAttr(PlaceAttribute).getValueAsString().str();
  const DILocation *Where = Fence.getDebugLoc() ? Fence.getDebugLoc() : Compare->getDebugLoc();
  while (Where && Where->getInlinedAt() &&
         isComparisonOperator(Where->getScope()->getSubprogram()->getName()))
    Where = Where->getInlinedAt();
  return Where ? lineOf(*Where) : placeOf(Fence);
}

bool EqualityTest::isKnownShortcut() const {
  return all_of(fencesOf(*Compare), [](CallInst *F) { return F->hasFnAttr(KnownAttribute); });
}

Value *EqualityTest::createClosed(IRBuilderBase &B) const {
  auto *Copy = cast<FCmpInst>(Compare->clone());
  for (Use &Operand : Copy->operands())
    if (!isa<Constant>(Operand))
      Operand = createShield(B, behindShield(Operand));
  closeFences(*Copy);
  return B.Insert(Copy);
}

void EqualityTest::close() const { closeFences(*Compare); }

bool ligase::hasOpenTests(Function &F) {
  return any_of(instructions(F),
                [](Instruction &I) { return EqualityTest::decode(I).has_value(); });
}

void ligase::markEqualityTests(Function &F) {
  SmallVector<FCmpInst *> Tests = instructionsOf<FCmpInst>(F);
  if (!Tests.empty() && hasIntendedTests(F))
    for (const FCmpInst *Compare : Tests)
      closeFences(*Compare);
  erase_if(Tests, [](FCmpInst *Compare) { return !EqualityTest::decode(*Compare); });
  const std::string Name = Tests.empty() ? "" : sourceName(F);
  for (const auto [Index, Compare] : enumerate(Tests))
    for (CallInst *Fence : fencesOf(*Compare)) {
      // A loop that is unswitched on the test would have two sides that are too hard to compare.
      Fence->setConvergent();
      if (hasKnownShortcuts(F))
        Fence->addFnAttr(Attribute::get(F.getContext(), KnownAttribute));
      if (Compare->getDebugLoc() || isComparisonOperator(Name))
        continue;
      const std::string Which = Tests.size() == 1 ? "" : ", test " + std::to_string(Index + 1);
      Fence->addFnAttr(Attribute::get(F.getContext(), PlaceAttribute,
                                      (Twine("in '") + Name + "'" + Which).str()));
    }
}
