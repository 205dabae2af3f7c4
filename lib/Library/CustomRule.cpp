#include "Library/CustomRule.h"

using namespace ligase;

/// Follows the parameter through offsets, stack slots and calls. A pointer that is loaded from
/// where it points is followed too, but says nothing of the type.
ParameterUse::ParameterUse(const Argument &Parameter) {
  SmallSetVector<PointerIntPair<const Value *, 1, bool>, 16> Reached;
  SmallPtrSet<Type *, 2> Accessed;
  const auto Enter = [&](const Argument &Formal, bool IsDirect) {
    MayWrite |= Formal.getParent()->isDeclaration() && !Formal.onlyReadsMemory() &&
                !Formal.getParent()->onlyReadsMemory();
    Reached.insert({&Formal, IsDirect});
  };
  Enter(Parameter, true);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const bool IsDirect = Reached[Next].getInt();
    for (const Use &U : Reached[Next].getPointer()->uses()) {
      const auto &By = *cast<Instruction>(U.getUser());
      const auto *Call = dyn_cast<CallBase>(&By);
      const auto *Slot = isa<StoreInst>(By) && U.getOperandNo() == 0
                             ? dyn_cast<AllocaInst>(By.getOperand(1))
                             : nullptr;
      if (IsDirect && !Slot && isa<LoadInst, StoreInst>(By))
        Accessed.insert(By.getType()->isVoidTy() ? By.getOperand(0)->getType()->getScalarType()
                                                 : By.getType()->getScalarType());
      if (isa<GetElementPtrInst, PHINode, SelectInst>(By) ||
          (isa<LoadInst>(By) && By.getType()->isPointerTy()))
        Reached.insert({&By, IsDirect && !isa<LoadInst>(By)});
      else if (Slot && all_of(Slot->users(), IsaPred<LoadInst, StoreInst, LifetimeIntrinsic>))
        for_each(Slot->users(), [&](const User *Again) { Reached.insert({Again, IsDirect}); });
      else if (Call && Call->getCalledFunction() &&
               U.getOperandNo() < Call->getCalledFunction()->arg_size() &&
               !Call->getType()->isPointerTy())
        Enter(*Call->getCalledFunction()->getArg(U.getOperandNo()), IsDirect);
      else
        MayWrite |= !isa<LoadInst, CmpInst>(By);
    }
  }
  if (Accessed.size() == 1 && (*Accessed.begin())->isFloatingPointTy())
    Reals = *Accessed.begin();
}

CustomRule::CustomRule(const Function &Of)
    : Of(Of), Tangent(namedBy<Function>(Of, TangentMetadata)),
      First(namedBy<Function>(Of, FirstMetadata)), Second(namedBy<Function>(Of, SecondMetadata)),
      Release(namedBy<Function>(Of, ReleaseMetadata)) {}

bool CustomRule::isRepeatable() const {
  return Of.hasFnAttribute(RepeatableAttribute) || none_of(Of.args(), [](const Argument &A) {
           return A.getType()->isPointerTy() && !A.hasStructRetAttr() && ParameterUse(A).MayWrite;
         });
}

/// Those of `Tangent`, or of `First`.
SmallVector<Type *> CustomRule::parameters(bool IsReverse) const {
  SmallVector<Type *> Types;
  for (Type *Ty : Of.getFunctionType()->params())
    Types.append(IsReverse && containsFloat(Ty) ? 1 : 2, Ty);
  return Types;
}

ArrayRef<Argument> CustomRule::tapeParameters() const {
  const size_t Before =
      hasHiddenResult(*Second) + parameters(true).size() + containsFloat(Of.getReturnType());
  return ArrayRef<Argument>(Second->arg_begin(), Second->arg_end())
      .drop_front(std::min(Before, Second->arg_size()));
}

Type *CustomRule::tapeType() const {
  return StructType::get(Of.getContext(), map_to_vector(tapeParameters(), [](const Argument &A) {
                           return A.hasByValAttr() ? A.getParamByValType() : A.getType();
                         }));
}

StructType *CustomRule::tangentResult() const {
  Type *Result = Of.getReturnType();
  // An integer needs no tangent, but may be given one.
  const bool HasTangent = containsFloat(Result) || containsPointer(Result);
  return StructType::get(Of.getContext(),
                         SmallVector<Type *>(Result->isVoidTy() ? 0 : 1 + HasTangent, Result));
}

StructType *CustomRule::firstResult() const {
  SmallVector<Type *> Members = {tapeType()};
  Type *Result = Of.getReturnType(), *Declared = resultTypeOf(*First);
  if (!Result->isVoidTy() && !Declared->isVoidTy())
    Members.append(1 + containsPointer(Result), Result);
  // A tape that `Second` does not ask for.
  const DataLayout &DL = Of.getDataLayout();
  if (tapeParameters().empty() && Declared->isStructTy() &&
      DL.getTypeAllocSize(Declared) >
          DL.getTypeAllocSize(StructType::get(Of.getContext(), Members)))
    Members[0] = Declared->getStructElementType(0);
  return StructType::get(Of.getContext(), Members);
}

StructType *CustomRule::secondResult() const {
  return StructType::get(Of.getContext(),
                         filter_to_vector(Of.getFunctionType()->params(), containsFloat));
}

static std::string listed(ArrayRef<Type *> Types) {
  std::string Text;
  raw_string_ostream OS(Text);
  interleaveComma(Types, OS, [&](Type *Ty) { OS << *Ty; });
  return "(" + Text + ")";
}

static Error checkFunction(const Function &Rule, ArrayRef<Type *> Wanted, bool MayTakeMore,
                           StructType &Result, StringRef Shape) {
  const DataLayout &DL = Rule.getDataLayout();
  const ArrayRef<Type *> Taken = Rule.getFunctionType()->params().drop_front(hasHiddenResult(Rule));
  const auto Fail = [&](const Twine &Mismatch) {
    return createStringError("'" + sourceName(Rule) + "' " + Mismatch + "; " + Shape);
  };
  if ((MayTakeMore ? Taken.take_front(Wanted.size()) : Taken) != Wanted)
    return Fail("takes " + listed(Taken) + " where " + listed(Wanted) + " is needed");
  Type *Given = resultTypeOf(Rule);
  if (DL.getTypeAllocSize(&Result) == 0)
    return Error::success();
  // The ABI may pack a float and an integer into one integer.
  const bool IsPacked = Given->isIntegerTy() && Result.getNumElements() > 1;
  if (Given->isVoidTy() || DL.getTypeAllocSize(Given) < DL.getTypeAllocSize(&Result) ||
      (!IsPacked && floatsIn(Given, DL) != floatsIn(&Result, DL)))
    return Fail("returns " + listed(Given) + " where " + listed(Result.elements()) + " is needed");
  return Error::success();
}

Error CustomRule::check() const {
  if (Of.isVarArg() && (Tangent || First))
    return createStringError("it takes a variable number of arguments");
  if (Tangent)
    if (Error E = checkFunction(*Tangent, parameters(false), false, *tangentResult(),
                                "a tangent rule takes each argument and then its shadow, integers "
                                "included, and returns the result and its tangent"))
      return E;
  if (!serves(true))
    return Error::success();
  SmallVector<Type *> Wanted = parameters(true);
  if (Error E = checkFunction(*First, Wanted, false, *firstResult(),
                              "the first half takes each argument and, unless that is a float, its "
                              "shadow, and returns the tape that the second takes and the result"))
    return E;
  if (containsFloat(Of.getReturnType()))
    Wanted.push_back(Of.getReturnType());
  if (Error E = checkFunction(*Second, Wanted, true, *secondResult(),
                              "the second half takes what the first does, the result's adjoint and "
                              "the tape, and returns the adjoints of the floats"))
    return E;
  if (Release &&
      (tapeParameters().size() != 1 || Release->arg_size() != 1 ||
       !tapeParameters()[0].getType()->isPointerTy() || tapeParameters()[0].hasByValAttr()))
    return createStringError(
        "'" + sourceName(*Release) +
        "' can release the tape only if that is one pointer, and its only argument");
  return Error::success();
}
