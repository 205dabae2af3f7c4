// What the points-to sets tell of whole objects: what leads to what, what has escaped, and which
// objects may be the same memory.
#include "Analysis/PointsTo.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;
using Kind = MemoryObject::Kind;

const PointeeSet &PointsToInfo::of(const Value *V) const {
  static const PointeeSet Nothing;
  const auto Found = Sets.find(V);
  return Found == Sets.end() ? Nothing : Found->second;
}

SmallVector<ObjectId> PointsToInfo::reachableFrom(ArrayRef<ObjectId> Roots) const {
  SmallVector<ObjectId> Reached;
  BitVector IsReached(Objects.size());
  const auto Add = [&](ObjectId Id) {
    if (!IsReached[Id])
      IsReached.set(Id), Reached.push_back(Id);
  };
  for_each(Roots, Add);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (const Field &F : Objects[Reached[Next]].Fields)
      for (const Pointee To : F.Held)
        Add(To.Object);
  return Reached;
}

SmallVector<ObjectId> PointsToInfo::behindHoldersOf(ArrayRef<GlobalVariable *> Tables) const {
  const auto IsTable = [&](Pointee To) { return is_contained(Tables, Objects[To.Object].Site); };
  SmallVector<ObjectId> Holders;
  for (ObjectId Id = 0; !Tables.empty() && Id < size(); ++Id)
    if (any_of(Objects[Id].Fields, [&](const Field &F) { return any_of(F.Held, IsTable); }))
      Holders.push_back(Id);
  return reachableFrom(Holders);
}

void PointsToInfo::forEachPlace(const CallEffects::Access &Of,
                                function_ref<void(Pointee, int64_t)> Visit) const {
  using Depth = CallEffects::Access::Depth;
  constexpr Offset Anywhere = {0, 1};
  SmallVector<ObjectId> Roots;
  for (const Pointee To : of(Of.Address))
    if (!isPlaceholder(To.Object))
      Roots.push_back(To.Object);
  if (Of.Reaches == Depth::Everything) {
    for (const ObjectId Id : reachableFrom(Roots))
      Visit({Id, Anywhere}, 1);
    return;
  }
  SmallDenseSet<ObjectId, 8> Buffers;
  for (const Pointee To : of(Of.Address)) {
    Visit(To, Of.Length);
    for (const Field &F : Objects[To.Object].Fields)
      if (Of.Reaches == Depth::Buffers && To.Where.overlaps(Of.Length, F.Where.Starts, 1))
        for (const Pointee Held : F.Held)
          if (Held.Object != To.Object && !isPlaceholder(Held.Object) &&
              (Objects[Held.Object].Is == Kind::Library || F.Where.Starts.meets(To.Where)) &&
              Buffers.insert(Held.Object).second)
            Visit({Held.Object, Anywhere}, 1);
  }
}

/// Whether a pointer that the request did not derive from `G` may lead to it.
static bool isAddressTaken(const Value &G) {
  return any_of(G.uses(), [](const Use &U) {
    const User *By = U.getUser();
    const auto *Intrinsic = dyn_cast<IntrinsicInst>(By);
    if (isa<GEPOperator>(By) || (Intrinsic && !Intrinsic->getType()->isVoidTy()))
      return isAddressTaken(*By);
    return !isa<LoadInst, CmpInst, MemIntrinsic>(By) &&
           !(isa<StoreInst>(By) && U.getOperandNo() == StoreInst::getPointerOperandIndex());
  });
}

void PointsToInfo::markEscapes(const PreparedProgram &P) {
  SmallVector<ObjectId> Visible, OfCaller, Published;
  for (const auto [Id, Object] : enumerate(Objects)) {
    const bool IsNamed =
        Object.Is == Kind::Global &&
        (!cast<GlobalValue>(Object.Site)->hasLocalLinkage() || isAddressTaken(*Object.Site));
    if (IsNamed || Object.isForeign())
      Visible.push_back(Id);
    if (Object.Is == Kind::Duplicated)
      OfCaller.push_back(Id);
    else if (IsNamed || (Object.isForeign() && Object.Is != Kind::Library))
      Published.push_back(Id);
  }
  if (const Value *Returned = P.returnedValue(P.root()); Returned && P.Req.IsResultActive)
    for (const Pointee To : of(Returned))
      OfCaller.push_back(To.Object);
  P.forEachInstruction([&](Instruction &I) {
    for (const CallEffects::Access &Each : P.accesses(I))
      for (const Pointee To : of(Each.Address))
        if (Each.Keeps && !isPlaceholder(To.Object)) {
          const bool IsRule = P.meaning(cast<CallBase>(I)).Is == CallMeaning::Kind::Custom;
          Visible.push_back(To.Object);
          if (Each.Addresses != CallEffects::Access::Stored::Unrelated)
            (IsRule ? OfCaller : Published).push_back(To.Object);
        }
  });
  // An address that is decoded may be any that has become a number.
  for (const auto &[Holder, Held] : Sets)
    if (!Carriers.Scrambled.empty() && !Holder->getType()->isPointerTy())
      for (const Pointee To : Held)
        if (!isPlaceholder(To.Object))
          Visible.push_back(To.Object);
  if (IsOpen) {
    OfCaller.append(Published);
    Published = OfCaller;
  }
  for (const ObjectId Id : reachableFrom(Visible))
    Objects[Id].Escapes = true;
  for (const ObjectId Id : reachableFrom(OfCaller))
    Objects[Id].ReachesCaller = Objects[Id].isOwn() || Objects[Id].Is == Kind::Duplicated;
  for (const ObjectId Id : reachableFrom(Published))
    Objects[Id].IsPublished = true;
}

void PointsToInfo::identify(const PreparedProgram &P) {
  const unsigned Skipped = hasHiddenResult(*P.Req.Target);
  Identities.clear();
  for (const MemoryObject &Object : Objects) {
    const Value *Variable = Object.Site;
    if (const auto *Parameter = dyn_cast_or_null<Argument>(Variable)) {
      // The request makes the memory for a hidden result itself.
      if (Parameter->getArgNo() >= Skipped)
        Variable = getUnderlyingObject(P.Req.Arguments[Parameter->getArgNo() - Skipped].Primal);
      if (Variable != Parameter && !isIdentifiedObject(Variable))
        Variable = nullptr;
    } else if (Object.isForeign() && !isa_and_nonnull<GlobalVariable>(Variable)) {
      Variable = nullptr;
    }
    Identities.push_back(Variable);
  }
}

/// A pointer that is based on the parameter must not come back as one from outside.
void PointsToInfo::markExclusive(const PreparedProgram &P) {
  SmallVector<ObjectId> Kept;
  for (const MemoryObject &Object : Objects)
    for (const Field &F : Object.Fields)
      for (const Pointee To : F.Held)
        if (Object.Escapes || !Object.isOwn())
          Kept.push_back(To.Object);
  P.forEachInstruction([&](Instruction &I) {
    for (const CallEffects::Access &Each : P.accesses(I))
      for (const Pointee To : of(Each.Address))
        if (Each.Keeps || Each.Addresses == CallEffects::Access::Stored::Parsed)
          Kept.push_back(To.Object);
  });
  for (MemoryObject &Object : Objects)
    Object.IsExclusive = Object.isArgument() && Object.Site->getType()->isPointerTy() && !IsOpen &&
                         cast<Argument>(Object.Site)->getParent() == &P.root() &&
                         Carriers.Scrambled.empty() &&
                         P.Req.Target->hasParamAttribute(cast<Argument>(Object.Site)->getArgNo(),
                                                         Attribute::NoAlias);
  for (const ObjectId Id : reachableFrom(Kept))
    Objects[Id].IsExclusive = false;
}

bool PointsToInfo::mayConflict(ObjectId First, ObjectId Second) const {
  if (Objects[First].Is == Kind::ReadOnly || Objects[Second].Is == Kind::ReadOnly)
    return false;
  if (Objects[First].IsExclusive || Objects[Second].IsExclusive)
    return First == Second || (Identities[First] && Identities[First] == Identities[Second]);
  return mayAlias(First, Second);
}

bool PointsToInfo::mayAlias(ObjectId First, ObjectId Second) const {
  if (Identities[First] && Identities[Second])
    return Identities[First] == Identities[Second];
  return First == Second || (Objects[First].Escapes && Objects[Second].Escapes);
}

bool PointsToInfo::mayAlias(const Value &First, const Value &Second) const {
  return of(&First).empty() || of(&Second).empty() || any(&First, [&](ObjectId One) {
           return any(&Second, [&](ObjectId Other) { return mayAlias(One, Other); });
         });
}
