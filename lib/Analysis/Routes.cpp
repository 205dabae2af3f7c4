#include "Analysis/Routes.h"
#include "Interface.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;
using Kind = MemoryObject::Kind;

/// Whether the function finds an object by itself, so that the request does not say what it is.
static bool isImplicit(const MemoryObject &Object) {
  return Object.Is == Kind::Outside || Object.Is == Kind::Global;
}

static bool isFromBefore(const MemoryObject &Object) {
  return Object.Is <= Kind::Outside || Object.Is == Kind::Global;
}

SmallVector<RouteInfo::Use, 2> RouteInfo::usesIn(Instruction &I) const {
  if (isInInactive(I))
    return {};
  if (auto *Load = dyn_cast<LoadInst>(&I); Load && Types.contentOf(I) == Content::Real)
    return {{Load->getPointerOperand(), false}};
  if (auto *Store = dyn_cast<StoreInst>(&I); Store && Types.contentOf(*Store) == Content::Real)
    return {{Store->getPointerOperand(), true}};
  if (isAtomicSum(I))
    return {{I.getOperand(0), true}};
  const auto *Move = dyn_cast<MemIntrinsic>(&I);
  const MoveLayout Layout = Move ? Types.layoutOf(*Move) : MoveLayout();
  const bool MovesReals = Layout.hasReals();
  SmallVector<Use, 2> Found;
  for (const CallEffects::Access &Each : P.accesses(I))
    if (MovesReals || Each.Holds == CallEffects::Access::Data::Reals)
      Found.push_back({Each.Address, Each.Writes});
  return Found;
}

/// Shadows that are variables or allocations of their own cannot overlap, but what they lead to
/// can.
bool RouteInfo::mayLanesMeet() const {
  SmallPtrSet<const Value *, 8> Blocks;
  for (const RequestArgument &Given : P.Req.Arguments)
    for (const Value *Shadow : Given.Shadows)
      if (const Value *Block = getUnderlyingObject(Shadow);
          Shadow->getType()->isPointerTy() &&
          (!isIdentifiedObject(Block) || !Blocks.insert(Block).second))
        return true;
  return false;
}

/// An address that is stored by one route takes its shadow along, and a load by another would miss
/// that.
std::optional<RouteInfo::Use> RouteInfo::addressUseIn(Instruction &I) const {
  const auto IsTwinned = [this](ObjectId Id) {
    return Activity.isShadowedObject(Id) && !Activity.isFoundByAddress(Id);
  };
  if (auto *Store = dyn_cast<StoreInst>(&I); Store &&
                                             Activity.hasShadow(Store->getValueOperand()) &&
                                             PointsTo.any(Store->getValueOperand(), IsTwinned))
    return Use{Store->getPointerOperand(), true};
  if (auto *Load = dyn_cast<LoadInst>(&I); Load && I.getType()->isPointerTy() && !isInInactive(I))
    return Use{Load->getPointerOperand(), false, !Activity.hasShadow(Load)};
  return std::nullopt;
}

void RouteInfo::watchAddresses() {
  BitVector IsRead(PointsTo.size()), IsWritten(PointsTo.size());
  P.forEachInstruction([&](Instruction &I) {
    if (const std::optional<Use> Each = addressUseIn(I))
      for (const Pointee To : PointsTo.of(Each->Address))
        if (isFromBefore(PointsTo[To.Object]))
          (Each->Writes ? IsWritten : IsRead).set(To.Object);
  });
  for (const ObjectId One : IsWritten.set_bits())
    for (const ObjectId Other : IsRead.set_bits())
      if (One != Other && PointsTo.mayAlias(One, Other) &&
          (PointsTo[One].Is != Kind::Duplicated || PointsTo[Other].Is != Kind::Duplicated))
        Holders.set(One), Holders.set(Other), Pairs.emplace_back(One, Other);
  Watched |= Holders;
}

RouteInfo::RouteInfo(const PreparedProgram &P, const PointsToInfo &PointsTo, const TypeInfo &Types,
                     const ActivityInfo &Activity)
    : P(P), PointsTo(PointsTo), Types(Types), Activity(Activity), Watched(PointsTo.size()),
      Holders(PointsTo.size()) {
  // No part sees the accesses of another, so the host must keep the routes apart.
  if (PointsTo.isOpen())
    return;
  watchAddresses();
  BitVector IsUsed(PointsTo.size()), IsWritten(PointsTo.size());
  P.forEachInstruction([&](Instruction &I) {
    for (const Use Each : usesIn(I))
      for (const Pointee To : PointsTo.of(Each.Address))
        if (isFromBefore(PointsTo[To.Object])) {
          IsUsed.set(To.Object);
          IsWritten[To.Object] = IsWritten[To.Object] || Each.Writes;
        }
  });
  // The caller has said that an argument is active, whether or not the function reads it there.
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    if (PointsTo[Id].Is == Kind::Duplicated && PointsTo[Id].isArgument())
      IsUsed.set(Id);
  for (ObjectId Id = 0; P.Req.HasPrivateArguments && Id < PointsTo.size(); ++Id)
    if (PointsTo[Id].Is == Kind::Duplicated)
      IsUsed.reset(Id);

  const auto IsMade = [&](ObjectId Id) {
    return Activity.isActiveObject(Id) && Activity.isFoundByAddress(Id);
  };
  for (const ObjectId One : IsUsed.set_bits())
    if (Activity.isActiveObject(One))
      for (const ObjectId Other : IsUsed.set_bits())
        if (One != Other && !(IsMade(One) && IsMade(Other)) && PointsTo.mayAlias(One, Other) &&
            (IsWritten[One] || IsWritten[Other] ||
             (PointsTo[One].Is == Kind::Duplicated && isImplicit(PointsTo[Other]))))
          Watched.set(One), Watched.set(Other), Pairs.emplace_back(One, Other);

  const SmallVector<ObjectId> Given =
      filter_to_vector(to_vector_of<ObjectId>(IsUsed.set_bits()),
                       [&](ObjectId Id) { return PointsTo[Id].Is == Kind::Duplicated; });
  const bool AreShadowsWritten =
      P.Req.Direction == Mode::Reverse || any_of(Given, [&](ObjectId Id) { return IsWritten[Id]; });
  if (P.Req.Width > 1 && AreShadowsWritten &&
      (mayLanesMeet() || any_of(Given, [&](ObjectId Id) { return !PointsTo[Id].isArgument(); })))
    for (const ObjectId Id : Given)
      Watched.set(Id);
}

bool RouteInfo::isWatched(const Value &Address) const {
  return PointsTo.any(&Address, [this](ObjectId Id) { return Watched[Id]; });
}

SmallVector<RouteInfo::Use, 2> RouteInfo::watchedIn(Instruction &I) const {
  if (!watchesAny())
    return {};
  SmallVector<Use, 2> Found = usesIn(I);
  erase_if(Found, [this](Use Each) { return !isWatched(*Each.Address); });
  if (const std::optional<Use> Each = addressUseIn(I);
      Each && PointsTo.any(Each->Address, [this](ObjectId Id) { return Holders[Id]; }))
    Found.push_back(*Each);
  return Found;
}

unsigned RouteInfo::flagsOf(Use Access) const {
  const auto Any = [&](function_ref<bool(const MemoryObject &)> Test) {
    return PointsTo.any(Access.Address, [&](ObjectId Id) { return Test(PointsTo[Id]); });
  };
  const bool WritesShadow = Access.Writes || P.Req.Direction == Mode::Reverse;
  return (Access.IsBlind ? rt::RouteIsBlind : 0) | (Access.Writes ? rt::RouteWrites : 0) |
         (WritesShadow ? rt::RouteWritesShadow : 0) |
         (Any(std::mem_fn(&MemoryObject::isOwn)) ? rt::RouteMayBeOwn : 0) |
         (Any(isImplicit) ? rt::RouteIsImplicit : 0) |
         (Any([](const MemoryObject &Object) { return Object.Is == Kind::Duplicated; })
              ? rt::RouteIsDuplicated
              : 0);
}

SmallVector<std::pair<Constant *, uint64_t>> RouteInfo::globalArrays() const {
  SmallVector<std::pair<Constant *, uint64_t>> Found;
  SmallVector<std::pair<Constant *, Type *>> Parts;
  for (const ObjectId Id : Watched.set_bits())
    if (auto *Global = dyn_cast_or_null<GlobalVariable>(PointsTo[Id].Site);
        Global && !Global->isThreadLocal())
      Parts.emplace_back(Global, Global->getValueType());
  IRBuilder<> B(P.root().getContext());
  while (!Parts.empty()) {
    const auto [Address, Ty] = Parts.pop_back_val();
    if (Ty->isArrayTy() && containsFloat(Ty))
      Found.emplace_back(Address, P.Layout.getTypeAllocSize(Ty));
    for (unsigned I = 0; Ty->isStructTy() && I < Ty->getStructNumElements(); ++I)
      Parts.emplace_back(cast<Constant>(B.CreateStructGEP(Ty, Address, I)),
                         Ty->getStructElementType(I));
  }
  return Found;
}

SmallVector<int64_t> RouteInfo::publishedOffsets(const Value &Passed) const {
  // Without optimisation, each use of a variable loads it again.
  const auto OriginOf = [this](const Value *Address, int64_t &At) {
    const Value *Base = GetPointerBaseWithConstantOffset(Address, At, P.Layout);
    const Value *Slot = getLoadStorePointerOperand(Base);
    return std::pair(isa_and_nonnull<AllocaInst>(Slot) ? Slot : Base, isa<LoadInst>(Base));
  };
  int64_t Start = 0;
  const auto Origin = OriginOf(&Passed, Start);
  SmallVector<int64_t> Found;
  for (const StoreInst *Store : instructionsOf<StoreInst>(*P.Req.Call->getFunction()))
    if (int64_t At = 0; Store->getValueOperand()->getType()->isPointerTy() &&
                        !isIdentifiedObject(getUnderlyingObject(&Passed)) &&
                        isa<GlobalVariable>(getUnderlyingObject(Store->getPointerOperand())) &&
                        OriginOf(Store->getValueOperand(), At) == Origin && At > Start)
      Found.push_back(At - Start);
  return Found;
}
