// Atomic sums commute, so their adjoints need no order. Any other atomic operation on a float is
// made a critical section, which the reverse sweep replays in the opposite order. A request that
// starts no threads needs neither: to it, an atomic operation is a load and a store.
#include "Library/Calls.h"
#include "Prepare/Form.h"
#include "Prepare/Threads.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace ligase;
using namespace llvm::PatternMatch;

namespace {

/// How compilers spell an update that the processor lacks:
///
///   do old = phi(first, seen), (seen, done) = cmpxchg(p, old, f(old)) while (!done)
///
/// It cannot stay so. Another thread may change the derivative at `p` and leave its bits.
struct RetryLoop {
  AtomicCmpXchgInst *Exchange;
  PHINode *Old;

  static std::optional<RetryLoop> find(AtomicCmpXchgInst &Exchange) {
    BasicBlock *Block = Exchange.getParent(), *Again = nullptr;
    auto *Old = dyn_cast<PHINode>(Exchange.getCompareOperand());
    const auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    if (!Old || Old->getParent() != Block || !Branch || !Branch->isConditional() ||
        !match(Branch->getCondition(), m_ExtractValue<1>(m_Specific(&Exchange))))
      return std::nullopt;
    Again = Branch->getSuccessor(1);
    const auto *Address = dyn_cast<Instruction>(Exchange.getPointerOperand());
    const bool IsPure = all_of(*Block, [&](const Instruction &I) {
      const auto *Call = dyn_cast<CallBase>(&I);
      return &I == &Exchange || !I.mayWriteToMemory() || (Call && CallMeaning::of(*Call).Math);
    });
    if (Again != Block || !IsPure || (Address && Address->getParent() == Block) ||
        !match(Old->getIncomingValueForBlock(Block), m_ExtractValue<0>(m_Specific(&Exchange))))
      return std::nullopt;
    return RetryLoop{&Exchange, Old};
  }

  /// Leaves a body that runs once and gets `Found` for the old value.
  void dissolve(Value *Found) const {
    BasicBlock *Block = Exchange->getParent();
    IRBuilder<> B(Exchange);
    for (User *By : make_early_inc_range(Exchange->users()))
      if (auto *Part = dyn_cast<ExtractValueInst>(By)) {
        Part->replaceAllUsesWith(Part->getIndices()[0] == 0 ? Found : B.getTrue());
        Part->eraseFromParent();
      }
    const auto Firsts = to_vector_of<WeakVH>(Old->incoming_values());
    Exchange->replaceAllUsesWith(PoisonValue::get(Exchange->getType()));
    Exchange->eraseFromParent();
    Old->replaceAllUsesWith(Found);
    Old->eraseFromParent();
    ConstantFoldTerminator(Block);
    for (Value *First : Firsts)
      if (auto *Load = dyn_cast_or_null<LoadInst>(First); Load && Load->use_empty())
        Load->eraseFromParent();
  }

  /// Makes it one instruction, if it adds or subtracts and nothing asks what was there.
  bool becomeSum() const {
    Value *Term = nullptr, *New = Exchange->getNewValOperand();
    const auto OldFloat = m_OneUse(m_BitCast(m_Specific(Old)));
    const bool Adds = match(New, m_BitCast(m_OneUse(m_c_FAdd(OldFloat, m_Value(Term)))));
    if ((!Adds && !match(New, m_BitCast(m_OneUse(m_FSub(OldFloat, m_Value(Term)))))) ||
        !New->hasOneUse() || !Old->hasNUses(2) || !Term->getType()->isFloatingPointTy() ||
        !Old->getIncomingValueForBlock(Old->getParent())->hasOneUse())
      return false;
    IRBuilder<>(Exchange).CreateAtomicRMW(Adds ? AtomicRMWInst::FAdd : AtomicRMWInst::FSub,
                                          Exchange->getPointerOperand(), Term, Exchange->getAlign(),
                                          Exchange->getMergedOrdering());
    dissolve(PoisonValue::get(Old->getType()));
    RecursivelyDeleteTriviallyDeadInstructions(New);
    return true;
  }
};

} // namespace

bool ligase::isAtomicSum(const Instruction &I) {
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  return Update && Update->use_empty() &&
         is_contained({AtomicRMWInst::FAdd, AtomicRMWInst::FSub}, Update->getOperation());
}

/// Whether `V` is a float, or the bits of one.
static bool isFloatBits(const Value *V) {
  const auto IsCast = [](const Value *Each) {
    const auto *Cast = dyn_cast<BitCastInst>(Each);
    return Cast && (containsFloat(Cast->getSrcTy()) || containsFloat(Cast->getDestTy()));
  };
  return containsFloat(V->getType()) || IsCast(V) ||
         (!isa<Constant>(V) && any_of(V->users(), IsCast));
}

static bool needsSection(Instruction &I) {
  if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    return isFloatBits(Exchange->getNewValOperand());
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return !isAtomicSum(I) && (isFloatBits(&I) || isFloatBits(Update->getValOperand()));
  // What is only copied has no type in sight.
  const Value *Moved = isa<StoreInst>(I) ? I.getOperand(0) : &I;
  const bool IsCopied = isa<StoreInst>(I) ? isa<LoadInst>(Moved)
                                          : !I.use_empty() && all_of(I.users(), IsaPred<StoreInst>);
  return isFloatBits(Moved) || IsCopied;
}

static void enclose(Instruction &First, Instruction &Last) {
  const auto Call = [&](StringRef Name, Instruction *Before) {
    IRBuilder<> B(Before);
    B.CreateCall(First.getModule()->getOrInsertFunction(Name, B.getVoidTy()))->setDoesNotThrow();
  };
  Call("__kmpc_atomic_start", &First);
  Call("__kmpc_atomic_end", Last.getNextNode());
}

static void makeSection(Instruction &I) {
  auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I);
  if (const auto Retry = Exchange && needsSection(I) ? RetryLoop::find(*Exchange) : std::nullopt) {
    IRBuilder<> B(I.getParent(), I.getParent()->getFirstInsertionPt());
    Value *Address = Exchange->getPointerOperand();
    LoadInst *Found = B.CreateAlignedLoad(Retry->Old->getType(), Address, Exchange->getAlign());
    B.SetInsertPoint(&I);
    enclose(*Found,
            *B.CreateAlignedStore(Exchange->getNewValOperand(), Address, Found->getAlign()));
    return Retry->dissolve(Found);
  }
  enclose(I, I);
  if (auto *Load = dyn_cast<LoadInst>(&I))
    Load->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *Store = dyn_cast<StoreInst>(&I))
    Store->setAtomic(AtomicOrdering::NotAtomic);
  else if (!Exchange)
    lowerAtomicRMWInst(cast<AtomicRMWInst>(&I));
}

/// do old = *p, new = f(old) while (!cmpxchg(p, old, new));  *p = new
///
/// Other threads of the program may use the same variable, so the primal stays atomic.
static void makeLoadAndStore(Instruction &I) {
  auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I);
  auto *Update = dyn_cast<AtomicRMWInst>(&I);
  Value *Address = I.getOperand(0), *Given = I.getOperand(I.getNumOperands() - 1);
  const Align Alignment = Update ? Update->getAlign() : Exchange->getAlign();
  const AtomicOrdering Order = Update ? Update->getOrdering() : Exchange->getMergedOrdering();
  const AtomicOrdering ReadOrder = AtomicCmpXchgInst::getStrongestFailureOrdering(Order);
  BasicBlock *Retry = SplitBlock(I.getParent(), &I), *Done = SplitBlock(Retry, &I);
  BasicBlock *Try = BasicBlock::Create(I.getContext(), "", I.getFunction(), Done),
             *Show = BasicBlock::Create(I.getContext(), "", I.getFunction(), Done);
  Retry->getTerminator()->eraseFromParent();

  IRBuilder<> B(Retry);
  B.SetCurrentDebugLocation(I.getDebugLoc());
  LoadInst *Old = B.CreateAlignedLoad(Given->getType(), Address, Alignment);
  Old->setAtomic(ReadOrder);
  Value *New = Update ? buildAtomicRMWValue(Update->getOperation(), B, Old, Given) : Given;
  Value *Matches = Update ? B.getTrue() : B.CreateICmpEQ(Old, Exchange->getCompareOperand());
  Value *Result = Update ? Old : createStruct(B, {Old, Matches});
  Update ? B.CreateBr(Try) : B.CreateCondBr(Matches, Try, Done);

  B.SetInsertPoint(Try);
  const auto Bits = [&](Value *V) {
    return containsFloat(V->getType())
               ? B.CreateBitCast(V, B.getIntNTy(V->getType()->getPrimitiveSizeInBits()))
               : V;
  };
  Instruction *Real =
      B.CreateAtomicCmpXchg(Address, Bits(Old), Bits(New), Alignment, Order, ReadOrder);
  B.CreateCondBr(B.CreateExtractValue(Real, 1), Show, Retry);
  B.SetInsertPoint(Show);
  for (Instruction *Each :
       {Real, static_cast<Instruction *>(B.CreateAlignedStore(New, Address, Alignment))})
    Each->setMetadata(ExchangeMetadata, MDNode::get(I.getContext(), {}));
  B.CreateBr(Done);
  I.replaceAllUsesWith(Result);
  I.eraseFromParent();
}

/// Arithmetic on a whole word may move an address, or change its tag.
static bool mayNeedShadow(const Instruction &I) {
  const auto *Update = dyn_cast<AtomicRMWInst>(&I);
  return Update ? !isAtomicSum(I) && (Update->getOperation() == AtomicRMWInst::Xchg ||
                                      containsFloat(I.getType()) || I.getType()->isIntegerTy(64))
                : isa<AtomicCmpXchgInst>(I) && !I.hasMetadata(ExchangeMetadata);
}

void ligase::lowerAtomics(ArrayRef<Function *> Functions) {
  SmallVector<WeakVH> Atomics;
  for (Function *F : Functions) {
    for (AtomicCmpXchgInst *Exchange : instructionsOf<AtomicCmpXchgInst>(*F))
      if (const auto Retry = RetryLoop::find(*Exchange))
        Retry->becomeSum();
    for (Instruction &I : instructions(*F))
      if (I.isAtomic() && !isa<FenceInst>(I) && !I.hasMetadata(ExchangeMetadata) &&
          !concernsInnerSums(I))
        Atomics.emplace_back(&I);
  }
  // The lock is libomp's.
  if (Functions.front()->getParent()->getModuleFlag("openmp") &&
      any_of(Atomics, [](Value *I) { return needsSection(*cast<Instruction>(I)); })) {
    // A loop takes its first load with it.
    partition(Atomics, [](Value *I) { return isa<AtomicCmpXchgInst>(I); });
    for (Value *I : Atomics)
      if (I)
        makeSection(*cast<Instruction>(I));
  }
  for (Value *Remaining : Atomics)
    if (auto *I = cast_or_null<Instruction>(Remaining);
        I && mayNeedShadow(*I) && !I->getFunction()->hasFnAttribute(ParallelAttribute))
      makeLoadAndStore(*I);
}

void ligase::finishAtomics(Function &F) {
  for (StoreInst *Shown : instructionsOf<StoreInst>(F))
    if (Shown->hasMetadata(ExchangeMetadata))
      Shown->eraseFromParent();
}
