#include "Request/Fortran.h"
#include "Request/FortranBinding.h"
#include "Request/FortranDummies.h"
#include "Request/FortranRequest.h"
#include "Request/Operands.h"
#include "Request/Request.h"

using namespace ligase;
using namespace ligase::fortran;

/// On a request of the module `enzyme` that passes nothing but bare addresses.
static constexpr StringLiteral ByAddress = "ligase-fortran-by-address";

static bool isFromFlang(const Module &M) {
  const NamedMDNode *Producers = M.getNamedMetadata("llvm.ident");
  return Producers && any_of(Producers->operands(), [](const MDNode *Producer) {
           return cast<MDString>(Producer->getOperand(0))->getString().contains("flang");
         });
}

/// An implicit interface would hand a bare address to a procedure that reads a descriptor.
static Error checkByAddress(const Function &Procedure) {
  for (const Argument &Parameter : Procedure.args())
    if (const std::optional<Dummy> Wanted = dummyOf(Parameter); Wanted && Wanted->takesDescriptor())
      return createStringError("its argument " + Twine(Parameter.getArgNo() + 1) +
                               " is of assumed shape, allocatable, a pointer or polymorphic, which "
                               "the module enzyme cannot pass; use ligase_reverse or "
                               "ligase_forward of the module ligase");
  return Error::success();
}

/// A program may have given the module's name an interface of its own.
static bool passesDescriptor(const CallBase &Request) {
  return any_of(Request.args(), [](const Use &Operand) {
    const auto *Parameter = dyn_cast<Argument>(Operand);
    return descriptorAt(Operand) ||
           (Parameter && dummyOf(*Parameter).value_or(Dummy()).takesDescriptor());
  });
}

static bool isEnzymeRequest(const Function &F) {
  return F.getName() == "f__enzyme_autodiff_" || F.getName() == "f__enzyme_fwddiff_";
}

static void bindCalls(Module &M, RuntimeLinker &Runtime, bool MayWait, Refusal Refuse) {
  for (CallInst *Unbound : unboundCalls(M)) {
    Function &Procedure = procedureOf(*Unbound), &Adapter = *Unbound->getFunction();
    const auto IsOpen = [](const Argument &A) {
      return dummyOf(A).value_or(Dummy()).By == Dummy::Passing::Unknown;
    };
    if (MayWait && (Procedure.isDeclaration() || any_of(Procedure.args(), IsOpen)))
      continue;
    if (Error Cause = bind(*Unbound, Runtime)) {
      // The optimiser may have made copies of the request.
      const std::string Text = toString(std::move(Cause));
      for (User *U : to_vector(Adapter.users())) {
        cast<CallBase>(U)->setArgOperand(0, &Procedure);
        Refuse(*cast<CallBase>(U), createStringError(Text));
      }
    }
  }
  for (CallBase *Request : callsOf(M, isRequestFunction))
    if (const Function *Procedure = targetOf(*Request); Procedure && Request->hasFnAttr(ByAddress))
      if (Error Cause = checkByAddress(*Procedure))
        Refuse(*Request, std::move(Cause));
  Runtime.link();
}

bool ligase::prepareFortran(Module &M, bool IsForLinker, Refusal Refuse) {
  if (!isFromFlang(M))
    return false;
  if (!IsForLinker && none_of(M, isModuleRequest) && none_of(M, isRequestFunction))
    return false;
  noteDummies(M);
  for (CallBase *Call : callsOf(M, isEnzymeRequest))
    if (!passesDescriptor(*Call))
      Call->addFnAttr(Attribute::get(M.getContext(), ByAddress));

  RuntimeLinker Runtime(M);
  for (CallBase *Call : callsOf(M, isModuleRequest))
    if (Error Cause = lowerRequest(*Call, Runtime))
      Refuse(*Call, std::move(Cause));
  defineModuleMarkers(M);
  bindCalls(M, Runtime, /*MayWait=*/IsForLinker, Refuse);
  return true;
}

void ligase::bindFortranCalls(Module &M, Refusal Refuse) {
  RuntimeLinker Runtime(M);
  bindCalls(M, Runtime, /*MayWait=*/false, Refuse);
}
