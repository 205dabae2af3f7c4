#include "Emit/Words.h"

#include "Interface.h"

using namespace ligase;

Value *ligase::toWords(IRBuilderBase &B, Value *V) {
  const uint64_t Count = B.GetInsertBlock()->getDataLayout().getTypeStoreSize(V->getType()) / 8;
  return B.CreateBitOrPointerCast(V, Count == 1 ? static_cast<Type *>(B.getInt64Ty())
                                                : FixedVectorType::get(B.getInt64Ty(), Count));
}

Value *ligase::fromWords(IRBuilderBase &B, Value *Words, Type *Ty) {
  return B.CreateBitOrPointerCast(Words, Ty);
}

Value *ligase::holdsAddress(const TypeInfo &Types, IRBuilderBase &B, const Value &V, Value *Test) {
  const auto [Addresses, Reals] = Types.addressesAndRealsIn(V);
  const auto InWords = [&](ByteMask Bytes) -> Constant * {
    const auto *Vector = dyn_cast<FixedVectorType>(Test->getType());
    SmallVector<Constant *> Words;
    for (unsigned Word = 0; Word < (Vector ? Vector->getNumElements() : 1); ++Word)
      Words.push_back(B.getInt1(Bytes >> 8 * Word % 64 & 1));
    return Vector ? ConstantVector::get(Words) : Words.front();
  };
  return B.CreateSelect(InWords(Addresses & Reals), Test, InWords(Addresses));
}

Value *ligase::isAddressOrZero(IRBuilderBase &B, Value *Word) {
  const auto Fixed = [&](uint64_t Bits) { return ConstantInt::get(Word->getType(), Bits); };
  Value *IsBoxed =
      B.CreateAnd(B.CreateICmpEQ(B.CreateAnd(Word, rt::ExponentBits), Fixed(rt::ExponentBits)),
                  B.CreateIsNotNull(B.CreateAnd(Word, rt::AddressBits)));
  return B.CreateOr(B.CreateIsNull(B.CreateLShr(Word, 52)), IsBoxed);
}

Value *ligase::isAddress(IRBuilderBase &B, Value *Word) {
  return B.CreateAnd(B.CreateIsNotNull(Word), isAddressOrZero(B, Word));
}
