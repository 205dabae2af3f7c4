#include "Strips/Scratch.h"

#include "llvm/Analysis/LoopIterator.h"
#include "llvm/IR/Dominators.h"

using namespace ligase;

/// The test grows with the product of these.
static constexpr size_t MostFills = 16, MostUses = 48;

const SCEV *ligase::sizeOfObject(const LoopMemory &Memory, ObjectId Id, const LoopInfo &Loops,
                                 ScalarEvolution &Evolution) {
  const PreparedProgram &P = Memory.Info.Program;
  auto *Site = dyn_cast_or_null<Instruction>(Memory.Info.PointsTo[Id].Site);
  if (!Site || !Memory.Info.PointsTo[Id].isOwn() || Site->getFunction() != &P.root() ||
      Loops.getLoopFor(Site->getParent()))
    return nullptr;
  Type *Integer = Type::getInt64Ty(Site->getContext());
  const auto Operand = [&](unsigned Position) {
    return Evolution.getTruncateOrZeroExtend(Evolution.getSCEV(Site->getOperand(Position)),
                                             Integer);
  };
  if (auto *Slot = dyn_cast<AllocaInst>(Site))
    return Evolution.getMulExpr(Evolution.getSizeOfExpr(Integer, Slot->getAllocatedType()),
                                Operand(0));
  const KnownFunction &Allocator = P.meaning(*cast<CallBase>(Site)).Known;
  return Allocator.Count ? Evolution.getMulExpr(Operand(*Allocator.Count), Operand(*Allocator.Size))
                         : Operand(*Allocator.Size);
}

ScratchTest::ScratchTest(const LoopMemory &Memory, FunctionAnalysisManager &Analyses)
    : Memory(Memory), L(Memory.L),
      Loops(Analyses.getResult<LoopAnalysis>(Memory.Info.Program.root())),
      Dominators(Analyses.getResult<DominatorTreeAnalysis>(Memory.Info.Program.root())),
      Evolution(Analyses.getResult<ScalarEvolutionAnalysis>(Memory.Info.Program.root())) {}

bool ScratchTest::isComputable(const SCEV *Invariant) const {
  return Invariant && Evolution.isLoopInvariant(Invariant, &L) &&
         SCEVExpander(LIGASE_EXPANDER_OF(Evolution), "")
             .isSafeToExpandAt(Invariant, L.getLoopPreheader()->getTerminator());
}

std::optional<ScratchTest::Fill> ScratchTest::fillBy(const Touch &Write) const {
  if (!L.contains(Write.By) || !isa<StoreInst, MemIntrinsic>(Write.By))
    return std::nullopt;
  const SCEV *Address = Evolution.getSCEV(Write.Address);
  Fill Found = {Evolution.getPointerBase(Address),
                Evolution.removePointerBase(Address),
                bytesAccessedBy(*Write.By, Evolution),
                {},
                Write.By->getNextNode()};
  BasicBlock *Through = Write.By->getParent();
  while (!Evolution.isLoopInvariant(Found.First, &L)) {
    const Loop *Around = Loops.getLoopFor(Through);
    const SCEV *Count = liveExitCount(*Around, Memory.Info.Program, Evolution);
    if (Around == &L || !isComputable(Count))
      return std::nullopt;
    const SCEV *Stride = Evolution.getZero(Count->getType());
    if (const auto *Moves = dyn_cast<SCEVAddRecExpr>(Found.First);
        Moves && Moves->getLoop() == Around)
      Stride = Moves->getStepRecurrence(Evolution), Found.First = Moves->getStart();
    if (!isComputable(Stride) || !Evolution.isLoopInvariant(Found.First, Around))
      return std::nullopt;
    BasicBlock *Exit = liveExitsOf(*Around, Memory.Info.Program).front();
    // The last iteration gets as far as its test.
    if (Exit->getSinglePredecessor() == Around->getLoopLatch() ||
        Dominators.dominates(Through, Exit))
      Count = Evolution.getAddExpr(Count, Evolution.getOne(Count->getType()));
    Found.Dimensions.push_back({Around, Stride, Count, std::exchange(Through, Exit)});
    Found.DoneBy = &Exit->front();
    if (Loops.getLoopFor(Exit) != Around->getParentLoop())
      return std::nullopt;
  }
  return all_of(ArrayRef{Found.Base, Found.First, Found.Bytes},
                [this](const SCEV *Each) { return isComputable(Each); })
             ? std::optional(Found)
             : std::nullopt;
}

bool ScratchTest::followsOwnStore(const Touch &Read, ArrayRef<Touch> All) const {
  return isa<LoadInst>(Read.By) && L.contains(Read.By) && any_of(All, [&](const Touch &Write) {
           return isa<StoreInst>(Write.By) && L.contains(Write.By) &&
                  Loops.getLoopFor(Write.By->getParent())->contains(Read.By) &&
                  Dominators.dominates(Write.By, Read.By) &&
                  Evolution.getSCEV(Write.Address) == Evolution.getSCEV(Read.Address) &&
                  getLoadStoreType(Write.By) == getLoadStoreType(Read.By);
         });
}

/// A read stays within its object, whatever its index.
std::optional<LoopRanges::Range> ScratchTest::rangeOf(const Touch &Read, ObjectId Id) const {
  if (L.contains(Read.By))
    if (const auto Range = LoopRanges(Evolution, L).through(*Read.By, *Read.Address))
      return Range;
  const SCEV *Size = sizeOfObject(Memory, Id, Loops, Evolution);
  if (!isComputable(Size))
    return std::nullopt;
  return LoopRanges::Range{Evolution.getSCEV(Memory.Info.PointsTo[Id].Site),
                           Evolution.getZero(Size->getType()), Size};
}

/// The instruction itself if it is the root's, and otherwise the root's calls that reach it.
SmallVector<Instruction *> ScratchTest::placesOf(Instruction &Read) const {
  if (L.contains(&Read))
    return {&Read};
  SmallVector<Instruction *> Places;
  SmallSetVector<Function *, 4> Callers;
  Callers.insert(Read.getFunction());
  for (size_t Next = 0; Next < Callers.size(); ++Next)
    for (User *By : Callers[Next]->users())
      if (auto *Call = dyn_cast<CallBase>(By))
        L.contains(Call) ? Places.push_back(Call) : void(Callers.insert(Call->getFunction()));
  return Places;
}

std::optional<ScratchTest> ScratchTest::find(const LoopMemory &Memory, ObjectId Id,
                                             FunctionAnalysisManager &Analyses) {
  ScratchTest Found(Memory, Analyses);
  const SmallVector<Touch> All = Memory.touchesOf(Id);
  if (All.size() > 2 * MostUses)
    return std::nullopt;
  for (const Touch &Each : All) {
    if (Each.Writes) {
      if (const std::optional<Fill> Filled = Found.fillBy(Each);
          Filled && Found.Fills.size() < MostFills)
        Found.Fills.push_back(*Filled);
    } else if (!Found.followsOwnStore(Each, All)) {
      const std::optional<LoopRanges::Range> Bytes = Found.rangeOf(Each, Id);
      if (!Bytes)
        return std::nullopt;
      for (Instruction *Place : Found.placesOf(*Each.By))
        Found.Uses.push_back({*Bytes, Place});
    }
  }
  // A read that is sure to come before every fill carries a value from one iteration to the next.
  const auto ComesFirst = [&](const Use &Each) {
    return Found.Dominators.dominates(Each.By->getParent(), Found.L.getLoopLatch()) &&
           all_of(Found.Fills, [&](const Fill &Filled) {
             return Found.Dominators.dominates(Each.By, Filled.DoneBy);
           });
  };
  if (Found.Uses.size() > MostUses || any_of(Found.Uses, ComesFirst) ||
      (Found.Fills.empty() && !Found.Uses.empty()))
    return std::nullopt;
  return Found;
}

/// A path that takes no back edge passes the fewest fills. What belongs to code that never runs may
/// be poison, so every value is frozen.
class ScratchTest::Emitter {
public:
  explicit Emitter(const ScratchTest &Test)
      : Test(Test), Ranges(Test.Evolution, Test.L), B(Test.L.getLoopPreheader()->getTerminator()) {
    LoopBlocksRPO Blocks(&Test.L);
    Blocks.perform(&Test.Loops);
    Order.assign(Blocks.begin(), Blocks.end());
    IsReached = emitPaths(Test.L, nullptr);
    for (const Fill &Each : Test.Fills)
      Filled.push_back(emitFill(Each));
  }

  Value *emitTest() {
    Value *Holds = B.getTrue();
    SmallDenseSet<std::pair<const SCEV *, const SCEV *>> Followed;
    for (const Use &Each : Test.Uses)
      if (Followed.insert({Each.Bytes.Base, Each.Bytes.Begin}).second)
        Holds = B.CreateAnd(emitUsesFrom(Each.Bytes), Holds);
    return Holds;
  }

private:
  using ByBlock = DenseMap<const BasicBlock *, Value *>;

  Value *emit(const SCEV *Invariant) {
    Value *&Known = Emitted[Invariant];
    if (!Known)
      Known = isa<SCEVConstant>(Invariant) ? Ranges.emit(Invariant)
                                           : B.CreateFreeze(Ranges.emit(Invariant));
    return Known;
  }

  /// Whether control may go on along an edge.
  Value *emitEdge(Value *IsThere, const BasicBlock &From, const BasicBlock &To) {
    const auto *Branch = dyn_cast<BranchInst>(From.getTerminator());
    if (!Branch || !Branch->isConditional() || all_equal(successors(Branch)) ||
        !Test.L.isLoopInvariant(Branch->getCondition()))
      return IsThere;
    Value *Condition = emit(Test.Evolution.getSCEV(Branch->getCondition()));
    return B.CreateAnd(Branch->getSuccessor(0) == &To ? Condition : B.CreateNot(Condition),
                       IsThere);
  }

  /// Whether an iteration of `Of` may get to the end of each of its blocks, without `Avoided`.
  ByBlock emitPaths(const Loop &Of, const BasicBlock *Avoided) {
    ByBlock Found;
    for (const BasicBlock *Block : Order) {
      if (!Of.contains(Block))
        continue;
      Value *IsThere = B.getInt1(Block == Of.getHeader() && Block != Avoided);
      for (const BasicBlock *From : predecessors(Block))
        if (Value *Before = Found.lookup(From); Before && Block != Avoided)
          IsThere = B.CreateOr(emitEdge(Before, *From, *Block), IsThere);
      Found[Block] = IsThere;
    }
    return Found;
  }

  /// The bytes that a fill is sure to write. There are none if it may leave gaps.
  std::pair<Value *, Value *> emitFill(const Fill &Of) {
    Value *Zero = B.getInt64(0), *Begin = emit(Of.First), *Bytes = emit(Of.Bytes);
    Value *End = B.CreateAdd(Begin, Bytes), *Holds = B.getTrue();
    SmallVector<std::pair<Value *, Value *>, 2> StepsAndSpans;
    for (const Dimension &Each : Of.Dimensions) {
      Value *Stride = emit(Each.Stride), *Count = emit(Each.Count);
      Value *Span = B.CreateMul(Stride, B.CreateSub(Count, B.getInt64(1)));
      Value *Falls = B.CreateIsNeg(Stride);
      Begin = B.CreateAdd(Begin, B.CreateSelect(Falls, Span, Zero));
      End = B.CreateAdd(End, B.CreateSelect(Falls, Zero, Span));
      StepsAndSpans.emplace_back(B.CreateSelect(Falls, B.CreateNeg(Stride), Stride),
                                 B.CreateSelect(Falls, B.CreateNeg(Span), Span));
      Value *Skips = emitPaths(*Each.L, Each.Through).lookup(Each.L->getLoopLatch());
      Holds = B.CreateAnd({B.CreateICmpSGT(Count, Zero), B.CreateNot(Skips), Holds});
    }
    const auto IsDense = [&](auto &&Finest) {
      Value *Is = B.getTrue(), *Run = Bytes;
      for (const auto &[Step, Span] : Finest) {
        Is = B.CreateAnd(B.CreateOr(B.CreateICmpSLE(Step, Run), B.CreateIsNull(Span)), Is);
        Run = B.CreateAdd(Run, Span);
      }
      return Is;
    };
    Value *Dense = IsDense(StepsAndSpans);
    if (StepsAndSpans.size() > 1)
      Dense = B.CreateOr(IsDense(reverse(StepsAndSpans)), Dense);
    return {Begin, B.CreateSelect(B.CreateAnd(Holds, Dense), End, Begin)};
  }

  /// The least that the paths into `Block` have filled.
  Value *emitJoin(const BasicBlock &Block, const ByBlock &FilledUpTo) {
    const auto Sources = filter_to_vector(
        predecessors(&Block), [&](const BasicBlock *From) { return FilledUpTo.contains(From); });
    if (all_equal(map_range(Sources, [&](auto *From) { return FilledUpTo.lookup(From); })))
      return FilledUpTo.lookup(Sources.front());
    Value *Least = B.getInt64(INT64_MAX);
    for (const BasicBlock *From : Sources) {
      Value *Own = FilledUpTo.lookup(From);
      Least = B.CreateSelect(
          B.CreateAnd(B.CreateICmpSLT(Own, Least), emitEdge(IsReached.lookup(From), *From, Block)),
          Own, Least);
    }
    return Least;
  }

  /// Tests the reads that begin where `Like` does.
  Value *emitUsesFrom(const LoopRanges::Range &Like) {
    Value *Holds = B.getTrue();
    ByBlock FilledUpTo;
    for (const BasicBlock *Block : Order) {
      Value *UpTo = FilledUpTo.empty() ? emit(Like.Begin) : emitJoin(*Block, FilledUpTo);
      for (const Instruction &I : *Block) {
        for (const auto &[Each, Bytes] : zip(Test.Fills, Filled))
          if (Each.DoneBy == &I && areSameBlock(Each.Base, Like.Base))
            UpTo = B.CreateSelect(B.CreateAnd(B.CreateICmpSLE(Bytes.first, UpTo),
                                              B.CreateICmpSLT(UpTo, Bytes.second)),
                                  Bytes.second, UpTo);
        for (const Use &Each : Test.Uses)
          if (Each.By == &I && Each.Bytes.Base == Like.Base && Each.Bytes.Begin == Like.Begin)
            Holds = B.CreateAnd(B.CreateOr(B.CreateICmpSLE(emit(Each.Bytes.End), UpTo),
                                           B.CreateNot(IsReached.lookup(Block))),
                                Holds);
      }
      FilledUpTo[Block] = UpTo;
    }
    return Holds;
  }

  /// A pointer that may also be null is not, if something is written through it.
  bool areSameBlock(const SCEV *Written, const SCEV *Read) const {
    const auto *Pointer = dyn_cast<SCEVUnknown>(Written), *Other = dyn_cast<SCEVUnknown>(Read);
    if (Written == Read || !Pointer || !Other)
      return Written == Read;
    SmallSetVector<const Value *, 4> Choices;
    Choices.insert(Pointer->getValue());
    for (size_t Next = 0; Next < Choices.size(); ++Next)
      if (const auto *Phi = dyn_cast<PHINode>(Choices[Next]))
        Choices.insert(Phi->incoming_values().begin(), Phi->incoming_values().end());
    const auto *Made = dyn_cast<Instruction>(Other->getValue());
    return Made && !Test.Loops.getLoopFor(Made->getParent()) &&
           all_of(Choices, [&](const Value *Each) {
             return isa<PHINode, ConstantPointerNull>(Each) || Each == Made;
           });
  }

  const ScratchTest &Test;
  LoopRanges Ranges;
  IRBuilder<> B;
  SmallVector<BasicBlock *> Order;
  DenseMap<const SCEV *, Value *> Emitted;
  ByBlock IsReached;
  SmallVector<std::pair<Value *, Value *>> Filled;
};

Value *ScratchTest::emit() const {
  return Uses.empty() ? ConstantInt::getTrue(L.getHeader()->getContext())
                      : Emitter(*this).emitTest();
}
