#include "Analysis/Sharing.h"

using namespace ligase;

SharingInfo::SharingInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                         const ActivityInfo &Activity, const OverwriteInfo &Overwrites)
    : P(P), PointsTo(PointsTo), Activity(Activity), Overwrites(Overwrites), Shared(PointsTo.size()),
      ReadAsShared(PointsTo.size()) {
  const SmallVector<Function *> Starts = filter_to_vector(
      P.functions(), [](const Function *F) { return F->hasFnAttribute(RegionAttribute); });
  if (Starts.empty())
    return;
  SmallVector<ObjectId> Roots = filter_to_vector(seq(PointsTo.size()), [&](ObjectId Id) {
    return !PointsTo[Id].isOwn() || PointsTo[Id].Escapes;
  });
  for (const Function *F : Starts)
    for (const Pointee To : PointsTo.of(F->getArg(1)))
      Roots.push_back(To.Object);
  for (const ObjectId Id : PointsTo.reachableFrom(Roots))
    Shared.set(Id);
  for (const Function *F : Starts)
    addRegion(*F);
}

SmallVector<const Value *> SharingInfo::activeReads(const Instruction &I) const {
  if (const auto *Load = dyn_cast<LoadInst>(&I); Load && Activity.isActive(Load))
    return {Load->getPointerOperand()};
  SmallVector<const Value *> Found;
  for (const CallEffects::Access &Each : P.accesses(I))
    if (!Each.Writes && P.meaning(cast<CallBase>(I)).Is != CallMeaning::Kind::Inert &&
        Each.Holds <= CallEffects::Access::Data::Reals &&
        Each.Reaches == CallEffects::Access::Depth::Bytes)
      Found.push_back(Each.Address);
  return Found;
}

void SharingInfo::addRegion(const Function &F) {
  Region &Own = Regions.emplace_back(Region{&F.getEntryBlock().front(), {}});
  BitVector IsRead(PointsTo.size());
  SmallSetVector<const Function *, 8> Reached;
  Reached.insert(P.preparedCallee(*Own.Threads));
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    RegionsOf[Reached[Next]].push_back(&Own);
    P.forEachInstruction(*Reached[Next], [&](const Instruction &I) {
      if (const Function *Callee = P.preparedCallee(I))
        Reached.insert(Callee);
      for (const Value *Address : activeReads(I))
        if (isContested(I, *Address))
          for (const Pointee From : PointsTo.of(Address))
            if (!IsRead[From.Object])
              IsRead.set(From.Object), Own.Contested.insert(Address);
    });
  }
  ReadAsShared |= IsRead;
}

bool SharingInfo::isShared(const Instruction &I, const Value &Address) const {
  return I.getFunction()->hasFnAttribute(ParallelAttribute) &&
         PointsTo.any(&Address,
                      [this](ObjectId Id) { return Shared[Id] && Activity.isActiveObject(Id); });
}

/// Whether the thread stores over all of `Load` before it can meet an event.
static bool isUpdated(const PreparedProgram &P, const LoadInst &Load) {
  constexpr unsigned Farthest = 200;
  const Instruction *Next = Load.getNextNode();
  for (unsigned Steps = 0; Next && Steps < Farthest; Next = Next->getNextNode(), ++Steps) {
    if (isEvent(*Next) || P.preparedCallee(*Next))
      return false;
    if (const auto *Store = dyn_cast<StoreInst>(Next);
        Store && Store->getPointerOperand() == Load.getPointerOperand() &&
        P.Layout.getTypeStoreSize(Store->getValueOperand()->getType()) ==
            P.Layout.getTypeStoreSize(Load.getType()))
      return true;
  }
  return false;
}

bool SharingInfo::isContested(const Instruction &Reader, const Value &Address) const {
  const auto *Load = dyn_cast<LoadInst>(&Reader);
  return isShared(Reader, Address) && !(Load && isUpdated(P, *Load));
}

bool SharingInfo::mayChange(const Instruction &Reader, const Value &Address) const {
  return any_of(RegionsOf.lookup(Reader.getFunction()), [&](const Region *Around) {
    return Overwrites.mayWrite(*Around->Threads, Address);
  });
}

bool SharingInfo::meetsContested(const Instruction &Writer, const Value &Address) const {
  return PointsTo.any(&Address, [this](ObjectId Id) {
    return mayHaveSumsHeld(Id) && Activity.isActiveObject(Id);
  }) && any_of(RegionsOf.lookup(Writer.getFunction()), [&](const Region *Around) {
           return any_of(Around->Contested,
                         [&](const Value *Read) { return Overwrites.mayWrite(Writer, *Read); });
         });
}
