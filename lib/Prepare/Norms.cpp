#include "Prepare/Norms.h"

using namespace ligase;

/// On a call that has been settled. Its value is a `NormAspect`.
static constexpr StringLiteral AspectAttribute = "ligase-norm-aspect";

static void setAspect(CallBase &Call, rt::NormAspect Aspect) {
  Call.addFnAttr(Attribute::get(Call.getContext(), AspectAttribute, std::to_string(int(Aspect))));
}

rt::NormAspect ligase::aspectOf(const CallBase &Call) {
  int Aspect = 0;
  if (Call.hasFnAttr(AspectAttribute))
    Call.getFnAttr(AspectAttribute).getValueAsString().getAsInteger(10, Aspect);
  return rt::NormAspect(Aspect);
}

static bool hasResultOfShape(const RoutineCall &Decoded, StringRef Shape) {
  return Decoded.Callee->Parameters.back().Shape == Shape;
}

std::optional<Norm> Norm::of(Value &V) {
  auto *Call = dyn_cast<CallInst>(&V);
  if (!Call || !V.getType()->isFPOrFPVectorTy() || Call->hasFnAttr(AspectAttribute))
    return std::nullopt;
  const CallMeaning Meaning = CallMeaning::of(*Call);
  if (Meaning.Math ? is_contained({"fabs", "copysign", "sqrt", "hypot", "cabs"}, Meaning.Math->Name)
                   : Meaning.Routine && (hasResultOfShape(*Meaning.Routine, "Length()") ||
                                         hasResultOfShape(*Meaning.Routine, "SumOfMagnitudes()")))
    return Norm(*Call, Meaning);
  return std::nullopt;
}

void Norm::settle() const { setAspect(*Call, rt::NormAspect::Itself); }

SmallVector<Value *, 2> Norm::createParts(IRBuilderBase &B) const {
  Value *First = Call->getArgOperand(0);
  if (Meaning.Math->IsComplex && First->getType()->isVectorTy())
    return {B.CreateExtractElement(First, uint64_t(0)), B.CreateExtractElement(First, 1)};
  if (Meaning.Math->IsComplex && First->getType()->isAggregateType())
    return {B.CreateExtractValue(First, 0), B.CreateExtractValue(First, 1)};
  return Meaning.Math->Name == "copysign" ? SmallVector<Value *, 2>{First}
                                          : SmallVector<Value *, 2>(Call->args());
}

Value *Norm::createAspect(rt::NormAspect Aspect) const {
  auto *Twin = cast<CallInst>(Call->clone());
  setAspect(*Twin, Aspect);
  return IRBuilder<>(Call).Insert(Twin);
}

Value *Norm::createLengthTest() const {
  IRBuilder<> B(Call);
  if (!isRoutine() || !hasResultOfShape(*Meaning.Routine, "Length()"))
    return B.getInt1(!isRoutine());
  for (const auto [I, Formal] : enumerate(Meaning.Routine->Callee->Parameters))
    if (Formal.Name == "norm") {
      Value *Letter = IntegerReader(*Meaning.Routine, *Call, nullptr).integer(B, I);
      return B.CreateOr(B.CreateICmpEQ(Letter, B.getInt64('F')),
                        B.CreateICmpEQ(Letter, B.getInt64('E')));
    }
  return B.getTrue();
}

Value *Norm::createSquare(IRBuilderBase &B) const {
  if (isRoutine())
    return createAspect(rt::NormAspect::Square);
  if (Meaning.Math->Name == "sqrt")
    return Call->getArgOperand(0);
  Value *Sum = nullptr;
  for (Value *Part : createParts(B))
    Sum = Sum ? B.CreateFAdd(Sum, B.CreateFMul(Part, Part)) : B.CreateFMul(Part, Part);
  return Sum;
}
