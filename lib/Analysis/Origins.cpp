#include "Analysis/Origins.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;

OriginSearch::OriginSearch(const PreparedProgram &P, const PointsToInfo &PointsTo,
                           const ActivityInfo &Activity)
    : P(P), PointsTo(PointsTo), Activity(Activity) {
  P.forEachInstruction([this](const Instruction &I) { index(I); });
}

SmallVector<OriginSearch::Region, 3> OriginSearch::regionsWritten(ObjectId Id) const {
  const Value *Variable = PointsTo.identityOf(Id);
  if (!Variable)
    return {Unidentified};
  if (!PointsTo[Id].Escapes)
    return {{Variable, 0}};
  const auto *Slot = dyn_cast<AllocaInst>(Variable);
  const bool IsCallers = Slot && Slot->getFunction() == P.Req.Call->getFunction();
  return {{Variable, 0}, IsCallers ? EscapedLocals : OtherEscaped};
}

/// What the function that makes the request was itself given is none of its local variables.
SmallVector<OriginSearch::Region, 3> OriginSearch::regionsRead(ObjectId Id) const {
  if (const Value *Variable = PointsTo.identityOf(Id))
    return PointsTo[Id].Escapes ? SmallVector<Region, 3>{{Variable, 0}, Unidentified}
                                : SmallVector<Region, 3>{{Variable, 0}};
  const auto *Parameter = dyn_cast_or_null<Argument>(PointsTo[Id].Site);
  const unsigned Skipped = hasHiddenResult(*P.Req.Target);
  if (Parameter && Parameter->getArgNo() >= Skipped &&
      isa<Argument>(getUnderlyingObject(P.Req.Arguments[Parameter->getArgNo() - Skipped].Primal)))
    return {Unidentified, OtherEscaped};
  return {Unidentified, OtherEscaped, EscapedLocals};
}

void OriginSearch::index(const Instruction &I) {
  const auto Write = [&](const Value *Address, ArrayRef<Value *> Sources) {
    for (const Pointee To : PointsTo.of(Address))
      for (const Region &Each : regionsWritten(To.Object)) {
        append_range(Memory[Each].Sources, Sources);
        if (isa<CallBase>(I))
          Memory[Each].Writers.push_back(&I);
      }
  };
  if (const Function *Callee = P.preparedCallee(I))
    Callers[Callee].push_back(&I);
  else if (isa<StoreInst>(I) && Activity.isVaried(I.getOperand(0)))
    Write(I.getOperand(1), I.getOperand(0));
  else if (isa<AtomicRMWInst>(I))
    Write(I.getOperand(0), I.getOperand(1));
  for (const CallEffects::Access &Each : P.accesses(I))
    if (!Each.Sources.empty())
      Write(Each.Address, Each.Sources);
}

void OriginSearch::add(const Value *Origin, const Value *Of) {
  if (!Origin || !(Origin->getType()->isPointerTy() || Activity.isVaried(Origin)))
    return;
  if (Of)
    Results[Origin].push_back(Of);
  if (Found.insert(Origin).second)
    Pending.push_back(Origin);
}

void OriginSearch::addContents(const Value &Address) {
  for (const Pointee To : PointsTo.of(&Address))
    for (const Region &Each : regionsRead(To.Object)) {
      const auto Known = Memory.find(Each);
      if (Known == Memory.end())
        continue;
      Contents &There = Known->second;
      if (There.Reader) {
        Results[There.Reader].push_back(&Address);
        continue;
      }
      There.Reader = &Address;
      for (const Value *Source : There.Sources)
        add(Source, &Address);
      for (const Value *Writer : There.Writers)
        Results[Writer].push_back(&Address);
    }
}

void OriginSearch::addOperands(const Instruction &I) {
  if (const Function *Callee = P.preparedCallee(I))
    return add(P.returnedValue(*Callee), &I);
  const auto *Call = dyn_cast<CallBase>(&I);
  for (const Value *Operand : Call ? Call->args() : I.operands())
    add(Operand, &I);
}

void OriginSearch::from(const Value &Root, Test Pass) {
  for (add(&Root, nullptr); !Pending.empty();) {
    const Value *V = Pending.pop_back_val();
    if (V->getType()->isPointerTy())
      addContents(*V);
    else if (const auto *Parameter = dyn_cast<Argument>(V))
      for (const Instruction *Call : Callers[Parameter->getParent()])
        add(Call->getOperand(Parameter->getArgNo()), V);
    else if (const auto &I = *cast<Instruction>(V); P.isLive(*I.getParent()) && Pass(I))
      addOperands(I);
  }
}

DenseSet<const Value *> OriginSearch::foundAfter(Test IsSource) const {
  SetVector<const Value *> After;
  P.forEachInstruction([&](const Instruction &I) {
    if ((Found.contains(&I) || Results.contains(&I)) && IsSource(I))
      After.insert(&I);
  });
  for (size_t Next = 0; Next < After.size(); ++Next)
    if (const auto Known = Results.find(After[Next]); Known != Results.end())
      After.insert(Known->second.begin(), Known->second.end());
  return collect<DenseSet<const Value *>>(After);
}
