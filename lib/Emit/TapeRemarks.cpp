#include "Emit/TapeRemarks.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace ligase;

/// A phi has no line, but what it leads to or comes from has.
static const Instruction &locatedNear(Instruction &I) {
  const auto IsLocated = [](const Value *V) {
    const auto *Near = dyn_cast<Instruction>(V);
    return Near && Near->getDebugLoc() && Near->getDebugLoc().getLine() != 0;
  };
  if (IsLocated(&I))
    return I;
  for (const Value *Operand : reverse(I.operands()))
    if (IsLocated(Operand))
      return *cast<Instruction>(Operand);
  const auto Found = find_if(I.users(), IsLocated);
  return Found == I.user_end() ? *I.getParent()->getTerminator() : *cast<Instruction>(*Found);
}

static std::string howOften(const TapeScope &Each, bool IsShared, ScalarEvolution &Evolution) {
  if (!Each.L)
    return "call";
  if (IsShared)
    return "entry that the loop reads";
  std::string Text = Each.Head ? "run of this branch" : "iteration";
  if (const DebugLoc Start = Each.L->getStartLoc())
    Text += " of the loop at line " + std::to_string(Start.getLine());
  if (const unsigned Count = Evolution.getSmallConstantTripCount(Each.L); Count && !Each.Head)
    Text += ", which has " + std::to_string(Count);
  return Text;
}

static bool isStrip(const Function &Prepared) {
  return any_of(Prepared.users(), [](const User *Call) {
    return isa<CallBase>(Call) &&
           cast<CallBase>(Call)->getFunction()->hasFnAttribute(StripsAttribute);
  });
}

void ligase::remarkOnTape(ForwardSweep &S, const TapePlanner &Planner, const ScopePlan &Plan) {
  // The root runs once, and a strip once for many iterations.
  if (!Plan.Scope->L && (&S.Prepared == &S.Info.Program.root() || isStrip(S.Prepared)))
    return;
  struct Total {
    const Instruction *At;
    uint64_t Values = 0, Bytes = 0;
  };
  std::map<std::tuple<StringRef, unsigned, std::string>, Total> Totals;
  for (const auto &[V, Decision] : Plan.Decisions) {
    auto &Saved = *cast<Instruction>(V);
    const SharedArray *Shared = Plan.arrayOf(Saved);
    if (Decision.Is != TapeDecision::Kind::Store || Planner.isBookkeeping(Saved) ||
        (Shared && Shared->Members.front().Read != &Saved))
      continue;
    const Instruction &At = locatedNear(Saved);
    const DILocation *Where = At.getDebugLoc();
    const std::string Text = " for each " +
                             howOften(*Plan.Scope, Shared, S.analysis<ScalarEvolutionAnalysis>()) +
                             ", because " + Decision.Reason;
    Total &Sum =
        Totals
            .try_emplace({Where ? Where->getFilename() : "", Where ? Where->getLine() : 0, Text},
                         Total{&At})
            .first->second;
    ++Sum.Values;
    Sum.Bytes += Saved.getDataLayout().getTypeAllocSize(Decision.Room);
  }
  for (const auto &[Key, Sum] : Totals)
    S.Diagnostics.remark(
        *Sum.At,
        (Sum.Values == 1 ? "a value is" : std::to_string(Sum.Values) + " values are") + " taped, " +
            Twine(Sum.Bytes) + (Sum.Bytes == 1 ? " byte" : " bytes") + std::get<std::string>(Key),
        Sum.Bytes);
}
