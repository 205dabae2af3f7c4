#include "Emit/ReverseBuilder.h"
#include "Analysis/Sums.h"
#include "Emit/Bits.h"
#include "Emit/Checks.h"
#include "Emit/Linear.h"
#include "Emit/Moves.h"
#include "Emit/MpiBuilder.h"
#include "Emit/RoutineBuilder.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace ligase;

ReverseBuilder::ReverseBuilder(Sweep &S)
    : S(S), Activity(S.Info.Activity), B(S.Prepared.getContext()) {
  B.setFastMathFlags(derivativeFlags());
}

/// Bytes of no known type cannot be added up. If they matter, their store is refused.
bool ReverseBuilder::hasAdjoint(const Value &V) const {
  return Activity.isActive(&V) &&
         (!V.getType()->isIntOrIntVectorTy() || (S.Info.Types.contentOf(V) != Content::Unknown &&
                                                 V.getType()->getPrimitiveSizeInBits() >= 32));
}

AllocaInst *ReverseBuilder::variableOf(Adjoint Of) {
  AllocaInst *&Variable = Variables[Of];
  if (!Variable)
    Variable = createEntrySlot(B, Of.first->getType());
  return Variable;
}

Value *ReverseBuilder::add(const Value &Of, Value *X, Value *Y) {
  if (Value *Sum = addDerivatives(S, B, Of, X, Y))
    return Sum;
  const char *Cause = "the floats in this integer are of no one width; move them through a "
                      "variable of their own type";
  if (!X->getType()->isIntegerTy()) {
    S.refuse(*Current, Cause);
    return X;
  }
  // The integer may only share its memory with floats, and a sum with zero needs no width.
  S.onlyIf(B, B.CreateAnd(B.CreateIsNotNull(X), B.CreateIsNotNull(Y)),
           [&] { S.callTrap(B, S.Shared.Told.trapText(*Current, Cause)); });
  return B.CreateOr(X, Y);
}

void ReverseBuilder::give(Value *V, Value *Share) {
  if (!hasAdjoint(*V))
    return;
  if (const auto [Entry, IsFirst] = Pending.try_emplace({V, S.Lane}, Share); !IsFirst)
    Entry->second = add(*V, Entry->second, Share);
}

/// The whole adjoint of `V`, which is zero again afterwards.
Value *ReverseBuilder::take(Value &V) {
  Constant *Zero = Constant::getNullValue(V.getType());
  Value *Sum = Zero;
  if (const auto Found = Pending.find({&V, S.Lane}); Found != Pending.end())
    std::swap(Sum, Found->second);
  const auto *Defined = dyn_cast<Instruction>(&V);
  const bool CrossesBlocks = !Defined || any_of(V.users(), [&](const User *By) {
    return isa<PHINode>(By) || cast<Instruction>(By)->getParent() != Defined->getParent();
  });
  if (!CrossesBlocks)
    return Sum;
  Sum = add(V, B.CreateLoad(V.getType(), variableOf({&V, S.Lane})), Sum);
  B.CreateStore(Zero, variableOf({&V, S.Lane}));
  return Sum;
}

void ReverseBuilder::flush() {
  for (const auto &[Of, Share] : Pending)
    if (const auto *Fixed = dyn_cast<Constant>(Share); !Fixed || !Fixed->isNullValue())
      B.CreateStore(add(*Of.first, B.CreateLoad(Share->getType(), variableOf(Of)), Share),
                    variableOf(Of));
  Pending.clear();
}

/// x = *p;  *dp += dx
void ReverseBuilder::buildLoad(LoadInst &Load) {
  Value *Address = Load.getPointerOperand(), *Share = take(Load);
  if (Sums->checkUntyped(Load, Share))
    return;
  Value *Own = Sums->of(Load);
  Value *Shadow = Own ? Own : S.shadow(Address);
  S.onlyIf(B, S.hasShadowNow(B, Address), [&] {
    Value *Old = S.Shared.Groups.tag(S.loadShadow(B, Load.getType(), Shadow), Load);
    Value *Sum = add(Load, Old, Share);
    // Adding zero to an address would erase it where denormals are flushed.
    if (S.Info.Types.isWord(Load) && !S.Shared.isNested())
      Sum = fromWords(
          B, B.CreateSelect(B.CreateIsNull(toWords(B, Share)), toWords(B, Old), toWords(B, Sum)),
          Load.getType());
    S.Shared.Groups.tag(S.storeShadow(B, Sum, Shadow), Load);
  });
}

/// Adds to `Seed` what the thread has in its accumulator `Own`, if it has one.
Value *ReverseBuilder::withOwn(const Value &Of, Value *Seed, Value *Own, Value *HasShadow) {
  if (!Own)
    return Seed;
  // Constant memory has none, but can be read itself.
  Value *Safe =
      B.CreateSelect(HasShadow, Own, S.shadow(Current->getOperand(isa<StoreInst>(Current))));
  return add(Of, Seed, S.loadShadow(B, Of.getType(), Safe));
}

/// *p += x;  dx += *dp
void ReverseBuilder::buildAtomicSum(AtomicRMWInst &Sum) {
  Value *Address = Sum.getPointerOperand(), *Term = Sum.getValOperand();
  if (!hasAdjoint(*Term) || !Activity.isActiveMemory(Address))
    return;
  Value *Own = Sums->of(Sum), *HasShadow = S.hasShadowNow(B, Address);
  Value *Seed = withOwn(*Term, S.loadShadow(B, Term->getType(), S.shadow(Address)), Own, HasShadow);
  Seed = B.CreateSelect(HasShadow, Seed, Constant::getNullValue(Term->getType()));
  give(Term, Sum.getOperation() == AtomicRMWInst::FSub ? B.CreateFNeg(Seed) : Seed);
}

/// *p = x;  dx += *dp, *dp = 0
void ReverseBuilder::buildStore(StoreInst &Store) {
  Value *Address = Store.getPointerOperand(), *Stored = Store.getValueOperand();
  Value *Displaced = S.lane().Displaced.lookup(&Store);
  if (!Displaced && !storesActiveReals(S, Store))
    return;
  if (Activity.isActive(Stored) && !hasAdjoint(*Stored) && Activity.reachesCaller(Address) &&
      Activity.isFromCaller(Stored))
    return refuseUntyped(S, Store);
  Value *Own = Sums->of(Store);
  Value *HasShadow = S.hasShadowNow(B, Address), *Shadow = S.shadow(Address);
  Value *Zero = Constant::getNullValue(Stored->getType()), *Left = Displaced ? Displaced : Zero;
  // A later move may have left the shadow of an address here, half of which is no adjoint.
  if (Stored->getType()->isIntegerTy(32) && !S.Shared.isNested() &&
      !Activity.reachesCaller(Address) && S.Info.Types.at(*Address, 4).All & AddressKind)
    S.onlyIf(B, HasShadow, [&] { S.callRuntime(B, RuntimeFn::ForgetAddress, {Shadow}); });
  Value *Seed = S.Shared.Groups.tag(S.loadShadow(B, Stored->getType(), Shadow), Store);
  Seed = withOwn(*Stored, Seed, Own, HasShadow);
  // The shadow of an address stays, for the caller's sake.
  if (S.Info.Types.isWord(*Stored)) {
    Value *Words = toWords(B, Seed), *None = toWords(B, Zero);
    // A pair of floats may look like an address, but then its memory is the request's own.
    Value *IsAddress =
        holdsAddress(S, B, *Stored,
                     S.Info.Types.realsIn(*Stored)->isDoubleTy() ? isAddressOrZero(B, Words)
                                                                 : B.CreateIsNotNull(None));
    Left = fromWords(B, B.CreateSelect(IsAddress, Words, None), Stored->getType());
    Seed = fromWords(B, B.CreateSelect(IsAddress, None, Words), Stored->getType());
  }
  if (S.Info.Types.mayStoreFragment(Store))
    checkFragment(S, B, Store, B.CreateSelect(HasShadow, Seed, Zero));
  else if (hasAdjoint(*Stored) && S.Info.Types.takesDerivative(Store))
    give(Stored, B.CreateSelect(HasShadow, Seed, Zero));
  S.onlyIf(B, HasShadow, [&] {
    S.Shared.Groups.tag(S.storeShadow(B, Left, Shadow), Store);
    if (Own)
      S.storeShadow(B, Zero, Own);
  });
}

void ReverseBuilder::buildCall(CallBase &Call, const DerivedFunction &Callee) {
  if (!Callee.Reverse)
    return;
  SmallVector<Value *> Operands = S.operandsFor(Call, Callee);
  if (Callee.IsResultActive)
    S.forEachLane([&] {
      Operands.push_back(hasAdjoint(Call) ? take(Call) : Constant::getNullValue(Call.getType()));
    });
  // What the callee does not look at need not be taped for it.
  for (const auto &[Operand, Parameter] : zip(Operands, Callee.Reverse->args()))
    if (Callee.IsBuilt && Parameter.use_empty())
      Operand = PoisonValue::get(Parameter.getType());
  Value *Adjoints = nullptr;
  const auto Emit = [&] { Adjoints = B.CreateCall(Callee.Reverse, Operands); };
  S.Info.Program.preparedCallee(Call) ? Emit() : Sums->aroundRule(Call, Emit);
  S.forEachLane([&] {
    for (const auto [I, Position] : enumerate(Callee.Active))
      give(Call.getArgOperand(Position),
           B.CreateExtractValue(Adjoints, S.Lane * Callee.Active.size() + I));
  });
}

/// Leaves a shadow zero for the allocation that had it before.
void ReverseBuilder::buildAllocation(Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!(Call ? S.Info.Program.meaning(*Call).Is == CallMeaning::Kind::Allocate
             : isa<AllocaInst>(I)) ||
      !Activity.hasShadow(&I) || !S.Shared.Groups.recycledGroupOf(I))
    return;
  if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && isa<Constant>(Slot->getArraySize()))
    B.CreateMemSet(S.shadow(&I), B.getInt8(0), bytesOf(B, *Slot), Align(1));
  else
    S.callRuntime(B, RuntimeFn::ClearSpare, {S.shadow(&I)});
}

void ReverseBuilder::buildInstruction(Instruction &I) {
  if (!isa<InvokeInst>(I))
    buildAllocation(I);
  const auto Give = [this](Value *V, Value *Share) { give(V, Share); };
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return buildStore(*Store);
  if (auto *Move = dyn_cast<MemIntrinsic>(&I))
    return Sums->aroundMove(*Move, [&](Value *Own) { buildMoveAdjoint(S, B, *Move, Own); });
  if (isAtomicSum(I))
    return buildAtomicSum(cast<AtomicRMWInst>(I));
  if (auto *Call = dyn_cast<CallBase>(&I)) {
    if (S.Info.Program.preparedCallee(I))
      return;
    if (S.Info.Program.meaning(*Call).Routine)
      return Sums->aroundRoutine(*Call, [&] {
        RoutineBuilder(S, *Call).buildAdjoint(B, hasAdjoint(I) ? take(I) : nullptr, Give);
      });
  }
  if (isa<ReturnInst>(I) && S.Own.IsResultActive)
    return give(I.getOperand(0), S.Own.Reverse->arg_end() - S.Shared.width() + S.Lane);
  if (!hasAdjoint(I))
    return;
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return buildLoad(*Load);
  Value *Seed = take(I);
  if (Linearization Rule(S, B, I); !Rule.transpose(Seed, Give))
    Rule.refuse(Seed);
}

void ReverseBuilder::buildBlock(Reversed &Into) {
  B.SetInsertPoint(Into.Block);
  for (Instruction &I : reverse(*Into.Prepared)) {
    Current = &I;
    auto *Phi = dyn_cast<PHINode>(&I);
    if (const DerivedFunction *Callee = S.Shared.derivedCallee(I))
      buildCall(cast<CallBase>(I), *Callee);
    else if (S.MpiFrames.contains(&I))
      buildMpiAdjoint(S, B, cast<CallBase>(I));
    else if (Value *Number = S.Events.lookup(&I))
      S.callRuntime(B, RuntimeFn::EventReverse, {S.context(), Number});
    else if (!Phi)
      S.forEachLane([&] { buildInstruction(I); });
    else if (hasAdjoint(I))
      S.forEachLane([&, &Shares = Into.Phis.emplace_back(Phi, SmallVector<Value *, 1>()).second] {
        Shares.push_back(take(I));
      });
  }
  // What an invoke allocates exists only on its normal edge.
  if (BasicBlock *Before = Into.Prepared->getSinglePredecessor())
    if (auto *Invoke = dyn_cast<InvokeInst>(Before->getTerminator());
        Invoke && Invoke->getNormalDest() == Into.Prepared)
      S.forEachLane([&] { buildAllocation(*Invoke); });
  flush();
  Into.HasWork = !Into.Block->empty() || !Into.Phis.empty();
}

void ReverseBuilder::buildExit() {
  SmallVector<Value *> Adjoints;
  S.forEachLane([&] {
    for (const unsigned Position : S.Own.Active)
      Adjoints.push_back(take(*S.Prepared.getArg(Position)));
  });
  B.CreateRet(createStruct(B, Adjoints));
}

/// Sets each variable to zero as late as can be, which keeps its life short: where all
/// its uses have in common, but before any loop. The reverse sweep may enter a loop in
/// mid-iteration, so a block that dominates a use there need not come before it each time.
void ReverseBuilder::initializeVariables() {
  const DominatorTree Tree(*S.Own.Reverse);

  for (AllocaInst *Variable : make_second_range(Variables)) {
    BasicBlock *Start = nullptr;
    for (User *Access : Variable->users())
      if (BasicBlock *At = cast<Instruction>(Access)->getParent(); Tree.isReachableFromEntry(At))
        Start = Start ? Tree.findNearestCommonDominator(Start, At) : At;
    while (Start && Saved->loopOf(*Start))
      Start = Tree.getNode(Start)->getIDom()->getBlock();
    if (Start)
      IRBuilder<>(Start, Start->getFirstNonPHIOrDbgOrAlloca())
          .CreateStore(Constant::getNullValue(Variable->getAllocatedType()), Variable);
  }
}

/// One at a time, at a cost that follows each variable's short life. Left to SROA, each
/// would cost a walk over the rest of the function.
void ReverseBuilder::promoteVariables() {
  for (AllocaInst *Variable : make_second_range(Variables)) {
    const auto Accesses =
        map_to_vector(Variable->users(), [](User *U) { return cast<Instruction>(U); });
    SSAUpdater Values;
    LoadAndStorePromoter(Accesses, Values).run(Accesses);
    Variable->eraseFromParent();
  }
}

void ReverseBuilder::build() {
  const ArrayRef<BasicBlock *> Order = S.Info.Program.blocks(S.Prepared);
  for (BasicBlock *Block : Order)
    Live.insert(cast<BasicBlock>(S.primal(Block)));
  Tape &T = Saved.emplace(S, Live);
  BasicBlock *Entry = T.createBlock(nullptr), *Last = nullptr;
  B.SetInsertPoint(Entry);
  checkStack(S, B, S.Own.Reverse->getArg(0));
  Sums.emplace(S, T, B);
  for (BasicBlock *Block : reverse(Order)) {
    auto *Forward = cast<BasicBlock>(S.primal(Block));
    Reversed &Into = Blocks[Forward];
    Into.Prepared = Block;
    Into.Block = T.createBlockFor(*Forward);
    buildBlock(Into);
    Into.HasWork |= T.startsBranch(*Forward);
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

  initializeVariables();
  for (const Loop *L : S.Shared.Analyses.getResult<LoopAnalysis>(S.Prepared).getLoopsInPreorder())
    if (L->isInnermost() && S.Info.Program.isLive(*L->getHeader()) && iterationsCommute(*L, S.Info))
      T.allowAnyOrder(*T.Loops.getLoopFor(cast<BasicBlock>(S.primal(L->getHeader()))));

  S.Own.FrameBytes = T.resolve();
  promoteVariables();
  S.Own.IsBuilt = true;
  S.Shared.Analyses.invalidate(*S.Own.Forward, PreservedAnalyses::none());
  if (!HasWork && S.Own.Reverse->use_empty() && S.Own.Active.empty())
    std::exchange(S.Own.Reverse, nullptr)->eraseFromParent();
}
