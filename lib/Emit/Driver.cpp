#include "Emit/Driver.h"
#include "Emit/Wrapper.h"

using namespace ligase;

/// On an inner request that has been found to have no answer.
static constexpr StringLiteral UnansweredAttribute = "ligase-unanswered";

static bool makesUnknownCall(const Program &P) {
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
bool Driver::answerInner(CallBase &Call, Runtime &Outer) {
  // Inlining may yet reveal the function.
  if (Call.hasFnAttr(UnansweredAttribute) || !targetOf(Call))
    return false;
  Call.addFnAttr(Attribute::get(Call.getContext(), UnansweredAttribute));
  std::optional<Request> Inner = expectedToOptional(Request::decode(Call));
  if (!Inner || Inner->isSplit() ||
      any_of(Open, [&](const Request *Around) { return areAlike(*Around, *Inner); }))
    return false;
  Inner->IsNested = true;
  Inner->Order = Open.back()->Order + 1;
  Runtime Support(*Call.getModule(), Outer);
  Function *Lowered = answer(*Inner, Support);
  if (!Lowered)
    return false;
  Support.link();
  Inner->replaceWith(*Lowered);
  return true;
}

Function *Driver::answer(const Request &R, Runtime &Support) {
  if (R.Entry == EntryPoint::Batch)
    return &buildBatch(R);
  if (R.Entry == EntryPoint::SecondHalf)
    return &buildSecondHalf(R, Support);
  Open.push_back(&R);
  const Program P(R, Support, Analyses, [&](CallBase &Call) { return answerInner(Call, Support); });
  Open.pop_back();
  // Linking may bring a body, or a target of an indirect call.
  if (MayWait && makesUnknownCall(P))
    return nullptr;
  // An inner request lies in a copy that the module has gained since.
  ModuleEscapes WithCopies(*R.Call->getModule());
  const Findings Known(P, R.IsNested ? WithCopies : Escapes);
  Derivation Shared(Known, Support, Analyses);
  Shared.build();
  Function &Lowered = buildWrapper(Shared);
  for (const Message &Each : Shared.Told.Messages)
    Tell(R, Each);
  return &Lowered;
}
