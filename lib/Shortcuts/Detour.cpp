#include "Shortcuts/Detour.h"
#include "Library/Calls.h"
#include "Library/WithValue.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

/// `Special`, with the derivative of `General` unless that is a NaN.
static Value *createAgreedValue(IRBuilderBase &B, Value *Special, Value *General) {
  Value *IsNumber = B.CreateFCmpORD(General, General);
  return B.CreateSelect(IsNumber, createWithValue(B, General, Special), Special);
}

Value *ligase::createAgreement(IRBuilderBase &B, Value *Special, Value *General) {
  Value *IsNumber = B.CreateFCmpORD(General, General);
  return B.CreateFreeze(B.CreateOr(IsNumber, B.CreateFCmpUNO(Special, Special)));
}

namespace {

class DetourBuilder {
public:
  DetourBuilder(const SideCopies &Sides, const SideProof &Proof)
      : Sides(Sides), Proof(Proof), F(*Sides.Copy), B(Sides.SpecialEnd) {}

  Detour build(function_ref<void(Function &)> SettleInner,
               function_ref<void(IRBuilderBase &)> Note);

private:
  /// Something that the special side has made, and where it belongs if that is in memory.
  struct Outcome {
    Value *Special;
    StoreInst *Store;
    /// It holds the general side's value, if that gets to its end.
    AllocaInst *General;
  };

  void addOutcome(Value *Special, StoreInst *Store);
  void undoSpecialStores();
  void keepValues(ArrayRef<StoreInst *> Stores);
  void checkPointers();
  void finishGeneralSide();
  Value *reconcile(Value *Special, Value *General);
  void require(Value *Condition);
  LoadInst *loadWhereStored(StoreInst &Store);

  const SideCopies &Sides;
  const SideProof &Proof;
  Function &F;
  IRBuilder<> B;
  SmallVector<Outcome> Outcomes;
  AllocaInst *Agreed = nullptr;
  /// Where the general side gives up, and where all paths end.
  BasicBlock *GiveUp = nullptr, *Last = nullptr;
};

} // namespace

void DetourBuilder::require(Value *Condition) {
  if (Condition->getType()->isVectorTy())
    Condition = B.CreateAndReduce(Condition);
  B.CreateStore(B.CreateAnd(B.CreateLoad(B.getInt1Ty(), Agreed), Condition), Agreed);
}

Value *DetourBuilder::reconcile(Value *Special, Value *General) {
  Type *Ty = Special->getType();
  if (Ty->isFPOrFPVectorTy()) {
    require(createAgreement(B, Special, General));
    return createAgreedValue(B, Special, General);
  }
  if (Ty->isIntOrPtrTy())
    require(B.CreateFreeze(B.CreateICmpEQ(Special, General)));
  for (unsigned I = 0; Ty->isAggregateType() && I < memberCount(Ty); ++I) {
    Value *Member = B.CreateExtractValue(Special, I);
    Special = B.CreateInsertValue(Special, reconcile(Member, B.CreateExtractValue(General, I)), I);
  }
  return Special;
}

LoadInst *DetourBuilder::loadWhereStored(StoreInst &Store) {
  LoadInst *Load = B.CreateAlignedLoad(Store.getValueOperand()->getType(),
                                       Store.getPointerOperand(), Store.getAlign());
  Load->copyMetadata(Store, LLVMContext::MD_tbaa);
  return Load;
}

void DetourBuilder::addOutcome(Value *Special, StoreInst *Store) {
  AllocaInst *General = createEntrySlot(B, Special->getType());
  B.CreateStore(Special, General);
  Outcomes.push_back({Special, Store, General});
}

/// The general side must find memory as the branch did.
void DetourBuilder::undoSpecialStores() {
  SmallVector<std::pair<StoreInst *, Value *>> Overwritten;
  for (Instruction &I : make_range(F.front().begin(), Sides.SpecialEnd->getIterator()))
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      B.SetInsertPoint(Store);
      Overwritten.emplace_back(Store, loadWhereStored(*Store));
    }
  B.SetInsertPoint(Sides.SpecialEnd);
  for (StoreInst *Store : make_first_range(Overwritten))
    addOutcome(loadWhereStored(*Store), Store);
  for (const auto &[Store, Old] : reverse(Overwritten))
    B.Insert(Store->clone())->setOperand(0, Old);
}

void DetourBuilder::keepValues(ArrayRef<StoreInst *> Stores) {
  for (StoreInst *Store : Stores) {
    B.SetInsertPoint(Store);
    Store->setOperand(0, reconcile(loadWhereStored(*Store), Store->getValueOperand()));
  }
}

static bool callsRoutine(const Instruction &I) {
  return isa<CallBase>(I) && CallMeaning::of(cast<CallBase>(I)).Routine;
}

/// As with BLAS, a caller that passes a weight of 0 may pass no array. Each check stands outside
/// the loops that are sure to make the access, so that they keep their trip counts.
void DetourBuilder::checkPointers() {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  SetVector<std::pair<Value *, Instruction *>> Checks;
  for (Instruction &I : instructions(F)) {
    SmallVector<const Value *, 2> Bases;
    if ((isa<LoadInst, StoreInst>(I) || callsRoutine(I)) &&
        Dominators.dominates(Sides.SpecialEnd, &I))
      for (const Value *Operand : I.operand_values())
        if (Operand->getType()->isPointerTy() &&
            (isa<CallBase>(I) || Operand == getLoadStorePointerOperand(&I)))
          getUnderlyingObjects(Operand, Bases);
    for (const Value *Base : Bases) {
      Instruction *At = &I;
      for (const Loop *L = Loops.getLoopFor(I.getParent());
           L && L->isLoopInvariant(Base) && L->getLoopLatch() &&
           Dominators.dominates(At->getParent(), L->getLoopLatch());
           L = L->getParentLoop())
        At = Dominators.getNode(L->getHeader())->getIDom()->getBlock()->getTerminator();
      if (isa<Argument, LoadInst>(Base) && Dominators.dominates(Base, At))
        Checks.insert({const_cast<Value *>(Base), At});
    }
  }
  for (const auto &[Base, At] : Checks) {
    BasicBlock *Before = At->getParent(), *After = Before->splitBasicBlock(At);
    Before->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Before);
    B.CreateCondBr(B.CreateIsNull(Base), GiveUp, After);
  }
}

void DetourBuilder::finishGeneralSide() {
  B.SetInsertPoint(Sides.GeneralEnd);
  ArrayRef<Use> Values(Sides.GeneralEnd->arg_begin(), Sides.GeneralEnd->arg_end());
  for (const Outcome &Each : Outcomes)
    B.CreateStore(Each.Store ? loadWhereStored(*Each.Store) : takeFirst(Values).get(),
                  Each.General);
  B.GetInsertBlock()->getTerminator()->eraseFromParent();
  B.SetInsertPoint(B.GetInsertBlock());
  B.CreateBr(Last);
}

Detour DetourBuilder::build(function_ref<void(Function &)> SettleInner,
                            function_ref<void(IRBuilderBase &)> Note) {
  SmallVector<std::pair<Instruction *, unsigned>> Unproved;
  for (BasicBlock &Block : F)
    for (const auto [Index, To] : enumerate(successors(&Block)))
      if (!Proof.Edges.contains({&Block, To}))
        Unproved.emplace_back(Block.getTerminator(), Index);
  SettleInner(F);

  GiveUp = BasicBlock::Create(F.getContext(), "", &F);
  Last = BasicBlock::Create(F.getContext(), "", &F);
  for (const auto &[Branch, Index] : Unproved) {
    Branch->getSuccessor(Index)->removePredecessor(Branch->getParent(), /*KeepOneInputPHIs=*/true);
    Branch->setSuccessor(Index, GiveUp);
  }
  SmallVector<StoreInst *> Idle = instructionsOf<StoreInst>(F);
  erase_if(Idle, [this](const StoreInst *Store) { return Proof.Shared.contains(Store); });

  Agreed = createEntrySlot(B, B.getInt1Ty());
  B.CreateStore(B.getTrue(), Agreed);
  for (Value *Special : Sides.SpecialEnd->args())
    addOutcome(Special, nullptr);
  undoSpecialStores();
  B.SetInsertPoint(GiveUp);
  require(B.getFalse());
  B.CreateBr(Last);
  B.SetInsertPoint(Last);
  Instruction *Exit = B.CreateUnreachable();
  checkPointers();
  keepValues(Idle);
  finishGeneralSide();

  Detour Made;
  SmallVector<Value *> Members;
  B.SetInsertPoint(Exit);
  for (const auto &[Special, Store, General] : Outcomes) {
    Value *Final = reconcile(Special, B.CreateLoad(Special->getType(), General));
    if (Store)
      B.Insert(Store->clone())->setOperand(0, Final);
    else if (!Made.Results.emplace_back(isa<Instruction>(Final) ? nullptr : Final))
      Members.push_back(Final);
  }
  Value *Returned = Members.empty() ? nullptr : createStruct(B, Members);
  Value *HasAgreed = B.CreateLoad(B.getInt1Ty(), Agreed);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateNot(HasAgreed), Exit, false));
  Note(B);
  ReplaceInstWithInst(Exit, ReturnInst::Create(F.getContext(), Returned));
  Sides.SpecialEnd->eraseFromParent();
  Sides.GeneralEnd->eraseFromParent();

  auto *Signature = FunctionType::get(Returned ? Returned->getType() : B.getVoidTy(),
                                      F.getFunctionType()->params(), false);
  Made.Body = Function::Create(Signature, F.getLinkage(), "", F.getParent());
  Made.Body->copyAttributesFrom(&F);
  Made.Body->takeName(&F);
  Made.Body->stealArgumentListFrom(F);
  Made.Body->splice(Made.Body->end(), &F);
  removeUnreachableBlocks(*Made.Body);
  return Made;
}

Detour Detour::create(const SideCopies &Sides, const SideProof &Proof,
                      function_ref<void(Function &)> SettleInner,
                      function_ref<void(IRBuilderBase &)> Note) {
  return DetourBuilder(Sides, Proof).build(SettleInner, Note);
}

SmallVector<Value *> Detour::call(IRBuilderBase &B, ArrayRef<Value *> Inputs) const {
  Value *Returned = B.CreateCall(Body, Inputs);
  unsigned Member = 0;
  return map_to_vector(Results, [&](Value *Known) {
    const auto *Parameter = dyn_cast_or_null<Argument>(Known);
    return Parameter ? Inputs[Parameter->getArgNo()]
           : Known   ? Known
                     : B.CreateExtractValue(Returned, Member++);
  });
}
