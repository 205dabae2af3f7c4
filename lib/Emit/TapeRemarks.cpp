// Tells the user what the tape holds, how much, and why: one remark for each line and cause.
#include "Emit/Tape.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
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

/// A value is taped because of the first value behind it that cannot be had again.
std::string Tape::whyTaped(Instruction &Saved, Scope &Home) {
  constexpr size_t MostVisited = 32;
  SmallSetVector<Instruction *, 8> Parts;
  Parts.insert(&Saved);
  bool IsCarried = false;
  for (size_t Next = 0; Next < std::min(Parts.size(), MostVisited); ++Next) {
    Instruction &Part = *Parts[Next];
    if (const LoadInst *Load = PreparedLoads.lookup(&Part))
      for (const bool IsReal : {containsFloat(Part.getType()), true})
        if (const Instruction *Write =
                S.Info.Overwrites->laterWrite(*Load, *Load->getPointerOperand(), IsReal))
          return (Next == 0 ? "" : "it comes from memory, and ") +
                 S.Shared.Told.describeWrite(*Write);
    const auto Recipe = recipeFor(Part, Home);
    IsCarried |= !Recipe && isa<PHINode>(Part);
    for (Value *Operand : Recipe.value_or(SmallVector<Value *, 3>()))
      if (auto *Source = dyn_cast<Instruction>(Operand))
        Parts.insert(Source);
  }
  return IsCarried ? "it depends on the path or on earlier iterations"
                   : "computing it again would cost more";
}

std::string Tape::howOften(const Scope &Each, const Slot &Entry) const {
  if (!Each.L)
    return "call";
  if (Entry.Array)
    return "entry that the loop reads";
  std::string Text = Each.Head ? "run of this branch" : "iteration";
  if (const DebugLoc Start = Each.L->getStartLoc())
    Text += " of the loop at line " + std::to_string(Start.getLine());
  if (const unsigned Count = Evolution.getSmallConstantTripCount(Each.L); Count && !Each.Head)
    Text += ", which has " + std::to_string(Count);
  return Text;
}

/// Whether a value only leads to the tape's own records, which is not the user's concern.
static bool isBookkeeping(const Instruction &I, bool IsPreparedLoad) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call ? calleeOf(*Call) && calleeOf(*Call)->getName().starts_with("ligase.")
              : isa<LoadInst>(I) && !IsPreparedLoad &&
                    isa<AllocaInst>(getUnderlyingObject(I.getOperand(0)));
}

void Tape::explain(Scope &Each) {
  if (!S.Shared.Told.wantsRemarks())
    return;
  struct Total {
    const Instruction *At;
    uint64_t Values = 0, Bytes = 0;
  };
  std::map<std::tuple<StringRef, unsigned, std::string>, Total> Totals;
  for (const Slot &Entry : make_second_range(Each.Slots)) {
    auto &Saved = *cast<Instruction>(Entry.Saved);
    if (isBookkeeping(Saved, PreparedLoads.contains(&Saved)))
      continue;
    const Instruction &At = locatedNear(Saved);
    const DILocation *Where = At.getDebugLoc();
    const std::string Text =
        " for each " + howOften(Each, Entry) + ", because " + whyTaped(Saved, Each);
    Total &Sum =
        Totals
            .try_emplace({Where ? Where->getFilename() : "", Where ? Where->getLine() : 0, Text},
                         Total{&At})
            .first->second;
    ++Sum.Values;
    Sum.Bytes += Forward.getDataLayout().getTypeAllocSize(Entry.Ty);
  }
  for (const auto &[Key, Sum] : Totals)
    S.Shared.Told.remark(
        *Sum.At,
        (Sum.Values == 1 ? "a value is" : std::to_string(Sum.Values) + " values are") + " taped, " +
            Twine(Sum.Bytes) + (Sum.Bytes == 1 ? " byte" : " bytes") + std::get<std::string>(Key),
        Sum.Bytes);
}
