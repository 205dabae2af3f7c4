#include "Emit/Varying.h"

using namespace ligase;

static const LaneGangs::Signature *signatureOf(const Function *F, const LaneGangs &Gangs) {
  const auto Found = Gangs.Signatures.find(F);
  return Found == Gangs.Signatures.end() ? nullptr : &Found->second;
}

static const LaneGangs::Signature *signatureOfCallee(const Value &V, const LaneGangs &Gangs) {
  return isa<CallBase>(V) ? signatureOf(calleeOf(cast<CallBase>(V)), Gangs) : nullptr;
}

/// The stack slot in which `Store` puts a value, if it does so at a constant offset.
static const AllocaInst *slotOf(const StoreInst &Store) {
  return dyn_cast<AllocaInst>(Store.getPointerOperand()->stripInBoundsConstantOffsets());
}

VaryingValues ligase::findVaryingValues(Function &F, const LaneGangs &Gangs) {
  VaryingValues Found;
  if (!Gangs.areSeveral())
    return Found;
  SmallVector<const Value *> Waiting;
  const auto Add = [&](const Value *V) {
    if (V && Found.insert(V).second)
      Waiting.push_back(V);
  };
  if (const LaneGangs::Signature *Own = signatureOf(&F, Gangs))
    for (const Argument &Parameter : drop_begin(F.args(), Own->FirstVaryingParameter))
      Add(&Parameter);
  for (const Instruction &I : instructions(F))
    if (const LaneGangs::Signature *Called = signatureOfCallee(I, Gangs);
        Called
            ? Called->HasVaryingResult
            : callsMarker(I, LaneGangs::NumberMarker) || I.hasMetadata(LaneGangs::VaryingMetadata))
      Add(&I);

  while (!Waiting.empty()) {
    const Value *V = Waiting.pop_back_val();
    if (const auto *Store = dyn_cast<StoreInst>(V))
      Add(slotOf(*Store));
    if (const auto *Guard = dyn_cast<BranchInst>(V))
      for (const PHINode &Phi : joinOf(*Guard)->phis())
        Add(&Phi);
    for (const User *By : V->users())
      if (!signatureOfCallee(*By, Gangs) && !callsMarker(*By, LaneGangs::AnyMarker))
        Add(By);
  }
  return Found;
}
