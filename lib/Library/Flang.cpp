#include "Library/Flang.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;

static constexpr int64_t TypeCodeOffset = 21, LastIntrinsicCode = 41;
/// The members of a descriptor before its dimensions.
static constexpr unsigned HeaderMembers = 7;

bool ligase::isFlangRuntime(const Function &F) {
  return F.getName().starts_with("_FortranA") || F.getName() == "ValidatePointerPayload";
}

/// The type of a local descriptor, or null for anything else.
static StructType *descriptorType(const Value &Address) {
  const auto *Slot = dyn_cast<AllocaInst>(&Address);
  auto *Struct = Slot ? dyn_cast<StructType>(Slot->getAllocatedType()) : nullptr;
  return Struct && Struct->isLiteral() && Struct->getNumElements() >= HeaderMembers &&
                 Struct->getElementType(0)->isPointerTy()
             ? Struct
             : nullptr;
}

/// The constant that is stored at `Offset` from `Address`. One such store is enough,
/// since an array of an intrinsic type never changes it.
static std::optional<int64_t> storedByte(Value &Address, int64_t Offset) {
  for (User *By : Address.users()) {
    auto *Store = dyn_cast<StoreInst>(By);
    auto *Stored = Store && Store->getPointerOperand() == &Address
                       ? dyn_cast<Constant>(Store->getValueOperand())
                       : nullptr;
    const DataLayout &DL = cast<Instruction>(By)->getDataLayout();
    if (Stored && Offset >= 0 && uint64_t(Offset) < DL.getTypeStoreSize(Stored->getType()))
      if (auto *Byte = dyn_cast_or_null<ConstantInt>(ConstantFoldLoadFromConst(
              Stored, Type::getInt8Ty(By->getContext()), APInt(64, Offset), DL)))
        return Byte->getSExtValue();
    APInt Step(64, 0);
    if (auto *Member = dyn_cast<GetElementPtrInst>(By);
        Member && Member->accumulateConstantOffset(DL, Step))
      if (const std::optional<int64_t> Byte = storedByte(*Member, Offset - Step.getSExtValue()))
        return Byte;
  }
  return std::nullopt;
}

SmallVector<std::string, 2> ligase::flangModelSuffixes(CallBase &Call) {
  SmallVector<std::string, 2> Suffixes;
  // The first two arguments are the result and the source. A descriptor of a derived
  // type has room for that type's address after its dimensions.
  for (Value *Operand :
       make_range(Call.arg_begin(), Call.arg_begin() + std::min(Call.arg_size(), 2U))) {
    const StructType *Descriptor = descriptorType(*Operand);
    if (!Descriptor)
      continue;
    if (Descriptor->getNumElements() > HeaderMembers + 1)
      return {};
    const std::optional<int64_t> Code = storedByte(*Operand, TypeCodeOffset);
    Suffixes = {"_plain"};
    if (Code && *Code <= LastIntrinsicCode) {
      Suffixes.insert(Suffixes.begin(), "_" + std::to_string(*Code));
      break;
    }
  }
  return Suffixes;
}
