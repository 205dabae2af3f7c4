#include "Tape/Plan.h"
#include "Prepare/Places.h"

#include "llvm/IR/ModuleSlotTracker.h"

using namespace ligase;

const TapeDecision &TapePlan::decisionOn(Value &V, const TapeScope &Home) const {
  const auto &Decisions = Scopes[Home.Number].Decisions;
  assert(Decisions.contains(&V) && "every value that the reverse sweep uses has been planned");
  return Decisions.find(&V)->second;
}

const SharedArray *ScopePlan::arrayOf(const Value &V) const {
  const auto *Found = find_if(Shared, [&](const SharedArray &Array) {
    return any_of(Array.Members, [&](const Stream &Member) { return Member.Read == &V; });
  });
  return Found == Shared.end() ? nullptr : Found;
}

static void printHeading(raw_ostream &OS, const TapeScope &Scope, ModuleSlotTracker &Slots) {
  if (!Scope.L) {
    OS << "  For each call";
    return;
  }
  if (Scope.Head) {
    OS << "  For each run of the branch ";
    Scope.Head->printAsOperand(OS, false, Slots);
    OS << " of the loop ";
  } else {
    OS << "  For each iteration of the " << (Scope.Last ? "counted loop " : "loop ");
  }
  Scope.L->getHeader()->printAsOperand(OS, false, Slots);
  if (const DebugLoc Start = Scope.L->getStartLoc())
    OS << " at line " << Start.getLine();
}

static void printDecision(raw_ostream &OS, const Instruction &I, const TapeDecision &Decision,
                          const SharedArray *Shared, ModuleSlotTracker &Slots) {
  static constexpr StringLiteral Verbs[] = {"recompute", "reload", "induction", "store", "embed"};
  OS << "    " << left_justify(Verbs[size_t(Decision.Is)], 10) << textOf(I, Slots);
  if (I.getDebugLoc() && I.getDebugLoc().getLine() != 0)
    OS << "  ; " << placeOf(I);
  OS << '\n';
  if (!Decision.Reason.empty())
    OS.indent(14) << I.getDataLayout().getTypeAllocSize(Decision.Room) << " bytes, because "
                  << Decision.Reason << '\n';
  if (!Shared)
    return;
  OS.indent(14) << (Shared->Copies ? "copied" : "stored")
                << " once for all iterations of the loop ";
  Shared->Around->getHeader()->printAsOperand(OS, false, Slots);
  if (Shared->Members.size() > 1)
    OS << " and all " << Shared->Members.size() << " neighbours";
  OS << (Shared->WritesToTest.empty() ? "\n" : ", unless that is found to write there\n");
}

/// Values are listed in the order of the forward sweep.
void TapePlan::print(raw_ostream &OS, const Function &Forward) const {
  ModuleSlotTracker Slots(Forward.getParent(), /*ShouldInitializeAllMetadata=*/false);
  Slots.incorporateFunction(Forward);
  OS << "The tape of '" << sourceName(Forward) << "':\n";
  for (const ScopePlan &Each : Scopes) {
    printHeading(OS, *Each.Scope, Slots);
    OS << (Each.Decisions.empty() ? ": nothing\n" : ":\n");
    for (const Instruction &I : instructions(Forward))
      if (const auto *Found = Each.Decisions.find(const_cast<Instruction *>(&I));
          Found != Each.Decisions.end())
        printDecision(OS, I, Found->second, Each.arrayOf(I), Slots);
  }
}
