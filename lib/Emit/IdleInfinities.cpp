#include "Emit/IdleInfinities.h"
#include "Emit/Arithmetic.h"

using namespace ligase;

/// Whether `I` may have a pole that a later power undoes.
static bool mayBeUndone(const ForwardSweep &S, const Instruction &I) {
  return S.Info.Infinities.feedsPower(I) && growthOf(S.Info.Program, I) == Growth::Power;
}

/// False where the operand at `Position` is at such a pole, and null if it never is. A quotient has
/// its pole where the divisor is 0. The functions have theirs at 0 or below it, by their first
/// operand.
static Value *offPole(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position) {
  const bool IsQuotient = I.getOpcode() == Instruction::FDiv;
  if (!mayBeUndone(S, I) || Position != (IsQuotient ? 1 : 0))
    return nullptr;
  Value *Operand = S.primal(I.getOperand(Position));
  return B.CreateFCmp(IsQuotient ? FCmpInst::FCMP_UNE : FCmpInst::FCMP_UGT, Operand,
                      Constant::getNullValue(Operand->getType()));
}

static Value *createZeroTest(IRBuilderBase &B, Value *V) {
  return B.CreateFCmpOEQ(V, Constant::getNullValue(V->getType()));
}

static Value *zeroIf(IRBuilderBase &B, Value *Condition, Value *Term) {
  return B.CreateSelect(Condition, Constant::getNullValue(Term->getType()), Term);
}

/// Whether `I` is exactly at a pole. The common ones are told by the operand, which is taped
/// anyway.
static Value *createPoleTest(ForwardSweep &S, IRBuilderBase &B, Instruction &I) {
  if (isa<PHINode>(I))
    return B.createIsFPClass(S.primal(&I), fcInf | fcNan);
  if (I.getOpcode() == Instruction::FDiv)
    return createZeroTest(B, S.primal(I.getOperand(1)));
  Value *Operand = S.primal(I.getOperand(0));
  const StringRef Name = S.Info.Program.meaning(cast<CallBase>(I)).Math->Name;
  if (Name.starts_with("log"))
    return B.CreateFCmpOEQ(Operand, ConstantFP::get(I.getType(), Name == "log1p" ? -1 : 0));
  return B.CreateAnd({B.createIsFPClass(S.primal(&I), fcInf), B.createIsFPClass(Operand, fcFinite),
                      B.CreateFCmpOLE(Operand, ConstantFP::get(I.getType(), 1))});
}

/// Whether `I` is exactly at a cusp.
static Value *createCuspTest(ForwardSweep &S, IRBuilderBase &B, Instruction &I) {
  const StringRef Name = S.Info.Program.meaning(cast<CallBase>(I)).Math->Name;
  Value *Operand = S.primal(I.getOperand(0)), *One = ConstantFP::get(I.getType(), 1);
  if (Name == "cbrt")
    return createZeroTest(B, Operand);
  if (Name != "pow")
    return B.CreateFCmpOEQ(B.CreateUnaryIntrinsic(Intrinsic::fabs, Operand), One);
  Value *Exponent = S.primal(I.getOperand(1));
  return B.CreateAnd({createZeroTest(B, Operand), B.CreateFCmpOLT(Exponent, One),
                      B.CreateFCmpOGT(Exponent, Constant::getNullValue(I.getType()))});
}

/// Whether a product or a choice has dropped its operand `Gate`.
static Value *createDropTest(ForwardSweep &S, IRBuilderBase &B, const Use &Gate) {
  auto &By = *cast<Instruction>(Gate.getUser());
  if (growthOf(S.Info.Program, By) == Growth::Product)
    return createZeroTest(B, S.primal(By.getOperand(1 - Gate.getOperandNo())));
  if (!isa<SelectInst>(By))
    return B.CreateFCmpUNE(S.primal(&By), S.primal(Gate));
  Value *Condition = S.primal(By.getOperand(0));
  return Gate.getOperandNo() == 1 ? B.CreateNot(Condition) : Condition;
}

/// The tangent of an infinity does no harm until the value is finite again. A function that levels
/// off drops it then. A power cannot, so it is dropped ahead of one, wherever the value would stay
/// infinite if the operand moved. A logarithm that moves off its pole gives NaN, which is kept.
static Value *scaleTangent(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                           Value *Seed, function_ref<Value *(Value *)> Scale) {
  const InfinityInfo &Infinities = S.Info.Infinities;
  const Growth Is = growthOf(S.Info.Program, I);
  const bool IsQuotient = I.getOpcode() == Instruction::FDiv;
  const bool Drops = Infinities.dropsOwnTangent(I);
  Value *Term = Scale(Is == Growth::Levelling ? ConstantFP::get(Seed->getType(), 1) : Seed);
  if (!Term || (!Drops && (IsQuotient || Is == Growth::Product)))
    return Term;
  if (IsQuotient && Position == 0)
    return zeroIf(B, createZeroTest(B, S.primal(I.getOperand(1))), Term);
  Value *IsIdle = createZeroTest(B, Is == Growth::Levelling ? Term : Seed);
  if (Is == Growth::Levelling) {
    if (Infinities.followsLogarithm(I))
      IsIdle = B.CreateAnd(IsIdle, B.CreateFCmpORD(Seed, Seed));
    // With the choice before it, the product can be fused with a sum that follows.
    Term = B.CreateFMul(zeroIf(B, IsIdle, Seed), Term);
  }
  if (Drops) {
    Value *StaysInfinite =
        B.CreateAnd(B.createIsFPClass(S.primal(&I), fcInf), B.createIsFPClass(Seed, fcFinite));
    Value *IsOffPole = offPole(S, B, I, Position);
    Term = zeroIf(B, IsOffPole ? B.CreateAnd(StaysInfinite, IsOffPole) : StaysInfinite, Term);
  }
  if (isLogarithm(S.Info.Program, I) && (Infinities.feedsPower(I) || Infinities.feedsLevelling(I)))
    Term = B.CreateSelect(createPoleTest(S, B, I), ConstantFP::getNaN(I.getType()), Term);
  return Is == Growth::Levelling ? Term : zeroIf(B, IsIdle, Term);
}

/// `Term`, or zero where the slope is, whatever the seed was. That of a quotient by its divisor is
/// zero with the quotient.
static Value *zeroIfFlat(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                         Value *Term, function_ref<Value *(Value *)> Scale) {
  if (I.getOpcode() == Instruction::FDiv)
    return Position == 0 ? Term : zeroIf(B, createZeroTest(B, S.primal(&I)), Term);
  return zeroIf(B, createZeroTest(B, Scale(ConstantFP::get(Term->getType(), 1))), Term);
}

Value *ligase::scaleUnlessIdle(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                               Value *Seed, bool IsStrongZero,
                               function_ref<Value *(Value *)> Scale) {
  const bool IsSteep = S.Info.Infinities.isSteep(I);
  Value *Term =
      IsSteep && !S.isReverse() ? scaleTangent(S, B, I, Position, Seed, Scale) : Scale(Seed);
  if (!Term || Term == Seed)
    return Term;
  if (S.Info.Infinities.feedsWatchedLogarithm(I))
    Term = zeroIfFlat(S, B, I, Position, Term, Scale);
  if (IsStrongZero)
    return keepZero(S, B, Seed, Term);
  // In reverse mode the seed tells, since whatever makes an infinity finite has the slope 0.
  return IsSteep && S.isReverse() ? keepZero(S, B, Seed, Term, offPole(S, B, I, Position)) : Term;
}

/// Whether the branch `I` went to `Successor`. Null if that is not worth asking.
static Value *createEdgeTest(ForwardSweep &S, IRBuilderBase &B, Instruction &I,
                             const BasicBlock *Successor) {
  const auto *Branch = dyn_cast<BranchInst>(&I);
  if (!Successor || !Branch || !Branch->isConditional() || all_equal(successors(Branch)))
    return nullptr;
  Value *Condition = S.primal(Branch->getCondition());
  return Branch->getSuccessor(0) == Successor ? Condition : B.CreateNot(Condition);
}

/// A relay's variables are NaN if it has been undone: so far, and in the run that was reversed
/// last.
static constexpr unsigned UndoneSoFar = 1, UndoneInAll = 2;

void ligase::finishRelay(ReverseSweep &R, PHINode &Phi) {
  if (!R.S.Info.Infinities.isRelay(Phi))
    return;
  R.S.forEachLane([&] {
    AllocaInst *SoFar = R.otherVariable(Phi, UndoneSoFar);
    R.B.CreateStore(R.B.CreateLoad(Phi.getType(), SoFar), R.otherVariable(Phi, UndoneInAll));
    R.B.CreateStore(Constant::getNullValue(Phi.getType()), SoFar);
  });
}

/// A relay keeps its share apart from its adjoint, which would spoil the other terms of a sum too.
static void spoil(ReverseSweep &R, const PoleWatch &Watch, Value *Share) {
  IRBuilderBase &B = R.B;
  if (PHINode *Relay = Watch.Relay)
    Share = zeroIf(
        B, createZeroTest(B, B.CreateLoad(Relay->getType(), R.otherVariable(*Relay, UndoneInAll))),
        Share);
  if (!isa<PHINode>(Watch.Pole))
    return R.give(Watch.Pole, Share);
  AllocaInst *SoFar = R.otherVariable(*Watch.Pole, UndoneSoFar);
  B.CreateStore(B.CreateFAdd(B.CreateLoad(Share->getType(), SoFar), Share), SoFar);
}

void ligase::spoilUndonePoles(ReverseSweep &R, Instruction &I) {
  ForwardSweep &S = R.S;
  IRBuilderBase &B = R.B;
  for (const PoleWatch &Watch : S.Info.Infinities.watchesAt(I)) {
    Type *Ty = Watch.Pole->getType();
    Value *Zero = Constant::getNullValue(Ty), *Share = ConstantFP::getNaN(Ty);
    if (Watch.Carrier)
      Share = zeroIf(B, B.createIsFPClass(S.primal(Watch.Carrier), fcFinite), Share);
    if (Value *IsTaken = createEdgeTest(S, B, I, Watch.Successor))
      Share = B.CreateSelect(IsTaken, Share, Zero);
    for (const Use *Gate : Watch.Gates.value_or(SmallVector<const Use *, 2>()))
      Share = zeroIf(B, createDropTest(S, B, *Gate), Share);
    Share = B.CreateSelect((Watch.Gates ? createCuspTest : createPoleTest)(S, B, *Watch.Pole),
                           Share, Zero);
    S.forEachLane([&] {
      Value *Seed = Watch.Undoes && R.hasAdjoint(I) ? R.take(I) : nullptr;
      if (Seed)
        R.give(&I, Seed);
      if (Seed || !Watch.Undoes)
        spoil(R, Watch, Seed ? zeroIf(B, createZeroTest(B, Seed), Share) : Share);
    });
  }
}

bool ligase::dropsUnseededTerms(const ForwardSweep &S, const Instruction &I) {
  const bool IsUndoneLogarithm =
      isLogarithm(S.Info.Program, I) && S.Info.Infinities.feedsLevelling(I);
  return S.Info.Infinities.isSteep(I) &&
         !(S.isReverse() && (mayBeUndone(S, I) || IsUndoneLogarithm));
}
