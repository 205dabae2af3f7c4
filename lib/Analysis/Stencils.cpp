#include "Analysis/Stencils.h"
#include "Analysis/Sums.h"
#include "Support/Ranges.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace ligase;

SmallVector<Stencil, 0> ligase::findStencils(const Loop &L, const RequestInfo &Info,
                                             FunctionAnalysisManager &Analyses) {
  constexpr size_t MostRows = 32;
  if (!L.isInnermost() || !iterationsCommute(L, Info))
    return {};
  Function &F = *L.getHeader()->getParent();
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  SmallVector<Stencil, 0> Rows;
  const auto Add = [&](LoadInst &Load) {
    const SCEV *Address = Evolution.getSCEV(Load.getPointerOperand());
    for (Stencil &Row : Rows)
      if (LoadInst &First = *Row.Loads.front().second; First.getType() == Load.getType())
        if (const auto Lead =
                leadOf(Address, Evolution.getSCEV(First.getPointerOperand()), L, Evolution))
          return void(Row.Loads.emplace_back(*Lead, &Load));
    if (const std::optional<int64_t> Stride = strideOf(Address, L, Evolution);
        Stride && Rows.size() < MostRows)
      Rows.push_back({{{0, &Load}}, *Stride});
  };
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (isa<LoadInst>(I) && I.getType()->isFloatingPointTy() && Info.Activity.isActive(&I) &&
          !Info.Types.isWord(I) &&
          Analyses.getResult<DominatorTreeAnalysis>(F).dominates(Block, L.getLoopLatch()))
        Add(cast<LoadInst>(I));

  erase_if(Rows, [&](Stencil &Row) {
    sort(Row.Loads, less_first());
    const int64_t Least = Row.Loads.front().first;
    SmallDenseSet<int64_t> Leads;
    for (int64_t &Lead : make_first_range(Row.Loads))
      Leads.insert(Lead -= Least);
    // A thread has claimed only the entries that it loads.
    const bool HasGap = int64_t(Leads.size()) <= Row.Loads.back().first;
    return Leads.size() == 1 || (HasGap && F.hasFnAttribute(ParallelAttribute));
  });
  return Rows;
}
