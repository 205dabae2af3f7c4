#include "Analysis/Types.h"

#include "llvm/IR/PatternMatch.h"

using namespace ligase;

const Facts *TypeInfo::factsOf(const Value &V) const {
  const auto Leader = SameBits.findLeader(&V);
  const auto Found = OfValue.find(Leader == SameBits.member_end() ? &V : *Leader);
  return Found == OfValue.end() ? nullptr : &Found->second;
}

Evidence TypeInfo::evidenceFor(const Value &V) const {
  const Facts *Known = factsOf(V);
  return Known ? Known->overlapping({}, int64_t(P.Layout.getTypeStoreSize(V.getType())))
               : Evidence();
}

Evidence TypeInfo::at(const Value &Address, int64_t Length) const {
  Evidence Seen;
  for (const Pointee To : PointsTo.of(&Address))
    Seen |= at(To, Length);
  return Seen;
}

unsigned TypeInfo::kindsIn(ObjectId Id) const {
  unsigned All = 0;
  for (const Fact &F : OfObject[Id].all())
    All |= F.Kind;
  return All;
}

static Content contentFor(Evidence Seen) {
  const unsigned Best = Seen.best();
  if (Best & RealKinds)
    return Content::Real;
  if (Seen.All & AddressKind)
    return Content::Address;
  return Best ? Content::Integer : Content::Unknown;
}

bool TypeInfo::isDisguised(const Value &V) const {
  return V.getType()->isFPOrFPVectorTy() ? PointsTo.addressBytes(V) != 0
                                         : V.getType()->isPointerTy() && Bits.in(V);
}

/// The pointer from which `V` is cut, if it is.
static const Value *pointerCutTo(const Value &V) {
  using namespace PatternMatch;
  const Value *Pointer = nullptr;
  const auto Whole = m_PtrToInt(m_Value(Pointer));
  return match(&V, m_Trunc(m_CombineOr(Whole, m_LShr(Whole, m_Constant())))) ? Pointer : nullptr;
}

Content TypeInfo::contentOf(const Value &V) const {
  // A vector of floats may be loaded from over such a piece, for the sake of its other lanes.
  if (const Value *Pointer = pointerCutTo(V);
      Pointer && !isDisguised(*Pointer) && PointsTo.addressBytes(V))
    return Content::Address;
  if (!isUntyped(V.getType()))
    return containsFloat(V.getType()) || isDisguised(V) ? Content::Real
           : containsPointer(V.getType())               ? Content::Address
                                                        : Content::Integer;
  const Evidence Seen = evidenceFor(V);
  const bool IsOnlyAddress = Seen.All & AddressKind && !(Seen.All & RealKinds);
  if (isWord(V) || (Bits.in(V) && !IsOnlyAddress))
    return Content::Real;
  return PointsTo.addressBytes(V) && !(Seen.best() & RealKinds) ? Content::Address
                                                                : contentFor(Seen);
}

Content TypeInfo::contentOf(const StoreInst &Store) const {
  const Value &Stored = *Store.getValueOperand();
  const Content Own = contentOf(Stored);
  if (!isUntyped(Stored.getType()) || Own == Content::Real || Own == Content::Address)
    return Own;
  if (Bits.overwritesFloats(Store))
    return Content::Real;
  Evidence Seen = evidenceFor(Stored);
  Seen |= at(*Store.getPointerOperand(), int64_t(P.Layout.getTypeStoreSize(Stored.getType())));
  return contentFor(Seen);
}

bool TypeInfo::takesDerivative(const StoreInst &Store) const {
  return contentOf(Store) <= Content::Real &&
         contentOf(*Store.getValueOperand()) != Content::Integer;
}

bool TypeInfo::mayStoreFragment(const StoreInst &Store) const {
  const Value &Stored = *Store.getValueOperand();
  return P.Layout.getTypeStoreSize(Stored.getType()) < 4 &&
         Stored.getType()->isIntOrIntVectorTy() && Bits.in(Stored);
}

bool TypeInfo::isWord(const Value &V) const {
  if (isDisguised(V))
    return P.Layout.getTypeStoreSize(V.getType()) % 8 == 0 && realsIn(V);
  const bool IsCarrier = PointsTo.addressBytes(V) && V.getType()->isIntOrIntVectorTy() &&
                         V.getType()->getPrimitiveSizeInBits() % 64 == 0;
  if (!V.getType()->isIntOrIntVectorTy(64) && !IsCarrier)
    return false;
  const Evidence Seen = evidenceFor(V);
  const unsigned Reals = Seen.best(RealKinds);
  const bool HasFloats = Seen.best() & FloatKind || Bits.in(V);
  return Reals == DoubleKind
             ? IsCarrier || Seen.All & AddressKind
             : Reals == FloatKind && HasFloats && (IsCarrier || Seen.best() & AddressKind);
}

std::pair<ByteMask, ByteMask> TypeInfo::addressesAndRealsIn(const Value &V) const {
  if (!V.getType()->isFPOrFPVectorTy())
    return {AllBytes, AllBytes};
  const ByteMask Addresses = wholeWords(PointsTo.addressBytes(V));
  return {Addresses, ~Addresses | wholeWords(Bits.in(V))};
}

bool TypeInfo::isAmbiguous(const Value &V) const {
  const unsigned Best = evidenceFor(V).best();
  return (isDisguised(V) || (Best & RealKinds && Best & AddressKind)) && !isWord(V);
}

Type *TypeInfo::realsIn(const Value &V) const {
  if (V.getType()->isFPOrFPVectorTy() || V.getType()->isPointerTy())
    return Bits.typeIn(V);
  const unsigned Best = evidenceFor(V).best(RealKinds);
  return Best == FloatKind    ? Type::getFloatTy(V.getContext())
         : Best == DoubleKind ? Type::getDoubleTy(V.getContext())
                              : nullptr;
}

bool TypeInfo::isFloatOrDouble(const Value &V) const {
  const Facts *Known = factsOf(V);
  return V.getType()->isIntegerTy(64) &&
         evidenceFor(V).best(RealKinds) == (FloatKind | DoubleKind) &&
         !(Known->overlapping({4, 0}, 4).All & FloatKind);
}
