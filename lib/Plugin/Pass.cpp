// For each request:
//
//   1. Request    decode the call;
//   2. Prepare    clone and normalise what it reaches;
//   3. Analysis   find what points where, what bytes hold, what is active, and
//                 what is overwritten;
//   4. Emit       build the sweeps, and then the tape that the reverse one needs.
//
// Then link the runtime once, and optimise the new code.
#include "Plugin/Pass.h"
#include "Emit/Driver.h"
#include "Plugin/Polish.h"
#include "Prepare/Shield.h"
#include "Request/Standby.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/CommandLine.h"

using namespace ligase;

static cl::opt<bool> Strict("ligase-strict", cl::desc("Make each of Ligase's warnings an error"));

/// lld takes no options for plugins, but its environment reaches them.
static bool isStrict() {
  const char *Setting = getenv("LIGASE_STRICT");
  return Strict || (Setting && StringRef(Setting) != "" && StringRef(Setting) != "0");
}

static void tell(const CallBase &Request, const Message &Told) {
  const Function &In = *Request.getFunction();
  if (Told.Is == Message::Severity::Remark) {
    In.getContext().diagnose(OptimizationRemark("ligase", "Saved",
                                                Told.At ? Told.At : Request.getDebugLoc(),
                                                Request.getParent())
                             << Told.Text);
    return;
  }
  const bool IsError = Told.Is == Message::Severity::Error || isStrict();
  In.getContext().diagnose(DiagnosticInfoUnsupported(In, Told.Text, Request.getDebugLoc(),
                                                     IsError ? DS_Error : DS_Warning));
}

static void refuse(CallBase &Call, Error Cause) {
  const Function *Target = targetOf(Call);
  tell(Call, {Message::Severity::Error,
              "cannot differentiate" + (Target ? " '" + sourceName(*Target) + "'" : "") + ": " +
                  toString(std::move(Cause)),
              {}});
  discardRequest(Call);
}

PreservedAnalyses ShieldPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isCompiledForLinker(M, *Phase) && none_of(M, isRequestFunction))
    return PreservedAnalyses::all();
  addShields(M);
  return PreservedAnalyses::none();
}

/// The functions with a body that are not yet in `Seen`, to which they are added.
static SmallVector<Function *> newFunctions(Module &M, DenseSet<const Function *> &Seen) {
  SmallVector<Function *> Found;
  for (Function &F : M)
    if (!F.isDeclaration() && Seen.insert(&F).second)
      Found.push_back(&F);
  return Found;
}

/// A fault of Ligase's own is reported like any other refusal, before it can crash a later pass.
static bool verify(ArrayRef<Function *> Derived) {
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

PreservedAnalyses LigasePass::run(Module &M, ModuleAnalysisManager &ModuleAnalyses) {
  const bool MayWait = Phase && isCompiledForLinker(M, *Phase);
  const bool HadStandbys = !MayWait && resolveStandbys(M, [&] { return definesNamesake(M); });
  const SmallVector<CallBase *> Requests = findRequests(M);
  if (Requests.empty())
    return (!MayWait && removeShields(M)) || HadStandbys ? PreservedAnalyses::none()
                                                         : PreservedAnalyses::all();
  FunctionAnalysisManager &Analyses =
      ModuleAnalyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  DenseSet<const Function *> Seen;
  newFunctions(M, Seen);

  for (const GlobalVariable &G : M.globals())
    if (G.getName().contains("__enzyme_"))
      tell(*Requests.front(),
           {Message::Severity::Error,
            "the registration '" + sourceName(G) +
                "' is not supported; remove it, and mark what has no derivative enzyme_const",
            {}});

  Runtime Support(M);
  bool IsAnyWaiting = false;
  for (CallBase *Call : Requests) {
    Expected<Request> Decoded = Request::decode(*Call);
    if (!Decoded)
      refuse(*Call, Decoded.takeError());
    else
      IsAnyWaiting |= !answerRequest(*Decoded, Support, Analyses, MayWait,
                                     [&](const Message &Told) { tell(*Call, Told); });
  }
  if (!IsAnyWaiting)
    defineMarkers(M, /*ForLinker=*/MayWait && hasStandbys(M));
  if (!MayWait)
    removeShields(M);

  const SmallVector<Function *> Derived = newFunctions(M, Seen);
  if (!verify(Derived)) {
    for (Function *F : Derived)
      F->deleteBody();
    return PreservedAnalyses::none();
  }
  Support.link();
  polish(Derived, newFunctions(M, Seen), Simplify ? &*Simplify : nullptr, Analyses);
  return PreservedAnalyses::none();
}
