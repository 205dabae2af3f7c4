#include "Support/RunConditions.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace ligase;

/// Whether an iteration of `L` that has passed `From` cannot end without passing `Block`.
static bool mustFollow(const BasicBlock &Block, const BasicBlock &From, const Loop &L) {
  constexpr size_t MostBlocksBetween = 64;
  auto Between = collect<SmallSetVector<const BasicBlock *, 8>>(successors(&From));
  for (size_t Next = 0; Next < Between.size(); ++Next) {
    if (Between[Next] == L.getHeader() || Next == MostBlocksBetween)
      return false;
    if (Between[Next] != &Block && L.contains(Between[Next]))
      Between.insert(succ_begin(Between[Next]), succ_end(Between[Next]));
  }
  return true;
}

std::optional<RunConditions> RunConditions::within(const Loop &L, const BasicBlock &Block,
                                                   const BasicBlock &Until,
                                                   const DominatorTree &Dominators) const {
  RunConditions Found = *this;
  for (const BasicBlock *Later = &Block; !Dominators.dominates(Later, &Until);) {
    const BasicBlock *Earlier = Dominators.getNode(Later)->getIDom()->getBlock();
    // What comes after `Until` may be left out by the last iteration.
    if (Earlier == &Until)
      return std::nullopt;
    if (!mustFollow(*Later, *Earlier, L)) {
      const auto *Branch = dyn_cast<BranchInst>(Earlier->getTerminator());
      if (!Branch || Later->getSinglePredecessor() != Earlier)
        return std::nullopt;
      Found.All.emplace_back(Branch->getCondition(), Branch->getSuccessor(0) == Later);
    }
    Later = Earlier;
  }
  const auto IsFixed = [&](const Value *Condition) { return L.isLoopInvariant(Condition); };
  return all_of(make_first_range(Found.All), IsFixed) ? std::optional(Found) : std::nullopt;
}

RunConditions RunConditions::andAlso(Value &Condition) const {
  RunConditions More = *this;
  More.All.emplace_back(&Condition, true);
  return More;
}

/// A condition that the program never gets to test may be poison.
Value *RunConditions::emit(IRBuilderBase &B) const {
  Value *Holds = B.getTrue();
  for (const auto &[Condition, Wanted] : All)
    Holds = B.CreateAnd(B.CreateFreeze(Wanted ? Condition : B.CreateNot(Condition)), Holds);
  return Holds;
}
