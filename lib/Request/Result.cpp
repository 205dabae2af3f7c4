// What a request returns, and how that is fitted to the type the user declared.
#include "Request/Request.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ligase;

SmallVector<Type *> Request::resultTypes() const {
  SmallVector<Type *> Types;
  Type *Result = resultTypeOf(*Target);
  if (Entry == EntryPoint::Batch)
    return SmallVector<Type *>(Result->isVoidTy() ? 0 : Width, Result);
  if (Entry == EntryPoint::FirstHalf && !TapeSlot)
    Types.push_back(PointerType::getUnqual(Call->getContext()));
  if (ReturnsPrimal && !Result->isVoidTy())
    Types.push_back(Result);
  if (IsResultActive &&
      (Direction == Mode::Forward || (Entry == EntryPoint::FirstHalf && containsPointer(Result))))
    Types.append(Width, Result);
  for (const RequestArgument &A : Arguments)
    if (A.Is == RequestArgument::Activity::Out && Entry != EntryPoint::FirstHalf)
      Types.append(Width, A.Primal->getType());
  return Types;
}

/// The type that the user declared for the request, or void if its value is unused.
static Type *declaredType(const CallBase &Call) {
  if (Call.hasStructRetAttr())
    return Call.getParamStructRetType(0);
  return Call.use_empty() ? Type::getVoidTy(Call.getContext()) : Call.getType();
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
  if (Entry == EntryPoint::SecondHalf && ReturnsPrimal)
    return createStringError(
        "'enzyme_primal_return' is given, but only the first half has the result");
  Type *Declared = declaredType(*Call);
  const SmallVector<Type *> Results = resultTypes();
  // The first half may be declared to return its tape alone.
  if (Entry == EntryPoint::FirstHalf && !TapeSlot && Declared->isPointerTy())
    return Error::success();
  if (Declared->isVoidTy() || Results.empty() || isWidened(Results, Declared))
    return Error::success();

  const DataLayout &DL = Call->getDataLayout();
  auto *Whole = StructType::get(Call->getContext(), Results);
  auto Have = floatsIn(Whole, DL), Want = floatsIn(Declared, DL);
  // Memory may be longer than the results, and declared as anything that is not other floats.
  const bool IsMemory = Call->hasStructRetAttr() || Entry == EntryPoint::FirstHalf;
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

void Request::replaceWith(Function &Lowered) const {
  if (auto *Invoke = dyn_cast<InvokeInst>(Call))
    FoldSingleEntryPHINodes(SplitEdge(Invoke->getParent(), Invoke->getNormalDest()));
  CallBase *Results = createCallLike(*Call, &Lowered, operands());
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
    Call->replaceAllUsesWith(Types.empty() ? Fitted : reinterpret(B, Results, Declared));
  }
  Call->eraseFromParent();
}
