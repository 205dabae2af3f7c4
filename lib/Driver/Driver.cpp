#include "Driver/Driver.h"
#include "Analysis/Printers.h"
#include "Driver/RouteTest.h"
#include "Driver/Savings.h"
#include "Driver/Wrapper.h"
#include "Emit/Dependences.h"
#include "Emit/Derive.h"
#include "Emit/GangLoops.h"
#include "Shortcuts/Settle.h"

#include "llvm/Support/Debug.h"

using namespace ligase;

#define DEBUG_TYPE "ligase"

/// On an inner request that has been found to have no answer.
static constexpr StringLiteral UnansweredAttribute = "ligase-unanswered";

static bool makesUnknownCall(const PreparedProgram &P) {
  bool Found = false;
  P.forEachInstruction([&](Instruction &I) {
    if (const auto *Call = dyn_cast<CallBase>(&I))
      Found |= P.meaning(*Call).Is == CallMeaning::Kind::Unknown && !Call->isInlineAsm() &&
               !Call->hasFnAttr(OpaqueAttribute);
  });
  return Found;
}

/// Whether two requests name the same function, and pass it the same ones.
static bool areAlike(const Request &A, const Request &B) {
  return A.Target == B.Target && all_of(zip(A.Arguments, B.Arguments), [](const auto &Pair) {
           const auto &[X, Y] = Pair;
           return dyn_cast_or_null<Function>(X.Primal) == dyn_cast_or_null<Function>(Y.Primal);
         });
}

/// What is left unanswered is refused like any opaque call, if it meets active data.
bool Driver::answerInner(CallBase &Call, RuntimeLinker &Outer) {
  // Inlining may yet reveal the function.
  if (Call.hasFnAttr(UnansweredAttribute) || !targetOf(Call))
    return false;
  Call.addFnAttr(Attribute::get(Call.getContext(), UnansweredAttribute));
  std::optional<Request> Inner = expectedToOptional(Request::decode(Call));
  if (!Inner || Inner->isSplit() ||
      any_of(Open, [&](const Request *Around) { return areAlike(*Around, *Inner); }))
    return false;
  Inner->IsNested = true;
  Inner->IsUnderReverse = Open.back()->IsUnderReverse || Open.back()->Direction == Mode::Reverse;
  Inner->IsSerial = Open.back()->IsSerial || Call.getFunction()->hasFnAttribute(StepAttribute) ||
                    (Inner->IsUnderReverse && Inner->Direction == Mode::Reverse);
  Inner->Order = Open.back()->Order + 1;
  RuntimeLinker Runtime(*Call.getModule(), Outer);
  Function *Lowered = answer(*Inner, Runtime);
  if (!Lowered)
    return false;
  Runtime.link();
  Inner->replaceWith(*Lowered);
  return true;
}

raw_ostream *Driver::streamFor(Stage Wanted, const Request &R) const {
  if (Printed != Wanted && !options::prints(Wanted))
    return nullptr;
  return &(errs() << "The " << (R.IsNested ? "inner " : "") << "request for "
                  << describeTarget(*R.Target) << " in "
                  << (R.Direction == Mode::Forward ? "forward" : "reverse") << " mode:\n");
}

void Driver::printAnalyses(const RequestInfo &Info) const {
  const std::pair<Stage, void (*)(raw_ostream &, const RequestInfo &)> Printers[] = {
      {Stage::PointsTo, printPointsTo},
      {Stage::Types, printTypes},
      {Stage::Activity, printActivity},
      {Stage::Overwrites, printOverwrites}};
  for (const auto &[Wanted, Print] : Printers)
    if (raw_ostream *OS = streamFor(Wanted, Info.Program.Req))
      Print(*OS, Info);
}

Function *Driver::answer(const Request &R, RuntimeLinker &Runtime) {
  if (R.Entry == EntryPoint::Batch)
    return &buildBatch(R);
  if (R.Entry == EntryPoint::SecondHalf)
    return &buildSecondHalf(R, Runtime);
  LLVM_DEBUG(dbgs() << "ligase: preparing " << R.Target->getName() << "\n");
  Open.push_back(&R);
  PreparedProgram P(R, Runtime, Analyses,
                    [&](CallBase &Call) { return answerInner(Call, Runtime); });
  Open.pop_back();
  // Linking may bring a body, or a target of an indirect call.
  if (MayWait && makesUnknownCall(P))
    return nullptr;
  LLVM_DEBUG(dbgs() << "ligase: analysing " << P.functions().size() << " functions\n");
  // An inner request lies in a copy that the module has gained since.
  ModuleEscapes WithCopies(*R.Call->getModule());
  std::optional<RequestInfo> Info(std::in_place, P, R.IsNested ? WithCopies : Escapes);
  const auto IsVaried = [&](const Value *V) { return Info->Activity.isVaried(V); };
  if (settleShortcuts(P, IsVaried, Runtime, Analyses))
    Info.emplace(P, R.IsNested ? WithCopies : Escapes);
  Function *RouteTest = buildRouteTest(*Info, Analyses);
  if (saveTape(P, *Info, Analyses))
    Info.emplace(P, Escapes);
  if (raw_ostream *OS = streamFor(Stage::Prepared, R))
    printPrepared(*OS, P);
  if (raw_ostream *OS = streamFor(Stage::Effects, R))
    printEffects(*OS, P);
  printAnalyses(*Info);
  DerivativeSet Derivatives(*Info, Runtime, Analyses);
  if (R.DependenceBits && (Derivatives.SetBits = countDependenceBits(Derivatives)) == 0)
    return &buildWithoutDependences(R);
  Derivatives.RouteTest = RouteTest;
  buildDerivatives(Derivatives, Derivatives.isReverse() ? streamFor(Stage::Tape, R) : nullptr);
  Function &Lowered = buildWrapper(Derivatives);
  if (raw_ostream *OS = streamFor(Stage::Derived, R))
    Derivatives.print(*OS << Lowered);
  buildGangLoops(*Lowered.getParent(), Derivatives.Gangs, Analyses);
  for (const Message &Each : Derivatives.Diagnostics.Messages)
    Tell(R, Each);
  return &Lowered;
}
