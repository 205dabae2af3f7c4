#include "Analysis/Unread.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"

using namespace ligase;

/// The addresses that `I` itself may read floats through.
static SmallVector<const Value *> addressesRead(const PreparedProgram &P, const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return I.mayReadFromMemory() && !isa<StoreInst>(I) ? to_vector_of<const Value *>(I.operands())
                                                       : SmallVector<const Value *>();
  SmallVector<const Value *> Found;
  for (const CallEffects::Access &Each : P.accesses(I))
    if (Each.Reads)
      Found.push_back(Each.Address);
  return Found;
}

bool ligase::isUnreadAfter(const PreparedProgram &P, const PointsToInfo &PointsTo,
                           const Instruction &Writer, const Value &Address) {
  const auto *Block = dyn_cast<Instruction>(getUnderlyingObject(&Address));
  const PointeeSet &Targets = PointsTo.of(&Address);
  if (!Block || Targets.empty() || PointsTo.any(&Address, [&](ObjectId Id) {
        const MemoryObject &Object = PointsTo[Id];
        return !Object.isOwn() || Object.Site != Block || Object.Escapes || Object.ReachesCaller;
      }))
    return false;

  DenseSet<const Instruction *> Readers;
  bool IsReadElsewhere = false;
  P.forEachInstruction([&](Instruction &I) {
    for (const CallEffects::Access &Each : P.accesses(I))
      if (Each.Reads && Each.Reaches != CallEffects::Access::Depth::Bytes)
        PointsTo.forEachPlace(Each, [&](Pointee Place, int64_t) {
          IsReadElsewhere |= Place.Object == Targets.begin()->Object;
        });
    for (const Value *From : addressesRead(P, I))
      if (PointsTo.any(From, [&](ObjectId Id) { return Id == Targets.begin()->Object; })) {
        Readers.insert(&I);
        IsReadElsewhere |= getUnderlyingObject(From) != Block;
      }
  });
  if (IsReadElsewhere)
    return false;

  // Past the allocation, the same name means another array.
  SetVector<const Instruction *> Starts;
  Starts.insert(Writer.getNextNode());
  for (size_t Next = 0; Next < Starts.size(); ++Next)
    for (const Instruction *I = Starts[Next]; I && I != Block; I = I->getNextNode()) {
      if (Readers.contains(I))
        return false;
      if (I->isTerminator())
        for (const BasicBlock *After : successors(I))
          Starts.insert(&After->front());
    }
  return true;
}
