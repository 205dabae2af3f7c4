#include "Emit/ReverseBuilder.h"
#include "Analysis/IdleLoops.h"
#include "Analysis/Sums.h"
#include "Emit/AdjointBuilder.h"
#include "Emit/Checks.h"
#include "Emit/IdleInfinities.h"
#include "Emit/TapeBuilder.h"
#include "Support/Versions.h"

#include "llvm/IR/Dominators.h"

using namespace ligase;

/// Each source but one costs a condition, which may have to be taped.
static constexpr size_t MostRetracedSources = 4;

namespace {

/// Blocks are those of the forward sweep, unless their names say otherwise.
class ReverseBuilder {
public:
  explicit ReverseBuilder(ForwardSweep &S)
      : S(S), R(S), B(R.B), Dominators(S.analysis<DominatorTreeAnalysis>()),
        Loops(S.analysis<LoopAnalysis>()),
        PreparedLoops(S.Derivatives.Analyses.getResult<LoopAnalysis>(S.Prepared)), Tape(S) {}

  void build(raw_ostream *Plans);

private:
  /// The adjoint of one block of the forward sweep.
  struct Reversed {
    BasicBlock *Prepared = nullptr, *Block = nullptr;
    /// The active phis of the prepared block, and their adjoints by lane.
    SmallVector<std::pair<PHINode *, SmallVector<Value *, 1>>, 0> Phis;
    bool HasWork = false, IsReached = false;
  };

  void buildBlock(Reversed &Into);
  void buildExit();

  void connectBlocks(BasicBlock &Last);
  void endIteration(const Loop &L);
  void connect(BasicBlock &Block);
  const Loop &preparedLoop(const Loop &L) const;
  const Loop &forwardLoop(const Loop &Prepared) const;
  void skipIfIdle(const Loop &L);
  void jumpBack(BasicBlock &From, BasicBlock *To);
  BasicBlock *edgeBack(BasicBlock &From, BasicBlock &To);
  bool isIdleSince(BasicBlock &Block, const BasicBlock &Dominator) const;
  std::pair<BranchInst *, size_t> separate(MutableArrayRef<BasicBlock *> Sources,
                                           const BasicBlock &Block) const;
  bool branchesTell(MutableArrayRef<BasicBlock *> Sources, const BasicBlock &Block) const;
  BasicBlock *retrace(MutableArrayRef<BasicBlock *> Sources, BasicBlock &Block);
  void choosePredecessor(BasicBlock &Block);

  ForwardSweep &S;
  ReverseSweep R;
  Gathers Gathered{R};
  IRBuilderBase &B;
  const DominatorTree &Dominators;
  const LoopInfo &Loops, &PreparedLoops;
  TapeBuilder Tape;
  DenseMap<const BasicBlock *, Reversed> Blocks;
  DenseSet<const Loop *> BusyLoops;
  SmallVector<BasicBlock *> Unconnected;
};

} // namespace

void ReverseBuilder::buildBlock(Reversed &Into) {
  B.SetInsertPoint(Into.Block);
  for (Instruction &I : reverse(*Into.Prepared)) {
    R.Current = &I;
    auto *Phi = dyn_cast<PHINode>(&I);
    Phi ? finishRelay(R, *Phi) : buildAdjoint(R, Gathered, I);
    if (Phi && R.hasAdjoint(I))
      S.forEachLane([&, &Shares = Into.Phis.emplace_back(Phi, SmallVector<Value *, 1>()).second] {
        Shares.push_back(R.take(I));
      });
  }
  if (BasicBlock *Before = Into.Prepared->getSinglePredecessor())
    if (auto *Invoke = dyn_cast<InvokeInst>(Before->getTerminator());
        Invoke && Invoke->getNormalDest() == Into.Prepared)
      buildAdjointOfReturn(R, *Invoke);
  R.flush();
  Into.HasWork = !Into.Block->empty() || !Into.Phis.empty();
}

const Loop &ReverseBuilder::preparedLoop(const Loop &L) const {
  return *PreparedLoops.getLoopFor(Blocks.find(L.getHeader())->second.Prepared);
}

const Loop &ReverseBuilder::forwardLoop(const Loop &Prepared) const {
  return *Loops.getLoopFor(cast<BasicBlock>(S.primal(Prepared.getHeader())));
}

/// Has the adjoint of `L` left out if its seeds are zero. `B` goes on where they are not.
void ReverseBuilder::skipIfIdle(const Loop &L) {
  const auto Results = resultsThatMayBeIdle(preparedLoop(L), S.Info);
  if (Results.empty())
    return;
  Value *HasSeed = S.ofAnyLane(B, [&] {
    return B.CreateNot(B.CreateAnd(map_to_vector(Results, [&](Instruction *Result) {
      Value *Seed = B.CreateFPCast(R.peek(*Result), B.getDoubleTy()),
            *Zero = ConstantFP::getZero(B.getDoubleTy());
      return S.isNested() ? S.callRuntime(B, RuntimeFn::IsJust, {Seed, Zero, B.getFalse()})
                          : B.CreateFCmpOEQ(Seed, Zero);
    })));
  });
  BasicBlock *Skip = Tape.createBlockLike(*B.GetInsertBlock()), *Run = Tape.createBlockLike(*Skip);
  B.CreateCondBr(HasSeed, Run, Skip);
  B.SetInsertPoint(Skip);
  jumpBack(*L.getLoopPreheader(), L.getLoopPreheader());
  B.SetInsertPoint(Run);
}

/// Ends the current block by going to the adjoint of `To`, which ran before `From`.
/// The loops that were left in between are entered at their last iteration.
void ReverseBuilder::jumpBack(BasicBlock &From, BasicBlock *To) {
  SmallVector<const Loop *> Left;
  for (const Loop *L = Loops.getLoopFor(To); L && !L->contains(&From); L = L->getParentLoop())
    if (BusyLoops.contains(L))
      Left.push_back(L);
    else
      To = L->getLoopPreheader();
  for (const Loop *L : reverse(Left)) {
    skipIfIdle(*L);
    BasicBlock *Inside = Tape.createBlock(L);
    R.Sums->enterLoop(*L);
    Gathered.enterLoop(preparedLoop(*L));
    Tape.enterLoop(B, *L, Inside);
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
  const Loop *Around = Loops.getLoopFor(&From);
  BasicBlock *Edge =
      Tape.createBlock(Around && !Around->contains(&To) ? Around->getParentLoop() : Around);
  B.SetInsertPoint(Edge);
  for (const auto &[Phi, Shares] : Blocks.find(&From)->second.Phis) {
    R.Current = Phi;
    S.forEachLane([&] {
      R.give(Phi->getIncomingValueForBlock(Blocks.find(&To)->second.Prepared), Shares[S.Lane]);
    });
  }
  R.flush();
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
std::pair<BranchInst *, size_t> ReverseBuilder::separate(MutableArrayRef<BasicBlock *> Sources,
                                                         const BasicBlock &Block) const {
  BasicBlock *Dominator = Sources.front();
  for (BasicBlock *Source : Sources)
    Dominator = Dominators.findNearestCommonDominator(Dominator, Source);
  auto *Branch = dyn_cast<BranchInst>(Dominator->getTerminator());
  if (!Branch || !Branch->isConditional() ||
      Loops.getLoopFor(Dominator) != Loops.getLoopFor(&Block))
    return {};
  const auto IsBehind = [&](unsigned Arm) {
    return [&, Next = Branch->getSuccessor(Arm)](BasicBlock *Source) {
      return Source == Dominator ? Next == &Block
                                 : Dominators.dominates(BasicBlockEdge(Dominator, Next), Source);
    };
  };
  const size_t Count = partition(Sources, IsBehind(0)) - Sources.begin();
  if (Count == 0 || Count == Sources.size() || !all_of(Sources.drop_front(Count), IsBehind(1)))
    return {};
  return {Branch, Count};
}

bool ReverseBuilder::branchesTell(MutableArrayRef<BasicBlock *> Sources,
                                  const BasicBlock &Block) const {
  if (Sources.size() == 1)
    return true;
  const auto [Branch, Count] = separate(Sources, Block);
  return Branch && branchesTell(Sources.take_front(Count), Block) &&
         branchesTell(Sources.drop_front(Count), Block);
}

/// A block that repeats the branches by which control came to `Block` from one of `Sources`.
BasicBlock *ReverseBuilder::retrace(MutableArrayRef<BasicBlock *> Sources, BasicBlock &Block) {
  if (Sources.size() == 1)
    return edgeBack(Block, *Sources.front());
  const auto [Branch, Count] = separate(Sources, Block);
  BasicBlock *Test = Tape.createBlockLike(*B.GetInsertBlock());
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
  if (Sources.size() <= MostRetracedSources && branchesTell(Sources, Block)) {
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

void ReverseBuilder::endIteration(const Loop &L) {
  Gathered.endIteration(preparedLoop(L));
  BasicBlock *Again = edgeBack(*L.getHeader(), *L.getLoopLatch()), *Done = Tape.createBlock(&L);
  Tape.repeatLoop(B, L, Again, Done);
  // Unrolling gains little where each turn adds to memory, and a short loop pays for its remainder.
  SmallVector<StringRef, 2> Hints = {"llvm.loop.unroll.runtime.disable"};
  if (getBooleanLoopAttribute(&L, MixedLoopHint))
    Hints.push_back(MixedLoopHint);
  // Either branch may be the latch's once the blocks are merged.
  if (MDNode *Node = L.isInnermost() ? createLoopID(B.getContext(), Hints) : nullptr)
    for (BasicBlock *Block : {B.GetInsertBlock(), Again})
      Block->getTerminator()->setMetadata(LLVMContext::MD_loop, Node);
  B.SetInsertPoint(Done);
  Gathered.leaveLoop(preparedLoop(L));
  B.CreateBr(edgeBack(*L.getHeader(), *L.getLoopPreheader()));
}

void ReverseBuilder::connect(BasicBlock &Block) {
  const Reversed &Own = Blocks.find(&Block)->second;
  B.SetInsertPoint(Own.Block);
  if (Block.isEntryBlock())
    return buildExit();
  if (Loops.isLoopHeader(&Block))
    return endIteration(*Loops.getLoopFor(&Block));
  if (Tape.startsBranch(Block))
    Tape.leaveBranch(B, Block);
  BasicBlock *Dominator = Dominators.getNode(&Block)->getIDom()->getBlock();
  if (Own.Phis.empty() && isIdleSince(Block, *Dominator))
    return jumpBack(Block, Dominator);
  choosePredecessor(Block);
}

void ReverseBuilder::connectBlocks(BasicBlock &Last) {
  for (const auto &[Block, Own] : Blocks)
    for (const Loop *L = Loops.getLoopFor(Block); L && Own.HasWork; L = L->getParentLoop())
      BusyLoops.insert(L);
  jumpBack(Last, &Last);
  while (!Unconnected.empty())
    connect(*Unconnected.pop_back_val());
}
void ReverseBuilder::buildExit() {
  SmallVector<Value *> Adjoints;
  S.forEachLane([&] {
    for (const unsigned Position : S.Derived.Active)
      Adjoints.push_back(R.take(*S.Prepared.getArg(Position)));
  });
  B.CreateRet(createStruct(B, Adjoints));
}

void ReverseBuilder::build(raw_ostream *Plans) {
  const ArrayRef<BasicBlock *> Order = S.Info.Program.blocks(S.Prepared);
  BasicBlock *Entry = Tape.createBlock(nullptr), *Last = nullptr;
  B.SetInsertPoint(Entry);
  checkStack(S, B, S.Derived.Reverse->getArg(0));
  for (Handler &Each : S.Derivatives.handlers())
    if (!R.Sums)
      R.Sums = Each.createAccumulators(S, B);
  if (!R.Sums)
    R.Sums = std::make_unique<Accumulators>();
  for (const Loop *L : PreparedLoops.getLoopsInPreorder())
    if (S.Info.Program.isLive(*L->getHeader()))
      if (const auto Stencils = findStencils(*L, S.Info, S.Derivatives.Analyses);
          !Stencils.empty() && Tape.ascend(forwardLoop(*L)))
        Gathered.add(*L, Stencils);
  for (BasicBlock *Block : reverse(Order)) {
    auto *Forward = cast<BasicBlock>(S.primal(Block));
    Reversed &Into = Blocks[Forward];
    Into.Prepared = Block;
    Into.Block = Tape.createBlockFor(*Forward);
    buildBlock(Into);
    Into.HasWork |= Tape.startsBranch(*Forward);
    if (isa<ReturnInst>(Block->getTerminator()))
      Last = Forward;
  }
  const bool HasWork =
      any_of(make_second_range(Blocks), [](const Reversed &R) { return R.HasWork; });
  B.SetInsertPoint(Entry);
  if (HasWork)
    connectBlocks(*Last);
  else
    buildExit();
  for (const Reversed &Each : make_second_range(Blocks))
    if (!Each.IsReached)
      Each.Block->eraseFromParent();

  R.initializeVariables([this](const BasicBlock &Block) { return Tape.isInLoop(Block); });
  for (const Loop *L : PreparedLoops.getLoopsInPreorder())
    if (L->isInnermost() && S.Info.Program.isLive(*L->getHeader()) && iterationsCommute(*L, S.Info))
      Tape.allowAnyOrder(forwardLoop(*L));

  S.Derived.FrameBytes = Tape.resolve(Plans);
  R.promoteVariables();
  S.Derived.IsBuilt = true;
  S.Derivatives.Analyses.invalidate(*S.Derived.Forward, PreservedAnalyses::none());
  if (!HasWork && S.Derived.Reverse->use_empty() && S.Derived.Active.empty())
    std::exchange(S.Derived.Reverse, nullptr)->eraseFromParent();
}

void ligase::buildReverseSweep(ForwardSweep &S, raw_ostream *Plans) {
  ReverseBuilder(S).build(Plans);
}
