// Sorts out which floats the iterations of an inner loop have in common.
//
// The optimiser leaves a float in memory where pointers may alias. Then a factor that never changes
// is taped in each iteration, and each iteration's adjoint waits for the shadow that the one before
// has stored, which cannot vectorise. So these two are rewritten:
//
//   y[i] += a[i] * x[j]        x[j] is loaded before the loop;
//   y[j] += a[i] * x[i]        y[j] is loaded before it and stored after it.
//
// The neighbours in a stencil go the other way. If the optimiser has kept x[i] for the next
// iteration's x[i - 1], that is loaded again, and the loop gets the `ApartLoopHint`.
//
// Where only the addresses can tell that this is right, a test of them chooses
// between the new loop and a copy of the old.
#include "Prepare/Registers.h"
#include "Library/Calls.h"
#include "Prepare/Form.h"
#include "Support/Ranges.h"
#include "Support/Versions.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

#include <list>

using namespace ligase;

/// These bound the time spent on one loop, at compile time and on entry.
static constexpr size_t MostAccesses = 64, MostInstructions = 400, MostTests = 12;

namespace {

/// The accesses of a loop to one sequence of addresses, in the order in which they run.
struct Stream {
  const SCEV *Address, *Base;
  SmallVector<Instruction *, 2> Accesses;
  bool IsStored = false;
  /// All are of one type of float, and run in every iteration.
  bool IsRegular = true;

  Instruction &first() const { return *Accesses.front(); }
};

class Rewrite {
public:
  Rewrite(Loop &L, DominatorTree &Dominators, LoopInfo &Loops, bool IsRoot)
      : L(L), Dominators(Dominators), Loops(Loops), IsRoot(IsRoot) {}

  /// Finds what can be kept, and emits the test. Control flow stays as it is.
  bool plan(ScalarEvolution &Evolution, bool IsReversed);
  void apply();

private:
  bool findStreams(ScalarEvolution &Evolution);
  bool isolate(const Stream &Kept, LoopRanges &Ranges);
  Value *onEntry(Value *V);
  bool isKnownOnEntry(const Value *V, unsigned Depth = 0) const;
  bool isFreshOnEntry(const LoadInst &Initial) const;
  void findKeptLoads(ScalarEvolution &Evolution);
  bool isStencil(ScalarEvolution &Evolution) const;
  bool isolateStores(LoopRanges &Ranges, ScalarEvolution &Evolution);
  void emitTests(ScalarEvolution &Evolution);
  const Loop &loopToTestBefore(ScalarEvolution &Evolution) const;
  void keepFixed(const Stream &Kept);

  Loop &L;
  DominatorTree &Dominators;
  LoopInfo &Loops;
  const bool IsRoot;
  SmallVector<Stream, 0> Streams;
  /// The positions in `Streams` of those at a fixed address.
  SmallVector<size_t> Fixed;
  /// Each phi that keeps a load for the next iteration, with a load that could take its place.
  SmallMapVector<PHINode *, LoadInst *, 4> Reloads;
  bool AreIterationsApart = false;
  SmallSetVector<std::pair<const Stream *, const Stream *>, 4> Tested;
  Value *AreApart = nullptr;
};

} // namespace

/// False if the loop does anything else to memory, or may be left in mid-iteration.
bool Rewrite::findStreams(ScalarEvolution &Evolution) {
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
      Stream &Same =
          Found == Streams.end()
              ? Streams.emplace_back(Stream{Address, Evolution.getPointerBase(Address), {}})
              : *Found;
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

/// All that is read from one array is tested at once against what is written to another.
using TestKey = std::pair<const void *, const void *>;
static TestKey keyOf(std::pair<const Stream *, const Stream *> Pair) {
  const auto &[Written, Other] = Pair;
  return {Written, Other->IsStored || Other->Base == Written->Base
                       ? static_cast<const void *>(Other)
                       : Other->Base};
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
      Tests.insert(!Other.IsStored || (Kept.IsStored && &Kept < &Other) ? std::pair(&Kept, &Other)
                                                                        : std::pair(&Other, &Kept));
    else if (!*Apart)
      return false;
  }
  if (collect<DenseSet<TestKey>>(map_range(Tests, keyOf)).size() > MostTests)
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

/// Whether nothing is written between a load and the start of the loop.
bool Rewrite::isFreshOnEntry(const LoadInst &Initial) const {
  for (const BasicBlock *Block = L.getLoopPreheader(); Block; Block = Block->getSinglePredecessor())
    for (const Instruction &I : reverse(*Block))
      if (&I == &Initial || I.mayWriteToMemory())
        return &I == &Initial;
  return false;
}

/// The new loads have no users yet. Their addresses go round the loop as the values did.
void Rewrite::findKeptLoads(ScalarEvolution &Evolution) {
  BasicBlock *Header = L.getHeader(), *Preheader = L.getLoopPreheader(), *Latch = L.getLoopLatch();
  for (size_t Known = SIZE_MAX; std::exchange(Known, Reloads.size()) != Reloads.size();)
    for (PHINode &Phi : Header->phis()) {
      Value *Next = Phi.getIncomingValueForBlock(Latch);
      auto *Initial = dyn_cast<LoadInst>(Phi.getIncomingValueForBlock(Preheader));
      auto *Ahead =
          isa<PHINode>(Next) ? Reloads.lookup(cast<PHINode>(Next)) : dyn_cast<LoadInst>(Next);
      if (!Phi.getType()->isFloatingPointTy() || Reloads.contains(&Phi) || !Initial || !Ahead ||
          !Initial->isSimple() || !isFreshOnEntry(*Initial))
        continue;
      const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Ahead->getOperand(0)));
      if (!Sequence || !strideOf(Sequence, L, Evolution) ||
          Evolution.getMinusSCEV(Sequence->getStart(), Sequence->getStepRecurrence(Evolution)) !=
              Evolution.getSCEV(Initial->getOperand(0)))
        continue;
      PHINode *Address = PHINode::Create(Ahead->getPointerOperandType(), 2, "", Header->begin());
      Address->addIncoming(Initial->getOperand(0), Preheader);
      Address->addIncoming(Ahead->getOperand(0), Latch);
      auto *Again = cast<LoadInst>(Ahead->clone());
      Again->setOperand(0, Address);
      Again->setAlignment(std::min(Ahead->getAlign(), Initial->getAlign()));
      Again->dropUnknownNonDebugMetadata({LLVMContext::MD_tbaa});
      Again->insertInto(Header, Header->getFirstInsertionPt());
      Reloads[&Phi] = Again;
    }
}

bool Rewrite::isStencil(ScalarEvolution &Evolution) const {
  const auto IsRead = [](const Stream &Each) { return Each.IsRegular && !Each.IsStored; };
  return any_of(make_filter_range(Streams, IsRead), [&](const Stream &One) {
    return any_of(make_filter_range(ArrayRef(Streams.begin(), &One), IsRead),
                  [&](const Stream &Other) {
                    return leadOf(One.Address, Other.Address, L, Evolution).has_value();
                  });
  });
}

/// Arranges that each iteration alone accesses what it writes, if it can.
bool Rewrite::isolateStores(LoopRanges &Ranges, ScalarEvolution &Evolution) {
  const auto Before = Tested;
  const bool AreAll = all_of(enumerate(Streams), [&](const auto &Each) {
    const Stream &Own = Each.value();
    if (!Own.IsStored || is_contained(Fixed, Each.index()))
      return true;
    const auto Bytes =
        int64_t(Own.first().getDataLayout().getTypeStoreSize(getLoadStoreType(&Own.first())));
    return std::abs(strideOf(Own.Address, L, Evolution).value_or(0)) >= Bytes &&
           isolate(Own, Ranges);
  });
  if (!AreAll)
    Tested = Before;
  return AreAll;
}

/// A short inner loop should not pay for the test each time. But over a whole nest, two parts of
/// one array overlap if their rows interleave, and the parameters of a helper may well be such
/// parts.
const Loop &Rewrite::loopToTestBefore(ScalarEvolution &Evolution) const {
  const auto IsParameter = [](const SCEV *Base) {
    const auto *Leaf = dyn_cast<SCEVUnknown>(Base);
    return Leaf && isa<Argument>(Leaf->getValue());
  };
  const Loop *Outermost = &L;
  for (; Outermost->getParentLoop(); Outermost = Outermost->getParentLoop()) {
    LoopRanges Ranges(Evolution, *Outermost->getParentLoop());
    for (const auto &[X, Y] : Tested)
      if (const auto One = Ranges.of(X->first()), Other = Ranges.of(Y->first());
          !One || !Other || One->Base == Other->Base ||
          (!IsRoot && IsParameter(One->Base) && IsParameter(Other->Base)))
        return *Outermost;
  }
  return *Outermost;
}

void Rewrite::emitTests(ScalarEvolution &Evolution) {
  const Loop &Around = loopToTestBefore(Evolution);
  LoopRanges Ranges(Evolution, Around);
  MapVector<TestKey, std::pair<LoopRanges::Range, LoopRanges::Range>> Hulls;
  for (const auto &Pair : Tested) {
    const LoopRanges::Range Other = *Ranges.of(Pair.second->first());
    auto &Both =
        Hulls.insert({keyOf(Pair), {*Ranges.of(Pair.first->first()), Other}}).first->second;
    Both.second = Ranges.hull(Both.second, Other);
  }
  IRBuilder<> B(Around.getLoopPreheader()->getTerminator());
  for (const auto &[Written, Other] : make_second_range(Hulls)) {
    Value *Apart = Ranges.emitApart(Written, Other);
    AreApart = AreApart ? B.CreateAnd(AreApart, Apart) : Apart;
  }
}

bool Rewrite::plan(ScalarEvolution &Evolution, bool IsReversed) {
  // The sweep of an inner derivative has more accesses than the loop that earned the hint.
  if (getBooleanLoopAttribute(&L, ApartLoopHint))
    addStringMetadataToLoop(&L, ApartLoopHint, 0);
  if (!canKeepCopy(L) || L.getExitingBlock() != L.getLoopLatch() || !L.getExitBlock())
    return false;
  if (IsReversed)
    findKeptLoads(Evolution);
  if (!findStreams(Evolution))
    return false;
  LoopRanges Ranges(Evolution, L);
  for (const auto [Position, Each] : enumerate(Streams))
    if (Each.IsRegular && Evolution.isLoopInvariant(Each.Address, &L) &&
        isKnownOnEntry(getLoadStorePointerOperand(&Each.first())) && isolate(Each, Ranges))
      Fixed.push_back(Position);
  AreIterationsApart = IsReversed && isStencil(Evolution) && isolateStores(Ranges, Evolution);
  if (!Tested.empty())
    emitTests(Evolution);
  return !Fixed.empty() || AreIterationsApart;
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
  for (const size_t Position : Fixed)
    keepFixed(Streams[Position]);
  if (!AreIterationsApart)
    return;
  addStringMetadataToLoop(&L, ApartLoopHint, 1);
  for (const auto &[Phi, Again] : Reloads)
    replaceAndErase(*Phi, Again);
}

bool ligase::keepInRegisters(Function &F, bool IsRoot, bool IsReversed,
                             FunctionAnalysisManager &Analyses) {
  LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  std::list<Rewrite> Planned;
  for (Loop *L : Loops.getLoopsInPreorder())
    if (L->isInnermost() &&
        !Planned.emplace_back(*L, Analyses.getResult<DominatorTreeAnalysis>(F), Loops, IsRoot)
             .plan(Analyses.getResult<ScalarEvolutionAnalysis>(F), IsReversed))
      Planned.pop_back();
  for (Rewrite &Each : Planned)
    Each.apply();
  return !Planned.empty();
}
