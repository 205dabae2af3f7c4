#include "Emit/ReverseSweep.h"
#include "Emit/Arithmetic.h"
#include "Emit/Words.h"

#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace ligase;

ReverseSweep::ReverseSweep(ForwardSweep &S) : S(S), B(S.Prepared.getContext()) {
  B.setFastMathFlags(derivativeFlags());
}

/// Bytes of no known type cannot be added up. If they matter, their store is refused.
bool ReverseSweep::hasAdjoint(const Value &V) const {
  return S.Info.Activity.isActive(&V) &&
         (!V.getType()->isIntOrIntVectorTy() || (S.Info.Types.contentOf(V) != Content::Unknown &&
                                                 V.getType()->getPrimitiveSizeInBits() >= 32));
}

AllocaInst *ReverseSweep::variableOf(Adjoint Of) {
  AllocaInst *&Variable = Variables[Of];
  if (!Variable)
    Variable = createEntrySlot(B, Of.first->getType());
  return Variable;
}

Value *ReverseSweep::add(const Value &Of, Value *X, Value *Y) {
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
           [&] { S.callTrap(B, S.Diagnostics.trapText(*Current, Cause)); });
  return B.CreateOr(X, Y);
}

void ReverseSweep::addToShadow(LoadInst &Load, Value *Share, int64_t Offset) {
  Value *Address = Load.getPointerOperand(), *Accumulator = Sums->accumulatorOf(Load);
  Value *Shadow = Accumulator ? Accumulator : S.shadow(Address);
  if (Offset != 0)
    Shadow = B.CreatePtrAdd(Shadow, B.getInt64(Offset));
  S.onlyIf(B, S.hasShadowNow(B, Address), [&] {
    if (Sums->adds(Load, Shadow, Share))
      return;
    Value *Old = S.Derivatives.Groups.tag(S.loadShadow(B, Load.getType(), Shadow), Load);
    Value *Sum = add(Load, Old, Share);
    // Adding zero to an address would erase it where denormals are flushed.
    if (S.Info.Types.isWord(Load) && !S.isNested())
      Sum = fromWords(
          B, B.CreateSelect(B.CreateIsNull(toWords(B, Share)), toWords(B, Old), toWords(B, Sum)),
          Load.getType());
    S.Derivatives.Groups.tag(S.storeShadow(B, Sum, Shadow), Load);
  });
}

void ReverseSweep::give(Value *V, Value *Share) {
  if (!hasAdjoint(*V))
    return;
  if (const auto [Entry, IsFirst] = Pending.try_emplace({V, S.Lane}, Share); !IsFirst)
    Entry->second = add(*V, Entry->second, Share);
}

Value *ReverseSweep::take(Value &V) {
  Constant *Zero = Constant::getNullValue(V.getType());
  Value *Sum = Zero;
  if (const auto Found = Pending.find({&V, S.Lane}); Found != Pending.end())
    std::swap(Sum, Found->second);
  const auto *Defined = dyn_cast<Instruction>(&V);
  const bool CrossesBlocks = !Defined || any_of(V.users(), [&](const User *By) {
    return isa<PHINode>(By) || cast<Instruction>(By)->getParent() != Defined->getParent();
  });
  if (CrossesBlocks || S.Info.Infinities.isWatchedFromAfar(V)) {
    Sum = add(V, B.CreateLoad(V.getType(), variableOf({&V, S.Lane})), Sum);
    B.CreateStore(Zero, variableOf({&V, S.Lane}));
  }
  S.noteForPacking(V, Sum);
  return Sum;
}

void ReverseSweep::flush() {
  for (const auto &[Of, Share] : Pending)
    if (const auto *Fixed = dyn_cast<Constant>(Share); !Fixed || !Fixed->isNullValue())
      B.CreateStore(add(*Of.first, B.CreateLoad(Share->getType(), variableOf(Of)), Share),
                    variableOf(Of));
  Pending.clear();
}

void ReverseSweep::buildCall(CallBase &Call, const DerivedFunction &Callee) {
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
  Value *Adjoints = B.CreateCall(Callee.Reverse, Operands);
  S.forEachLane([&] {
    for (const auto [I, Position] : enumerate(Callee.Active))
      give(Call.getArgOperand(Position),
           B.CreateExtractValue(Adjoints, S.Lane * Callee.Active.size() + I));
  });
}

/// Sets each variable to zero as late as can be, which keeps its life short: where all
/// its uses have in common, but before any loop. The reverse sweep may enter a loop in
/// mid-iteration, so a block that dominates a use there need not come before it each time.
void ReverseSweep::initializeVariables(function_ref<bool(const BasicBlock &)> IsInLoop) {
  const DominatorTree Tree(*S.Derived.Reverse);

  for (AllocaInst *Variable : make_second_range(Variables)) {
    BasicBlock *Start = nullptr;
    for (User *Access : Variable->users())
      if (BasicBlock *At = cast<Instruction>(Access)->getParent(); Tree.isReachableFromEntry(At))
        Start = Start ? Tree.findNearestCommonDominator(Start, At) : At;
    while (Start && IsInLoop(*Start))
      Start = Tree.getNode(Start)->getIDom()->getBlock();
    if (Start)
      IRBuilder<>(Start, Start->getFirstNonPHIOrDbgOrAlloca())
          .CreateStore(Constant::getNullValue(Variable->getAllocatedType()), Variable);
  }
}

/// One at a time, at a cost that follows each variable's short life. Left to SROA, each
/// would cost a walk over the rest of the function.
void ReverseSweep::promoteVariables() {
  for (AllocaInst *Variable : make_second_range(Variables)) {
    const auto Accesses =
        map_to_vector(Variable->users(), [](User *U) { return cast<Instruction>(U); });
    SSAUpdater Values;
    LoadAndStorePromoter(Accesses, Values).run(Accesses);
    Variable->eraseFromParent();
  }
}
