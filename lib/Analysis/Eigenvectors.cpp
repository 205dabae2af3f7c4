#include "Analysis/Eigenvectors.h"
#include "Analysis/Unread.h"

using namespace ligase;

bool EigenvectorInfo::isFromVectors(const Value *V) const {
  if (Objects.empty() || !V)
    return false;
  return Values.contains(V) || (V->getType()->isPointerTy() && PointsTo.any(V, [this](ObjectId Id) {
           return Objects.contains(Id);
         }));
}

/// The program may have other names for memory that is not the request's own.
void EigenvectorInfo::fill(const Value *Address) {
  for (const Pointee To : PointsTo.of(Address))
    if (Activity.isActiveObject(To.Object) && Objects.insert(To.Object).second &&
        !PointsTo[To.Object].isOwn())
      for (const ObjectId Id : seq(PointsTo.size()))
        if (!PointsTo[Id].isOwn() && Activity.isActiveObject(Id))
          Objects.insert(Id);
}

void EigenvectorInfo::follow(const Instruction &I) {
  const auto Brings = [this](const Value *V) { return isFromVectors(V); };
  bool Flows = false;
  if (const Function *Callee = P.preparedCallee(I)) {
    for (const Argument &Parameter : Callee->args())
      if (Values.contains(I.getOperand(Parameter.getArgNo())))
        Values.insert(&Parameter);
    Flows = Values.contains(P.returnedValue(*Callee));
  } else if (isa<StoreInst, AtomicRMWInst>(I)) {
    const bool IsStore = isa<StoreInst>(I);
    if (Values.contains(I.getOperand(!IsStore)))
      fill(I.getOperand(IsStore));
  } else {
    for (const CallEffects::Access &Each : P.accesses(I))
      if (any_of(Each.Sources, Brings))
        fill(Each.Address);
    Flows = any_of(I.operand_values(), Brings);
  }
  if (Flows && Activity.isActive(&I))
    Values.insert(&I);
}

EigenvectorInfo::EigenvectorInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                                 const ActivityInfo &Activity)
    : P(P), PointsTo(PointsTo), Activity(Activity) {
  P.forEachInstruction([&](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !P.meaning(*Call).Routine)
      return;
    const RoutineCall &Decoded = *P.meaning(*Call).Routine;
    for (const auto &[Formal, Where] : zip(Decoded.Callee->Parameters, Decoded.Slots))
      for (const Value *Passed : Where.in(*Call))
        if ((P.Req.IsNested ? Formal.isOutput() && Decoded.Callee->findsVectors()
                            : Formal.HoldsVectors) &&
            !isUnreadAfter(P, PointsTo, I, *Passed))
          fill(Passed);
  });
  for (size_t Known = 0; Known != Values.size() + Objects.size();) {
    Known = Values.size() + Objects.size();
    P.forEachInstruction([this](const Instruction &I) { follow(I); });
  }
}
