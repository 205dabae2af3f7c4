#include "Handlers/Threads/InnerSums.h"
#include "Prepare/Normalize.h"
#include "Support/Ranges.h"
#include "Support/RunConditions.h"

#include "Interface.h"

#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ligase;

bool ligase::canSumAtomically(const Type &Real, uint64_t Bytes) {
  return !Real.isX86_FP80Ty() && has_single_bit(Bytes) &&
         Bytes * 8 >= Real.getPrimitiveSizeInBits();
}

/// The floats of type `Real` in so many bytes.
static Type *realsIn(Type &Real, uint64_t Bytes) {
  const uint64_t Count = Bytes * 8 / Real.getPrimitiveSizeInBits();
  return Count == 1 ? &Real : FixedVectorType::get(&Real, Count);
}

Instruction &ligase::createInnerSum(IRBuilderBase &B, Value *Shadow, Value *Share, Type &Real,
                                    unsigned Group) {
  const uint64_t Bytes = B.GetInsertBlock()->getDataLayout().getTypeStoreSize(Share->getType());
  Instruction *Sum =
      B.CreateAtomicRMW(AtomicRMWInst::FAdd, Shadow, B.CreateBitCast(Share, realsIn(Real, Bytes)),
                        Align(4), AtomicOrdering::Monotonic);
  Sum->setMetadata(InnerSumMetadata,
                   MDNode::get(B.getContext(), ConstantAsMetadata::get(B.getInt32(Group))));
  return *Sum;
}

Instruction &ligase::callOnSums(DerivativeSet &Derivatives, IRBuilderBase &B, RuntimeFn Callee,
                                ArrayRef<Value *> Operands, std::optional<unsigned> Group) {
  CallInst *Call = Derivatives.Runtime.call(B, Callee, Operands);
  Call->addFnAttr(Attribute::WillReturn);
  if (Derivatives.isNested())
    Call->addFnAttr(
        Attribute::get(B.getContext(), InnerSumAttribute, Group ? std::to_string(*Group) : ""));
  return *Call;
}

void ligase::takeOverCallOnSums(ForwardSweep &S, CallBase &Call) {
  auto &Primal = *cast<CallBase>(S.primal(&Call));
  Primal.setArgOperand(0, S.context());
  if (!callsRuntime(Call, RuntimeFn::Settle))
    return;
  IRBuilder<> B(&Primal);
  Value *Address = Call.getArgOperand(1);
  S.forEachLane([&] {
    S.onlyIf(B, S.hasShadowNow(B, Address), [&] {
      cast<CallBase>(B.Insert(Primal.clone()))->setArgOperand(1, S.shadow(Address));
    });
  });
}

namespace {

/// A sum, or a `Settle` that has a group.
struct SharedAccess {
  static std::optional<SharedAccess> decode(Instruction &I);

  /// Puts plain code on the accumulator `Own` in its place.
  void lower(Value *Own) const;

  Instruction *At;
  Value *Address;
  uint64_t Bytes;
  unsigned Group;
};

} // namespace

std::optional<SharedAccess> SharedAccess::decode(Instruction &I) {
  if (!concernsInnerSums(I))
    return std::nullopt;
  if (auto *Sum = dyn_cast<AtomicRMWInst>(&I))
    return SharedAccess{
        &I, Sum->getPointerOperand(), accessedBytes(I),
        unsigned(mdconst::extract<ConstantInt>(I.getMetadata(InnerSumMetadata)->getOperand(0))
                     ->getZExtValue())};
  unsigned Group = 0;
  if (cast<CallInst>(I).getFnAttr(InnerSumAttribute).getValueAsString().getAsInteger(10, Group))
    return std::nullopt;
  return SharedAccess{&I, I.getOperand(1), cast<ConstantInt>(I.getOperand(2))->getZExtValue(),
                      Group};
}

void SharedAccess::lower(Value *Own) const {
  IRBuilder<> B(At);
  B.setFastMathFlags(derivativeFlags());
  Type *Real = rt::bytesInGroup(Group) == sizeof(float) ? B.getFloatTy() : B.getDoubleTy();
  Type *Ty = realsIn(*Real, Bytes);
  Value *Sum = B.CreateAlignedLoad(Ty, Own, Align(4)), *Zero = Constant::getNullValue(Ty);
  if (isa<AtomicRMWInst>(At)) {
    B.CreateAlignedStore(B.CreateFAdd(Sum, At->getOperand(1)), Own, Align(4));
  } else {
    // Adding zero to the shadow of an address would erase it where denormals are flushed.
    Value *Old = B.CreateAlignedLoad(Ty, Address, Align(4));
    B.CreateAlignedStore(B.CreateSelect(B.CreateFCmpOEQ(Sum, Zero), Old, B.CreateFAdd(Old, Sum)),
                         Address, Align(4));
    B.CreateAlignedStore(Zero, Own, Align(4));
  }
  At->eraseFromParent();
}

namespace {

/// Accesses whose claims are made together, at one place.
struct ClaimedAccesses {
  Instruction *Before;
  SmallVector<SharedAccess, 4> Accesses;
  SmallVector<Claim, 4> Claims;
};

} // namespace

/// Any other claim in the loop could move what was claimed before it, so it is all or none.
static std::optional<ClaimedAccesses> claimBeforeLoop(Loop &L, ScalarEvolution &Evolution,
                                                      const DominatorTree &Dominators) {
  ClaimedAccesses Made = {L.getLoopPreheader()->getTerminator(), {}, {}};
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (const std::optional<SharedAccess> Access = SharedAccess::decode(I))
        Made.Accesses.push_back(*Access);
      else if (Call && !isa<IntrinsicInst>(Call) && !CallMeaning::of(*Call).Math)
        return std::nullopt;
    }
  if (Made.Accesses.empty() || Made.Accesses.size() > rt::MostClaims || !L.getExitingBlock() ||
      !Evolution.hasLoopInvariantBackedgeTakenCount(&L))
    return std::nullopt;

  LoopRanges Ranges(Evolution, L);
  IRBuilder<> B(Made.Before);
  SmallVector<std::pair<LoopRanges::Range, RunConditions>> Found;
  for (const SharedAccess &Each : Made.Accesses) {
    const SCEV *Address = Evolution.getSCEV(Each.Address);
    const std::optional<int64_t> Stride =
        Evolution.isLoopInvariant(Address, &L) ? 0 : strideOf(Address, L, Evolution);
    const auto Span = Ranges.of(*Each.Address, Evolution.getConstant(B.getInt64Ty(), Each.Bytes));
    const auto Runs =
        RunConditions().within(L, *Each.At->getParent(), *L.getExitingBlock(), Dominators);
    if (!Stride || *Stride % int64_t(rt::bytesInGroup(Each.Group)) != 0 || !Span || !Runs)
      return std::nullopt;
    Found.emplace_back(*Span, *Runs);
  }
  for (const auto &[Each, Extent] : zip(Made.Accesses, Found)) {
    Value *Begin = B.CreateFreeze(Ranges.emitBegin(Extent.first));
    Made.Claims.push_back(
        {Begin, B.CreateSelect(Extent.second.emit(B), Ranges.emitEnd(Extent.first), Begin),
         Each.Group});
  }
  return Made;
}

/// Moves the tests of shadows out of the loop, with all else that guards its code and never
/// changes.
static void hoistConditions(const Loop &L) {
  bool HasChanged = false;
  for (BasicBlock *Block : L.blocks())
    if (auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
        Branch && Branch->isConditional())
      L.makeLoopInvariant(Branch->getCondition(), HasChanged);
}

void ligase::moveSumsToAccumulators(Function &Sweep, ClaimBuilder &Claimer,
                                    FunctionAnalysisManager &Analyses) {
  if (none_of(instructions(Sweep), concernsInnerSums))
    return;
  simplifyLoops(Sweep, Analyses);
  const auto Innermost =
      filter_to_vector(Analyses.getResult<LoopAnalysis>(Sweep).getLoopsInPreorder(),
                       [](const Loop *L) { return L->isInnermost() && L->isLoopSimplifyForm(); });
  for (const Loop *L : Innermost)
    hoistConditions(*L);
  SmallVector<ClaimedAccesses, 0> All;
  DenseSet<const Instruction *> IsClaimed;
  for (Loop *L : Innermost)
    if (auto Made = claimBeforeLoop(*L, Analyses.getResult<ScalarEvolutionAnalysis>(Sweep),
                                    Analyses.getResult<DominatorTreeAnalysis>(Sweep)))
      for (const SharedAccess &Each : All.emplace_back(std::move(*Made)).Accesses)
        IsClaimed.insert(Each.At);
  for (Instruction *I : instructionsOf<Instruction>(Sweep))
    if (const auto Access = IsClaimed.contains(I) ? std::nullopt : SharedAccess::decode(*I)) {
      IRBuilder<> B(I);
      Value *End = B.CreatePtrAdd(Access->Address, B.getInt64(Access->Bytes));
      All.push_back({I, {*Access}, {{Access->Address, End, Access->Group}}});
    }

  Analyses.invalidate(Sweep, PreservedAnalyses::none());
  for (const ClaimedAccesses &Each : All) {
    IRBuilder<> B(Each.Before);
    const auto OnlyIf = [&](Value *Condition, function_ref<void()> Emit) {
      B.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, Each.Before, /*Unreachable=*/false));
      Emit();
      B.SetInsertPoint(Each.Before);
    };
    const SmallVector<Value *> Owns = Claimer.claim(B, Sweep.getArg(0), Each.Claims, OnlyIf);
    for (const auto &[Access, Claimed, Own] : zip(Each.Accesses, Each.Claims, Owns)) {
      B.SetInsertPoint(Access.At);
      Access.lower(Claimed.shifted(B, Access.Address, Own));
    }
  }
}
