#include "Emit/Arithmetic.h"
#include "Emit/Words.h"

using namespace ligase;

static bool isZero(const Value *V) {
  const auto *Fixed = dyn_cast<Constant>(V);
  return Fixed && Fixed->isNullValue();
}

static Value *addMembers(IRBuilderBase &B, Type *Lane, Value *X, Value *Y) {
  Type *Ty = X->getType();
  if (isZero(X) || isZero(Y))
    return isZero(X) ? Y : X;
  if (Ty->isFPOrFPVectorTy() && (!Lane || Lane == Ty->getScalarType())) {
    const IRBuilderBase::FastMathFlagGuard Restore(B);
    FastMathFlags Flags = derivativeFlags();
    Flags.setAllowReassoc(Flags.allowContract());
    B.setFastMathFlags(Flags);
    return B.CreateFAdd(X, Y);
  }
  if (Ty->isAggregateType()) {
    for (unsigned I = 0; I < memberCount(Ty); ++I)
      if (Value *Member = B.CreateExtractValue(X, I);
          Value *Sum = addMembers(B, Member->getType()->isFPOrFPVectorTy() ? nullptr : Lane, Member,
                                  B.CreateExtractValue(Y, I)))
        X = B.CreateInsertValue(X, Sum, I);
    return X;
  }
  if (Ty->isPointerTy()) {
    Value *Sum = addMembers(B, Lane, toWords(B, X), toWords(B, Y));
    return Sum ? fromWords(B, Sum, Ty) : nullptr;
  }
  const uint64_t Bits = Ty->getPrimitiveSizeInBits();
  if (!Lane || Bits == 0 || Bits % Lane->getPrimitiveSizeInBits() != 0)
    return nullptr;
  const unsigned Lanes = Bits / Lane->getPrimitiveSizeInBits();
  Type *Reals = Lanes == 1 ? Lane : FixedVectorType::get(Lane, Lanes);
  return B.CreateBitCast(addMembers(B, Lane, B.CreateBitCast(X, Reals), B.CreateBitCast(Y, Reals)),
                         Ty);
}

Value *ligase::addDerivatives(const ForwardSweep &S, IRBuilderBase &B, const Value &Of, Value *X,
                              Value *Y) {
  // The derivative of a double has bits in its high half, or is too small to matter.
  if (S.Info.Types.isFloatOrDouble(Of))
    return B.CreateSelect(B.CreateIsNull(B.CreateLShr(B.CreateOr(X, Y), 32)),
                          addMembers(B, B.getFloatTy(), X, Y),
                          addMembers(B, B.getDoubleTy(), X, Y));
  return addMembers(B, S.Info.Types.realsIn(Of), X, Y);
}

Value *ligase::keepZero(const ForwardSweep &S, IRBuilderBase &B, Value *Seed, Value *Product,
                        Value *Condition) {
  Value *Zero = Constant::getNullValue(Product->getType()), *IsUnused = B.CreateFCmpOEQ(Seed, Zero);
  if (S.isNested())
    IsUnused = B.CreateAnd(IsUnused, B.CreateFCmpUNO(Product, Zero));
  return B.CreateSelect(Condition ? B.CreateAnd(IsUnused, Condition) : IsUnused, Zero, Product);
}
