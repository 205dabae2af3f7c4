#include "Analysis/Touches.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace ligase;

void Touches::add(Instruction &I, Value &Address, bool Writes) {
  Touch &Added = All.emplace_back(Touch{&I, &Address, Writes, {}});
  for (const Pointee To : PointsTo.of(&Address))
    if (Added.Objects.empty() || Added.Objects.back() != To.Object)
      Added.Objects.push_back(To.Object);
}

void Touches::add(Instruction &I) {
  Instructions.push_back(&I);
  // The threads of a region see only each other.
  const bool IsAlone = !I.getFunction()->hasFnAttribute(ParallelAttribute);
  IsOpen |= I.isVolatile() || (I.isAtomic() && IsAlone);
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call) {
    for (const bool Writes : {false, true})
      if ((Writes ? I.mayWriteToMemory() : I.mayReadFromMemory()) && !isa<FenceInst>(I) &&
          !I.isEHPad() && !I.isTerminator())
        add(I, *I.getOperand(isa<StoreInst>(I)), Writes);
    return;
  }
  if (const Function *Callee = P.preparedCallee(I)) {
    if (Reached.insert(Callee).second)
      P.forEachInstruction(*Callee, [this](Instruction &Inner) { add(Inner); });
    return;
  }
  const CallMeaning &Meaning = P.meaning(*Call);
  const CallEffects &Effects = P.effects(*Call);
  IsOpen |= Effects.OnEscaped != ModRefInfo::NoModRef || Effects.WritesGlobals ||
            Meaning.Describer || (IsAlone && (Meaning.Known.Releases || Meaning.Known.Acquires));
  if (Meaning.Is == CallMeaning::Kind::Free)
    return;
  for (const CallEffects::Access &Each : Effects.Accesses)
    for (const bool Writes : {false, true})
      if (Writes ? Each.Writes : Each.Reads) {
        SmallSetVector<ObjectId, 2> Objects;
        PointsTo.forEachPlace(Each, [&](Pointee Place, int64_t) { Objects.insert(Place.Object); });
        All.push_back({&I, Each.Address, Writes, Objects.takeVector()});
      }
}

void Touches::addFrom(ArrayRef<BasicBlock *> Starts) {
  auto Blocks = collect<SmallSetVector<BasicBlock *, 16>>(Starts);
  for (size_t Next = 0; Next < Blocks.size(); ++Next) {
    BasicBlock *Block = Blocks[Next];
    if (!P.isLive(*Block))
      continue;
    Blocks.insert(succ_begin(Block), succ_end(Block));
    for (Instruction &I : *Block)
      add(I);
  }
}

Touches Touches::of(const PreparedProgram &P, const PointsToInfo &PointsTo,
                    ArrayRef<BasicBlock *> Blocks) {
  Touches Found(P, PointsTo);
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      Found.add(I);
  return Found;
}

Touches Touches::after(const PreparedProgram &P, const PointsToInfo &PointsTo, const Loop &L) {
  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  Touches Found(P, PointsTo);
  Found.addFrom(Exits);
  return Found;
}

Touches Touches::after(const PreparedProgram &P, const PointsToInfo &PointsTo, Instruction &I) {
  Touches Found(P, PointsTo);
  for (Instruction &Later : make_range(std::next(I.getIterator()), I.getParent()->end()))
    Found.add(Later);
  Found.addFrom(to_vector(successors(I.getParent())));
  return Found;
}

bool Touches::mayConflict(const Touch &One, const Touch &Other) const {
  const auto Meets = [&](ObjectId Id) {
    return any_of(Other.Objects, [&](ObjectId With) { return PointsTo.mayConflict(Id, With); });
  };
  const auto IsUnknown = [](const Touch &Each) {
    return Each.Objects.empty() && !isa<ConstantData>(Each.Address);
  };
  return (One.Writes || Other.Writes) &&
         (IsUnknown(One) || IsUnknown(Other) || any_of(One.Objects, Meets));
}

bool Touches::isExposed(ObjectId Id) const {
  const MemoryObject &Object = PointsTo[Id];
  return IsOpen && Object.Is != MemoryObject::Kind::ReadOnly && !Object.IsExclusive &&
         (Object.Escapes || !Object.isOwn());
}
