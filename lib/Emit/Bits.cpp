#include "Emit/Bits.h"
#include "Emit/Arithmetic.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;

namespace {

/// A value seen as lanes of floats, or of integers as wide.
struct Lanes {
  Lanes(IRBuilderBase &B, Type *Whole, Type *Real)
      : B(B), Width(Real->getPrimitiveSizeInBits()), Fraction(Real->getFPMantissaWidth() - 1),
        Reals(FixedVectorType::get(Real, Whole->getPrimitiveSizeInBits() / Width)),
        Integers(VectorType::getInteger(Reals)) {}

  Value *of(Value *V) const {
    auto *Fixed = dyn_cast<Constant>(V);
    return Fixed ? ConstantFoldCastOperand(Instruction::BitCast, Fixed, Integers,
                                           B.GetInsertBlock()->getDataLayout())
                 : B.CreateBitCast(V, Integers);
  }
  Constant *low(unsigned Bits) const {
    return ConstantInt::get(Integers, APInt::getLowBitsSet(Width, Bits));
  }
  Value *noneOf(Value *V, unsigned Bits) const {
    return B.CreateIsNull(B.CreateAnd(of(V), low(Bits)));
  }
  Value *allOf(Value *V, unsigned Bits) const {
    return B.CreateICmpEQ(B.CreateAnd(of(V), low(Bits)), low(Bits));
  }

  IRBuilderBase &B;
  unsigned Width, Fraction;
  VectorType *Reals, *Integers;
};

} // namespace

Value *ligase::holdsDerivative(const ForwardSweep &S, IRBuilderBase &B, const Value &Of,
                               Value *Bits) {
  const uint64_t Width = Bits->getType()->getPrimitiveSizeInBits();
  Type *Real = S.Info.Types.realsIn(Of);
  if (!Real || Width % Real->getPrimitiveSizeInBits() != 0)
    Real = B.getFloatTy();
  if (Width == 0)
    return B.getFalse();
  // A piece of a float has no look of its own. The caller's shadow of a character may be that
  // character.
  if (Width % Real->getPrimitiveSizeInBits() != 0) {
    const auto Whole = [&](Value *V) { return B.CreateBitCast(V, B.getIntNTy(Width)); };
    Value *IsThere = B.CreateIsNotNull(Whole(Bits));
    return S.isReverse()
               ? IsThere
               : B.CreateAnd(IsThere, B.CreateICmpNE(Whole(Bits),
                                                     Whole(S.primal(const_cast<Value *>(&Of)))));
  }
  return B.CreateOrReduce(
      B.createIsFPClass(B.CreateBitCast(Bits, Lanes(B, Bits->getType(), Real).Reals), fcNormal));
}

static bool holds(Value *Condition) { return match(Condition, m_AllOnes()); }

/// Whether `V` clears the exponent of a float only for another to be put there, as
/// hand-written versions of frexp do.
static bool makesRoomForExponent(const Lanes &L, Value &V) {
  Constant *Mask = nullptr;
  return match(&V, m_And(m_Value(), m_Constant(Mask))) && holds(L.allOf(Mask, L.Fraction)) &&
         !holds(L.allOf(Mask, L.Width - 1)) && all_of(V.users(), [&](User *By) {
           Constant *Exponent = nullptr;
           return match(By, m_Or(m_Specific(&V), m_Constant(Exponent))) &&
                  holds(L.noneOf(Exponent, L.Fraction));
         });
}

/// Whether `I` sets some fixed bits of a float's exponent, and none of its fraction. That scales a
/// normal number by a power of two.
static bool setsExponentBits(const Lanes &L, const Instruction &I, Value &Mask) {
  return I.getOpcode() == Instruction::Or && isa<Constant>(Mask) &&
         holds(L.noneOf(&Mask, L.Fraction)) && !holds(L.noneOf(&Mask, L.Width - 1));
}

/// r = x op y. In each lane r has the magnitude of x, and dr = +-dx; or its fraction, and
/// dr = dx r / x; or nothing of x, and dr = 0. Any other mask leaves no derivative, and stops the
/// program if there is one to lose.
Value *ligase::scaleBits(ForwardSweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                         Value *Seed) {
  Value *Own = I.getOperand(Position), *Other = I.getOperand(1 - Position);
  Type *Real = S.Info.Types.realsIn(*Own);
  if (!Real)
    Real = S.Info.Types.realsIn(I);
  if (!Real || I.getType()->getPrimitiveSizeInBits() % Real->getPrimitiveSizeInBits() != 0)
    return nullptr;
  const Lanes L(B, I.getType(), Real);
  if (makesRoomForExponent(L, I))
    return Seed;
  if (makesRoomForExponent(L, *Own)) {
    // The two together scale by a power of two.
    const auto AsReals = [&](Value *V) { return B.CreateBitCast(V, L.Reals); };
    Value *Factor = B.CreateFDiv(AsReals(S.primal(&I)),
                                 AsReals(S.primal(cast<Instruction>(Own)->getOperand(0))));
    return B.CreateBitCast(keepZero(S, B, AsReals(Seed), B.CreateFMul(AsReals(Seed), Factor)),
                           I.getType());
  }

  Value *X = S.primal(Own), *Y = S.primal(Other), *Keeps = nullptr, *Drops = nullptr;
  const unsigned Magnitude = L.Width - 1;
  if (I.getOpcode() == Instruction::And) {
    Keeps = L.allOf(Y, Magnitude);
    Drops = L.noneOf(Y, L.Fraction);
    if (isa<Constant>(Y) && !holds(B.CreateOr(Keeps, Drops)))
      return nullptr;
  } else {
    Keeps = L.noneOf(Y, Magnitude);
    Drops = B.CreateOr(L.noneOf(X, Magnitude), L.allOf(Y, Magnitude));
  }
  Value *Zero = Constant::getNullValue(L.Integers);
  Value *Flips =
      B.CreateAnd(B.CreateXor(L.of(X), L.of(S.primal(&I))), B.CreateNot(L.low(Magnitude)));
  Value *Result = B.CreateSelect(Keeps, B.CreateXor(L.of(Seed), Flips), Zero);
  Value *IsAnswered = B.CreateOr(Keeps, Drops);
  if (setsExponentBits(L, I, *Other)) {
    const auto AsReals = [&](Value *V) { return B.CreateBitCast(V, L.Reals); };
    Value *Before = AsReals(X), *After = AsReals(S.primal(&I));
    Value *Scales =
        B.CreateAnd(B.createIsFPClass(Before, fcNormal), B.createIsFPClass(After, fcNormal));
    Value *Scaled =
        keepZero(S, B, AsReals(Seed), B.CreateFMul(AsReals(Seed), B.CreateFDiv(After, Before)));
    Result = B.CreateSelect(Scales, L.of(Scaled), Result);
    IsAnswered = B.CreateOr(IsAnswered, Scales);
  }
  Value *Lost = B.CreateSelect(IsAnswered, Zero, L.of(Seed));
  if (!match(Lost, m_Zero()))
    S.onlyIf(B, holdsDerivative(S, B, *Own, B.CreateBitCast(Lost, I.getType())), [&] {
      S.callTrap(B, S.Diagnostics.trapText(
                        I, "a mask cuts through the bits of an active float, which leaves no "
                           "derivative; write this with floating-point arithmetic"));
    });
  return B.CreateBitCast(Result, I.getType());
}
