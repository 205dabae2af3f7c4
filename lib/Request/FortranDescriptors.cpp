#include "Request/FortranDescriptors.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;
using namespace ligase::fortran;

static constexpr unsigned DescriptorVersion = 20240719;

/// The members of a dimension.
enum : unsigned { LowerBound, Extent, Step };

StringRef fortran::describe(Element Of) {
  static constexpr StringLiteral Names[] = {"of another type",
                                            "integer(1) or logical(1)",
                                            "integer(2) or logical(2)",
                                            "integer(4) or logical(4)",
                                            "integer(8) or logical(8)",
                                            "character",
                                            "real(4)",
                                            "real(8)",
                                            "complex(4)",
                                            "complex(8)",
                                            "of derived type"};
  return Names[unsigned(Of)];
}

Element fortran::elementOf(Type *Ty) {
  while (Ty->isArrayTy())
    Ty = Ty->getArrayElementType();
  if (Ty->isIntegerTy()) {
    const unsigned Bits = Ty->getIntegerBitWidth();
    return Bits >= 8 && Bits <= 64 ? Element(unsigned(Element::Integer1) + Log2_32(Bits / 8))
                                   : Element::Unknown;
  }
  auto *Struct = dyn_cast<StructType>(Ty);
  if (Struct && Struct->hasName())
    return Element::Derived;
  if (Struct && Struct->getNumElements() == 2)
    Ty = Struct->getElementType(1);
  if (Ty->isFloatTy())
    return Struct ? Element::Complex4 : Element::Real4;
  if (Ty->isDoubleTy())
    return Struct ? Element::Complex8 : Element::Real8;
  return Element::Unknown;
}

/// The CFI_type_* of ISO_Fortran_binding.h.
static constexpr std::pair<uint64_t, Element> Codes[] = {
    {7, Element::Integer1},   {8, Element::Integer2},  {9, Element::Integer4},
    {10, Element::Integer8},  {13, Element::Integer2}, {14, Element::Integer4},
    {15, Element::Integer8},  {27, Element::Real4},    {28, Element::Real8},
    {34, Element::Complex4},  {35, Element::Complex8}, {39, Element::Integer1},
    {40, Element::Character}, {42, Element::Derived}};

static Element elementCoded(const Constant *Code) {
  if (const auto *Number = dyn_cast_or_null<ConstantInt>(Code))
    for (const auto &[Each, Named] : Codes)
      if (Number->equalsInt(Each))
        return Named;
  return Element::Unknown;
}

static SmallVector<Type *> headerTypes(LLVMContext &Context) {
  Type *Byte = Type::getInt8Ty(Context);
  return {PointerType::getUnqual(Context),
          Type::getInt64Ty(Context),
          Type::getInt32Ty(Context),
          Byte,
          Byte,
          Byte,
          Byte};
}

bool fortran::isDescriptor(Type *Ty) {
  const auto *Struct = dyn_cast<StructType>(Ty);
  return Struct && Struct->isLiteral() &&
         Struct->elements().take_front(Dimensions).equals(headerTypes(Ty->getContext()));
}

unsigned fortran::rankOf(Type *Descriptor) {
  const ArrayRef<Type *> Rest = Descriptor->subtypes().drop_front(Dimensions);
  return !Rest.empty() && Rest.front()->isArrayTy() ? memberCount(Rest.front()) : 0;
}

static unsigned addendumPosition(unsigned Rank) { return Dimensions + (Rank > 0); }

bool fortran::hasAddendum(Type *Descriptor) {
  return memberCount(Descriptor) > addendumPosition(rankOf(Descriptor));
}

StructType *fortran::descriptorType(LLVMContext &Context, unsigned Rank) {
  SmallVector<Type *> Members = headerTypes(Context);
  Type *Word = Type::getInt64Ty(Context);
  if (Rank > 0)
    Members.push_back(ArrayType::get(ArrayType::get(Word, 3), Rank));
  Members.append({PointerType::getUnqual(Context), ArrayType::get(Word, 1)});
  return StructType::get(Context, Members);
}

Type *fortran::descriptorAt(const Value *Address) {
  // Flang chooses between a descriptor and its copy, or null if the argument is absent.
  if (isa<PHINode, SelectInst>(Address))
    for (const Value *Choice : cast<User>(Address)->operands())
      if (Type *Found = descriptorAt(Choice))
        return Found;
  Type *Ty = nullptr;
  if (const auto *Slot = dyn_cast<AllocaInst>(Address))
    Ty = Slot->getAllocatedType();
  if (const auto *Global = dyn_cast<GlobalVariable>(Address))
    Ty = Global->getValueType();
  return Ty && isDescriptor(Ty) ? Ty : nullptr;
}

static Constant *memberOf(Value *Aggregate, Field Wanted) {
  Value *Member = FindInsertedValue(Aggregate, {Wanted});
  while (isa_and_nonnull<TruncInst, SExtInst>(Member))
    Member = cast<CastInst>(Member)->getOperand(0);
  if (auto *Load = dyn_cast_or_null<LoadInst>(Member))
    if (auto *Place = dyn_cast<GEPOperator>(Load->getPointerOperand()))
      if (isDescriptor(Place->getSourceElementType()) && Place->getNumIndices() == 2 &&
          cast<ConstantInt>(Place->getOperand(2))->equalsInt(Wanted))
        return knownField(Place->getPointerOperand(), Wanted);
  return isa_and_nonnull<UndefValue>(Member) ? nullptr : dyn_cast_or_null<Constant>(Member);
}

/// Flang fills each temporary descriptor by one store, and reads it member by member.
Constant *fortran::knownField(Value *Address, Field Wanted) {
  if (isa<PHINode, SelectInst>(Address)) {
    // A copy has the type of its original, but lies elsewhere.
    if (Wanted == TypeCode)
      for (Value *Choice : cast<User>(Address)->operands())
        if (Constant *Found = knownField(Choice, Wanted))
          return Found;
    return nullptr;
  }
  if (!isa<AllocaInst>(Address))
    return nullptr;
  StoreInst *Filling = nullptr;
  for (User *U : Address->users()) {
    if (auto *Copy = dyn_cast<MemTransferInst>(U); Copy && Copy->getRawDest() == Address)
      return nullptr;
    if (auto *Store = dyn_cast<StoreInst>(U))
      if (Store->getPointerOperand() != Address || std::exchange(Filling, Store))
        return nullptr;
  }
  return Filling && isDescriptor(Filling->getValueOperand()->getType())
             ? memberOf(Filling->getValueOperand(), Wanted)
             : nullptr;
}

Element fortran::elementOfDescriptor(Value *Aggregate) {
  return elementCoded(memberOf(Aggregate, TypeCode));
}

Form fortran::formAt(Value *Address) {
  Type *Ty = descriptorAt(Address);
  return {elementCoded(knownField(Address, TypeCode)), Ty ? rankOf(Ty) : 0};
}

static Value *loadMember(IRBuilderBase &B, Value *Address, unsigned Rank, ArrayRef<unsigned> Path) {
  Type *Ty = descriptorType(B.getContext(), Rank);
  SmallVector<Value *> Indices = {B.getInt32(0)};
  for (const unsigned Index : Path)
    Indices.push_back(B.getInt32(Index));
  return B.CreateLoad(ExtractValueInst::getIndexedType(Ty, Path),
                      B.CreateGEP(Ty, Address, Indices));
}

Value *fortran::loadField(IRBuilderBase &B, Value *Address, Field Wanted) {
  Constant *Known = knownField(Address, Wanted);
  return Known ? Known : loadMember(B, Address, 0, {Wanted});
}

Value *fortran::testElement(IRBuilderBase &B, Value *Address, Element Wanted) {
  Value *Code = loadField(B, Address, TypeCode), *Fits = B.getFalse();
  for (const auto &[Each, Named] : Codes)
    if (Named == Wanted)
      Fits = B.CreateOr(Fits, B.CreateICmpEQ(Code, B.getInt8(Each)));
  return Fits;
}

SmallVector<Value *> fortran::takeApart(IRBuilderBase &B, Value *Address, Form Known) {
  SmallVector<Value *> Parts;
  for (const Field Each : {Base, ElementBytes, TypeCode})
    Parts.push_back(loadField(B, Address, Each));
  for (const unsigned Along : seq(Known.Rank))
    Parts.push_back(loadMember(B, Address, Known.Rank, {Dimensions, Along, Extent}));
  if (Known.mayBeDerived())
    Parts.push_back(loadMember(B, Address, Known.Rank, {addendumPosition(Known.Rank)}));
  return Parts;
}

Value *fortran::putTogether(IRBuilderBase &B, ArrayRef<Value *> &Parts, Form Known) {
  StructType *Ty = descriptorType(B.getContext(), Known.Rank);
  Value *Whole = Constant::getNullValue(Ty);
  const auto Set = [&](ArrayRef<unsigned> Path, Value *Member) {
    Whole = B.CreateInsertValue(Whole, Member, Path);
    return Member;
  };
  const auto Next = [&] { return std::exchange(Parts, Parts.drop_front()).front(); };
  Set({Base}, Next());
  Value *Bytes = Set({ElementBytes}, Next());
  Set({TypeCode}, Next());
  Set({Version}, B.getInt32(DescriptorVersion));
  Set({Rank}, B.getInt8(Known.Rank));
  Set({Extra}, B.getInt8(1));
  for (const unsigned Along : seq(Known.Rank)) {
    Set({Dimensions, Along, LowerBound}, B.getInt64(1));
    Set({Dimensions, Along, Step}, Bytes);
    Bytes = B.CreateMul(Bytes, Set({Dimensions, Along, Extent}, Next()));
  }
  if (Known.mayBeDerived())
    Set({addendumPosition(Known.Rank)}, Next());
  Value *Slot = createEntrySlot(B, Ty);
  B.CreateStore(Whole, Slot);
  return Slot;
}
