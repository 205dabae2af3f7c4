#include "Driver/Savings.h"
#include "Analysis/SchurForms.h"
#include "Strips/StripPlan.h"
#include "Undo/Undo.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ligase;

/// Each loop that is looked at costs a walk over all that follows it.
static constexpr size_t MostLoopsLookedAt = 48;

/// Once a routine has met close eigenvalues, the sweeps go by what the context has seen so far. So
/// they do for the uses of a Schur form, which must be counted once and in time.
static bool findsSpectra(const RequestInfo &Info) {
  bool Found = false;
  Info.Program.forEachInstruction([&](Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !Info.Program.meaning(*Call).Routine)
      return;
    const Routine &Callee = *Info.Program.meaning(*Call).Routine->Callee;
    Found |= Callee.findsVectors() ||
             any_of(seq<unsigned>(Callee.Parameters.size()), [&](unsigned Position) {
               const std::optional<FormUse> Use = findSchurUse(Info, *Call, Position);
               return Use && Use->IsWatched;
             });
  });
  return Found;
}

/// All is planned and tested before control flow changes, while the analyses still hold.
bool ligase::saveTape(PreparedProgram &Program, const RequestInfo &Info,
                      FunctionAnalysisManager &Analyses) {
  if (!Program.Req.reversesAtOnce() || Info.PointsTo.isOpen())
    return false;
  Function &Root = Program.root();
  UndoPlan Undoing(Info, Analyses);
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(Root);
  SmallVector<Loop *> Outermost;
  for (const BasicBlock *Block : Program.blocks(Root))
    if (Loops.isLoopHeader(Block) && Loops.getLoopDepth(Block) == 1)
      Outermost.push_back(Loops.getLoopFor(Block));
  SmallVector<std::unique_ptr<StripPlan>> Plans;
  if (!Outermost.empty() && !findsSpectra(Info))
    for (Loop *L : ArrayRef(Outermost).take_back(MostLoopsLookedAt))
      if (auto Plan = StripPlan::find(Info, Undoing.overwrites(), *L, Analyses))
        Plans.push_back(std::move(Plan));
  if (Plans.empty() && Undoing.empty())
    return false;

  Undoing.emitTests();
  for (StripPlan &Plan : make_pointee_range(Plans))
    Plan.emitTests(Undoing.emitIsAnySaved(Plan.loop()));
  Undoing.apply();
  SmallVector<Function *> Changed = {&Root}, Added;
  SmallVector<LateResults> Late;
  for (StripPlan &Plan : make_pointee_range(reverse(Plans))) {
    const OutlinedLoop Made = outlineLoop(Plan.loop(), Plan.Operands, Info);
    Changed.push_back(Made.Strip);
    Added.append({Made.Strip, Made.Strips});
    if (Plan.Rest && Plan.Rest->isSeen())
      Late.push_back({&*Plan.Rest, Plan.IsPostponed, Made.Results});
  }
  EliminateUnreachableBlocks(Root, nullptr, /*KeepOneInputPHIs=*/true);
  copyTails(Root, Late);
  Program.amend(Changed, Added);
  return true;
}
