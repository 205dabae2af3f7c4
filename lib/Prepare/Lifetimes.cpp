#include "Prepare/Lifetimes.h"
#include "Prepare/Form.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace ligase;

/// Whether the life that begins at `Start` may last until the header of an outermost loop.
static bool reachesHeader(const Instruction &Start, ArrayRef<const IntrinsicInst *> Markers,
                          const LoopInfo &Loops) {
  SmallPtrSet<const BasicBlock *, 4> Ending;
  for (const IntrinsicInst *End : Markers) {
    if (End->getIntrinsicID() != Intrinsic::lifetime_end)
      continue;
    if (End->getParent() == Start.getParent() && Start.comesBefore(End))
      return false;
    Ending.insert(End->getParent());
  }
  auto Reached = collect<SmallSetVector<const BasicBlock *, 8>>(successors(Start.getParent()));
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const BasicBlock *Block = Reached[Next];
    if (Loops.isLoopHeader(Block) && Loops.getLoopDepth(Block) == 1)
      return true;
    if (!Ending.contains(Block))
      Reached.insert(succ_begin(Block), succ_end(Block));
  }
  return false;
}

void ligase::markScopedSlots(Function &F, FunctionAnalysisManager &Analyses) {
  MapVector<AllocaInst *, SmallVector<const IntrinsicInst *, 2>> MarkersOf;
  for (const LifetimeIntrinsic *Marker : instructionsOf<LifetimeIntrinsic>(F))
    if (auto *Slot = dyn_cast<AllocaInst>(Marker->getArgOperand(Marker->arg_size() - 1)))
      MarkersOf[Slot].push_back(Marker);
  if (MarkersOf.empty())
    return;
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  ReversePostOrderTraversal<Function *> Order(&F);
  if (containsIrreducibleCFG<const BasicBlock *>(Order, Loops))
    return;
  for (const auto &[Slot, Markers] : MarkersOf) {
    const auto Starts = filter_to_vector(Markers, [](const IntrinsicInst *Marker) {
      return Marker->getIntrinsicID() == Intrinsic::lifetime_start;
    });
    const auto Lasts = [&, &All = Markers](const IntrinsicInst *Start) {
      return reachesHeader(*Start, All, Loops);
    };
    if (!Starts.empty() && (Loops.empty() || none_of(Starts, Lasts)))
      Slot->setMetadata(ScopedMetadata, MDNode::get(F.getContext(), {}));
  }
}
