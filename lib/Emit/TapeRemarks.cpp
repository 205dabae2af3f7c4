// Tells the user what the tape holds, how much, and why: one remark for each place in the source.
#include "Emit/Tape.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"

using namespace ligase;

static std::string nounFor(Type *Ty) {
  if (Ty->isVectorTy() || Ty->isAggregateType())
    return "a group of values";
  if (Ty->isFloatingPointTy())
    return Ty->isFloatTy() ? "a float" : "a double";
  return Ty->isPointerTy() ? "an address" : Ty->isIntegerTy(1) ? "a condition" : "an integer";
}

/// A phi has no line, but what it leads to or comes from has.
static const Instruction &locatedNear(const Instruction &I) {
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

void Tape::explain(const Scope &Each) {
  if (!S.Shared.Told.wantsRemarks())
    return;
  for (const Slot &Entry : make_second_range(Each.Slots)) {
    const auto &Saved = *cast<Instruction>(Entry.Saved);
    // The addresses of the tape's own records are not the user's concern.
    if (const auto *Call = dyn_cast<CallBase>(&Saved);
        Call && calleeOf(*Call) && calleeOf(*Call)->getName().starts_with("ligase."))
      continue;
    const uint64_t Bytes = Forward.getDataLayout().getTypeAllocSize(Entry.Ty);
    std::string Text =
        nounFor(Saved.getType()) + " is taped, " + std::to_string(Bytes) + " byte(s) for each ";
    if (!Each.L) {
      Text += "call";
    } else if (Entry.Array) {
      Text += "entry that the loop reads";
    } else {
      Text += Each.Head ? "run of this branch" : "iteration";
      if (const DebugLoc Start = Each.L->getStartLoc())
        Text += " of the loop at line " + std::to_string(Start.getLine());
      if (const unsigned Count = Evolution.getSmallConstantTripCount(Each.L); Count && !Each.Head)
        Text += " (" + std::to_string(Bytes * Count) + " in all " + std::to_string(Count) + ")";
    }

    const LoadInst *Load = PreparedLoads.lookup(&Saved);
    const Instruction *Write = nullptr;
    for (const bool IsReal : {containsFloat(Saved.getType()), true})
      if (Load && !Write)
        Write = S.Known.Overwrites->laterWrite(*Load, *Load->getPointerOperand(), IsReal);
    Text += Write                 ? ", because " + S.Shared.Told.describeWrite(*Write)
            : isa<PHINode>(Saved) ? ", because it depends on the path or on earlier iterations"
                                  : ", because computing it again would cost more";
    S.Shared.Told.remark(locatedNear(Saved), Text, Bytes);
  }
}
