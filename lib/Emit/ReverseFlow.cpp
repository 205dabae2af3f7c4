// The control flow of the reverse sweep. From the adjoint of each block it goes to
// that of the block which ran before, passing over regions and loops that have no
// adjoint, so that their branches are never taped.
#include "Emit/ReverseBuilder.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace ligase;

/// Each source but one costs a condition, which may have to be taped.
static constexpr size_t MostRetracedSources = 4;

/// Ends the current block by going to the adjoint of `To`, which ran before `From`.
/// The loops that were left in between are entered at their last iteration.
void ReverseBuilder::jumpBack(BasicBlock &From, BasicBlock *To) {
  SmallVector<const Loop *> Left;
  for (const Loop *L = Saved->Loops.getLoopFor(To); L && !L->contains(&From);
       L = L->getParentLoop())
    if (BusyLoops.contains(L))
      Left.push_back(L);
    else
      To = L->getLoopPreheader();
  for (const Loop *L : reverse(Left)) {
    BasicBlock *Inside = Saved->createBlock(L);
    Sums->enterLoop(*L);
    Saved->enterLoop(B, *L, Inside);
    B.SetInsertPoint(Inside);
  }
  Reversed &Target = Blocks.find(To)->second;
  B.CreateBr(Target.Block);
  if (!std::exchange(Target.IsReached, true))
    Unconnected.push_back(To);
}

/// A block that undoes the edge from `To` to `From`: it passes on the adjoints of phis.
BasicBlock *ReverseBuilder::edgeBack(BasicBlock &From, BasicBlock &To) {
  const IRBuilderBase::InsertPointGuard Restore(B);
  const Loop *Around = Saved->Loops.getLoopFor(&From);
  BasicBlock *Edge =
      Saved->createBlock(Around && !Around->contains(&To) ? Around->getParentLoop() : Around);
  B.SetInsertPoint(Edge);
  for (const auto &[Phi, Shares] : Blocks.find(&From)->second.Phis) {
    Current = Phi;
    S.forEachLane([&] {
      give(Phi->getIncomingValueForBlock(Blocks.find(&To)->second.Prepared), Shares[S.Lane]);
    });
  }
  flush();
  jumpBack(From, &To);
  return Edge;
}

/// Whether no path from `Dominator` to `Block` has any adjoint.
bool ReverseBuilder::isIdleSince(BasicBlock &Block, const BasicBlock &Dominator) const {
  auto Between = collect<SmallSetVector<const BasicBlock *, 8>>(predecessors(&Block));
  for (size_t Next = 0; Next < Between.size(); ++Next) {
    if (Between[Next] == &Dominator)
      continue;
    if (Blocks.find(Between[Next])->second.HasWork)
      return false;
    Between.insert(pred_begin(Between[Next]), pred_end(Between[Next]));
  }
  return true;
}

/// The branch whose arms lead to `Block` through different ones of `Sources`, if there
/// is one. Those of its first arm are moved to the front, and counted.
static std::pair<BranchInst *, size_t> separate(MutableArrayRef<BasicBlock *> Sources,
                                                const BasicBlock &Block, const Tape &Saved) {
  BasicBlock *Dominator = Sources.front();
  for (BasicBlock *Source : Sources)
    Dominator = Saved.Dominators.findNearestCommonDominator(Dominator, Source);
  auto *Branch = dyn_cast<BranchInst>(Dominator->getTerminator());
  if (!Branch || !Branch->isConditional() ||
      Saved.Loops.getLoopFor(Dominator) != Saved.Loops.getLoopFor(&Block))
    return {};
  const auto IsBehind = [&](unsigned Arm) {
    return [&, Next = Branch->getSuccessor(Arm)](BasicBlock *Source) {
      return Source == Dominator
                 ? Next == &Block
                 : Saved.Dominators.dominates(BasicBlockEdge(Dominator, Next), Source);
    };
  };
  const size_t Count = partition(Sources, IsBehind(0)) - Sources.begin();
  if (Count == 0 || Count == Sources.size() || !all_of(Sources.drop_front(Count), IsBehind(1)))
    return {};
  return {Branch, Count};
}

static bool branchesTell(MutableArrayRef<BasicBlock *> Sources, const BasicBlock &Block,
                         const Tape &Saved) {
  if (Sources.size() == 1)
    return true;
  const auto [Branch, Count] = separate(Sources, Block, Saved);
  return Branch && branchesTell(Sources.take_front(Count), Block, Saved) &&
         branchesTell(Sources.drop_front(Count), Block, Saved);
}

/// A block that repeats the branches by which control came to `Block` from one of `Sources`.
BasicBlock *ReverseBuilder::retrace(MutableArrayRef<BasicBlock *> Sources, BasicBlock &Block) {
  if (Sources.size() == 1)
    return edgeBack(Block, *Sources.front());
  const auto [Branch, Count] = separate(Sources, Block, *Saved);
  BasicBlock *Test = Saved->createBlockLike(*B.GetInsertBlock());
  // Blocks far from their neighbours fragment live ranges, which register allocation pays for
  // in quadratic time.
  Test->moveAfter(B.GetInsertBlock());
  BasicBlock *Then = retrace(Sources.take_front(Count), Block);
  BranchInst::Create(Then, retrace(Sources.drop_front(Count), Block), Branch->getCondition(), Test);
  return Test;
}

/// The branches before a block often tell which way control came. Otherwise the
/// forward sweep notes it in a phi.
void ReverseBuilder::choosePredecessor(BasicBlock &Block) {
  auto Sources = collect<SmallSetVector<BasicBlock *, 4>>(predecessors(&Block)).takeVector();
  if (Sources.size() <= MostRetracedSources && branchesTell(Sources, Block, *Saved)) {
    B.CreateBr(retrace(Sources, Block));
    return;
  }

  IntegerType *Ty = Sources.size() <= 256 ? B.getInt8Ty() : B.getInt32Ty();
  PHINode *Way = PHINode::Create(Ty, Sources.size(), "way", Block.begin());
  SwitchInst *Choice = B.CreateSwitch(Way, edgeBack(Block, *Sources[0]));
  DenseMap<const BasicBlock *, ConstantInt *> Codes;
  for (const auto [Code, Source] : enumerate(Sources)) {
    Codes[Source] = ConstantInt::get(Ty, Code);
    if (Code > 0)
      Choice->addCase(Codes[Source], edgeBack(Block, *Source));
  }
  for (BasicBlock *Source : predecessors(&Block))
    Way->addIncoming(Codes[Source], Source);
}

void ReverseBuilder::connect(BasicBlock &Block) {
  const Reversed &Own = Blocks.find(&Block)->second;
  B.SetInsertPoint(Own.Block);
  if (Block.isEntryBlock())
    return buildExit();
  if (const Loop *L = Saved->Loops.getLoopFor(&Block); L && L->getHeader() == &Block) {
    BasicBlock *Again = edgeBack(Block, *L->getLoopLatch());
    return Saved->repeatLoop(B, *L, Again, edgeBack(Block, *L->getLoopPreheader()));
  }
  if (Saved->startsBranch(Block))
    Saved->leaveBranch(B, Block);
  BasicBlock *Dominator = Saved->Dominators.getNode(&Block)->getIDom()->getBlock();
  if (Own.Phis.empty() && isIdleSince(Block, *Dominator))
    return jumpBack(Block, Dominator);
  choosePredecessor(Block);
}

void ReverseBuilder::connectBlocks(BasicBlock &Last) {
  for (const auto &[Block, Own] : Blocks)
    for (const Loop *L = Saved->Loops.getLoopFor(Block); L && Own.HasWork; L = L->getParentLoop())
      BusyLoops.insert(L);
  jumpBack(Last, &Last);
  while (!Unconnected.empty())
    connect(*Unconnected.pop_back_val());
}
