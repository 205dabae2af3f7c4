#include "Library/Calls.h"
#include "Support/Options.h"

#include "llvm/IR/IntrinsicsX86.h"

using namespace ligase;
using Effect = KnownFunction::Effect;

SmallVectorImpl<CallDescriber> &CallDescriber::all() {
  static SmallVector<CallDescriber> Registered;
  return Registered;
}

/// A function with a body is differentiated through that, whatever its name.
static const CallDescriber *findDescriber(const CallBase &Call) {
  if (libraryName(*calleeOf(Call)).empty())
    return nullptr;
  const auto *Found = find_if(CallDescriber::all(), [&](const CallDescriber &Each) {
    return Each.Describe(Call).has_value();
  });
  return Found == CallDescriber::all().end() ? nullptr : Found;
}

static CallMeaning meaningOfIntrinsic(const IntrinsicInst &Call) {
  using Kind = CallMeaning::Kind;
  CallMeaning Result;
  switch (Call.getIntrinsicID()) {
  case Intrinsic::threadlocal_address:
  case Intrinsic::ptrmask:
  case Intrinsic::strip_invariant_group:
    Result.Is = Kind::Operation;
    return Result;
  case Intrinsic::stacksave:
  case Intrinsic::stackrestore:
  case Intrinsic::prefetch:
  case Intrinsic::x86_sse2_pause:
  case Intrinsic::x86_sse_sfence:
  case Intrinsic::x86_sse2_lfence:
  case Intrinsic::x86_sse2_mfence:
  case Intrinsic::trap:
  case Intrinsic::ubsantrap:
  case Intrinsic::debugtrap:
  case Intrinsic::eh_typeid_for:
  case Intrinsic::readcyclecounter:
  case Intrinsic::x86_rdtsc:
  case Intrinsic::x86_rdtscp:
  case Intrinsic::get_rounding:
  case Intrinsic::instrprof_increment:
    Result.Is = Kind::Inert;
    Result.Known = {is_contained<Intrinsic::ID>(
                        {Intrinsic::readcyclecounter, Intrinsic::x86_rdtsc, Intrinsic::x86_rdtscp},
                        Call.getIntrinsicID())
                        ? Effect::Inert
                        : Effect::Queries,
                    "?.p"};
    return Result;
  default:
    break;
  }
  if (isa<MemTransferInst>(Call))
    Result.Is = Kind::Move;
  else if (isa<MemSetInst>(Call))
    Result.Is = Kind::Fill;
  else if (Call.doesNotAccessMemory())
    Result.Is = Kind::Operation;
  return Result;
}

CallMeaning CallMeaning::of(const CallBase &Call) {
  CallMeaning Result;
  if (Call.hasFnAttr(InertAttribute)) {
    Result.Is = Kind::Inert;
    if (const std::optional<KnownFunction> Known = KnownFunction::find(Call);
        Known && Known->Kind >= Effect::Inert)
      Result.Known = *Known;
    return Result;
  }
  const Function *Callee = calleeOf(Call);
  const bool IsMarkedInactive =
      Call.hasFnAttr(InactiveAttribute) || (Callee && Callee->hasFnAttribute(InactiveAttribute));
  Result.IsInactive = IsMarkedInactive || Call.getFunction()->hasFnAttribute(InactiveAttribute) ||
                      (Callee && Callee->isDeclaration() && options::areDeclarationsInactive());
  if (!Callee)
    return Result;
  if (Callee->hasFnAttribute(PreparedAttribute) || Call.hasFnAttr(CustomAttribute)) {
    Result.Is = Call.hasFnAttr(CustomAttribute) ? Kind::Custom : Kind::Defined;
    return Result;
  }
  if (IsMarkedInactive && (MathFunction::find(Call) || RoutineCall::decode(Call)))
    return Result;

  Result.Math = MathFunction::find(Call);
  if (Result.Math) {
    Result.Is = Kind::Math;
    return Result;
  }
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    return meaningOfIntrinsic(*Intrinsic);
  Result.Routine = RoutineCall::decode(Call);
  if (Result.Routine) {
    Result.Is = Kind::Routine;
  } else if ((Result.Describer = findDescriber(Call))) {
    Result.Is = Kind::Described;
  } else if (const std::optional<KnownFunction> Known = KnownFunction::find(Call)) {
    Result.Known = *Known;
    Result.Is = Known->Kind == Effect::Allocates  ? Kind::Allocate
                : Known->Kind == Effect::Frees    ? Kind::Free
                : Known->Kind == Effect::Confined ? Kind::Unknown
                                                  : Kind::Inert;
  }
  return Result;
}

Value *CallMeaning::operandIn(const CallBase &Call, OperandRole Role) const {
  for (const Use &Operand : Call.args())
    if (Is == Kind::Inert && Known.roleOf(Call, Operand.getOperandNo()) == Role)
      return Operand;
  return nullptr;
}
