// Keeps in registers the floats that one iteration of a loop and the next both access.
//
// The optimiser leaves them in memory where pointers may alias. Then a factor that never
// changes is taped in each iteration, and each iteration's adjoint waits for the shadow
// that the one before has stored, which cannot vectorise. Three patterns are rewritten:
//
//   y[i] += a[i] * x[j]        x[j] is loaded before the loop;
//   y[j] += a[i] * x[i]        y[j] is loaded before it and stored after it;
//   y[i] = x[i] - x[i - 1]     x[i - 1] is the x[i] of the iteration before.
//
// Where only the addresses can tell that this is right, a test of them chooses
// between the new loop and a copy of the old.
#include "Prepare/Registers.h"
#include "Library/Calls.h"
#include "Support/Ranges.h"
#include "Support/Versions.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

#include <list>

using namespace ligase;

/// These bound the time spent on one loop, at compile time and on entry.
static constexpr size_t MostAccesses = 64, MostInstructions = 400, MostTests = 12;

namespace {

/// The accesses of a loop to one sequence of addresses, in the order in which they run.
struct Stream {
  const SCEV *Address;
  SmallVector<Instruction *, 2> Accesses;
  bool IsStored = false;
  /// All are of one type of float, and run in every iteration.
  bool IsRegular = true;

  Instruction &first() const { return *Accesses.front(); }
};

class Rewrite {
public:
  Rewrite(Loop &L, DominatorTree &Dominators, LoopInfo &Loops)
      : L(L), Dominators(Dominators), Loops(Loops) {}

  /// Finds what can be kept, and emits the test. Control flow stays as it is.
  bool plan(ScalarEvolution &Evolution);
  void apply();

private:
  bool findStreams(ScalarEvolution &Evolution);
  bool isolate(const Stream &Kept, LoopRanges &Ranges);
  Value *onEntry(Value *V);
  bool isKnownOnEntry(const Value *V, unsigned Depth = 0) const;
  void keepFixed(const Stream &Kept);

  Loop &L;
  DominatorTree &Dominators;
  LoopInfo &Loops;
  SmallVector<Stream, 0> Streams;
  /// By position in `Streams`: those at a fixed address, and those one step behind another.
  SmallVector<size_t> Fixed;
  SmallVector<std::pair<size_t, size_t>> Trailing;
  SmallSetVector<std::pair<const Stream *, const Stream *>, 4> Tested;
  Value *AreApart = nullptr;
};

} // namespace

/// False if the loop does anything else to memory, or may be left in mid-iteration.
bool Rewrite::findStreams(ScalarEvolution &Evolution) {
  if (!canKeepCopy(L) || L.getExitingBlock() != L.getLoopLatch() || !L.getExitBlock())
    return false;
  SmallVector<BasicBlock *> Blocks(L.blocks());
  sort(Blocks, [&](BasicBlock *A, BasicBlock *B) {
    return Dominators.getNode(A)->getLevel() < Dominators.getNode(B)->getLevel();
  });
  size_t Accesses = 0, Instructions = 0;
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block) {
      if (++Instructions > MostInstructions || !isGuaranteedToTransferExecutionToSuccessor(&I) ||
          isa<AllocaInst>(I))
        return false;
      if (const auto *Call = dyn_cast<CallBase>(&I)) {
        if (!CallMeaning::of(*Call).Math &&
            !(isa<IntrinsicInst>(I) &&
              (Call->doesNotAccessMemory() || Call->onlyAccessesInaccessibleMemory())))
          return false;
        continue;
      }
      if (!I.mayReadOrWriteMemory())
        continue;
      if (!isa<LoadInst, StoreInst>(I) || I.isAtomic() || I.isVolatile() ||
          ++Accesses > MostAccesses)
        return false;
      const SCEV *Address = Evolution.getSCEV(getLoadStorePointerOperand(&I));
      Type *Ty = getLoadStoreType(&I);
      auto *Found = find_if(Streams, [&](const Stream &Each) {
        return Each.Address == Address && getLoadStoreType(&Each.first()) == Ty;
      });
      Stream &Same = Found == Streams.end() ? Streams.emplace_back(Stream{Address, {}}) : *Found;
      Same.Accesses.push_back(&I);
      Same.IsStored |= isa<StoreInst>(I);
      Same.IsRegular &= Ty->isFPOrFPVectorTy() && Dominators.dominates(Block, L.getLoopLatch());
    }
  return true;
}

static bool areDistinctObjects(const Stream &A, const Stream &B) {
  const Value *X = getUnderlyingObject(getLoadStorePointerOperand(&A.first()));
  const Value *Y = getUnderlyingObject(getLoadStorePointerOperand(&B.first()));
  const auto IsNewerThan = [](const Value *Local, const Value *Other) {
    return isIdentifiedFunctionLocal(Local) && isa<Argument>(Other);
  };
  return X != Y && ((isIdentifiedObject(X) && isIdentifiedObject(Y)) || IsNewerThan(X, Y) ||
                    IsNewerThan(Y, X));
}

/// Arranges that no other access of the loop conflicts with `Kept`, if it can.
bool Rewrite::isolate(const Stream &Kept, LoopRanges &Ranges) {
  auto Tests = Tested;
  for (const Stream &Other : Streams) {
    if (&Other == &Kept || !(Kept.IsStored || Other.IsStored) || areDistinctObjects(Kept, Other))
      continue;
    const auto Own = Ranges.of(Kept.first()), Others = Ranges.of(Other.first());
    if (!Own || !Others)
      return false;
    if (const std::optional<bool> Apart = Ranges.areApart(*Own, *Others); !Apart)
      Tests.insert({std::min(&Kept, &Other), std::max(&Kept, &Other)});
    else if (!*Apart)
      return false;
  }
  if (Tests.size() > MostTests)
    return false;
  Tested = std::move(Tests);
  return true;
}

bool Rewrite::isKnownOnEntry(const Value *V, unsigned Depth) const {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || !L.contains(I))
    return true;
  if (isa<PHINode>(I))
    return I->getParent() == L.getHeader();
  return Depth < MaxAnalysisRecursionDepth && isa<GetElementPtrInst, CastInst, BinaryOperator>(I) &&
         all_of(
             I->operand_values(),
             [&](const Value *Operand) { return isKnownOnEntry(Operand, Depth + 1); });
}

/// Computes before the loop what `V` is in the first iteration. The program's own
/// arithmetic tells the analyses more about an address than an equivalent would.
Value *Rewrite::onEntry(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !L.contains(I))
    return V;
  if (auto *Phi = dyn_cast<PHINode>(I))
    return Phi->getIncomingValueForBlock(L.getLoopPreheader());
  Instruction *Copy = I->clone();
  for (Use &Operand : Copy->operands())
    Operand = onEntry(Operand);
  Copy->insertBefore(L.getLoopPreheader()->getTerminator()->getIterator());
  return Copy;
}

bool Rewrite::plan(ScalarEvolution &Evolution) {
  if (!findStreams(Evolution))
    return false;
  LoopRanges Ranges(Evolution, L);
  for (const auto [Position, Each] : enumerate(Streams)) {
    if (!Each.IsRegular || !isKnownOnEntry(getLoadStorePointerOperand(&Each.first())))
      continue;
    if (Evolution.isLoopInvariant(Each.Address, &L)) {
      if (isolate(Each, Ranges))
        Fixed.push_back(Position);
      continue;
    }
    const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Each.Address);
    if (Each.IsStored || !Sequence || !Sequence->isAffine())
      continue;
    const auto *Leader = find_if(Streams, [&](const Stream &Other) {
      return Other.Address == Sequence->getPostIncExpr(Evolution) && Other.IsRegular &&
             !Other.IsStored && Other.first().getType() == Each.first().getType();
    });
    if (Leader != Streams.end() && isolate(Each, Ranges))
      Trailing.emplace_back(Position, Leader - Streams.begin());
  }
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  for (const auto &[X, Y] : Tested) {
    Value *Apart = Ranges.emitApart(*Ranges.of(X->first()), *Ranges.of(Y->first()));
    AreApart = AreApart ? B.CreateAnd(AreApart, Apart) : Apart;
  }
  return !Fixed.empty() || !Trailing.empty();
}

void Rewrite::keepFixed(const Stream &Kept) {
  Value *Address = onEntry(getLoadStorePointerOperand(&Kept.first()));
  Value *Now = isa<LoadInst>(Kept.first()) ? onEntry(&Kept.first()) : nullptr;
  PHINode *Carried = nullptr;
  if (Now && Kept.IsStored) {
    Carried = PHINode::Create(Now->getType(), 2, "", L.getHeader()->begin());
    Carried->addIncoming(std::exchange(Now, Carried), L.getLoopPreheader());
  }
  Instruction *Final = nullptr;
  for (Instruction *Access : Kept.Accesses) {
    if (auto *Store = dyn_cast<StoreInst>(Access)) {
      Now = Store->getValueOperand();
      if (Instruction *Earlier = std::exchange(Final, Store))
        Earlier->eraseFromParent();
    } else {
      Access->replaceAllUsesWith(Now);
      Access->eraseFromParent();
    }
  }
  if (!Final)
    return;
  if (Carried)
    Carried->addIncoming(Now, L.getLoopLatch());
  Final->setOperand(StoreInst::getPointerOperandIndex(), Address);
  Final->moveBefore(*L.getExitBlock(), L.getExitBlock()->getFirstInsertionPt());
}

void Rewrite::apply() {
  if (AreApart)
    keepCopy(L, AreApart, Dominators, Loops);
  // A leader may itself trail another, so no load goes until all have been used.
  SmallVector<PHINode *> Carried;
  for (const auto &[Behind, Ahead] : Trailing) {
    Instruction &Load = Streams[Behind].first();
    Carried.push_back(PHINode::Create(Load.getType(), 2, "", L.getHeader()->begin()));
    Carried.back()->addIncoming(onEntry(&Load), L.getLoopPreheader());
    Carried.back()->addIncoming(&Streams[Ahead].first(), L.getLoopLatch());
  }
  for (const auto &[Pair, Phi] : zip(Trailing, Carried))
    for (Instruction *Load : Streams[Pair.first].Accesses) {
      Load->replaceAllUsesWith(Phi);
      Load->eraseFromParent();
    }
  for (const size_t Position : Fixed)
    keepFixed(Streams[Position]);
}

bool ligase::keepInRegisters(Function &F, FunctionAnalysisManager &Analyses) {
  LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  std::list<Rewrite> Planned;
  for (Loop *L : Loops.getLoopsInPreorder())
    if (L->isInnermost() &&
        !Planned.emplace_back(*L, Analyses.getResult<DominatorTreeAnalysis>(F), Loops)
             .plan(Analyses.getResult<ScalarEvolutionAnalysis>(F)))
      Planned.pop_back();
  for (Rewrite &Each : Planned)
    Each.apply();
  return !Planned.empty();
}
