#include "Request/FortranBinding.h"
#include "Request/FortranDummies.h"

#include "llvm/Support/FormatVariadic.h"

using namespace ligase;
using namespace ligase::fortran;
using Passing = Dummy::Passing;

static constexpr StringLiteral UnboundName = "ligase.fortran.call";

/// The operands of an unbound call.
enum : unsigned { ProcedureAt, HostAt, NeedsResultAt, ActualsAt };

CallInst *fortran::createUnboundCall(IRBuilderBase &B, Function &Procedure, Value *Host,
                                     ArrayRef<Actual> Actuals, bool NeedsResult) {
  SmallVector<Value *> Operands = {&Procedure, Host ? Host : ConstantPointerNull::get(B.getPtrTy()),
                                   B.getInt1(NeedsResult)};
  FunctionCallee Unbound = Procedure.getParent()->getOrInsertFunction(
      UnboundName, FunctionType::get(B.getDoubleTy(), typesOf(Operands), /*isVarArg=*/true));
  for (const Actual &Each : Actuals)
    Operands.push_back(Each.Descriptor);
  CallInst *Call = B.CreateCall(Unbound, Operands);
  for (const auto [I, Each] : enumerate(Actuals))
    Call->addParamAttr(ActualsAt + I, noteOf(B.getContext(), {Passing::Descriptor, Each.Known}));
  return Call;
}

SmallVector<CallInst *> fortran::unboundCalls(Module &M) {
  SmallVector<CallInst *> Calls;
  if (Function *Unbound = M.getFunction(UnboundName))
    for (User *U : Unbound->users())
      Calls.push_back(cast<CallInst>(U));
  return Calls;
}

Function &fortran::procedureOf(const CallInst &Unbound) {
  return *cast<Function>(Unbound.getArgOperand(ProcedureAt)->stripPointerCastsAndAliases());
}

template <class... Ts> static Error mistake(const char *Format, const Ts &...Values) {
  return createStringError(formatv(Format, Values...).str());
}

static Error checkType(unsigned Number, Element Given, Element Wanted) {
  // A character's bytes look like small integers.
  if (Given == Wanted || Given == Element::Unknown || Wanted == Element::Unknown ||
      (Given == Element::Character && Wanted == Element::Integer1))
    return Error::success();
  return mistake("its argument {0} is {1}, but what is passed is {2}", Number, describe(Wanted),
                 describe(Given));
}

static Error checkFit(unsigned Number, Form Given, const Dummy &Wanted) {
  if (Wanted.By == Passing::Allocatable)
    return mistake("its argument {0} is allocatable or a pointer; give it an assumed shape, or "
                   "make it a component of a derived type",
                   Number);
  if (Wanted.By == Passing::Unknown && Given.mayBeDerived() && Given.Rank == 0)
    return mistake("its body does not tell whether its argument {0} is polymorphic; pass a "
                   "procedure that uses a component of it",
                   Number);
  if (Wanted.takesDescriptor() && !is_contained({Given.Rank, AssumedRank}, Wanted.Known.Rank))
    return mistake("its argument {0} has rank {1}, but what is passed has rank {2}", Number,
                   Wanted.Known.Rank, Given.Rank);
  return checkType(Number, Given.Of, Wanted.Known.Of);
}

namespace {

class Binder {
public:
  Binder(CallInst &Unbound, RuntimeLinker &Runtime)
      : Unbound(Unbound), Procedure(procedureOf(Unbound)), Runtime(Runtime), B(&Unbound) {}

  Expected<Value *> run();

private:
  void checkTypeWhenRun(unsigned Number, Value *Descriptor, Element Wanted);
  Error passActual(Argument &Parameter);
  Error passActuals();
  Error checkResult() const;

  CallInst &Unbound;
  Function &Procedure;
  RuntimeLinker &Runtime;
  IRBuilder<> B;
  SmallVector<Value *> Operands;
  /// Those of the strings that go by address, which follow the arguments.
  SmallVector<Value *> Lengths;
};

} // namespace

void Binder::checkTypeWhenRun(unsigned Number, Value *Descriptor, Element Wanted) {
  const std::string Text = formatv(
      "cannot differentiate '{0}': its argument {1} is {2}, but what is passed is of another type",
      sourceName(Procedure), Number, describe(Wanted));
  Runtime.call(B, RuntimeFn::Require,
               {B.CreateZExt(testElement(B, Descriptor, Wanted), B.getInt32Ty()),
                B.CreateGlobalString(Text)});
}

Error Binder::passActual(Argument &Parameter) {
  const unsigned Position = ActualsAt + Parameter.getArgNo(), Number = Parameter.getArgNo() + 1;
  Value *Descriptor = Unbound.getArgOperand(Position);
  const Form Given = notedIn(Unbound.getAttributes().getParamAttrs(Position))->Known;
  if (Type *Ty = Parameter.getType(); !Ty->isPointerTy()) {
    if (Given.Rank > 0 || Given.mayBeDerived() || elementOf(Ty) == Element::Unknown)
      return mistake("its argument {0} goes by value, so it must be a real or an integer scalar",
                     Number);
    Operands.push_back(B.CreateLoad(Ty, loadField(B, Descriptor, Base)));
    return checkType(Number, Given.Of, elementOf(Ty));
  }
  const std::optional<Dummy> Wanted = dummyOf(Parameter);
  if (!Wanted)
    return mistake("flang did not compile it with the plugin; do so, or pass a Fortran procedure "
                   "that calls it");
  Operands.push_back(Wanted->takesDescriptor() ? Descriptor : loadField(B, Descriptor, Base));
  if (Given.Of == Element::Character && !Wanted->takesDescriptor())
    Lengths.push_back(loadField(B, Descriptor, ElementBytes));
  if (Given.Of == Element::Unknown && Wanted->Known.Of != Element::Unknown)
    checkTypeWhenRun(Number, Descriptor, Wanted->Known.Of);
  return checkFit(Number, Given, *Wanted);
}

Error Binder::passActuals() {
  const bool IsInternal = any_of(Procedure.args(), [](Argument &A) { return A.hasNestAttr(); });
  const size_t Given = Unbound.arg_size() - ActualsAt, Room = Procedure.arg_size() - IsInternal;
  const auto Miscounted = [&](size_t Wanted) {
    return mistake("it takes {0} argument(s), but {1} are passed, shadows aside; each one that is "
                   "real, complex, of derived type or an allocatable array needs a shadow after it "
                   "or ligase_const before it",
                   Wanted, Given);
  };
  // A wrong count explains any other misfit.
  const size_t Strings = count_if(seq<unsigned>(ActualsAt, Unbound.arg_size()), [&](unsigned I) {
    return notedIn(Unbound.getAttributes().getParamAttrs(I))->Known.Of == Element::Character;
  });
  if (Given > Room || Given + Strings < Room)
    return Miscounted(Room - std::min(Room, Strings));
  for (const unsigned I : seq<unsigned>(Given))
    if (Error E = passActual(*Procedure.getArg(I)))
      return E;
  // BIND(C) has no lengths.
  if (Given != Room)
    Operands.append(Lengths);
  if (IsInternal)
    Operands.push_back(Unbound.getArgOperand(HostAt));
  if (!Procedure.getFunctionType()->params().equals(typesOf(Operands)))
    return Miscounted(count_if(Procedure.args(), [](Argument &A) {
      return !A.getType()->isIntegerTy(64) && !A.hasNestAttr();
    }));
  return Error::success();
}

Error Binder::checkResult() const {
  Type *Ty = Procedure.getReturnType();
  const bool IsNeeded = cast<ConstantInt>(Unbound.getArgOperand(NeedsResultAt))->isOne();
  if (Ty->isFloatTy() || Ty->isDoubleTy())
    return Error::success();
  if (!(Ty->isVoidTy() || Ty->isIntegerTy()) || Procedure.hasStructRetAttr())
    return mistake("its result is neither real(4) nor real(8); pass a subroutine that stores the "
                   "result in an argument");
  return IsNeeded ? mistake("'value' and 'tangent' are for functions with a real scalar result")
                  : Error::success();
}

Expected<Value *> Binder::run() {
  if (Procedure.isDeclaration())
    return mistake("its body is out of sight; if it is in another file, compile both with the "
                   "plugin and -flto, and link with -fuse-ld=lld -Wl,--load-pass-plugin");
  if (Error E = checkResult())
    return E;
  if (Error E = passActuals())
    return E;
  CallInst *Call = B.CreateCall(&Procedure, Operands);
  Call->setAttributes(Procedure.getAttributes().removeFnAttributes(B.getContext()));
  Call->setCallingConv(Procedure.getCallingConv());
  return Call->getType()->isFloatingPointTy() ? B.CreateFPExt(Call, B.getDoubleTy())
                                              : ConstantFP::getZero(B.getDoubleTy());
}

Error fortran::bind(CallInst &Unbound, RuntimeLinker &Runtime) {
  Expected<Value *> Result = Binder(Unbound, Runtime).run();
  Unbound.replaceAllUsesWith(Result ? *Result : PoisonValue::get(Unbound.getType()));
  Unbound.eraseFromParent();
  return Result.takeError();
}
