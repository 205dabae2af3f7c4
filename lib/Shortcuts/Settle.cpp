#include "Shortcuts/Settle.h"
#include "Library/WithValue.h"
#include "Prepare/Normalize.h"
#include "Shortcuts/Detour.h"

using namespace ligase;

/// How many detours may lie within one another. Each is a further copy of the code.
static constexpr unsigned DeepestDetour = 3;

void ligase::createNote(IRBuilderBase &B, RuntimeLinker &Runtime, StringRef Place) {
  const std::string Text = (Place + ": a test for equality held on an active value").str();
  Runtime.call(B, RuntimeFn::NoteShortcut, {B.CreateGlobalString(Text, "ligase.shortcut")});
}

namespace {

/// A decision that is proved. That of a branch has a detour.
struct Settlement {
  Decision Decided;
  std::optional<SideCopies> Sides;
  Detour Around;
};

class Settler {
public:
  /// `IsSureToMove` holds of the values that this request cannot find to be at rest.
  Settler(RuntimeLinker &Runtime, FunctionAnalysisManager &Analyses, VariedTest IsSureToMove)
      : Runtime(Runtime), Analyses(Analyses), IsSureToMove(IsSureToMove) {}

  /// Leaves `F` as it is, so that all is proved of the program as it was written.
  void plan(Function &F, VariedTest IsVaried, unsigned Depth, std::vector<Settlement> &Plans);

  void apply(const Settlement &Plan);

  /// The functions that it has made.
  SmallVector<Function *> Made;

private:
  std::optional<Settlement> planBranch(const Decision &Branch, const LiveBlocks &Live,
                                       VariedTest IsVaried, unsigned Depth);
  Value *createStaysSpecial(IRBuilderBase &B, const Decision &Decided);
  void applyToSelect(const Decision &Decided);

  RuntimeLinker &Runtime;
  FunctionAnalysisManager &Analyses;
  VariedTest IsSureToMove;
};

} // namespace

/// The special side then has the right derivative, and the general side may have none: a weight of
/// 0 may be there to keep out a value whose tangent is NaN.
Value *Settler::createStaysSpecial(IRBuilderBase &B, const Decision &Decided) {
  return Decided.createStaysSpecial(B, [&](const EqualityTest &Test) -> Value * {
    Value *Rests = Constant::getNullValue(Test.Compare->getType());
    if (isVaried(Test, IsSureToMove))
      return Rests;
    const auto IsJustZero = [&](Value *Gap) {
      return Runtime.call(B, RuntimeFn::IsJust,
                          {B.CreateFPCast(Gap, B.getDoubleTy()),
                           ConstantFP::get(B.getDoubleTy(), 0), B.getFalse()});
    };
    Value *Gap = B.CreateFSub(Test.Left, Test.Right);
    const auto *Vector = dyn_cast<FixedVectorType>(Gap->getType());
    if (!Vector)
      return IsJustZero(Gap);
    for (const unsigned Lane : seq(Vector->getNumElements()))
      Rests = B.CreateInsertElement(Rests, IsJustZero(B.CreateExtractElement(Gap, Lane)), Lane);
    return Rests;
  });
}

/// Both operands are computed anyway. The test stays open for where the general one is a NaN.
void Settler::applyToSelect(const Decision &Decided) {
  auto &Select = cast<SelectInst>(Decided.user());
  const bool Outcome = *Decided.specialOutcome();
  Value *Special = Select.getOperand(Outcome ? 1 : 2),
        *General = Select.getOperand(Outcome ? 2 : 1);
  IRBuilder<> B(&Select);
  Value *Open = Select.getCondition();
  Value *IsSpecial = Outcome ? Open : B.CreateNot(Open);
  Value *Agrees = createAgreement(B, Special, General);
  if (Agrees->getType() != Open->getType())
    Agrees = B.CreateAndReduce(Agrees);
  Value *Disagrees = B.CreateAnd(IsSpecial, B.CreateNot(Agrees));
  Value *KeepsSpecial = B.CreateOr(Disagrees, createStaysSpecial(B, Decided));
  Decided.close();
  Value *Agreed = createWithValue(B, General, B.Insert(Select.clone()));
  Select.setCondition(KeepsSpecial);
  Select.setTrueValue(Special);
  Select.setFalseValue(Agreed);
}

void Settler::apply(const Settlement &Plan) {
  if (!Plan.Sides)
    return applyToSelect(Plan.Decided);
  auto &Branch = cast<BranchInst>(Plan.Decided.user());
  const unsigned Index = *Plan.Decided.specialOutcome() ? 0 : 1;
  BasicBlock *From = Branch.getParent(), *Special = Branch.getSuccessor(Index);
  const auto CreateBlock = [&] {
    return BasicBlock::Create(Branch.getContext(), "", From->getParent(), Special);
  };
  BasicBlock *Gate = CreateBlock(), *Around = CreateBlock();
  Special->replacePhiUsesWith(From, Gate);
  Branch.setSuccessor(Index, Gate);

  IRBuilder<> B(Gate);
  B.SetCurrentDebugLocation(Branch.getDebugLoc());
  Value *Hangs = Plan.Decided.createHangsOnTests(B, [&](Value *V) {
    const std::optional<EqualityTest> Test = EqualityTest::decode(*V);
    return Test ? Test->createClosed(B) : V;
  });
  B.CreateCondBr(B.CreateAnd(Hangs, B.CreateNot(createStaysSpecial(B, Plan.Decided))), Around,
                 Special);

  B.SetInsertPoint(Around);
  for (const auto &[Phi, Result] :
       zip(Plan.Sides->Results, Plan.Around.call(B, Plan.Sides->Inputs)))
    Phi->addIncoming(Result, Around);
  B.CreateBr(Plan.Sides->Join);
  Plan.Decided.close();
}

static bool isAnyValue(const Value *) { return true; }

/// Whether a detour can give `V` the derivative that it may have.
static bool canTakeDerivative(const PHINode &V, VariedTest IsVaried, unsigned Depth) {
  if (!containsType(V.getType(), [](Type *Ty) { return Ty->isIntOrPtrTy(); }))
    return true;
  if (Depth == 0)
    return !IsVaried(&V);
  // The analyses have not seen a copy. A float becomes an integer only by a cast or through memory.
  return V.getType()->isPointerTy() || none_of(V.incoming_values(), IsaPred<BitCastInst, LoadInst>);
}

std::optional<Settlement> Settler::planBranch(const Decision &Branch, const LiveBlocks &Live,
                                              VariedTest IsVaried, unsigned Depth) {
  const EqualityTest First = Branch.tests().front();
  const std::optional<SideCopies> Sides =
      SideCopies::create(cast<BranchInst>(Branch.user()), *Branch.specialOutcome(),
                         *First.Left->getType(), Live, Analyses);
  if (!Sides)
    return std::nullopt;
  const std::optional<SideProof> Proof = proveSidesEqual(Branch, *Sides, Analyses);
  // The detour around an inner one could not keep that from changing memory.
  if (!Proof || (Depth > 0 && !Proof->Shared.empty()) ||
      !all_of(Sides->Results,
              [&](const PHINode *Phi) { return canTakeDerivative(*Phi, IsVaried, Depth); })) {
    Sides->discard(Analyses);
    return std::nullopt;
  }
  const auto SettleInner = [&](Function &General) {
    std::vector<Settlement> Plans;
    plan(General, isAnyValue, Depth + 1, Plans);
    for (const Settlement &Each : Plans)
      apply(Each);
  };
  const Detour Around = Detour::create(*Sides, *Proof, SettleInner, [&](IRBuilderBase &B) {
    createNote(B, Runtime, First.place());
  });
  Sides->discard(Analyses);
  Made.push_back(Around.Body);
  simplifyValues(*Around.Body, Analyses);
  normalizeControlFlow(*Around.Body, Analyses);
  return Settlement{Branch, Sides, Around};
}

void Settler::plan(Function &F, VariedTest IsVaried, unsigned Depth,
                   std::vector<Settlement> &Plans) {
  if (!hasOpenTests(F))
    return;
  const LiveBlocks Live(F);
  for (const Decision &Each : Decision::findAll(Live.Ordered, IsVaried)) {
    Instruction &User = Each.user();
    if (!Each.specialOutcome())
      continue;
    if (isa<SelectInst>(User) && User.getType()->isFPOrFPVectorTy() &&
        proveOperandsEqual(Each, Analyses))
      Plans.push_back({Each, std::nullopt, {}});
    else if (isa<BranchInst>(User) && Depth < DeepestDetour)
      if (std::optional<Settlement> Plan = planBranch(Each, Live, IsVaried, Depth))
        Plans.push_back(std::move(*Plan));
  }
}

bool ligase::settleShortcuts(PreparedProgram &Program, VariedTest IsVaried, RuntimeLinker &Runtime,
                             FunctionAnalysisManager &Analyses) {
  // What is constant in an inner request may be active in the one around it.
  const auto MayBeVaried = [&](const Value *V) {
    return IsVaried(V) || (Program.Req.IsNested && containsFloat(V->getType()));
  };
  const auto IsSureToMove = [&](const Value *V) {
    return Program.Req.Direction == Mode::Reverse && IsVaried(V);
  };
  Settler Engine(Runtime, Analyses, IsSureToMove);
  std::vector<Settlement> Plans;
  for (Function *F : Program.functions())
    if (!F->hasFnAttribute(InactiveAttribute))
      Engine.plan(*F, MayBeVaried, 0, Plans);
  SmallSetVector<Function *, 4> Changed;
  for (const Settlement &Each : Plans) {
    Changed.insert(Each.Decided.user().getFunction());
    Engine.apply(Each);
  }
  Program.amend(Changed.getArrayRef(), Engine.Made);
  return !Changed.empty();
}
