#include "Tape/Planner.h"
#include "Analysis/Slopes.h"
#include "Prepare/Places.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/Debug.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace ligase;

#define DEBUG_TYPE "ligase"

using Decided = TapeDecision::Kind;

/// The most instructions of one scope that are repeated for one value.
static constexpr size_t LongestRecipe = 24;

TapePlanner::TapePlanner(const RequestInfo &Info, Function &Prepared, Function &Forward,
                         PrimalMap PrimalOf, FunctionAnalysisManager &Analyses)
    : Info(Info), Prepared(Prepared), Loops(Analyses.getResult<LoopAnalysis>(Forward)),
      Evolution(Analyses.getResult<ScalarEvolutionAnalysis>(Forward)),
      Rereads(Info, Prepared, Forward, PrimalOf, Analyses) {}

const Instruction *TapePlanner::writeOver(const LoadInst &Load) {
  const auto [Cached, IsNew] = Overwriters.try_emplace(&Load);
  return IsNew ? Cached->second = Info.Overwrites->laterWrite(Load) : Cached->second;
}

std::optional<TapePlanner::Recipe> TapePlanner::recipeFor(Value &V, const TapeScope &Home) {
  auto &I = cast<Instruction>(V);
  if (Loops.getLoopFor(I.getParent()) != Home.L)
    return std::nullopt;
  // The sweeps of a region need not run on the same threads.
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I);
      Call && Call->getIntrinsicID() == Intrinsic::threadlocal_address &&
      Prepared.hasFnAttribute(ParallelAttribute))
    return std::nullopt;
  auto *Phi = dyn_cast<PHINode>(&I);
  if (isCheap(I) || (Phi && Phi->getNumIncomingValues() == 1))
    return Recipe{{Decided::Recompute}, SmallVector<Value *, 3>(I.operand_values())};
  if (const LoadInst *Load = Rereads.preparedLoad(I); Load && Load->isSimple() && !writeOver(*Load))
    return Recipe{{.Is = Decided::Reload, .Address = Load->getPointerOperand()}, {I.getOperand(0)}};
  if (!Phi || !Home.L || Phi->getParent() != Home.L->getHeader() ||
      !Evolution.isSCEVable(Phi->getType()))
    return std::nullopt;

  BasicBlock *Preheader = Home.L->getLoopPreheader();
  const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Phi));
  if (!Sequence || Sequence->getLoop() != Home.L || !Sequence->isAffine())
    return std::nullopt;
  const SCEV *Stride = Sequence->getStepRecurrence(Evolution);
  if (!isa<SCEVConstant>(Stride) && !SCEVExpander(LIGASE_EXPANDER_OF(Evolution), "")
                                         .isSafeToExpandAt(Stride, Preheader->getTerminator()))
    return std::nullopt;
  return Recipe{{.Is = Decided::Induction, .Stride = Stride},
                {Phi->getIncomingValueForBlock(Preheader)}};
}

/// Values of outer scopes count as free, since they are taped far less often.
bool TapePlanner::isWorthRecomputing(Value &V, const ScopePlan &Plan) {
  const DataLayout &DL = Info.Program.Layout;
  const TapeScope &Home = *Plan.Scope;
  SmallSetVector<Value *, 8> Parts;
  Parts.insert(&V);
  uint64_t NewBytes = 0;
  for (size_t Next = 0; Next < Parts.size() && Next <= LongestRecipe; ++Next) {
    Value *Part = Parts[Next];
    if (const auto *Earlier = Plan.Decisions.find(Part);
        Part == Home.Counter || (Earlier != Plan.Decisions.end() && Earlier->second.takesRoom()))
      continue;
    const std::optional<Recipe> How = recipeFor(*Part, Home);
    if (!How) {
      NewBytes +=
          Rereads.canShare(*Part, Home) ? 0 : DL.getTypeAllocSize(Part->getType()).getFixedValue();
      continue;
    }
    for (Value *Operand : How->Operands)
      if (isa<Instruction>(Operand) && &Home.homeOf(*Operand) == &Home)
        Parts.insert(Operand);
  }
  return Parts.size() <= LongestRecipe && NewBytes <= DL.getTypeAllocSize(V.getType());
}

void TapePlanner::decide(Value &V, ScopePlan &Plan) {
  const TapeScope &Home = *Plan.Scope;
  if (&V == Home.Counter || Plan.Decisions.contains(&V))
    return;
  if (const uint64_t Bytes = Embeddable.lookup(&V)) {
    Plan.Decisions.insert(
        {&V,
         {.Is = Decided::Embed, .Room = ArrayType::get(Type::getInt8Ty(V.getContext()), Bytes)}});
    return;
  }
  const std::optional<Recipe> How = recipeFor(V, Home);
  if (!How || !isWorthRecomputing(V, Plan)) {
    LLVM_DEBUG(dbgs() << "ligase: storing, since it "
                      << (How ? "is not worth recomputing:" : "cannot be recomputed:") << V
                      << '\n');
    Type *Ty = V.getType();
    Plan.Decisions.insert({&V,
                           {.Is = Decided::Store,
                            .Room = Ty->isIntOrIntVectorTy(1) ? Ty->getWithNewBitWidth(8) : Ty}});
    return;
  }
  Plan.Decisions.insert({&V, How->Decision});
  for (Value *Operand : How->Operands)
    if (isa<Instruction>(Operand) && &Home.homeOf(*Operand) == &Home)
      decide(*Operand, Plan);
    else
      Plan.Imports.push_back(Operand);
}

/// What must be stored comes first, so that the rest can build on it. The rest comes in the order
/// of the forward sweep, for the same reason.
ScopePlan TapePlanner::plan(const TapeScope &Scope, ArrayRef<Value *> Wanted) {
  ScopePlan Plan;
  Plan.Scope = &Scope;
  for (Value *V : Wanted)
    if (!recipeFor(*V, Scope))
      decide(*V, Plan);
  for (Value *V : reverse(Wanted))
    if (isWorthRecomputing(*V, Plan))
      decide(*V, Plan);
  for (Value *V : reverse(Wanted))
    decide(*V, Plan);
  SmallVector<Value *> Stored;
  for (const auto &[V, Decision] : Plan.Decisions)
    if (Decision.Is == Decided::Store)
      Stored.push_back(V);
  Plan.Shared = Rereads.share(Stored, Scope);
  return Plan;
}

bool TapePlanner::isBookkeeping(const Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call ? calleeName(*Call).starts_with("ligase.")
              : isa<LoadInst>(I) && !Rereads.preparedLoad(I) &&
                    isa<AllocaInst>(getUnderlyingObject(I.getOperand(0)));
}

/// A value is stored because of the first value behind it that cannot be had again.
std::string TapePlanner::whyStored(Instruction &Stored, const TapeScope &Home) {
  // The derivative's own data are addresses and counts.
  if (containsFloat(Stored.getType()) &&
      (isBookkeeping(Stored) || (isa<LoadInst>(Stored) && !Rereads.preparedLoad(Stored))))
    return "a rule for a call keeps it";
  if (isBookkeeping(Stored))
    return "it leads to data that the derivative keeps for itself";
  constexpr size_t MostVisited = 32;
  SmallSetVector<Instruction *, 8> Parts;
  Parts.insert(&Stored);
  bool IsCarried = false;
  for (size_t Next = 0; Next < std::min(Parts.size(), MostVisited); ++Next) {
    Instruction &Part = *Parts[Next];
    if (const LoadInst *Load = Rereads.preparedLoad(Part); Load && writeOver(*Load))
      return (Next == 0 ? "" : "it comes from memory, and ") +
             describeWrite(Info.Program, *writeOver(*Load));
    const std::optional<Recipe> How = recipeFor(Part, Home);
    IsCarried |= !How && isa<PHINode>(Part);
    for (Value *Operand : How ? How->Operands : ArrayRef<Value *>())
      if (auto *Source = dyn_cast<Instruction>(Operand))
        Parts.insert(Source);
  }
  return IsCarried ? "it depends on the path or on earlier iterations"
                   : "computing it again would cost more";
}

void TapePlanner::explain(ScopePlan &Plan) {
  for (auto &[V, Decision] : Plan.Decisions)
    if (Decision.Is == Decided::Store)
      Decision.Reason = whyStored(*cast<Instruction>(V), *Plan.Scope);
}
