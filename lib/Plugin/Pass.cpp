// For each request:
//
//   1. Request    decode the call;
//   2. Prepare    clone and normalise what it reaches;
//   3. Analysis   find what points where, what bytes hold, what is active, and
//                 what is overwritten;
//   4. Emit       build the sweeps, with the help of Handlers;
//   5. Tape       plan how the reverse sweep gets the values that it uses, which Emit then builds.
//
// A request in the code that another reaches is answered again in step 2, in the clone. So the
// originals are replaced only when all are answered. Then link the runtime once, and optimise the
// new code.
#include "Plugin/Pass.h"
#include "Amendments/Amendments.h"
#include "Amendments/Extrema.h"
#include "Armadillo/Armadillo.h"
#include "Driver/BoundCallbacks.h"
#include "Driver/Driver.h"
#include "Eigen/Twins.h"
#include "Julia/Lowering.h"
#include "Library/IntendedTests.h"
#include "Plugin/Polish.h"
#include "Prepare/EqualityTests.h"
#include "Prepare/Shield.h"
#include "Prepare/Threads.h"
#include "Request/BoundFunctions.h"
#include "Request/Fortran.h"
#include "Request/Protect.h"
#include "Request/Registrations.h"
#include "Request/StandIns.h"
#include "Request/Standby.h"
#include "Shortcuts/Joins.h"
#include "Support/Options.h"
#include "Support/Unions.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/ValueMap.h"
#include "llvm/IR/Verifier.h"

using namespace ligase;

static void tell(const CallBase &Request, const Message &Said, const BindingSite &Site = {}) {
  const Function &In = Site.Caller ? *cast<Function>(Site.Caller) : *Request.getFunction();
  if (Said.Is == Message::Severity::Remark) {
    OptimizationRemark Remark("ligase", "Taped", Said.At ? Said.At : Request.getDebugLoc(),
                              Request.getParent());
    Remark << Said.Text << DiagnosticInfoOptimizationBase::setExtraArgs();
    if (Said.Bytes)
      Remark << DiagnosticInfoOptimizationBase::Argument("Bytes", Said.Bytes);
    return In.getContext().diagnose(Remark);
  }
  const bool IsError = Said.Is == Message::Severity::Error || options::isStrict();
  In.getContext().diagnose(
      DiagnosticInfoUnsupported(In, Said.Text, Site.Caller ? Site.Line : Request.getDebugLoc(),
                                IsError ? DS_Error : DS_Warning));
}

static void refuse(CallBase &Call, Error Cause) {
  const Function *Target = targetOf(Call);
  const bool IsRequest =
      !calleeOf(Call) || entryPointOf(*calleeOf(Call)) <= EntryPoint::Unsupported;
  const std::string Subject =
      IsRequest ? "cannot differentiate" + (Target ? " " + describeTarget(*Target) : "")
                : "cannot use " + entryPointName(*calleeOf(Call)).str();
  tell(Call, {Message::Severity::Error, Subject + ": " + toString(std::move(Cause)), {}});
  discardRequest(Call);
}

/// Reads what users say besides their requests, and returns whether there was anything.
static bool readMarks(Module &M) {
  const bool HasStandIns = createStandIns(M, refuse);
  const bool HasRegistrations = applyRegistrations(M);
  hideStoresToInactiveGlobals(M);
  return HasRegistrations || HasStandIns;
}

PreservedAnalyses ShieldPass::run(Module &M, ModuleAnalysisManager &) {
  if (!options::isEnabled())
    return PreservedAnalyses::all();
  const bool IsForLinker = isCompiledForLinker(M, *Phase);
  bool Changed = julia::lowerModule(M);
  Changed |= prepareFortran(M, IsForLinker, refuse);
  const bool MayBeDifferentiated = IsForLinker || any_of(M, isRequestFunction);
  if (MayBeDifferentiated) {
    splitBoundFunctions(M);
    guardArmadillo(M);
    for (Function &F : M) {
      amendExtrema(F);
      if (amendLibraryFunction(F))
        F.addFnAttr(IntendedTestsAttribute);
    }
  }
  Changed |= readMarks(M);
  if (MayBeDifferentiated) {
    eigen::addTwins(M);
    addShields(M);
    for_each(M, markEqualityTests);
    if (IsForLinker)
      listUnionsForLinker(M);
  } else if (!releaseProtected(M) && !Changed) {
    return PreservedAnalyses::all();
  }
  return PreservedAnalyses::none();
}

PreservedAnalyses ShieldUpdatePass::run(Function &F, FunctionAnalysisManager &) {
  bool Changed = updateShields(F);
  Changed |= pinJoins(F);
  return Changed ? PreservedAnalyses::allInSet<CFGAnalyses>() : PreservedAnalyses::all();
}

/// It forgets a function that is erased, whose address a new one may get.
using FunctionSet = ValueMap<const Function *, bool>;

/// The functions with a body that are not yet in `Seen`, to which they are added.
static SmallVector<Function *> newFunctions(Module &M, FunctionSet &Seen) {
  SmallVector<Function *> Found;
  for (Function &F : M)
    if (!F.isDeclaration() && Seen.insert({&F, true}).second)
      Found.push_back(&F);
  return Found;
}

/// A fault of Ligase's own is reported like any other refusal, before it can crash a later pass.
/// Functions are verified singly only to name one, since each would walk all debug information.
static bool verify(const Module &M, ArrayRef<Function *> Derived) {
  if (!verifyModule(M))
    return true;
  return none_of(Derived, [](Function *F) {
    std::string Text;
    raw_string_ostream OS(Text);
    const bool IsBroken = verifyFunction(*F, &OS);
    if (IsBroken)
      F->getContext().emitError("Ligase built invalid code for '" + sourceName(*F) +
                                "'; please report this:\n" + Text);
    return IsBroken;
  });
}

static bool definesNamesake(const Module &M) {
  return any_of(M, [](const Function &F) {
    return !F.isDeclaration() && any_of(Reading::of(F.getName()), [](const Reading &Each) {
      return Routine::find(Each.Name);
    });
  });
}

/// The functions that hold requests and are only ever differentiated, never called.
static SmallVector<Function *> onlyDifferentiated(Module &M) {
  auto Found = collect<SmallSetVector<Function *, 16>>(
      filter_to_vector(make_pointer_range(M), [](const Function *F) {
        return !F->isDeclaration() && F->isDiscardableIfUnused() &&
               (!F->hasComdat() || F->getComdat()->getUsers().size() == 1);
      }));
  const auto IsCalled = [&](Function *F) {
    return any_of(F->users(), [&](User *By) {
      const auto *I = dyn_cast<Instruction>(By);
      const auto *Call = dyn_cast<CallBase>(By);
      const bool IsTarget = Call && calleeOf(*Call) && isRequestFunction(*calleeOf(*Call)) &&
                            targetOf(*Call) == F && count(Call->args(), F) == 1;
      return !IsTarget && (!I || !Found.contains(const_cast<Function *>(I->getFunction())));
    });
  };
  for (bool Changed = true; Changed;) {
    const auto Called = collect<SmallPtrSet<Function *, 16>>(filter_to_vector(Found, IsCalled));
    Changed = Found.remove_if([&](Function *F) { return Called.contains(F); });
  }
  return SmallVector<Function *>(Found.getArrayRef());
}

/// Returns whether any is left for the linker.
static bool answerAll(Module &M, ArrayRef<CallBase *> Calls, RuntimeLinker &Runtime,
                      FunctionAnalysisManager &Analyses, bool MayWait, std::optional<Stage> Printed,
                      const BindingSites &Sites) {
  // An inner request has its say at the outermost one, and not again where it is written.
  CallBase *Outermost = nullptr;
  StringMap<bool> WasNested;
  // The requests of one callback stand for one call of the user's.
  DenseSet<std::pair<const Function *, StringRef>> SaidOfCallback;
  const auto Tell = [&](const Request &About, const Message &Said) {
    const auto [Earlier, IsNew] = WasNested.try_emplace(Said.Text, About.IsNested);
    const BindingSite Site = Sites.lookup(Outermost->getFunction());
    const bool Repeats =
        Site.Caller && !SaidOfCallback.insert({Outermost->getFunction(), Earlier->getKey()}).second;
    if (IsNew || Said.Is == Message::Severity::Remark ||
        !(Earlier->second || About.IsNested || Repeats))
      tell(*Outermost, Said, Site);
  };
  ModuleEscapes Escapes(M);
  Driver Engine = {Analyses, Escapes, MayWait, Tell, Printed};
  SmallVector<std::pair<Request, Function *>, 0> Answers;
  for (CallBase *Call : Calls) {
    Expected<Request> Decoded = Request::decode(*(Outermost = Call));
    if (Decoded)
      Answers.emplace_back(*Decoded, Engine.answer(*Decoded, Runtime));
    else
      refuse(*Call, Decoded.takeError());
  }
  for (const auto &[Req, Lowered] : Answers) {
    if (Lowered && MayWait && Req.Entry != EntryPoint::SecondHalf)
      addStandby(*Req.Call);
    if (Lowered)
      Req.replaceWith(*Lowered);
  }
  return is_contained(make_second_range(Answers), nullptr);
}

PreservedAnalyses LigasePass::run(Module &M, ModuleAnalysisManager &ModuleAnalyses) {
  if (!options::isEnabled())
    return PreservedAnalyses::all();
  const bool MayWait = Phase && isCompiledForLinker(M, *Phase);
  FunctionAnalysisManager &Analyses =
      ModuleAnalyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  BindingSites Sites;
  bool Changed = bindCallbacks(M, Analyses, Sites);
  if (!MayWait)
    bindFortranCalls(M, refuse);
  // In a linker or in opt, no pass of ours has run before.
  if (!Phase) {
    const bool HasMarks = readMarks(M);
    Changed |= HasMarks;
    Changed |= renameListedUnions(M);
    Changed |= resolveStandbys(M, [&] { return HasMarks || definesNamesake(M); });
  }
  SmallVector<CallBase *> Requests = findRequests(M, Analyses);
  if (Requests.empty() &&
      none_of(M, [](const Function &F) { return entryPointOf(F) >= EntryPoint::TapePeak; })) {
    if (!MayWait)
      Changed |= eigen::removeTwins(M, Analyses) | int(removeShields(M)) |
                 int(releaseProtected(M)) | int(RuntimeLinker(M).watchHandles());
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  FunctionSet Seen;
  newFunctions(M, Seen);
  RuntimeLinker Runtime(M);
  if (!MayWait && Requests.size() > 1) {
    // A function that is only differentiated goes before its own requests have their turn.
    const SmallVector<Function *> Unneeded = onlyDifferentiated(M);
    const auto IsUnneeded = collect<SmallPtrSet<Function *, 16>>(Unneeded);
    erase_if(Requests, [&](CallBase *Call) { return IsUnneeded.contains(Call->getFunction()); });
    answerAll(M, Requests, Runtime, Analyses, MayWait, Printed, Sites);
    eraseUnused(Unneeded, Analyses);
    Requests = findRequests(M, Analyses);
  }
  if (!answerAll(M, Requests, Runtime, Analyses, MayWait, Printed, Sites))
    defineMarkers(M, /*ForLinker=*/MayWait && hasStandbys(M));
  defineRuntimeCalls(M, Runtime, MayWait);

  const SmallVector<Function *> Derived = newFunctions(M, Seen);
  for (Function *F : Derived)
    finishAtomics(*F);
  if (!verify(M, Derived)) {
    for (Function *F : Derived)
      F->deleteBody();
    return PreservedAnalyses::none();
  }
  if (!MayWait) {
    eigen::removeTwins(M, Analyses);
    removeShields(M);
    releaseProtected(M);
  }
  Runtime.link();
  if (!MayWait)
    Runtime.watchHandles();
  polish(Derived, newFunctions(M, Seen), Simplify ? &*Simplify : nullptr, Analyses);
  return PreservedAnalyses::none();
}
