// What a request returns, and how that is fitted to the type the user declared.
#include "Request/Request.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ligase;

static Type *resultTypeOf(const Function &F) {
  return hasHiddenResult(F) ? F.getParamStructRetType(0) : F.getReturnType();
}

SmallVector<Type *> Request::resultTypes() const {
  SmallVector<Type *> Types;
  Type *Result = resultTypeOf(*Target);
  if (ReturnsPrimal && !Result->isVoidTy())
    Types.push_back(Result);
  if (Direction == Mode::Forward && IsResultActive)
    Types.push_back(Result);
  for (const RequestArgument &A : Arguments)
    if (A.Is == RequestArgument::Activity::Out)
      Types.push_back(A.Primal->getType());
  return Types;
}

/// The type that the user declared for the request, or void if its value is unused.
static Type *declaredType(const CallBase &Call) {
  if (Call.hasStructRetAttr())
    return Call.getParamStructRetType(0);
  return Call.use_empty() ? Type::getVoidTy(Call.getContext()) : Call.getType();
}

/// The offset and type of each float in `Ty`.
static void listFloats(Type *Ty, uint64_t Offset, const DataLayout &DL,
                       SmallVectorImpl<std::pair<uint64_t, Type *>> &Found) {
  if (Ty->isFloatingPointTy()) {
    Found.emplace_back(Offset, Ty);
  } else if (auto *Struct = dyn_cast<StructType>(Ty)) {
    for (const auto [I, Member] : enumerate(Struct->elements()))
      listFloats(Member, Offset + DL.getStructLayout(Struct)->getElementOffset(I), DL, Found);
  } else if (Ty->isArrayTy() || Ty->isVectorTy()) {
    Type *Element = Ty->getContainedType(0);
    const uint64_t Count =
        Ty->isArrayTy() ? Ty->getArrayNumElements() : cast<FixedVectorType>(Ty)->getNumElements();
    for (uint64_t I = 0; I < Count; ++I)
      listFloats(Element, Offset + I * DL.getTypeAllocSize(Element), DL, Found);
  }
}

/// A lone `float` may be declared as a `double`, as the usual variadic prototype does.
static bool isWidened(ArrayRef<Type *> Results, Type *Declared) {
  return Results.size() == 1 && Results[0]->isFloatTy() && Declared->isDoubleTy();
}

Error Request::checkResult() const {
  if (Direction == Mode::Reverse && hasHiddenResult(*Target) && IsResultActive)
    return createStringError("its result is returned through memory, which reverse mode cannot "
                             "seed; pass a function that writes it through a pointer");
  if (Direction == Mode::Forward && ReturnsPrimal && resultTypeOf(*Target)->isVoidTy())
    return createStringError("'enzyme_primal_return' is given, but the function returns nothing");
  Type *Declared = declaredType(*Call);
  const SmallVector<Type *> Results = resultTypes();
  if (Declared->isVoidTy() || Results.empty() || isWidened(Results, Declared))
    return Error::success();

  const DataLayout &DL = Call->getDataLayout();
  auto *Whole = StructType::get(Call->getContext(), Results);
  SmallVector<std::pair<uint64_t, Type *>> Have, Want;
  listFloats(Whole, 0, DL, Have);
  listFloats(Declared, 0, DL, Want);
  // Memory may be longer than the results, and declared as anything that is not other floats.
  const bool IsMemory = Call->hasStructRetAttr();
  if (IsMemory && Want.size() > Have.size())
    Want.truncate(Have.size());
  if ((Have == Want || (IsMemory && Want.empty())) &&
      DL.getTypeAllocSize(Whole) <= DL.getTypeAllocSize(Declared))
    return Error::success();
  std::string Text;
  raw_string_ostream(Text) << "the request returns " << *Whole << ", but it is declared to return "
                           << *Declared << "; declare it to return a struct of those members";
  return createStringError(Text);
}

void Request::replaceWith(Function &Lowered, ArrayRef<Value *> Operands) const {
  if (auto *Invoke = dyn_cast<InvokeInst>(Call))
    FoldSingleEntryPHINodes(SplitEdge(Invoke->getParent(), Invoke->getNormalDest()));
  CallBase *Results = createCallLike(*Call, &Lowered, Operands);
  IRBuilder<> B(Call->getContext());
  B.SetInsertPoint(positionAfter(*Results));
  B.SetCurrentDebugLocation(Call->getDebugLoc());

  Type *Declared = declaredType(*Call);
  const SmallVector<Type *> Types = resultTypes();
  if (Call->hasStructRetAttr()) {
    B.CreateAlignedStore(Results, Call->getArgOperand(0), Align(1));
  } else if (isWidened(Types, Declared)) {
    Call->replaceAllUsesWith(B.CreateFPExt(B.CreateExtractValue(Results, 0), Declared));
  } else if (!Declared->isVoidTy()) {
    // With nothing to return, a NaN shows the mistake where a zero would hide it.
    Value *Fitted = Declared->isFPOrFPVectorTy() ? ConstantFP::getNaN(Declared)
                                                 : Constant::getNullValue(Declared);
    if (!Types.empty()) {
      AllocaInst *Memory = createEntrySlot(B, Declared);
      B.CreateAlignedStore(Results, Memory, Align(1));
      Fitted = B.CreateLoad(Declared, Memory);
    }
    Call->replaceAllUsesWith(Fitted);
  }
  Call->eraseFromParent();
}
