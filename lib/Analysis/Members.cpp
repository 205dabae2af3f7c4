#include "Analysis/Members.h"
#include "Support/Unions.h"

#include "llvm/IR/PatternMatch.h"

using namespace ligase;

static constexpr size_t MostMembers = 256;

/// Whether the access names a member of a structure, in its address or in its TBAA tag.
static bool namesMember(const Instruction &Access) {
  const MDNode *Tag = Access.getMetadata(LLVMContext::MD_tbaa);
  if (Tag)
    return !is_contained({"", "omnipotent char", "float", "double", "long double"},
                         taggedType(Tag)) &&
           Tag->getOperand(0) != Tag->getOperand(1);
  const auto *Member = dyn_cast<GEPOperator>(getLoadStorePointerOperand(&Access));
  const auto *Whole = Member ? dyn_cast<StructType>(Member->getSourceElementType()) : nullptr;
  return Whole && Whole->hasName() && Whole->getName().contains('.') && !isUnion(*Whole) &&
         Member->getNumIndices() == 2 &&
         Member->getResultElementType() == getLoadStoreType(&Access);
}

SourceType ligase::sourceTypeOf(const Instruction &Access) {
  Type *Ty = getLoadStoreType(&Access)->getScalarType();
  const StringRef Tag = taggedType(Access);
  const bool IsUntouched = Tag == UntouchedType;
  if (Ty->isFloatingPointTy())
    return IsUntouched || Tag == "float" || Tag.ends_with("double") ? SourceType::Float
                                                                    : SourceType::Unknown;
  if (Ty->isPointerTy())
    return IsUntouched || Tag.ends_with(" pointer") ||
                   (Tag.starts_with("p") && Tag.substr(2, 1) == " ")
               ? SourceType::Pointer
               : SourceType::Unknown;
  if (!is_contained({"", "int", "long", "long long", "short", "bool", "_Bool"}, Tag))
    return SourceType::Unknown;
  return namesMember(Access) ? SourceType::IntegerMember
         : Tag.empty()       ? SourceType::Unknown
                             : SourceType::Integer;
}

void Members::add(ObjectId Id, Offset Where, int64_t Bytes) {
  auto &Known = OfObject[Id];
  if (Known.size() < MostMembers && none_of(Known, [&](const Member &M) {
        return M.Where.Stride == Where.Stride && M.Where.contains(Where.At) && M.Bytes == Bytes;
      }))
    Known.push_back({Where, Bytes});
}

/// A union shows one member alone, and a literal structure may be the ABI's disguise of anything.
void Members::declare(ObjectId Id, Offset Where, Type *Ty) {
  for (; Ty->isArrayTy(); Ty = Ty->getArrayElementType())
    Where = Where + Offset{0, int64_t(Layout.getTypeAllocSize(Ty->getArrayElementType()))};
  auto *Struct = dyn_cast<StructType>(Ty);
  if (!Struct || Struct->isOpaque() || !Struct->hasName() || isUnion(*Struct))
    return;
  for (const auto [I, Inner] : enumerate(Struct->elements())) {
    const Offset At =
        Where + Offset{int64_t(Layout.getStructLayout(Struct)->getElementOffset(I)), 0};
    // An empty class has the type of one byte, and shares its place with a real member.
    if (Inner->isIntOrPtrTy() && (Struct->getNumElements() > 1 || !Inner->isIntegerTy(8)))
      add(Id, At, int64_t(Layout.getTypeStoreSize(Inner)));
    else
      declare(Id, At, Inner);
  }
}

Members::Members(const PreparedProgram &P, const PointsToInfo &PointsTo)
    : Layout(P.Layout), OfObject(PointsTo.size()) {
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    if (const auto *Slot = dyn_cast_or_null<AllocaInst>(PointsTo[Id].Site);
        Slot && PointsTo[Id].Is == MemoryObject::Kind::Stack)
      declare(Id, {}, Slot->getAllocatedType());
    else if (const auto *Global = dyn_cast_or_null<GlobalVariable>(PointsTo[Id].Site))
      declare(Id, {}, Global->getValueType());

  DenseSet<std::tuple<ObjectId, int64_t, int64_t, Type *>> Seen;
  P.forEachInstruction([&](Instruction &I) {
    if (const auto *Step = dyn_cast<GetElementPtrInst>(&I);
        Step && Step->getSourceElementType()->isStructTy()) {
      Type *Struct = Step->getSourceElementType();
      const bool IsIndexed = !PatternMatch::match(Step->getOperand(1), PatternMatch::m_Zero());
      const Offset Shift = {0, IsIndexed ? int64_t(Layout.getTypeAllocSize(Struct)) : 0};
      for (const Pointee To : PointsTo.of(Step->getPointerOperand()))
        if (const Offset Where = To.Where + Shift;
            Seen.insert({To.Object, Where.At, Where.Stride, Struct}).second)
          declare(To.Object, Where, Struct);
    }
    if (const Value *Address = getLoadStorePointerOperand(&I);
        Address && getLoadStoreType(&I)->isIntOrPtrTy() && I.hasMetadata(LLVMContext::MD_tbaa) &&
        namesMember(I))
      for (const Pointee To : PointsTo.of(Address))
        add(To.Object, To.Where, int64_t(Layout.getTypeStoreSize(getLoadStoreType(&I))));
  });

  // A function that is given objects of several types seems to find its members in all of them.
  P.forEachInstruction([&](Instruction &I) {
    if (const Value *Address = getLoadStorePointerOperand(&I);
        Address && getLoadStoreType(&I)->isFloatingPointTy())
      for (const Pointee To : PointsTo.of(Address))
        if (To.Where.Stride == 0)
          erase_if(OfObject[To.Object],
                   [&](const Member &M) { return M.Where.contains(To.Where.At); });
  });
}

bool Members::isBesideArray(Pointee Place, int64_t Length, int64_t Step) const {
  return any_of(OfObject[Place.Object], [&](const Member &M) {
    Offset Both = M.Where;
    // Members that follow each other as closely as the entries may be those very entries.
    return Length <= M.Bytes && !Both.absorb(Place.Where) &&
           (M.Where.Stride == 0 || M.Where.Stride > std::max(Step, M.Bytes));
  });
}

bool Members::isAnyWithin(Pointee Place, int64_t Length) const {
  return any_of(OfObject[Place.Object],
                [&](const Member &M) { return Place.Where.overlaps(Length, M.Where, M.Bytes); });
}
