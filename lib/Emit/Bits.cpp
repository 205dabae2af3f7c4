#include "Emit/Bits.h"
#include "Emit/Linear.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;

Value *ligase::isAddressOrZero(IRBuilderBase &B, Value *Word) {
  return B.CreateIsNull(B.CreateLShr(Word, 52));
}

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

Value *ligase::holdsDerivative(const Sweep &S, IRBuilderBase &B, const Value &Of, Value *Bits) {
  const uint64_t Width = Bits->getType()->getPrimitiveSizeInBits();
  Type *Real = S.Known.Typing.realsIn(Of);
  if (!Real || Width % Real->getPrimitiveSizeInBits() != 0)
    Real = B.getFloatTy();
  if (Width % Real->getPrimitiveSizeInBits() != 0 || Width == 0)
    return B.getFalse();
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

/// r = x op y. In each lane r has the magnitude of x, and dr = +-dx; or it has
/// nothing of x, and dr = 0. Any other mask leaves no derivative, which is NaN.
Value *ligase::scaleBits(Sweep &S, IRBuilderBase &B, Instruction &I, unsigned Position,
                         Value *Seed) {
  Value *Own = I.getOperand(Position), *Other = I.getOperand(1 - Position);
  Type *Real = S.Known.Typing.realsIn(*Own);
  if (!Real)
    Real = S.Known.Typing.realsIn(I);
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
    return B.CreateBitCast(keepZero(B, AsReals(Seed), B.CreateFMul(AsReals(Seed), Factor)),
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
  Value *Otherwise = B.CreateSelect(B.CreateOr(Drops, L.noneOf(Seed, Magnitude)), Zero,
                                    L.of(ConstantFP::getNaN(L.Reals)));
  return B.CreateBitCast(B.CreateSelect(Keeps, B.CreateXor(L.of(Seed), Flips), Otherwise),
                         I.getType());
}
