#include "Prepare/Variadics.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

/// The bytes of the registers for integers, and of those and the ones for floats.
static constexpr unsigned IntegerRegisterBytes = 48, RegisterBytes = 176;
/// Where the arguments begin that get no register. It is as aligned as any of them.
static constexpr unsigned OverflowStart = 192;

namespace {

/// Hands out the places of registers in the area where a callee saves them.
struct SavedRegisters {
  unsigned NextInteger = 0, NextFloat = IntegerRegisterBytes;

  std::optional<unsigned> take(Type *Ty, bool IsByValue, const DataLayout &Layout) {
    const uint64_t Bytes = Layout.getTypeAllocSize(Ty);
    const bool IsInteger = Ty->isIntOrPtrTy();
    unsigned &Next = IsInteger ? NextInteger : NextFloat;
    const unsigned End = Next + (IsInteger ? alignTo(Bytes, 8) : 16);
    if (IsByValue || Ty->isX86_FP80Ty() || Bytes > 16 ||
        End > (IsInteger ? IntegerRegisterBytes : RegisterBytes))
      return std::nullopt;
    return std::exchange(Next, End);
  }
};

} // namespace

bool ligase::readsVariableArguments(const Function &F) {
  return F.isVarArg() && any_of(instructions(F), IsaPred<VAStartInst>);
}

Function &ligase::createFixedVersion(Function &F) {
  SmallVector<Type *> Parameters(F.getFunctionType()->params());
  Parameters.push_back(PointerType::getUnqual(F.getContext()));
  Function &Fixed = *Function::Create(FunctionType::get(F.getReturnType(), Parameters, false),
                                      GlobalValue::InternalLinkage, F.getName(), F.getParent());
  ValueToValueMapTy Map;
  for (Argument &A : F.args())
    Map[&A] = Fixed.getArg(A.getArgNo());
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(&Fixed, &F, Map, CloneFunctionChangeType::LocalChangesOnly, Returns);
  Fixed.setLinkage(GlobalValue::InternalLinkage);

  SavedRegisters Taken;
  for (const Argument &Each : F.args())
    Taken.take(Each.getType(), Each.hasByValAttr(), F.getDataLayout());
  for (VAStartInst *Start : instructionsOf<VAStartInst>(Fixed)) {
    IRBuilder<> B(Start);
    Value *Buffer = Fixed.getArg(F.arg_size());
    B.CreateStore(createStruct(B, {B.getInt32(Taken.NextInteger), B.getInt32(Taken.NextFloat),
                                   B.CreatePtrAdd(Buffer, B.getInt64(OverflowStart)), Buffer}),
                  Start->getArgList());
    Start->eraseFromParent();
  }
  return Fixed;
}

CallBase *ligase::passInBuffer(CallBase &Call, Function &Fixed) {
  const unsigned Named = Fixed.arg_size() - 1;
  if (Call.arg_size() < Named || Call.getType() != Fixed.getReturnType())
    return nullptr;
  SmallVector<Value *> Operands(Call.arg_begin(), Call.arg_begin() + Named);
  if (!equal(typesOf(Operands), Fixed.getFunctionType()->params().drop_back()))
    return nullptr;

  const DataLayout &DL = Call.getDataLayout();
  IRBuilder<> B(&Call);
  AllocaInst *Buffer = createEntrySlot(B, B.getInt8Ty());
  uint64_t Bytes = OverflowStart;
  SavedRegisters Taken;
  for (const Use &Operand : make_range(Call.arg_begin(), Call.arg_begin() + Named))
    Taken.take(Operand->getType(), Call.isByValArgument(Operand.getOperandNo()), DL);
  Buffer->setAlignment(Align(16));
  for (const Use &Operand : drop_begin(Call.args(), Named)) {
    Type *Copied = Call.getParamByValType(Operand.getOperandNo());
    Type *Ty = Copied ? Copied : Operand->getType();
    if (const std::optional<unsigned> Saved = Taken.take(Ty, Copied, DL)) {
      B.CreateAlignedStore(Operand, B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Buffer, *Saved),
                           Align(8));
      continue;
    }
    const Align Wanted =
        std::max({Align(8), DL.getABITypeAlign(Ty),
                  Copied ? Call.getParamAlign(Operand.getOperandNo()).valueOrOne() : Align()});
    Buffer->setAlignment(std::max(Buffer->getAlign(), Wanted));
    Bytes = alignTo(Bytes, Wanted);
    Value *Place = B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Buffer, Bytes);
    if (Copied)
      B.CreateMemCpy(Place, Align(8), Operand, Align(1), DL.getTypeAllocSize(Ty));
    else
      B.CreateAlignedStore(Operand, Place, Align(8));
    Bytes += alignTo(DL.getTypeAllocSize(Ty), 8);
  }
  Buffer->setAllocatedType(ArrayType::get(B.getInt8Ty(), Bytes));
  Operands.push_back(Buffer);
  CallBase *Direct = createCallLike(Call, &Fixed, Operands);
  Direct->copyMetadata(Call);
  Direct->setAttributes(
      AttributeList::get(Call.getContext(), Call.getAttributes().getFnAttrs(), {}, {}));
  Call.replaceAllUsesWith(Direct);
  Call.eraseFromParent();
  return Direct;
}
