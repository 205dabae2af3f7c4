#include "Prepare/Variadics.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

/// The bytes of the registers for integers, of those and the ones for floats, and of a list.
static constexpr unsigned IntegerRegisterBytes = 48, RegisterBytes = 176, ListBytes = 24;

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

  for (IntrinsicInst *Call : instructionsOf<IntrinsicInst>(Fixed)) {
    if (!isa<VAStartInst, VACopyInst, VAEndInst>(Call))
      continue;
    IRBuilder<> B(Call);
    Value *List = Call->getArgOperand(0);
    if (isa<VAStartInst>(Call))
      B.CreateStore(createStruct(B, {B.getInt32(IntegerRegisterBytes), B.getInt32(RegisterBytes),
                                     Fixed.getArg(F.arg_size()), Constant::getNullValue(B.getPtrTy())}),
                    List);
    else if (isa<VACopyInst>(Call))
      B.CreateMemCpy(List, Align(8), Call->getArgOperand(1), Align(8), ListBytes);
    Call->eraseFromParent();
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
  uint64_t Bytes = 0;
  Buffer->setAlignment(Align(16));
  for (const Use &Operand : drop_begin(Call.args(), Named)) {
    Type *Copied = Call.getParamByValType(Operand.getOperandNo());
    Type *Ty = Copied ? Copied : Operand->getType();
    const Align Wanted = std::max(Align(8), DL.getABITypeAlign(Ty));
    Buffer->setAlignment(std::max(Buffer->getAlign(), Wanted));
    Bytes = alignTo(Bytes, Wanted);
    Value *Place = B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Buffer, Bytes);
    if (Copied)
      B.CreateMemCpy(Place, Align(8), Operand, Align(1), DL.getTypeAllocSize(Ty));
    else
      B.CreateAlignedStore(Operand, Place, Align(8));
    Bytes += alignTo(DL.getTypeAllocSize(Ty), 8);
  }
  Buffer->setAllocatedType(ArrayType::get(B.getInt8Ty(), std::max<uint64_t>(Bytes, 8)));
  Operands.push_back(Buffer);
  CallBase *Direct = createCallLike(Call, &Fixed, Operands);
  Direct->copyMetadata(Call);
  Direct->setAttributes(AttributeList::get(Call.getContext(), Call.getAttributes().getFnAttrs(), {}, {}));
  Call.replaceAllUsesWith(Direct);
  Call.eraseFromParent();
  return Direct;
}
