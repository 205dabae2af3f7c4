#include "Emit/Linear.h"
#include "Emit/Arithmetic.h"
#include "Emit/Bits.h"
#include "Emit/Dependences.h"
#include "Emit/IdleInfinities.h"
#include "Emit/KinkRules.h"
#include "Emit/Partials.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;

/// The lanes of a vector that the program does not use may be poison, which no test can find.
Value *Linearization::primal(unsigned Position) const {
  Value *V = S.primal(I.getOperand(Position));
  return S.isNested() && V->getType()->isVectorTy() && !isGuaranteedNotToBeUndefOrPoison(V)
             ? B.CreateFreeze(V)
             : V;
}

/// Whether `I` is how an inner derivative's rule makes a NaN of something that has no derivative.
static bool spoils(const Instruction &I) {
  return any_of(I.operand_values(), [](const Value *Factor) {
    const auto *Call =
        dyn_cast<CallBase>(isa<FPTruncInst>(Factor) ? cast<User>(Factor)->getOperand(0) : Factor);
    return Call && callsRuntime(*Call, RuntimeFn::NotANumber);
  });
}

Linearization::Linearization(ForwardSweep &S, IRBuilderBase &B, Instruction &I)
    : S(S), B(B), I(I),
      Math(isa<CallBase>(I) ? S.Info.Program.meaning(cast<CallBase>(I)).Math : nullptr),
      IsStrongZero(S.Info.Program.Req.IsStrongZero ||
                   (S.isReverse() && (S.Info.Certainty.mayGoUnused(I) || spoils(I))) ||
                   (Math && Math->IsComplex && dropsUnseededTerms(S, I))) {
  for (const Use &Operand : I.operands())
    if (S.Info.Activity.isActive(Operand))
      Inputs.push_back(Operand.getOperandNo());
}

/// The optimiser reads the integer of a union from the low bits of its double, before it knows
/// which of the two is there. Those bits carry their part of a tangent, but no adjoint.
bool Linearization::takesLowBits() const {
  Type *Lane = S.Info.Types.realsIn(I);
  return isa<TruncInst>(I) && !(Lane && Lane->isFloatTy());
}

void Linearization::refuse(Value *Seed) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (Call && S.Info.Program.meaning(*Call).Is == CallMeaning::Kind::Unknown)
    return;
  const std::string Cause = (Call ? "the intrinsic '" + sourceName(*calleeOf(*Call))
                                  : std::string("the instruction '") + I.getOpcodeName()) +
                            "' has no derivative" +
                            (containsFloat(I.getType()) ? "" : " on the bits of an active float") +
                            "; write it with floating-point arithmetic";
  const bool ChecksOverflow = isa<WithOverflowInst>(I);
  if ((!I.getType()->isIntOrIntVectorTy() && !ChecksOverflow) ||
      (!takesLowBits() &&
       any_of(I.operand_values(), [](const Value *V) { return floatBehind(*V); })))
    return S.refuse(I, Cause);
  // The integer may only share its memory with floats. Then it has no derivative to lose.
  if (Seed && ChecksOverflow)
    Seed = B.CreateExtractValue(Seed, 0);
  for (const unsigned Position : Inputs) {
    const Value &Of = Seed ? I : *I.getOperand(Position);
    S.onlyIf(B, holdsDerivative(S, B, Of, Seed ? Seed : S.tangent(I.getOperand(Position))),
             [&] { S.callTrap(B, S.Diagnostics.trapText(I, Cause)); });
    if (Seed)
      break;
  }
}

/// Whether the instruction is itself a linear map of the operands that can be active.
bool Linearization::isLinear() const {
  if (!S.isReverse() && takesLowBits())
    return true;
  if (isa<TruncInst, ZExtInst>(I) || I.isLogicalShift()) {
    // These must move whole floats.
    Type *Lane = S.Info.Types.realsIn(*I.getOperand(0));
    const auto IsWhole = [&](uint64_t Bits) { return Bits % Lane->getPrimitiveSizeInBits() == 0; };
    return Lane && IsWhole(I.getType()->getScalarSizeInBits()) &&
           (!I.isShift() || match(I.getOperand(1), PatternMatch::m_CheckedInt([&](const APInt &By) {
                                    return IsWhole(By.getLimitedValue());
                                  })));
  }
  if (isa<InsertElementInst, ExtractElementInst>(I) && Inputs.back() == I.getNumOperands() - 1)
    return false;
  const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I);
  return isa<SelectInst, FreezeInst, UnaryOperator, FPExtInst, FPTruncInst, BitCastInst,
             PtrToIntInst, IntToPtrInst, ShuffleVectorInst, InsertElementInst, ExtractElementInst,
             InsertValueInst, ExtractValueInst>(I) ||
         I.getOpcode() == Instruction::FAdd || I.getOpcode() == Instruction::FSub ||
         (Intrinsic && is_contained({Intrinsic::vector_reduce_fadd, Intrinsic::vector_reverse},
                                    Intrinsic->getIntrinsicID()));
}

/// The positions that take tangents when a linear instruction is repeated on them.
static bool isData(const Instruction &I, unsigned Position) {
  if (isa<SelectInst>(I))
    return Position > 0;
  return !(isa<InsertElementInst, ExtractElementInst, CallBase>(I) || I.isShift()) ||
         Position + 1 < I.getNumOperands();
}

/// Each lane of the operand gets the sum of the lanes that it went to.
Value *Linearization::transposeShuffle(unsigned Position, Value *Seed) {
  const Value &Source = *I.getOperand(Position);
  const int Width = int(cast<FixedVectorType>(Source.getType())->getNumElements());
  const ArrayRef<int> Mask = cast<ShuffleVectorInst>(I).getShuffleMask();
  SmallVector<SmallVector<int>> Rounds;
  SmallVector<size_t> Uses(Width);
  for (const auto [To, From] : enumerate(Mask)) {
    const int Lane = From - int(Position) * Width;
    if (From < 0 || Lane < 0 || Lane >= Width)
      continue;
    if (Uses[Lane] == Rounds.size())
      Rounds.emplace_back(Width, int(Mask.size()));
    Rounds[Uses[Lane]++][Lane] = int(To);
  }
  Value *Sum = Constant::getNullValue(Source.getType());
  for (const SmallVector<int> &Round : Rounds)
    if (Sum)
      Sum = addDerivatives(S, B, Source, Sum,
                           B.CreateShuffleVector(Seed, Constant::getNullValue(I.getType()), Round));
  return Sum;
}

Value *Linearization::transposeLinear(unsigned Position, Value *Seed) {
  Type *Ty = I.getOperand(Position)->getType();
  Value *Zero = Constant::getNullValue(Ty);
  const auto ZeroLike = [&](unsigned Other) {
    return Constant::getNullValue(I.getOperand(Other)->getType());
  };
  switch (I.getOpcode()) {
  case Instruction::FSub:
    return Position == 0 ? Seed : B.CreateFNeg(Seed);
  case Instruction::FNeg:
    return B.CreateFNeg(Seed);
  case Instruction::Select:
    return B.CreateSelect(primal(0), Position == 1 ? Seed : Zero, Position == 1 ? Zero : Seed);
  case Instruction::FPExt:
  case Instruction::FPTrunc:
    return B.CreateFPCast(Seed, Ty);
  case Instruction::BitCast:
  case Instruction::PtrToInt:
  case Instruction::IntToPtr:
    return B.CreateBitOrPointerCast(Seed, Ty);
  case Instruction::Trunc:
  case Instruction::ZExt:
    return B.CreateZExtOrTrunc(Seed, Ty);
  case Instruction::Shl:
    return B.CreateLShr(Seed, primal(1));
  case Instruction::LShr:
    return B.CreateShl(Seed, primal(1));
  case Instruction::ShuffleVector:
    return transposeShuffle(Position, Seed);
  case Instruction::ExtractElement:
    return B.CreateInsertElement(Zero, Seed, primal(1));
  case Instruction::InsertElement:
    return Position == 0 ? B.CreateInsertElement(Seed, ZeroLike(1), primal(2))
                         : B.CreateExtractElement(Seed, primal(2));
  case Instruction::ExtractValue:
    return B.CreateInsertValue(Zero, Seed, cast<ExtractValueInst>(I).getIndices());
  case Instruction::InsertValue: {
    const ArrayRef<unsigned> Path = cast<InsertValueInst>(I).getIndices();
    return Position == 0 ? B.CreateInsertValue(Seed, ZeroLike(1), Path)
                         : B.CreateExtractValue(Seed, Path);
  }
  case Instruction::Call:
    if (cast<IntrinsicInst>(I).getIntrinsicID() == Intrinsic::vector_reverse)
      return B.CreateVectorReverse(Seed);
    return Position == 0 ? Seed
                         : B.CreateVectorSplat(cast<VectorType>(Ty)->getElementCount(), Seed);
  default:
    return Seed;
  }
}

/// `Seed` times the partial derivative by one operand, which is its own transpose.
Value *Linearization::timesPartial(unsigned Position, Value *Seed) {
  if (Math)
    return Partials(S, B, cast<CallBase>(I), *Math).scale(Position, Seed);
  if (I.getOpcode() == Instruction::FMul)
    return B.CreateFMul(Seed, primal(1 - Position));
  if (I.getOpcode() == Instruction::FDiv) {
    // z = x / y;  dz = (dx - z dy) / y
    Value *Quotient = B.CreateFDiv(Seed, primal(1));
    return Position == 0 ? Quotient : B.CreateFNeg(B.CreateFMul(Quotient, S.primal(&I)));
  }
  if (I.getOpcode() != Instruction::FRem)
    return nullptr;
  // z = x - n y;  dz = dx - n dy
  if (Position == 0)
    return Seed;
  Value *Times = B.CreateFDiv(B.CreateFSub(S.primal(&I), primal(0)), primal(1));
  return B.CreateFMul(Seed, B.CreateUnaryIntrinsic(Intrinsic::round, Times));
}

/// The same, but zero where the result does not depend on an infinity or a NaN in it.
Value *Linearization::scale(unsigned Position, Value *Seed) {
  if (I.isBitwiseLogicOp())
    return scaleBits(S, B, I, Position, Seed);
  if (Value *Term = Math ? scaleKinkMark(S, B, I, Position, Seed) : nullptr)
    return Term;
  return scaleUnlessIdle(S, B, I, Position, Seed, IsStrongZero,
                         [&](Value *Factor) { return timesPartial(Position, Factor); });
}

/// A number that has been rounded has no derivative, and only the run time can tell whether it was.
Value *Linearization::unlessRounded(Value *Derivative) {
  Value *Addend = S.Info.Rounding.undoneAddend(I);
  if (!Derivative || !Addend)
    return Derivative;
  Value *Rounds = createRoundingTest(B, S.primal(Addend), S.primal(&I),
                                     S.Info.Activity.isVaried(Addend) && !hasRoundingSize(*Addend));
  return B.CreateSelect(Rounds, Constant::getNullValue(I.getType()), Derivative);
}

Value *Linearization::tangent() {
  Value *Set = S.Info.Program.Req.DependenceBits ? uniteDependences(S, B, I) : nullptr;
  return unlessRounded(Set ? Set : plainTangent());
}

Value *Linearization::plainTangent() {
  if (Math && Math->IsComplex)
    return Partials(S, B, cast<CallBase>(I), *Math).complexTangent(IsStrongZero);
  if (isLinear()) {
    Instruction *Twin = cast<Instruction>(S.primal(&I))->clone();
    Twin->dropPoisonGeneratingAnnotations();
    for (const Use &Operand : I.operands())
      if (isData(I, Operand.getOperandNo()))
        Twin->setOperand(Operand.getOperandNo(), S.tangent(Operand));
    if (isa<FPMathOperator>(Twin) && derivativeFlags().any()) {
      Twin->setHasNoSignedZeros(true);
      Twin->setHasAllowContract(true);
      Twin->setHasAllowReassoc(Twin->getOpcode() == Instruction::FAdd || Twin->hasAllowReassoc());
    }
    return B.Insert(Twin);
  }
  Value *Sum = Constant::getNullValue(I.getType());
  for (const unsigned Position : Inputs) {
    Value *Term = scale(Position, S.tangent(I.getOperand(Position)));
    Value *Before = Sum;
    Sum = Term && Sum ? addDerivatives(S, B, I, Sum, Term) : nullptr;
    // Free to reorder, the optimiser would fuse each product of `z += x y` into the chain
    // of `dz`, which would then be twice as long as that of `z`.
    if (Sum && Sum != Before && Sum != Term && isa<FPMathOperator>(I))
      if (auto *Add = dyn_cast<BinaryOperator>(Sum))
        Add->setHasAllowReassoc(I.hasAllowReassoc());
  }
  return Sum;
}

bool Linearization::transpose(Value *Seed, function_ref<void(Value *, Value *)> Give) {
  if (Math && Math->IsComplex) {
    Partials(S, B, cast<CallBase>(I), *Math).complexTranspose(Seed, IsStrongZero, Give);
    return true;
  }
  const bool IsLinear = isLinear();
  Seed = unlessRounded(Seed);
  return all_of(Inputs, [&](unsigned Position) {
    Value *Share = IsLinear ? transposeLinear(Position, Seed) : scale(Position, Seed);
    if (Share)
      Give(I.getOperand(Position), Share);
    return Share != nullptr;
  });
}
