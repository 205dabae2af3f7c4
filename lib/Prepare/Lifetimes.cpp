#include "Prepare/Lifetimes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"

using namespace ligase;

/// The kind of a slot's metadata, and the name of a loop's property. Both hold the same node.
static constexpr StringLiteral ScopeName = "ligase.scope";

static MDNode *scopeOf(Loop &L) {
  if (MDNode *Known = findOptionMDForLoop(&L, ScopeName))
    return Known;
  LLVMContext &Ctx = L.getHeader()->getContext();
  MDNode *Scope = MDNode::get(Ctx, {MDString::get(Ctx, ScopeName), MDNode::getDistinct(Ctx, {})});
  L.setLoopID(makePostTransformationMetadata(Ctx, L.getLoopID(), {}, Scope));
  return Scope;
}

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
    Loop *Around = Starts.empty() ? nullptr : Loops.getLoopFor(Starts.front()->getParent());
    Loop *Outermost = Around ? Around->getOutermostLoop() : nullptr;
    const auto StaysInside = [&, &All = Markers](const IntrinsicInst *Start) {
      return Outermost->contains(Start) && !reachesHeader(*Start, All, Loops);
    };
    if (Outermost && all_of(Starts, StaysInside))
      Slot->setMetadata(ScopeName, scopeOf(*Outermost));
  }
}

bool ligase::isScopedIn(const AllocaInst &Slot, const Loop &L) {
  const MDNode *Scope = Slot.getMetadata(ScopeName);
  return Scope && any_of(L.getLoopsInPreorder(), [Scope](const Loop *Each) {
           return findOptionMDForLoop(Each, ScopeName) == Scope;
         });
}
