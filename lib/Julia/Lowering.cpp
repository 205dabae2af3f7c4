#include "Julia/Lowering.h"
#include "Julia/AccessChecks.h"
#include "Julia/AddressSpaces.h"
#include "Julia/CallPlaces.h"
#include "Julia/Checkpoints.h"
#include "Julia/Conventions.h"
#include "Julia/DynamicCalls.h"
#include "Julia/Exceptions.h"
#include "Julia/Guards.h"
#include "Julia/InnerRequests.h"
#include "Library/WithValue.h"
#include "Support/Names.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

using namespace ligase;
using namespace ligase::julia;

/// `ligase_like_NAME` takes the parameters of that record and then a value, which it returns with
/// the record's derivative.
static void bindRecords(Function &F) {
  for (CallInst *Call : instructionsOf<CallInst>(F))
    if (StringRef Name = calleeName(*Call); Name.consume_front("ligase_like_"))
      if (const MathFunction *Record = MathFunction::find(Name);
          Record && Call->arg_size() == Record->Arity + 1) {
        IRBuilder<> B(Call);
        const SmallVector<Value *> Operands(Call->args());
        replaceAndErase(*Call,
                        createLike(B, *Record, ArrayRef(Operands).drop_back(), Operands.back()));
      }
}

/// Erases the declarations that the lowering has left without a use.
static void eraseUnusedDeclarations(Module &M) {
  for (Function &F : make_early_inc_range(M))
    if (F.use_empty() && F.isDeclaration() && matchesAny("jlplt_* llvm.julia.*", F.getName()))
      F.eraseFromParent();
}

static Error linkPrelude(Module &M, StringRef Text) {
  SMDiagnostic Fault;
  std::unique_ptr<Module> Prelude = parseAssemblyString(Text.str(), Fault, M.getContext());
  if (!Prelude)
    return createStringError(inconvertibleErrorCode(),
                             "line " + Twine(Fault.getLineNo()) +
                                 " of the Julia package's prelude: " + Fault.getMessage());
  Prelude->setDataLayout(M.getDataLayout());
  Prelude->setTargetTriple(M.getTargetTriple());
  // The linker would keep the module's own declarations, which claim less.
  for (const Function &F : *Prelude)
    if (Function *Own = M.getFunction(F.getName()); Own && !Own->isDeclaration())
      Own->setLinkage(GlobalValue::ExternalLinkage);
    else if (Own && Own->getFunctionType() == F.getFunctionType())
      Own->setAttributes(F.getAttributes());
  // The context has reported why it failed.
  Linker::linkModules(M, std::move(Prelude));
  for (Function &F : M)
    if (!F.isDeclaration() && F.getName() != "ligase_request")
      F.setLinkage(GlobalValue::InternalLinkage);
  return Error::success();
}

static Error lower(Module &M) {
  Expected<Description> Described = Description::takeFrom(M);
  if (!Described)
    return Described.takeError();
  const ForeignFunctions Foreign = bindForeignCalls(M, *Described);
  if (Described->IsOpen)
    dispatchCalls(M);
  routeExceptions(M);
  guardCalls(*Described->Root, Foreign);
  notePlaces(M);
  removeAddressSpaces(M);
  makeCheckpoints(M);
  for (Function &F : M) {
    lowerConventions(F, Foreign);
    if (Described->IsOpen && !Described->CastsBits)
      tagIntegers(F);
    checkAccesses(F, Described->Checks);
  }
  eraseUnusedDeclarations(M);
  for (Function &F : M)
    makeInnerRequests(F), bindRecords(F);
  return linkPrelude(M, Described->Prelude);
}

bool julia::lowerModule(Module &M) {
  if (!M.getNamedMetadata(DescriptionMetadata))
    return false;
  if (Error Fault = lower(M))
    M.getContext().emitError(toString(std::move(Fault)));
  return true;
}
