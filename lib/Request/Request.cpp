#include "Request/Request.h"
#include "Request/Operands.h"
#include "Support/Options.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;
using Activity = RequestArgument::Activity;

/// The code of a derivative grows with its width.
static constexpr int64_t MostLanes = 1024;

static Error malformed(const Twine &Message) { return createStringError(Message); }

static std::string describe(Type *Ty) {
  if (Ty->isPointerTy())
    return "a pointer";
  if (Ty->isIntegerTy())
    return "a " + std::to_string(Ty->getIntegerBitWidth()) + "-bit integer";
  std::string Text = "a ";
  raw_string_ostream(Text) << *Ty;
  return Text;
}

namespace {

/// What a marker before an argument says.
struct Marking {
  Activity Is;
  /// A stride follows, and one shadow stands for all the lanes.
  bool IsStrided = false;

  static std::optional<Marking> named(StringRef Marker) {
    return StringSwitch<std::optional<Marking>>(Marker)
        .Case("enzyme_const", Marking{Activity::Constant})
        .Case("enzyme_unmarked", Marking{Activity::Unmarked})
        .Case("enzyme_dup", Marking{Activity::Duplicated})
        .Case("enzyme_dupnoneed", Marking{Activity::Duplicated})
        .Case("enzyme_dupv", Marking{Activity::Duplicated, true})
        .Case("enzyme_dupnoneedv", Marking{Activity::Duplicated, true})
        .Case("enzyme_out", Marking{Activity::Out})
        .Case("enzyme_scalar", Marking{Activity::Constant})
        .Case("enzyme_vector", Marking{Activity::Duplicated})
        .Case("enzyme_buffer", Marking{Activity::Duplicated, true})
        .Default(std::nullopt);
  }
};

/// Matches a request's operands with the parameters of its function.
class Decoder {
public:
  explicit Decoder(Request &R)
      : R(R), Call(*R.Call), B(R.Call),
        Parameters(R.Target->getFunctionType()->params().drop_front(hasHiddenResult(*R.Target))),
        Strides(Parameters.size()) {}

  Error run();

private:
  Error takeCallMarkers();
  Error takeSetting(StringRef Marker, Value &Operand);
  Error takeArgument(unsigned Index, std::optional<Activity> Repeated);
  Error takeByReference(unsigned Index);
  Error checkActivity(unsigned Index) const;
  Error takeShadows(unsigned Index, Type *Ty);
  Error takeSeedsAndTape();
  Expected<Value *> takeValue(Type *Ty, const Twine &What);
  bool takeMarker(StringRef Marker);
  StringRef nextMarker() const {
    return Left.empty() ? "" : markerName(Call.getArgOperand(Left.back()));
  }
  Activity defaultActivity(Type *Ty) const;
  std::string parameter(unsigned Index) const;
  std::string laneAdvice() const;

  Request &R;
  CallBase &Call;
  IRBuilder<> B;
  ArrayRef<Type *> Parameters;
  SmallVector<Value *> Strides;
  /// The positions of the operands that have not been matched, the next one last.
  SmallVector<unsigned> Left;
  bool IsInterleaved = false, HasWidth = false;
};

} // namespace

std::string Decoder::parameter(unsigned Index) const {
  return "parameter " + std::to_string(Index + 1) + " of '" + sourceName(*R.Target) + "'";
}

std::string Decoder::laneAdvice() const {
  const std::string Width = std::to_string(R.Width);
  return R.Width == 1 ? ""
                      : "; at a width of " + Width + ", each duplicated argument takes " + Width +
                            " shadows";
}

/// A marker for the whole call that has an operand.
Error Decoder::takeSetting(StringRef Marker, Value &Operand) {
  const ConstantInt *Number = integerOf(&Operand);
  if (Marker == "enzyme_width") {
    if (std::exchange(HasWidth, true))
      return malformed("'enzyme_width' is given twice");
    if (!Number)
      return malformed("the width is not a constant; 'enzyme_width' takes a positive integer that "
                       "is known at compile time");
    if (Number->getSExtValue() < 1 || Number->getSExtValue() > MostLanes)
      return malformed("the width is " + Twine(Number->getSExtValue()) +
                       "; 'enzyme_width' takes a positive constant of at most " + Twine(MostLanes));
    R.Width = Number->getZExtValue();
    return Error::success();
  }
  if (Marker == "ligase_part") {
    R.Ticket = &Operand;
    return Operand.getType()->isPointerTy() && R.Target->getReturnType()->isVoidTy() && !R.isSplit()
               ? Error::success()
               : malformed("'ligase_part' takes a pointer, and a function without a result");
  }
  if (Marker == "enzyme_dependences") {
    R.DependenceBits = &Operand;
    return Operand.getType()->isPointerTy() && R.Direction == Mode::Forward &&
                   R.Entry != EntryPoint::Batch
               ? Error::success()
               : malformed(
                     "'enzyme_dependences' is for forward mode, and takes a pointer to an int");
  }
  if (!R.isSplit())
    return malformed("'" + Marker + "' is for __enzyme_augmentfwd and __enzyme_reverse");
  if (Marker == "enzyme_tape" && !Operand.getType()->isPointerTy())
    return malformed("'enzyme_tape' takes a pointer, but " + describe(Operand.getType()) +
                     " is passed");
  if (Marker == "enzyme_tape")
    R.TapeSlot = &Operand;
  else if (Number && Number->getSExtValue() < Call.getDataLayout().getPointerSize())
    return malformed("'enzyme_allocated' gives the tape " + Twine(Number->getSExtValue()) +
                     " bytes, which is too few; ask __enzyme_augmentsize");
  return Error::success();
}

/// Markers for the whole call may stand anywhere.
Error Decoder::takeCallMarkers() {
  Type *Result = R.Target->getReturnType();
  R.IsResultActive = hasHiddenResult(*R.Target) || containsFloat(Result) ||
                     ((R.Direction == Mode::Forward || R.isSplit()) && containsPointer(Result));
  R.ReturnsPrimal = R.Entry == EntryPoint::FirstHalf;
  R.IsStrongZero = options::isStrongZero();
  for (unsigned I = targetPosition(Call) + 1; I < Call.arg_size(); ++I) {
    const StringRef Marker = markerName(Call.getArgOperand(I));
    IsInterleaved |= Marker == "enzyme_interleave";
    if (Marking::named(Marker) ||
        is_contained({"", "enzyme_interleave", "enzyme_byref", "enzyme_not_overwritten"}, Marker)) {
      Left.push_back(I);
    } else if (is_contained({"enzyme_width", "enzyme_tape", "enzyme_allocated",
                             "enzyme_dependences", "ligase_part"},
                            Marker)) {
      if (++I == Call.arg_size())
        return malformed("nothing follows '" + Marker + "'");
      if (Error E = takeSetting(Marker, *Call.getArgOperand(I)))
        return E;
    } else if (Marker == "enzyme_const_return") {
      R.IsResultActive = false;
    } else if (Marker == "enzyme_primal_return") {
      R.ReturnsPrimal = true;
    } else if (Marker == "enzyme_noret") {
      R.ReturnsPrimal &= R.Entry != EntryPoint::FirstHalf;
    } else if (Marker == "enzyme_strong_zero") {
      R.IsStrongZero = true;
    } else if (Marker == "enzyme_private") {
      R.HasPrivateArguments = true;
    } else if (Marker == "enzyme_nofree") {
      R.KeepsTape = true;
      // These say what Ligase assumes or finds out anyway.
    } else if (!is_contained(
                   {"enzyme_active_return", "enzyme_dup_return", "enzyme_runtime_activity"},
                   Marker)) {
      return malformed("'" + Marker + "' is not a marker");
    }
  }
  std::reverse(Left.begin(), Left.end());
  return Error::success();
}

Activity Decoder::defaultActivity(Type *Ty) const {
  if (containsPointer(Ty) || R.Entry == EntryPoint::Batch)
    return Activity::Duplicated;
  if (!containsFloat(Ty))
    return Activity::Constant;
  return R.Direction == Mode::Reverse ? Activity::Out : Activity::Duplicated;
}

bool Decoder::takeMarker(StringRef Marker) {
  const bool IsNext = nextMarker() == Marker;
  Left.pop_back_n(IsNext);
  return IsNext;
}

Expected<Value *> Decoder::takeValue(Type *Ty, const Twine &What) {
  if (Left.empty())
    return malformed("too few arguments: nothing is passed for " + What + laneAdvice());
  if (const StringRef Marker = nextMarker(); !Marker.empty())
    return malformed(What + " is missing: '" + Marker + "' stands in its place" + laneAdvice());
  const unsigned Position = Left.pop_back_val();
  if (Value *Fitted = converted(B, Call, Position, Ty))
    return Fitted;
  return malformed(What + " is " + describe(Ty) + ", but " +
                   describe(Call.getArgOperand(Position)->getType()) + " is passed" + laneAdvice());
}

Error Decoder::checkActivity(unsigned Index) const {
  Type *Ty = Parameters[Index];
  const Activity Is = R.Arguments[Index].Is;
  if (Is == Activity::Out && R.Direction == Mode::Forward)
    return malformed("'enzyme_out' is for reverse mode; mark " + parameter(Index) +
                     " with enzyme_dup and give its tangent");
  if (Is == Activity::Out && (!containsFloat(Ty) || containsPointer(Ty)))
    return malformed("'enzyme_out' is for floating point passed by value, but " + parameter(Index) +
                     " is " + describe(Ty) + "; an output takes enzyme_dup and a shadow");
  if (Is == Activity::Duplicated && R.Direction == Mode::Reverse && containsFloat(Ty) &&
      !containsPointer(Ty))
    return malformed(parameter(Index) + " is passed by value, so in reverse mode it takes "
                                        "enzyme_out and no shadow");
  if ((Is == Activity::Unmarked || Strides[Index]) && !Ty->isPointerTy())
    return malformed("the marker of " + parameter(Index) + " is for pointers, but that is " +
                     describe(Ty));
  return Error::success();
}

Error Decoder::takeShadows(unsigned Index, Type *Ty) {
  RequestArgument &A = R.Arguments[Index];
  for (unsigned Lane = 0; A.Is == Activity::Duplicated && Lane < R.Width; ++Lane) {
    if (Lane > 0 && Strides[Index]) {
      A.Shadows.push_back(B.CreatePtrAdd(A.Shadows.back(), Strides[Index]));
      continue;
    }
    const std::string Which =
        R.Width == 1 || Strides[Index] ? "the shadow" : "shadow " + std::to_string(Lane + 1);
    if (Error E =
            takeValue(Ty, Which + " of " + parameter(Index)).moveInto(A.Shadows.emplace_back()))
      return E;
  }
  return Error::success();
}

/// A pointer stands for the bytes that the ABI has spread over parameters from `Index` on.
Error Decoder::takeByReference(unsigned Index) {
  const ConstantInt *Bytes =
      Left.empty() ? nullptr : integerOf(Call.getArgOperand(Left.pop_back_val()));
  if (!Bytes || IsInterleaved)
    return malformed(
        "'enzyme_byref' takes a constant size, and does not go with 'enzyme_interleave'");
  if (const std::optional<Marking> Marked = Marking::named(nextMarker());
      Marked && takeMarker(nextMarker()))
    R.Arguments[Index].Is = Marked->Is;
  if (Error E = takeValue(B.getPtrTy(), "the address of " + parameter(Index))
                    .moveInto(R.Arguments[Index].Primal))
    return E;
  if (Error E = takeShadows(Index, B.getPtrTy()))
    return E;
  if (R.Target->getArg(Index + hasHiddenResult(*R.Target))->hasByValAttr())
    return checkActivity(Index);
  const RequestArgument Addresses = R.Arguments.pop_back_val();
  for (uint64_t At = 0; At < Bytes->getZExtValue() && Index < Parameters.size(); ++Index) {
    const auto Load = [&](Value *Address) -> Value * {
      return B.CreateAlignedLoad(Parameters[Index], B.CreatePtrAdd(Address, B.getInt64(At)),
                                 Align(1));
    };
    R.Arguments.push_back(
        {Addresses.Is, Load(Addresses.Primal), map_to_vector<1>(Addresses.Shadows, Load)});
    if (Error E = checkActivity(Index))
      return E;
    At += alignTo(Call.getDataLayout().getTypeAllocSize(Parameters[Index]), 8);
  }
  return Error::success();
}

Error Decoder::takeArgument(unsigned Index, std::optional<Activity> Repeated) {
  Type *Ty = Parameters[Index];
  RequestArgument &A = R.Arguments.emplace_back();
  A.StaysUnchanged = takeMarker("enzyme_not_overwritten");
  const std::optional<Marking> Marked = Marking::named(nextMarker());
  A.Is = Marked && takeMarker(nextMarker()) ? Marked->Is : Repeated.value_or(defaultActivity(Ty));
  if (Marked && Marked->IsStrided) {
    Value *Stride =
        Left.empty() || !nextMarker().empty() ? nullptr : Call.getArgOperand(Left.pop_back_val());
    if (!Stride || !Stride->getType()->isIntegerTy())
      return malformed("the marker of " + parameter(Index) +
                       " takes first the bytes from one lane's shadow to the next, as an integer");
    Strides[Index] = B.CreateSExtOrTrunc(Stride, B.getInt64Ty());
  }
  A.StaysUnchanged |= takeMarker("enzyme_not_overwritten");
  if (takeMarker("enzyme_byref"))
    return takeByReference(Index);
  if (Error E = checkActivity(Index))
    return E;
  if (R.Entry != EntryPoint::Batch || A.Is != Activity::Duplicated)
    if (Error E = takeValue(Ty, parameter(Index)).moveInto(A.Primal))
      return E;
  return IsInterleaved ? Error::success() : takeShadows(Index, Ty);
}

/// The ABI passes the members of a structure one by one.
Error Decoder::takeSeedsAndTape() {
  Type *Result = R.Target->getReturnType();
  for (unsigned Lane = 0; R.isSeeded() && Lane < R.Width; ++Lane) {
    const bool IsSpread = Result->isStructTy() && !Left.empty() &&
                          Call.getArgOperand(Left.back())->getType() != Result;
    SmallVector<Value *> Members;
    for (Type *Ty : IsSpread ? Result->subtypes() : ArrayRef(Result))
      if (Error E = takeValue(Ty, "the seed of the result").moveInto(Members.emplace_back()))
        return E;
    R.Seeds.push_back(IsSpread ? reinterpret(B, createStruct(B, Members), Result) : Members[0]);
  }
  return R.TapeSlot ? Error::success() : takeValue(B.getPtrTy(), "the tape").moveInto(R.Tape);
}

Error Decoder::run() {
  if (Error E = takeCallMarkers())
    return E;
  while (R.Arguments.size() < Parameters.size()) {
    std::optional<Activity> Repeated;
    if (IsInterleaved)
      Repeated = R.Arguments.empty() ? Activity::Duplicated : R.Arguments.back().Is;
    if (Error E = takeArgument(R.Arguments.size(), Repeated))
      return E;
  }
  if (takeMarker("enzyme_interleave"))
    for (const auto [I, Ty] : enumerate(Parameters))
      if (Error E = takeShadows(I, Ty))
        return E;
  if (R.Entry == EntryPoint::SecondHalf)
    if (Error E = takeSeedsAndTape())
      return E;
  if (!Left.empty())
    return malformed("too many arguments: '" + sourceName(*R.Target) + "' has " +
                     Twine(Parameters.size()) + " parameter(s), and " + Twine(Left.size()) +
                     " argument(s) are left over" + laneAdvice());
  return Error::success();
}

const RequestArgument *Request::argumentIn(const Value *Variable) const {
  if (!isa_and_nonnull<GlobalVariable>(Variable))
    return nullptr;
  const auto *Found = find_if(Arguments, [&](const RequestArgument &A) {
    return !A.Shadows.empty() && A.Primal->getType()->isPointerTy() &&
           getUnderlyingObject(A.Primal) == Variable;
  });
  return Found == Arguments.end() ? nullptr : Found;
}

bool Request::isSeeded() const {
  return Direction == Mode::Reverse && IsResultActive && containsFloat(Target->getReturnType());
}

SmallVector<Value *> Request::operands() const {
  SetVector<Value *> All;
  for (const RequestArgument &A : Arguments) {
    All.insert(A.Primal);
    All.insert(A.Shadows.begin(), A.Shadows.end());
  }
  All.insert(Seeds.begin(), Seeds.end());
  All.insert(TapeSlot ? TapeSlot : Tape);
  All.insert(Ticket);
  All.insert(DependenceBits);
  All.remove(nullptr);
  return SmallVector<Value *>(All.getArrayRef());
}

Expected<Request> Request::decode(CallBase &Call) {
  Request R;
  R.Call = &Call;
  R.Entry = entryPointOf(*calleeOf(Call));
  if (R.Entry == EntryPoint::Unsupported)
    return malformed("'" + sourceName(*calleeOf(Call)) +
                     "' is not supported; the manual's page on coming from Enzyme lists what is");
  if (R.Entry == EntryPoint::Autodiff || R.isSplit())
    R.Direction = Mode::Reverse;
  R.Target = targetOf(Call);
  if (!R.Target)
    return malformed("the function is not known at compile time; name it in the request, or "
                     "pass a function that calls it through the pointer");
  if (R.Target->isDeclaration() && R.Target->isIntrinsic())
    return malformed("it is an intrinsic; pass a function that calls it");
  if (R.Target->isVarArg())
    return malformed("it takes a variable number of arguments; pass a function that calls it");
  // An operand that is another request's result must outlive that call.
  for (Use &Operand : Call.args())
    if (const auto *Other = dyn_cast<CallBase>(Operand);
        Other && calleeOf(*Other) && isRequestFunction(*calleeOf(*Other)))
      Operand = IRBuilder<>(&Call).CreateFreeze(Operand);
  if (Error E = Decoder(R).run())
    return E;
  if (Error E = R.checkResult())
    return E;
  return R;
}
