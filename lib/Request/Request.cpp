#include "Request/Request.h"
#include "Request/Operands.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;
using Activity = RequestArgument::Activity;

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

/// Matches a request's operands with the parameters of its function.
class Decoder {
public:
  explicit Decoder(Request &R)
      : R(R), Call(*R.Call),
        Parameters(R.Target->getFunctionType()->params().drop_front(hasHiddenResult(*R.Target))) {}

  Error run();

private:
  Error takeCallMarkers();
  Error takeArgument(unsigned Index, std::optional<Activity> Repeated);
  Expected<Value *> takeValue(unsigned Index, bool IsShadow);
  Activity defaultActivity(Type *Ty) const;
  Value *converted(unsigned Position, Type *Wanted);
  std::string parameter(unsigned Index) const;

  Request &R;
  CallBase &Call;
  ArrayRef<Type *> Parameters;
  /// The positions of the operands that have not been matched, the next one last.
  SmallVector<unsigned> Left;
  bool IsInterleaved = false;
};

} // namespace

std::string Decoder::parameter(unsigned Index) const {
  return "parameter " + std::to_string(Index + 1) + " of '" + sourceName(*R.Target) + "'";
}

static std::optional<Activity> activityNamed(StringRef Marker) {
  return StringSwitch<std::optional<Activity>>(Marker)
      .Case("enzyme_const", Activity::Constant)
      .Case("enzyme_dup", Activity::Duplicated)
      .Case("enzyme_dupnoneed", Activity::Duplicated)
      .Case("enzyme_out", Activity::Out)
      .Default(std::nullopt);
}

/// Markers for the whole call may stand anywhere.
Error Decoder::takeCallMarkers() {
  R.IsResultActive = hasHiddenResult(*R.Target) || containsFloat(R.Target->getReturnType()) ||
                     (R.Direction == Mode::Forward && containsPointer(R.Target->getReturnType()));
  for (unsigned I = Call.arg_size() - 1; I > targetPosition(Call); --I) {
    const StringRef Marker = markerName(Call.getArgOperand(I));
    IsInterleaved |= Marker == "enzyme_interleave";
    if (Marker.empty() || activityNamed(Marker) || Marker == "enzyme_interleave")
      Left.push_back(I);
    else if (Marker == "enzyme_const_return")
      R.IsResultActive = false;
    else if (Marker == "enzyme_primal_return")
      R.ReturnsPrimal = true;
    else if (Marker == "enzyme_strong_zero")
      R.IsStrongZero = true;
    else if (is_contained({"enzyme_width", "enzyme_dupv", "enzyme_dupnoneedv", "enzyme_tape",
                           "enzyme_allocated", "enzyme_byref"},
                          Marker))
      return malformed("the marker '" + Marker + "' is not supported");
    // These say what Ligase assumes or finds out anyway.
    else if (!is_contained({"enzyme_active_return", "enzyme_dup_return", "enzyme_noret",
                            "enzyme_runtime_activity", "enzyme_not_overwritten", "enzyme_nofree"},
                           Marker))
      return malformed("'" + Marker + "' is not a marker");
  }
  return Error::success();
}

Activity Decoder::defaultActivity(Type *Ty) const {
  if (containsPointer(Ty))
    return Activity::Duplicated;
  if (!containsFloat(Ty))
    return Activity::Constant;
  return R.Direction == Mode::Reverse ? Activity::Out : Activity::Duplicated;
}

/// Undoes the promotions of `...`, and allows what loses nothing. Null otherwise.
Value *Decoder::converted(unsigned Position, Type *Wanted) {
  Value *Given = Call.getArgOperand(Position);
  Type *Ty = Given->getType();
  IRBuilder<> B(&Call);
  if (Ty == Wanted)
    return Given;
  const bool IsPromoted = Position >= Call.getFunctionType()->getNumParams();
  if (IsPromoted && Ty->isDoubleTy() && Wanted->isFloatTy())
    return B.CreateFPTrunc(Given, Wanted);
  if (Ty->isIntegerTy() && Wanted->isIntegerTy(1))
    return B.CreateIsNotNull(Given);
  if (Ty->isIntegerTy() && Wanted->isIntegerTy()) {
    auto *Literal = dyn_cast<ConstantInt>(Given);
    const unsigned Bits = Wanted->getIntegerBitWidth();
    if (Literal ? !Literal->isNegative() && Literal->getValue().isIntN(Bits) : false)
      return B.CreateZExtOrTrunc(Given, Wanted);
    return IsPromoted && Ty->isIntegerTy(32) && Bits < 32 ? B.CreateTrunc(Given, Wanted) : nullptr;
  }
  if (Ty->isPointerTy() && Wanted->isPointerTy())
    return B.CreateAddrSpaceCast(Given, Wanted);
  if ((Ty->isPointerTy() && Wanted->isIntegerTy(64)) ||
      (Ty->isIntegerTy(64) && Wanted->isPointerTy()))
    return B.CreateBitOrPointerCast(Given, Wanted);
  return nullptr;
}

Expected<Value *> Decoder::takeValue(unsigned Index, bool IsShadow) {
  const std::string What = (IsShadow ? "the shadow of " : "") + parameter(Index);
  if (Left.empty())
    return malformed("too few arguments: nothing is passed for " + What);
  const unsigned Position = Left.pop_back_val();
  if (const StringRef Marker = markerName(Call.getArgOperand(Position)); !Marker.empty())
    return malformed(What + " is missing: '" + Marker + "' stands in its place");
  if (Value *Fitted = converted(Position, Parameters[Index]))
    return Fitted;
  return malformed(What + " is " + describe(Parameters[Index]) + ", but " +
                   describe(Call.getArgOperand(Position)->getType()) + " is passed");
}

Error Decoder::takeArgument(unsigned Index, std::optional<Activity> Repeated) {
  Type *Ty = Parameters[Index];
  RequestArgument &A = R.Arguments.emplace_back();
  A.Is = Repeated.value_or(defaultActivity(Ty));
  if (!Left.empty())
    if (const std::optional<Activity> Marked =
            activityNamed(markerName(Call.getArgOperand(Left.back())))) {
      A.Is = *Marked;
      Left.pop_back();
    }
  if (A.Is == Activity::Out && R.Direction == Mode::Forward)
    return malformed("'enzyme_out' is for reverse mode; mark " + parameter(Index) +
                     " with enzyme_dup and give its tangent");
  if (A.Is == Activity::Out && (!containsFloat(Ty) || containsPointer(Ty)))
    return malformed("'enzyme_out' is for floating point passed by value, but " + parameter(Index) +
                     " is " + describe(Ty) + "; an output takes enzyme_dup and a shadow");
  if (A.Is == Activity::Duplicated && R.Direction == Mode::Reverse && containsFloat(Ty) &&
      !containsPointer(Ty))
    return malformed(parameter(Index) + " is passed by value, so in reverse mode it takes "
                                        "enzyme_out and no shadow");
  if (Error E = takeValue(Index, false).moveInto(A.Primal))
    return E;
  if (A.Is == Activity::Duplicated && !IsInterleaved)
    return takeValue(Index, true).moveInto(A.Shadow);
  return Error::success();
}

Error Decoder::run() {
  if (Error E = takeCallMarkers())
    return E;
  for (unsigned I = 0; I < Parameters.size(); ++I) {
    std::optional<Activity> Repeated;
    if (IsInterleaved)
      Repeated = I == 0 ? Activity::Duplicated : R.Arguments.back().Is;
    if (Error E = takeArgument(I, Repeated))
      return E;
  }
  if (IsInterleaved && markerName(Call.getArgOperand(Left.back())) == "enzyme_interleave") {
    Left.pop_back();
    for (const auto [I, A] : enumerate(R.Arguments))
      if (A.Is == Activity::Duplicated)
        if (Error E = takeValue(I, true).moveInto(A.Shadow))
          return E;
  }
  if (!Left.empty())
    return malformed("too many arguments: '" + sourceName(*R.Target) + "' has " +
                     Twine(Parameters.size()) + " parameter(s), and " + Twine(Left.size()) +
                     " argument(s) are left over");
  return Error::success();
}

const RequestArgument *Request::argumentIn(const Value *Variable) const {
  if (!isa_and_nonnull<GlobalVariable>(Variable))
    return nullptr;
  const auto *Found = find_if(Arguments, [&](const RequestArgument &A) {
    return A.Shadow && A.Primal->getType()->isPointerTy() &&
           getUnderlyingObject(A.Primal) == Variable;
  });
  return Found == Arguments.end() ? nullptr : Found;
}

Expected<Request> Request::decode(CallBase &Call) {
  Request R;
  R.Call = &Call;
  const StringRef Name = calleeOf(Call)->getName();
  if (Name.contains("__enzyme_autodiff"))
    R.Direction = Mode::Reverse;
  else if (!Name.contains("__enzyme_fwddiff"))
    return malformed("'" + sourceName(*calleeOf(Call)) +
                     "' is not supported; Ligase answers __enzyme_autodiff and __enzyme_fwddiff");
  R.Target = targetOf(Call);
  if (!R.Target)
    return malformed("the function is not known at compile time; name it in the request, or "
                     "pass a function that calls it through the pointer");
  if (R.Target->isDeclaration() && R.Target->isIntrinsic())
    return malformed("it is an intrinsic; pass a function that calls it");
  if (R.Target->isVarArg())
    return malformed("it takes a variable number of arguments; pass a function that calls it");
  if (Error E = Decoder(R).run())
    return E;
  if (Error E = R.checkResult())
    return E;
  return R;
}
