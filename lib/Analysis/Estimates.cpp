#include "Analysis/Estimates.h"

using namespace ligase;

bool ligase::reachesResult(const RequestInfo &Info, const Value &Address) {
  DenseSet<const Value *> Reached;
  DenseSet<ObjectId> Variables;
  const auto Fill = [&](const Value *Target) {
    for (const Pointee To : Info.PointsTo.of(Target))
      if (const auto *Slot = dyn_cast_or_null<AllocaInst>(Info.PointsTo[To.Object].Site);
          Slot && !Slot->isArrayAllocation() && Slot->getAllocatedType()->isFloatingPointTy())
        Variables.insert(To.Object);
  };
  const auto Follow = [&](Instruction &I) {
    const auto IsReached = [&](const Value *V) { return Reached.contains(V); };
    bool Flows = any_of(I.operand_values(), IsReached);
    if (const auto *Store = dyn_cast<StoreInst>(&I); Store && Flows)
      Fill(Store->getPointerOperand());
    if (const auto *Load = dyn_cast<LoadInst>(&I))
      Flows = Info.PointsTo.any(Load->getPointerOperand(),
                                [&](ObjectId Id) { return Variables.contains(Id); });
    if (const Function *Callee = Info.Program.preparedCallee(I)) {
      for (const Argument &Parameter : Callee->args())
        if (IsReached(I.getOperand(Parameter.getArgNo())))
          Reached.insert(&Parameter);
      Flows = IsReached(Info.Program.returnedValue(*Callee));
    }
    if (Flows && Info.Activity.isActive(&I))
      Reached.insert(&I);
  };
  Fill(&Address);
  for (size_t Found = 0; Found != Reached.size() + Variables.size();) {
    Found = Reached.size() + Variables.size();
    Info.Program.forEachInstruction(Follow);
  }
  return Reached.contains(Info.Program.returnedValue(Info.Program.root()));
}
