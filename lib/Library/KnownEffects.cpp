#include "Library/KnownEffects.h"
#include "Library/Callbacks.h"
#include "Library/CustomRule.h"

#include "llvm/IR/InlineAsm.h"

using namespace ligase;
using Access = CallEffects::Access;

/// The worst case, less what LLVM's attributes rule out.
static CallEffects ofUnknown(CallBase &Call) {
  CallEffects Effects;
  const MemoryEffects Declared = Call.getMemoryEffects();
  Effects.OnEscaped = Declared.getModRef(IRMemLocation::Other);
  Effects.WritesGlobals = isModSet(Effects.OnEscaped);
  Effects.WritesLibrary = !Call.onlyReadsMemory();
  const ModRefInfo OnArguments = Declared.getModRef(IRMemLocation::ArgMem) | Effects.OnEscaped;
  for (Value *Operand : Call.args()) {
    if (isa<ConstantData>(Operand) || Operand->getType()->isFPOrFPVectorTy())
      continue;
    Access &Each = Effects.Accesses.emplace_back(Access{Operand});
    Each.Reads = isRefSet(OnArguments);
    Each.Writes = isModSet(OnArguments);
    Each.Keeps = !Call.onlyAccessesInaccessibleMemory() || containsPointer(Call.getType());
    if (!Each.Writes)
      Each.Addresses = Access::Stored::Nothing;
  }
  append_range(Effects.ResultSources, Call.args());
  return Effects;
}

/// Assembly names the memory that it touches, unless it says that it clobbers all.
static CallEffects ofAssembly(CallBase &Call, const InlineAsm &Assembly) {
  CallEffects Effects = ofUnknown(Call);
  if (!StringRef(Assembly.getConstraintString()).contains("~{memory}")) {
    Effects.OnEscaped = ModRefInfo::NoModRef;
    Effects.WritesGlobals = false;
  }
  return Effects;
}

/// The rule vouches for the derivatives, but the function is still free to touch anything.
static CallEffects ofCustom(CallBase &Call) {
  CallEffects Effects = ofUnknown(Call);
  Effects.IsUnderstood = true;
  for (Access &Each : Effects.Accesses) {
    const auto IsWritten = [&](const Argument &Parameter) {
      return Call.getArgOperand(Parameter.getArgNo()) == Each.Address &&
             Parameter.getType()->isPointerTy() && ParameterUse(Parameter).MayWrite;
    };
    const bool MayWrite = any_of(calleeOf(Call)->args(), IsWritten);
    Each.Addresses = MayWrite ? Access::Stored::Shadowed : Access::Stored::Nothing;
    if (MayWrite)
      Each.Sources = Effects.ResultSources;
  }
  if (!containsFloat(Call.getType()))
    Effects.ResultSources.clear();
  return Effects;
}

static CallEffects ofMove(MemIntrinsic &Move) {
  CallEffects Effects = CallEffects::none();
  Effects.Accesses.push_back(
      Access::plain(Move.getRawDest(), lengthOf(Move), Access::Data::Anything, false, true));
  if (auto *Transfer = dyn_cast<MemTransferInst>(&Move)) {
    Effects.Accesses.back().Sources.push_back(Transfer->getRawSource());
    Effects.Accesses.push_back(Access::plain(Transfer->getRawSource(), lengthOf(Move),
                                             Access::Data::Anything, true, false));
  }
  return Effects;
}

static CallEffects ofRoutine(CallBase &Call, const RoutineCall &Decoded) {
  using Role = Parameter::Role;
  CallEffects Effects = CallEffects::none();
  const ArrayRef<Parameter> Formals = Decoded.Callee->Parameters;
  for (const auto &[Formal, S] : zip(Formals, Decoded.Slots)) {
    SmallVector<Value *, 2> Sources;
    for (const auto &[I, Input, From] : enumerate(Formals, Decoded.Slots))
      if (Formal.isOutput() && Formal.Sources >> I & 1 && Input.isOperand() && Input.Reads)
        append_range(Sources, From.in(Call));
    if (S.IsReturned)
      append_range(Effects.ResultSources, Sources);
    if (Formal.Kind == Role::Callback) {
      const CallbackEffect Effect = effectOfCallback(*S.in(Call).front());
      Effects.WritesGlobals = Effects.WritesLibrary = Effect > CallbackEffect::ReadsGlobals;
      if (Effect != CallbackEffect::None)
        Effects.OnEscaped = Effects.WritesGlobals ? ModRefInfo::ModRef : ModRefInfo::Ref;
    }
    if (!S.Operand || !S.ByAddress)
      continue;
    const int64_t Length = Formal.Kind == Role::Scalar
                               ? int64_t(Call.getDataLayout().getTypeAllocSize(
                                     Decoded.Callee->scalarType(Formal, Call.getContext())))
                           : Formal.Kind == Role::Flag                ? 1
                           : Formal.isSetting() || Formal.isOutcome() ? 4
                                                                      : UnknownLength;
    const Access::Data Holds = Formal.Kind == Role::Work ? Access::Data::Anything
                               : Formal.isOperand()      ? Access::Data::Reals
                                                         : Access::Data::Integers;
    Effects.Accesses.push_back(Access::plain(Call.getArgOperand(*S.Operand), Length, Holds,
                                             Formal.isSetting() || Formal.Reads,
                                             Formal.isChanged()));
    Effects.Accesses.back().Sources = Sources;
  }
  return Effects;
}

/// The product of the integers that follow a pointer, which is how many bytes are copied from
/// there.
static int64_t countAfter(const CallBase &Call, unsigned Position) {
  constexpr uint64_t Largest = 1 << 20;
  uint64_t Product = 0;
  for (const Value *Next : drop_begin(Call.args(), Position + 1)) {
    const auto *Fixed = dyn_cast<ConstantInt>(Next);
    if (!Next->getType()->isIntegerTy(64))
      break;
    if (!Fixed || Fixed->isZero() || Fixed->getZExtValue() > Largest)
      return UnknownLength;
    Product = std::min(std::max<uint64_t>(Product, 1) * Fixed->getZExtValue(), Largest);
  }
  return Product == 0 || Product == Largest ? UnknownLength : int64_t(Product);
}

static std::optional<Access> accessInRole(CallBase &Call, unsigned Position, OperandRole Role,
                                          int64_t Bound) {
  const int64_t Referenced = referencedBytes(Call, Position);
  Access Each = Access::plain(Call.getArgOperand(Position), Referenced ? Referenced : Bound,
                              Access::Data::Integers, true, false);
  switch (Role) {
  case OperandRole::Integer:
  case OperandRole::Float:
  case OperandRole::Length:
  case OperandRole::Handle:
    return std::nullopt;
  case OperandRole::Read:
    Each.Length = Referenced ? Referenced : 1;
    Each.Reaches = Referenced ? Access::Depth::Buffers : Access::Depth::Bytes;
    return Each;
  case OperandRole::Written:
    Each.Writes = true;
    return Each;
  case OperandRole::Copied:
    if (!Referenced)
      Each.Length = countAfter(Call, Position);
    Each.Holds = Access::Data::Anything;
    Each.Reaches = Referenced ? Access::Depth::Buffers : Access::Depth::Bytes;
    return Each;
  case OperandRole::Listed:
    Each.Holds = Access::Data::Anything;
    Each.Reaches = Access::Depth::Everything;
    return Each;
  case OperandRole::End:
    Each.Length = sizeof(void *);
    Each.Reads = false, Each.Writes = true;
    Each.Addresses = Access::Stored::FirstOperand;
    return Each;
  case OperandRole::Owner:
    if (Type *Whole = Call.getParamStructRetType(Position))
      Each.Length = int64_t(Call.getDataLayout().getTypeAllocSize(Whole));
    Each.Addresses = Access::Stored::Library;
    break;
  case OperandRole::Object:
  case OperandRole::Opened:
    Each.Addresses = Access::Stored::Library;
    Each.Length = UnknownLength;
    break;
  case OperandRole::Output:
  case OperandRole::Input:
    // A stream's buffer lies after the base class that is passed.
    Each.Length = UnknownLength;
    break;
  }
  Each.Reaches = Access::Depth::Buffers;
  Each.Holds = Access::Data::State;
  Each.Writes = true;
  return Each;
}

static CallEffects ofKnown(CallBase &Call, const KnownFunction &Known) {
  CallEffects Effects = CallEffects::none();
  Effects.WritesLibrary = !Known.IsRuntime && !Call.onlyReadsMemory() &&
                          !Call.onlyAccessesInaccessibleMemory() && !isa<IntrinsicInst>(Call);
  const Function *Callee = calleeOf(Call);
  Effects.WritesGlobals =
      Callee && !Callee->isDeclaration() && Known.Kind <= KnownFunction::Effect::Frees;
  if (Known.Destroys)
    Effects.OnEscaped = ModRefInfo::Mod;

  int64_t Bound = UnknownLength;
  for (const Use &Operand : Call.args())
    if (const auto *Fixed = dyn_cast<ConstantInt>(Operand);
        Fixed && Known.roleOf(Call, Operand.getOperandNo()) == OperandRole::Length)
      Bound = int64_t(Fixed->getLimitedValue(UnknownLength));
  for (const Use &Operand : Call.args())
    if (const unsigned Position = Operand.getOperandNo(); Operand->getType()->isPointerTy())
      if (const auto Each = accessInRole(Call, Position, Known.roleOf(Call, Position), Bound))
        Effects.Accesses.push_back(*Each);
  // An address may have been written as text.
  for (Access &Each : Effects.Accesses)
    if (Known.Parses && Each.Writes && Each.Holds == Access::Data::Integers &&
        Each.Addresses == Access::Stored::Nothing)
      Each.Addresses = Access::Stored::Parsed;
  return Effects;
}

CallEffects ligase::effectsOf(CallBase &Call, const CallMeaning &Meaning) {
  using Kind = CallMeaning::Kind;
  CallEffects Effects = CallEffects::none();
  switch (Meaning.Is) {
  case Kind::Defined:
    // The analyses read its body.
    return Effects;
  case Kind::Custom:
    return ofCustom(Call);
  case Kind::Routine:
    return ofRoutine(Call, *Meaning.Routine);
  case Kind::Described:
    return *Meaning.Describer->Describe(Call);
  case Kind::Move:
  case Kind::Fill:
    return ofMove(cast<MemIntrinsic>(Call));
  case Kind::Math:
    Effects.WritesLibrary = !Call.onlyReadsMemory();
    if (Meaning.Math->Partials.empty())
      return Effects;
    [[fallthrough]];
  case Kind::Operation:
    append_range(Effects.ResultSources, Call.args());
    return Effects;
  case Kind::Allocate:
  case Kind::Free:
  case Kind::Inert:
    return ofKnown(Call, Meaning.Known);
  case Kind::Unknown:
    break;
  }
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return ofAssembly(Call, *Assembly);
  Effects = ofUnknown(Call);
  // The last resort of an indirect call runs only if it can reach nothing active, so what it stores
  // is nothing that the request knows by another name.
  for (Access &Each : Effects.Accesses)
    if (Call.isIndirectCall() && !Meaning.IsInactive && Each.Addresses == Access::Stored::Anything)
      Each.Addresses = Access::Stored::Unrelated;
  if (Meaning.Known.Kind == KnownFunction::Effect::Confined) {
    Effects.OnEscaped = ModRefInfo::NoModRef;
    Effects.WritesGlobals = false;
    erase_if(Effects.Accesses, [&](const Access &Each) {
      const auto Position = unsigned(find(Call.args(), Each.Address) - Call.arg_begin());
      return Meaning.Known.roleOf(Call, Position) == OperandRole::Handle;
    });
    for (Access &Each : Effects.Accesses)
      Each.Keeps = false;
  }
  // The user's mark says that no derivative passes.
  if (Meaning.IsInactive) {
    Effects.IsUnderstood = true;
    Effects.ResultSources.clear();
  }
  return Effects;
}
