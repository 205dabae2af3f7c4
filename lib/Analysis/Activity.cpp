#include "Analysis/Activity.h"

using namespace ligase;
using Kind = MemoryObject::Kind;
using CallKind = CallMeaning::Kind;

static const ObjectId CallerBytes = PointsToInfo::placeholder(Kind::Duplicated);

/// Memory without a shadow falls into classes, whose objects are taken to be one. An argument that
/// is marked constant is in none. Two classes that meet at run time stop the program.
static std::optional<ObjectId> classOf(const MemoryObject &Object) {
  if (Object.Is == Kind::Outside || Object.Is == Kind::Unmarked)
    return PointsToInfo::placeholder(Kind::Outside);
  if (Object.Is == Kind::Constant && !Object.isArgument())
    return PointsToInfo::placeholder(Kind::Constant);
  return std::nullopt;
}

bool ActivityInfo::hasShadow(const Value *V) const {
  if (!containsPointer(V->getType()) && !isa<Constant>(V) && !V->getType()->isAggregateType() &&
      !PointsTo.addressBytes(*V) &&
      (V->getType()->getScalarSizeInBits() != 64 ||
       (Types.contentOf(*V) != Content::Address && !Types.isWord(*V))))
    return false;
  return PointsTo.any(V, [&](ObjectId Id) { return Shadowed[Id]; });
}

bool ActivityInfo::isActiveMemory(const Value *Address) const {
  return PointsTo.any(Address, [&](ObjectId Id) { return Active[Id]; });
}

bool ActivityInfo::isShadowCertain(const Value *V) const {
  return !PointsTo.any(V, [&](ObjectId Id) { return !Shadowed[Id] || PointsTo[Id].isForeign(); });
}

bool ActivityInfo::isFoundByAddress(ObjectId Id) const {
  return !PointsTo[Id].isOwn() && PointsTo[Id].Is != Kind::Duplicated;
}

/// The caller may leave a shadow null, or equal to its primal. That means constant, and costs
/// nothing, unless the memory may serve as scratch space.
bool ActivityInfo::mayNeedMadeShadow(ObjectId Id) const {
  const MemoryObject &Object = PointsTo[Id];
  return Shadowed[Id] &&
         (Object.Is == Kind::Duplicated ? (Object.isArgument() ? Written[Id] : IsNestedWritten)
                                        : isFoundByAddress(Id));
}

bool ActivityInfo::mayNeedMadeShadow(const Value *V) const {
  return PointsTo.any(V, [this](ObjectId Id) { return mayNeedMadeShadow(Id); });
}

bool ActivityInfo::mayMakeShadows() const {
  return any_of(seq(PointsTo.size()), [this](ObjectId Id) { return mayNeedMadeShadow(Id); });
}

bool ActivityInfo::reachesCaller(const Value *Address) const {
  return PointsTo.any(Address, [&](ObjectId Id) { return PointsTo[Id].ReachesCaller; });
}

bool ActivityInfo::isFromCaller(const Value *V) const {
  return PointsTo.any(V, [](ObjectId Id) { return Id == CallerBytes; });
}

bool ActivityInfo::holdsBytesFromCaller(const Value *Address) const {
  return PointsTo.any(Address, [&](ObjectId Id) {
    return PointsTo[Id].Is == Kind::Duplicated || any_of(PointsTo[Id].Fields, [](const Field &F) {
             return F.Held.begin()->Object == CallerBytes;
           });
  });
}

bool ActivityInfo::isActive(const CallBase &Call, const Slot &S) const {
  return any_of(S.in(Call), [&](const Value *Passed) {
    return S.ByAddress ? isActiveMemory(Passed) : isActive(Passed);
  });
}

bool ActivityInfo::isActive(const CallBase &Call, const RoutineCall &Decoded) const {
  return any_of(zip(Decoded.Callee->Parameters, Decoded.Slots), [&](const auto &Pair) {
    return std::get<0>(Pair).isOutput() && isActive(Call, std::get<1>(Pair));
  });
}

bool ActivityInfo::needsRule(const CallBase &Call) const {
  return isActive(&Call) || hasShadow(&Call) ||
         any_of(Call.args(), [this](const Value *V) { return isActive(V) || hasShadow(V); });
}

void ActivityInfo::shadow(ObjectId Id) {
  if (is_contained({Kind::Inactive, Kind::Distance, Kind::ReadOnly}, PointsTo[Id].Is) ||
      Shadowed[Id])
    return;
  Shadowed.set(Id);
  Changed = true;
}

void ActivityInfo::noteWrite(ObjectId Id) {
  Written.set(Id);
  IsOutsideWritten |= classOf(PointsTo[Id]) == PointsToInfo::placeholder(Kind::Outside);
  IsNestedWritten |= PointsTo[Id].Is == Kind::Duplicated && !PointsTo[Id].isArgument();
}

void ActivityInfo::activate(ObjectId Id) {
  shadow(Id);
  Changed |= Shadowed[Id] && !Active[Id];
  Active[Id] = Shadowed[Id];
}

void ActivityInfo::activate(const Value *Address) {
  for (const Pointee To : PointsTo.of(Address)) {
    activate(To.Object);
    noteWrite(To.Object);
  }
}

void ActivityInfo::seed() {
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    if (PointsTo[Id].ReachesCaller || Id == CallerBytes || P.Req.argumentIn(PointsTo[Id].Site) ||
        (PointsTo[Id].Is == Kind::Global &&
         cast<GlobalVariable>(PointsTo[Id].Site)->hasMetadata(ShadowMetadata)))
      activate(Id);
  const unsigned Skipped = hasHiddenResult(*P.Req.Target);
  for (const auto &[Parameter, Given] : zip(drop_begin(P.root().args(), Skipped), P.Req.Arguments))
    if (Given.Is >= RequestArgument::Activity::Duplicated &&
        (containsFloat(Parameter.getType()) || Types.contentOf(Parameter) == Content::Real))
      vary(Parameter);
  if (P.Req.IsResultActive)
    use(P.returnedValue(P.root()));
}

bool ActivityInfo::carriesReals(const MemTransferInst &Move) const {
  const auto [Entry, IsNew] = CarriesReals.try_emplace(&Move);
  if (IsNew && !isInInactive(Move)) {
    const MoveLayout Layout = Types.layoutOf(Move);
    Entry->second = Layout.Is == MoveLayout::Status::NoEvidence
                        ? holdsBytesFromCaller(Move.getRawSource())
                        : Layout.hasReals();
  }
  return Entry->second;
}

/// A rule of the user's follows the pointers that it is given.
bool ActivityInfo::bringsDerivative(const CallBase &Call, const Value &Source) const {
  if (const auto *Move = dyn_cast<MemTransferInst>(&Call))
    return isActiveMemory(&Source) && carriesReals(*Move);
  if (P.meaning(Call).Is == CallKind::Custom)
    return Varied.contains(&Source) || hasShadow(&Source);
  return Source.getType()->isPointerTy() ? isActiveMemory(&Source) : Varied.contains(&Source);
}

void ActivityInfo::propagateCall(CallBase &Call) {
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
      return Types.kindsIn(Id) & RealKinds && !(Types.kindsIn(Id) & AddressKind);
    };
    if (Each.Reaches == CallEffects::Access::Depth::Bytes)
      activate(Each.Address);
    else
      for (const Pointee To : PointsTo.of(Each.Address))
        if (const Kind Is = PointsTo[To.Object].Is;
            (Is != Kind::Constant && Is != Kind::Duplicated) || IsPlainArray(To.Object))
          activate(To.Object), noteWrite(To.Object);
  }
  if (any_of(Effects.ResultSources, Brings) && !Call.getType()->isPtrOrPtrVectorTy() &&
      passesDerivatives(Call) && !Rounding.rounds(Call))
    vary(Call);
}

void ActivityInfo::propagateForward(Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    return propagateCall(*Call);
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    if (Varied.contains(Store->getValueOperand()) && Types.takesDerivative(*Store))
      activate(Store->getPointerOperand());
  } else if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    if (Varied.contains(Update->getValOperand()))
      activate(Update->getPointerOperand());
  } else if (Varied.contains(&I) || !passesDerivatives(I) || Rounding.rounds(I) ||
             isa<AtomicCmpXchgInst>(I) ||
             (I.getType()->isPtrOrPtrVectorTy() && Types.contentOf(I) != Content::Real)) {
    return;
  } else if (auto *Load = dyn_cast<LoadInst>(&I)) {
    const Value *Address = Load->getPointerOperand();
    const bool IsUnknown = PointsTo.of(Address).empty() && !isa<ConstantData>(Address);
    if (!isActiveMemory(Address) && !IsUnknown)
      return;
    const Content Held = Types.contentOf(I);
    if (Held == Content::Real || (Held == Content::Unknown && isFromCaller(&I)))
      vary(I);
  } else if (any_of(I.operand_values(), [&](const Value *V) { return Varied.contains(V); })) {
    vary(I);
  }
}

/// Memory that holds the address of something with a shadow needs one too. Outside memory may be
/// any object that has escaped.
void ActivityInfo::propagateBetweenObjects() {
  const ObjectId Outside = PointsToInfo::placeholder(Kind::Outside);
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id) {
    const MemoryObject &Object = PointsTo[Id];
    const std::optional<ObjectId> Class = classOf(Object);
    const bool HoldsAddresses = Types.kindsIn(Id) & AddressKind;
    for (const Field &F : Object.Fields)
      for (const Pointee To : F.Held) {
        // A structure may point to scratch space within itself.
        if (Object.Is == Kind::Constant && PointsTo[To.Object].Is == Kind::Constant &&
            Written[To.Object] && Types.kindsIn(Id) & RealKinds)
          activate(Id);
        if (!Shadowed[To.Object] || isFoundByAddress(To.Object))
          continue;
        if (HoldsAddresses ||
            !(PointsToInfo::isPlaceholder(To.Object) || PointsTo[To.Object].isMadeByRule()))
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
        Types.kindsIn(Id) & RealKinds)
      activate(Id);
  }
}

/// A store of an address that has a shadow needs a place for that, as one of a derivative does.
void ActivityInfo::findWritten() {
  P.forEachInstruction([this](Instruction &I) {
    const auto *Store = dyn_cast<StoreInst>(&I);
    const auto *Move = dyn_cast<MemTransferInst>(&I);
    const auto IsTwinned = [this](ObjectId Id) { return Shadowed[Id] && !isFoundByAddress(Id); };
    const auto HoldsTwin = [&](ObjectId Id) {
      return Types.kindsIn(Id) & AddressKind && Shadowed[Id];
    };
    if (Store ? hasShadow(Store->getValueOperand()) &&
                    PointsTo.any(Store->getValueOperand(), IsTwinned)
              : Move && PointsTo.any(Move->getRawSource(), HoldsTwin))
      for (const Pointee To : PointsTo.of(I.getOperand(Store != nullptr)))
        noteWrite(To.Object);
  });
}

void ActivityInfo::use(const Value *V) {
  if (V && Varied.contains(V))
    Changed |= Useful.insert(V).second;
}

void ActivityInfo::propagateBackward(Instruction &I) {
  const auto UseOperands = [&] {
    for (const Value *Operand : I.operand_values())
      use(Operand);
  };
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    if (Varied.contains(Store->getValueOperand()) && Types.takesDerivative(*Store) &&
        (isActiveMemory(Store->getPointerOperand()) ||
         PointsTo.of(Store->getPointerOperand()).empty()))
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
    if ((Meaning.Routine && isActive(*Call, *Meaning.Routine)) ||
        callsRuntime(*Call, RuntimeFn::IsJust) ||
        (Meaning.Is == CallKind::Custom && needsRule(*Call)))
      UseOperands();
    for (const CallEffects::Access &Each : P.accesses(*Call))
      if (Meaning.Describer && isActiveMemory(Each.Address))
        for (const Value *Source : Each.Sources)
          use(Source);
    if (!P.effects(*Call).IsUnderstood && !Call->doesNotAccessMemory())
      for (const Value *Operand : Call->args())
        if (containsFloat(Operand->getType()) || Types.contentOf(*Operand) == Content::Real)
          use(Operand);
  }
}

ActivityInfo::ActivityInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                           const TypeInfo &Types, const RoundingInfo &Rounding)
    : P(P), PointsTo(PointsTo), Types(Types), Rounding(Rounding), Active(PointsTo.size()),
      Shadowed(PointsTo.size()), Written(PointsTo.size(), PointsTo.isOpen()),
      IsNestedWritten(PointsTo.isOpen()) {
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
