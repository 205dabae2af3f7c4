#include "Analysis/Activity.h"

using namespace ligase;
using Kind = MemoryObject::Kind;
using CallKind = CallMeaning::Kind;

static const ObjectId CallerBytes = PointsTo::placeholder(Kind::Duplicated);

/// Memory without a shadow falls into classes, whose objects are taken to be one. An argument that
/// is marked constant is in none. Two classes that meet at run time stop the program.
static std::optional<ObjectId> classOf(const MemoryObject &Object) {
  if (Object.Is == Kind::Outside || Object.Is == Kind::Unmarked)
    return PointsTo::placeholder(Kind::Outside);
  if (Object.Is == Kind::Constant && !Object.isArgument())
    return PointsTo::placeholder(Kind::Constant);
  return std::nullopt;
}

bool Activity::hasShadow(const Value *V) const {
  if (!containsPointer(V->getType()) && !isa<Constant>(V) && !V->getType()->isAggregateType() &&
      !Pointers.addressBytes(*V) &&
      (V->getType()->getScalarSizeInBits() != 64 ||
       (Typing.contentOf(*V) != Content::Address && !Typing.isWord(*V))))
    return false;
  return Pointers.any(V, [&](ObjectId Id) { return Shadowed[Id]; });
}

bool Activity::isActiveMemory(const Value *Address) const {
  return Pointers.any(Address, [&](ObjectId Id) { return Active[Id]; });
}

bool Activity::isShadowCertain(const Value *V) const {
  return !Pointers.any(V, [&](ObjectId Id) { return !Shadowed[Id] || Pointers[Id].isForeign(); });
}

bool Activity::isFoundByAddress(ObjectId Id) const {
  return !Pointers[Id].isOwn() && Pointers[Id].Is != Kind::Duplicated;
}

/// The caller may leave a shadow null, or equal to its primal. That means constant, and costs
/// nothing, unless the memory may serve as scratch space.
bool Activity::mayNeedMadeShadow(ObjectId Id) const {
  const MemoryObject &Object = Pointers[Id];
  return Shadowed[Id] &&
         (Object.Is == Kind::Duplicated ? (Object.isArgument() ? Written[Id] : IsNestedWritten)
                                        : isFoundByAddress(Id));
}

bool Activity::mayNeedMadeShadow(const Value *V) const {
  return Pointers.any(V, [this](ObjectId Id) { return mayNeedMadeShadow(Id); });
}

bool Activity::mayMakeShadows() const {
  return any_of(seq(Pointers.size()), [this](ObjectId Id) { return mayNeedMadeShadow(Id); });
}

bool Activity::reachesCaller(const Value *Address) const {
  return Pointers.any(Address, [&](ObjectId Id) { return Pointers[Id].ReachesCaller; });
}

bool Activity::isFromCaller(const Value *V) const {
  return Pointers.any(V, [](ObjectId Id) { return Id == CallerBytes; });
}

bool Activity::holdsBytesFromCaller(const Value *Address) const {
  return Pointers.any(Address, [&](ObjectId Id) {
    return Pointers[Id].Is == Kind::Duplicated || any_of(Pointers[Id].Fields, [](const Field &F) {
             return F.Held.begin()->Object == CallerBytes;
           });
  });
}

bool Activity::isActive(const CallBase &Call, const Slot &S) const {
  return any_of(S.in(Call), [&](const Value *Passed) {
    return S.ByAddress ? isActiveMemory(Passed) : isActive(Passed);
  });
}

bool Activity::isActive(const CallBase &Call, const RoutineCall &Decoded) const {
  return any_of(zip(Decoded.Callee->Parameters, Decoded.Slots), [&](const auto &Pair) {
    return std::get<0>(Pair).isOutput() && isActive(Call, std::get<1>(Pair));
  });
}

bool Activity::needsRule(const CallBase &Call) const {
  return isActive(&Call) || hasShadow(&Call) ||
         any_of(Call.args(), [this](const Value *V) { return isActive(V) || hasShadow(V); });
}

void Activity::shadow(ObjectId Id) {
  if (is_contained({Kind::Inactive, Kind::Distance, Kind::ReadOnly}, Pointers[Id].Is) ||
      Shadowed[Id])
    return;
  Shadowed.set(Id);
  Changed = true;
}

void Activity::noteWrite(ObjectId Id) {
  Written.set(Id);
  IsOutsideWritten |= classOf(Pointers[Id]) == PointsTo::placeholder(Kind::Outside);
  IsNestedWritten |= Pointers[Id].Is == Kind::Duplicated && !Pointers[Id].isArgument();
}

void Activity::activate(ObjectId Id) {
  shadow(Id);
  Changed |= Shadowed[Id] && !Active[Id];
  Active[Id] = Shadowed[Id];
}

void Activity::activate(const Value *Address) {
  for (const Pointee To : Pointers.of(Address)) {
    activate(To.Object);
    noteWrite(To.Object);
  }
}

void Activity::seed() {
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id)
    if (Pointers[Id].ReachesCaller || Id == CallerBytes || P.Asked.argumentIn(Pointers[Id].Site) ||
        (Pointers[Id].Is == Kind::Global &&
         cast<GlobalVariable>(Pointers[Id].Site)->hasMetadata(ShadowMetadata)))
      activate(Id);
  const unsigned Skipped = hasHiddenResult(*P.Asked.Target);
  for (const auto &[Parameter, Given] :
       zip(drop_begin(P.root().args(), Skipped), P.Asked.Arguments))
    if (Given.Is >= RequestArgument::Activity::Duplicated &&
        (containsFloat(Parameter.getType()) || Typing.contentOf(Parameter) == Content::Real))
      vary(Parameter);
  if (P.Asked.IsResultActive)
    use(P.returnedValue(P.root()));
}

bool Activity::carriesReals(const MemTransferInst &Move) const {
  const auto [Entry, IsNew] = CarriesReals.try_emplace(&Move);
  if (IsNew && !isInInactive(Move)) {
    const MoveLayout Layout = Typing.layoutOf(Move);
    Entry->second = Layout.Is == MoveLayout::Status::NoEvidence
                        ? holdsBytesFromCaller(Move.getRawSource())
                        : Layout.hasReals();
  }
  return Entry->second;
}

/// A rule of the user's follows the pointers that it is given.
bool Activity::bringsDerivative(const CallBase &Call, const Value &Source) const {
  if (const auto *Move = dyn_cast<MemTransferInst>(&Call))
    return isActiveMemory(&Source) && carriesReals(*Move);
  if (P.meaning(Call).Is == CallKind::Custom)
    return Varied.contains(&Source) || hasShadow(&Source);
  return Source.getType()->isPointerTy() ? isActiveMemory(&Source) : Varied.contains(&Source);
}

void Activity::propagateCall(CallBase &Call) {
  if (const Function *Callee = P.preparedCallee(Call)) {
    for (const Argument &Parameter : Callee->args())
      if (Varied.contains(Call.getArgOperand(Parameter.getArgNo())))
        vary(Parameter);
    if (Varied.contains(P.returnedValue(*Callee)))
      vary(Call);
    return;
  }
  const CallEffects &Effects = P.effects(Call);
  const auto Brings = [&](const Value *Source) { return bringsDerivative(Call, *Source); };
  // A call that is not understood is refused, unless it is pure and its value goes unused.
  if (!Effects.IsUnderstood && !Call.doesNotAccessMemory())
    return;
  for (const CallEffects::Access &Each : Effects.Accesses) {
    if (!Each.IsAlwaysActive && (isInInactive(Call) || none_of(Each.Sources, Brings)))
      continue;
    // A rule takes a constant for its own shadow. One that is made for it would hold no pointers,
    // so only an array that the request reads as floats can have one.
    const auto IsPlainArray = [this](ObjectId Id) {
      return Typing.kindsIn(Id) & RealKinds && !(Typing.kindsIn(Id) & AddressKind);
    };
    if (Each.Reaches == CallEffects::Access::Depth::Bytes)
      activate(Each.Address);
    else
      for (const Pointee To : Pointers.of(Each.Address))
        if (const Kind Is = Pointers[To.Object].Is;
            (Is != Kind::Constant && Is != Kind::Duplicated) || IsPlainArray(To.Object))
          activate(To.Object), noteWrite(To.Object);
  }
  if (any_of(Effects.ResultSources, Brings) && !Call.getType()->isPtrOrPtrVectorTy() &&
      passesDerivatives(Call) && !Rounded.rounds(Call))
    vary(Call);
}

void Activity::propagateForward(Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    return propagateCall(*Call);
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    if (Varied.contains(Store->getValueOperand()) && Typing.takesDerivative(*Store))
      activate(Store->getPointerOperand());
  } else if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    if (Varied.contains(Update->getValOperand()))
      activate(Update->getPointerOperand());
  } else if (Varied.contains(&I) || !passesDerivatives(I) || Rounded.rounds(I) ||
             isa<AtomicCmpXchgInst>(I) ||
             (I.getType()->isPtrOrPtrVectorTy() && Typing.contentOf(I) != Content::Real)) {
    return;
  } else if (auto *Load = dyn_cast<LoadInst>(&I)) {
    const Value *Address = Load->getPointerOperand();
    const bool IsUnknown = Pointers.of(Address).empty() && !isa<ConstantData>(Address);
    if (!isActiveMemory(Address) && !IsUnknown)
      return;
    const Content Held = Typing.contentOf(I);
    if (Held == Content::Real || (Held == Content::Unknown && isFromCaller(&I)))
      vary(I);
  } else if (any_of(I.operand_values(), [&](const Value *V) { return Varied.contains(V); })) {
    vary(I);
  }
}

/// Memory that holds the address of something with a shadow needs one too. Outside memory may be
/// any object that has escaped.
void Activity::propagateBetweenObjects() {
  const ObjectId Outside = PointsTo::placeholder(Kind::Outside);
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id) {
    const MemoryObject &Object = Pointers[Id];
    const std::optional<ObjectId> Class = classOf(Object);
    const bool HoldsAddresses = Typing.kindsIn(Id) & AddressKind;
    for (const Field &F : Object.Fields)
      for (const Pointee To : F.Held) {
        // A structure may point to scratch space within itself.
        if (Object.Is == Kind::Constant && Pointers[To.Object].Is == Kind::Constant &&
            Written[To.Object] && Typing.kindsIn(Id) & RealKinds)
          activate(Id);
        if (!Shadowed[To.Object] || isFoundByAddress(To.Object))
          continue;
        if (HoldsAddresses ||
            !(PointsTo::isPlaceholder(To.Object) || Pointers[To.Object].isMadeByRule()))
          shadow(Id);
        // Another name for the holder would give that address as one of its own class.
        if (Class && Active[To.Object])
          activate(Id);
      }
    if (Object.Is == Kind::Characters && Shadowed[Id])
      Active[Id] ? activate(Object.Whole) : shadow(Object.Whole);
    if (Object.Is == Kind::Characters && Shadowed[Object.Whole])
      shadow(Id);
    if (Active[Id] && Object.Is == Kind::Global && Object.Escapes)
      activate(Outside);
    if (Class && Shadowed[Id])
      Active[Id] ? activate(*Class) : shadow(*Class);
    if (Class && Shadowed[*Class])
      Active[*Class] ? activate(Id) : shadow(Id);
    if (IsOutsideWritten && (Object.IsPublished && !Object.isForeign()) &&
        Typing.kindsIn(Id) & RealKinds)
      activate(Id);
  }
}

/// A store of an address that has a shadow needs a place for that, as one of a derivative does.
void Activity::findWritten() {
  P.forEachInstruction([this](Instruction &I) {
    const auto *Store = dyn_cast<StoreInst>(&I);
    const auto *Move = dyn_cast<MemTransferInst>(&I);
    const auto IsTwinned = [this](ObjectId Id) { return Shadowed[Id] && !isFoundByAddress(Id); };
    const auto HoldsTwin = [&](ObjectId Id) {
      return Typing.kindsIn(Id) & AddressKind && Shadowed[Id];
    };
    if (Store ? hasShadow(Store->getValueOperand()) &&
                    Pointers.any(Store->getValueOperand(), IsTwinned)
              : Move && Pointers.any(Move->getRawSource(), HoldsTwin))
      for (const Pointee To : Pointers.of(I.getOperand(Store != nullptr)))
        noteWrite(To.Object);
  });
}

void Activity::use(const Value *V) {
  if (V && Varied.contains(V))
    Changed |= Useful.insert(V).second;
}

void Activity::propagateBackward(Instruction &I) {
  const auto UseOperands = [&] {
    for (const Value *Operand : I.operand_values())
      use(Operand);
  };
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    if (Varied.contains(Store->getValueOperand()) && Typing.takesDerivative(*Store) &&
        (isActiveMemory(Store->getPointerOperand()) ||
         Pointers.of(Store->getPointerOperand()).empty()))
      use(Store->getValueOperand());
  } else if (const Function *Callee = P.preparedCallee(I)) {
    for (const Argument &Parameter : Callee->args())
      if (Useful.contains(&Parameter))
        use(I.getOperand(Parameter.getArgNo()));
    if (Useful.contains(&I))
      use(P.returnedValue(*Callee));
  } else if (Useful.contains(&I) || isa<AtomicRMWInst>(I)) {
    UseOperands();
  } else if (auto *Call = dyn_cast<CallBase>(&I)) {
    const CallMeaning &Meaning = P.meaning(*Call);
    if ((Meaning.Routine && isActive(*Call, *Meaning.Routine)) || callsRuntime(*Call, "is_just") ||
        (Meaning.Is == CallKind::Custom && needsRule(*Call)))
      UseOperands();
    if (!P.effects(*Call).IsUnderstood && !Call->doesNotAccessMemory())
      for (const Value *Operand : Call->args())
        if (containsFloat(Operand->getType()) || Typing.contentOf(*Operand) == Content::Real)
          use(Operand);
  }
}

Activity::Activity(const Program &P, const PointsTo &Pointers, const Types &Typing,
                   const Rounding &Rounded)
    : P(P), Pointers(Pointers), Typing(Typing), Rounded(Rounded), Active(Pointers.size()),
      Shadowed(Pointers.size()), Written(Pointers.size()) {
  seed();
  do {
    Changed = false;
    P.forEachInstruction([this](Instruction &I) { propagateForward(I); });
    propagateBetweenObjects();
  } while (Changed);
  findWritten();

  seed();
  do {
    Changed = false;
    for (const Function *F : reverse(P.functions()))
      for (BasicBlock *Block : reverse(P.blocks(*F)))
        for (Instruction &I : reverse(*Block))
          propagateBackward(I);
  } while (Changed);
}
