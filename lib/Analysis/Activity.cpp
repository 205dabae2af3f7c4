#include "Analysis/Activity.h"
#include "Library/CustomRule.h"

#include "llvm/IR/PatternMatch.h"

#include <cmath>

using namespace ligase;
using namespace llvm::PatternMatch;
using Kind = MemoryObject::Kind;
using CallKind = CallMeaning::Kind;

static const ObjectId CallerBytes = PointsTo::placeholder(Kind::Duplicated);
static const ObjectId OutsideBytes = PointsTo::placeholder(Kind::Outside);

bool Activity::hasShadow(const Value *V) const {
  if (V->getType()->isIntOrIntVectorTy() && !isa<Constant>(V) &&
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

bool Activity::mayNeedMadeShadow(const Value *V) const {
  return Pointers.any(V, [&](ObjectId Id) {
    return Shadowed[Id] && (Pointers[Id].Is == Kind::Outside || Pointers[Id].Is == Kind::Global);
  });
}

bool Activity::reachesCaller(const Value *Address) const {
  return Pointers.any(Address, [&](ObjectId Id) { return Pointers[Id].ReachesCaller; });
}

bool Activity::isFromCaller(const Value *V) const {
  return Pointers.any(V, [](ObjectId Id) { return Id == CallerBytes; });
}

bool Activity::holdsBytesFromCaller(const Value *Address) const {
  return Pointers.any(Address, [&](ObjectId Id) {
    return Pointers[Id].Is == Kind::Duplicated ||
           any_of(Pointers[Id].Fields, [](const MemoryObject::Field &F) {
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
  if (Pointers[Id].Is == Kind::Constant || Pointers[Id].Is == Kind::ReadOnly || Shadowed[Id])
    return;
  Shadowed.set(Id);
  Changed = true;
}

void Activity::activate(ObjectId Id) {
  shadow(Id);
  Changed |= Shadowed[Id] && !Active[Id];
  Active[Id] = Shadowed[Id];
}

void Activity::activate(const Value *Address) {
  for (const Pointee To : Pointers.of(Address)) {
    activate(To.Object);
    IsOutsideWritten |= Pointers[To.Object].Is == Kind::Outside;
  }
}

void Activity::seed() {
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id)
    if (Pointers[Id].ReachesCaller || P.Asked.argumentIn(Pointers[Id].Site) ||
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

/// Adding 2^52 or 1.5 times that to a double, or the like to a float, is how programs
/// round without a call. The sum is then constant between its jumps.
static bool roundsByAdding(const Instruction &I) {
  const APFloat *Addend = nullptr;
  if (!match(&I, m_c_FAdd(m_Value(), m_APFloat(Addend))) &&
      !match(&I, m_Intrinsic<Intrinsic::fmuladd>(m_Value(), m_Value(), m_APFloat(Addend))) &&
      !match(&I, m_Intrinsic<Intrinsic::fma>(m_Value(), m_Value(), m_APFloat(Addend))))
    return false;
  const double Unit = std::ldexp(1.0, I.getType()->getFPMantissaWidth() - 1);
  return Addend->isExactlyValue(Unit) || Addend->isExactlyValue(1.5 * Unit);
}

/// Whether a derivative can pass from the operands of `I` to its value.
static bool passesDerivatives(const Instruction &I) {
  // What is left of a float without its fraction is constant between jumps.
  const APInt *Shift = nullptr;
  if (match(&I, m_Shr(m_Value(), m_APInt(Shift))) &&
      Shift->uge(Shift->getBitWidth() == 32 ? 23 : 52) && Shift->getBitWidth() <= 64)
    return false;
  return !roundsByAdding(I) && !I.getType()->isVoidTy() && !I.getType()->isPtrOrPtrVectorTy() &&
         !I.getType()->isIntOrIntVectorTy(1) &&
         !isa<FPToSIInst, FPToUIInst, SIToFPInst, UIToFPInst>(I);
}

/// The parameters of a routine, as bits, that bring a derivative in.
uint32_t Activity::variedInputs(const CallBase &Call, const RoutineCall &Decoded) const {
  uint32_t Found = 0;
  for (const auto &[I, Formal, S] : enumerate(Decoded.Callee->Parameters, Decoded.Slots))
    if (Formal.isOperand() && Formal.Reads && !isInInactive(Call))
      for (const Value *Passed : S.in(Call))
        Found |= uint32_t(S.ByAddress ? isActiveMemory(Passed) : Varied.contains(Passed)) << I;
  return Found;
}

void Activity::propagateCall(CallBase &Call) {
  const CallMeaning &Meaning = P.meaning(Call);
  const auto IsVaried = [&](const Value *V) { return Varied.contains(V); };
  bool IsResultVaried = false;
  if (Meaning.Is == CallKind::Defined) {
    for (const Argument &Parameter : calleeOf(Call)->args())
      if (IsVaried(Call.getArgOperand(Parameter.getArgNo())))
        vary(Parameter);
    IsResultVaried = IsVaried(P.returnedValue(*calleeOf(Call)));
  } else if (Meaning.Is == CallKind::Move) {
    const auto &Move = cast<MemTransferInst>(Call);
    if (isActiveMemory(Move.getRawSource()) && carriesReals(Move))
      activate(Move.getRawDest());
  } else if (Meaning.Routine) {
    const uint32_t Inputs = variedInputs(Call, *Meaning.Routine);
    for (const auto &[Formal, S] : zip(Meaning.Routine->Callee->Parameters, Meaning.Routine->Slots))
      if (Formal.isOutput() && Formal.Sources & Inputs && S.IsReturned)
        IsResultVaried = true;
      else if (Formal.isOutput() && Formal.Sources & Inputs)
        activate(Call.getArgOperand(*S.Operand));
  } else if (Meaning.Mpi) {
    // What other ranks find active cannot be known here.
    for (const MpiCall::Buffer &Each : Meaning.Mpi->Buffers)
      if (Each.IsReceived && Each.mayHoldReals() && !Meaning.Mpi->IsInactive)
        activate(Each.Address);
  } else if (Meaning.Math ? !Meaning.Math->Partials.empty() : Meaning.Is == CallKind::Operation) {
    IsResultVaried = any_of(Call.args(), IsVaried);
  } else if (Meaning.Is == CallKind::Custom) {
    IsResultVaried = containsFloat(Call.getType()) && any_of(Call.args(), [&](const Value *V) {
                       return IsVaried(V) || hasShadow(V);
                     });
    for (const Argument &Parameter : calleeOf(Call)->args())
      if (Parameter.getType()->isPointerTy() && ParameterUse(Parameter).MayWrite &&
          any_of(Call.args(), [&](const Value *V) { return IsVaried(V) || hasShadow(V); }))
        activate(Call.getArgOperand(Parameter.getArgNo()));
  } else if (Meaning.Is == CallKind::Unknown && !Meaning.IsInactive) {
    // The call is refused, unless it is pure and its value goes unused.
    IsResultVaried = Call.doesNotAccessMemory() && any_of(Call.args(), IsVaried);
  }
  if (IsResultVaried && passesDerivatives(Call))
    vary(Call);
}

void Activity::propagateForward(Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    return propagateCall(*Call);
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    if (Varied.contains(Store->getValueOperand()) && Typing.takesDerivative(*Store))
      activate(Store->getPointerOperand());
  } else if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    if (Varied.contains(Update->getValOperand()) && containsFloat(I.getType()))
      activate(Update->getPointerOperand());
  } else if (!passesDerivatives(I) || Varied.contains(&I)) {
    return;
  } else if (auto *Load = dyn_cast<LoadInst>(&I)) {
    if (!isActiveMemory(Load->getPointerOperand()))
      return;
    const Content Held = Typing.contentOf(I);
    if (Held == Content::Real || (Held == Content::Unknown && isFromCaller(&I)))
      vary(I);
  } else if (any_of(I.operand_values(), [&](const Value *V) { return Varied.contains(V); })) {
    vary(I);
  }
}

/// Memory that holds the address of something with a shadow needs one too. All
/// outside memory is taken as one, and may be any object that has escaped.
void Activity::propagateBetweenObjects() {
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id) {
    const MemoryObject &Object = Pointers[Id];
    const bool HoldsAddresses = Typing.kindsIn(Id) & AddressKind;
    for (const MemoryObject::Field &F : Object.Fields)
      for (const Pointee To : F.Held) {
        // The context finds the shadows of outside memory from its address alone.
        const Kind Is = Pointers[To.Object].Is;
        if (!Shadowed[To.Object] || Is == Kind::Outside || Is == Kind::Global)
          continue;
        if (HoldsAddresses || !PointsTo::isPlaceholder(To.Object))
          shadow(Id);
        if (Object.Is == Kind::Outside && Active[To.Object])
          activate(Id);
      }
    if (Object.Is == Kind::Outside || (Object.Is == Kind::Global && Object.Escapes)) {
      if (Active[Id])
        activate(OutsideBytes);
      if (Shadowed[Id] && Object.Is == Kind::Outside)
        shadow(OutsideBytes);
    }
    if (Object.Is == Kind::Outside && Shadowed[OutsideBytes])
      Active[OutsideBytes] ? activate(Id) : shadow(Id);
    if (IsOutsideWritten && Object.Escapes && Typing.kindsIn(Id) & RealKinds)
      activate(Id);
  }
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
  } else if (Useful.contains(&I) || (isa<AtomicRMWInst>(I) && containsFloat(I.getType()))) {
    UseOperands();
  } else if (auto *Call = dyn_cast<CallBase>(&I)) {
    const CallMeaning &Meaning = P.meaning(*Call);
    if ((Meaning.Routine && isActive(*Call, *Meaning.Routine)) || callsRuntime(*Call, "is_just") ||
        (Meaning.Is == CallKind::Custom && needsRule(*Call)))
      UseOperands();
    if (Meaning.Is == CallKind::Unknown && !Meaning.IsInactive && !Call->doesNotAccessMemory())
      for (const Value *Operand : Call->args())
        if (containsFloat(Operand->getType()) || Typing.contentOf(*Operand) == Content::Real)
          use(Operand);
  }
}

bool Activity::takesPart(Instruction &I) const {
  if (const Function *Callee = P.preparedCallee(I))
    return isDifferentiated(*Callee);
  if (const auto *Call = dyn_cast<CallBase>(&I)) {
    const CallKind Is = P.meaning(*Call).Is;
    // The reverse sweep may read any memory, so every free must be able to wait.
    if (((Is == CallKind::Free || P.meaning(*Call).Known.HasOwner) &&
         P.Asked.Direction == Mode::Reverse) ||
        (Is == CallKind::Unknown && activeGlobal(true)) || Is == CallKind::Mpi || isEvent(I))
      return true;
  }
  const auto IsInvolved = [&](const Value *V) { return isActive(V) || hasShadow(V); };
  return IsInvolved(&I) || any_of(I.operand_values(), IsInvolved);
}

void Activity::markDifferentiated() {
  // All that a step does is noted, so that it can be undone.
  for (const Function *F : P.functions())
    if (F == &P.root() || F->hasFnAttribute(StepAttribute))
      Differentiated.insert(F);
  do {
    Changed = false;
    for (const Function *F : P.functions())
      P.forEachInstruction(*F, [&](Instruction &I) {
        if (!isDifferentiated(*F) && takesPart(I))
          Changed |= Differentiated.insert(F).second;
      });
  } while (Changed);
  // A region has no sweep but its threads'.
  for (const Function *F : P.functions())
    if (F->hasFnAttribute(RegionAttribute) && isDifferentiated(*F))
      Differentiated.insert(P.preparedCallee(F->getEntryBlock().front()));
}

void Activity::findDroppedStores() {
  BitVector IsRead(Pointers.size());
  SmallVector<std::pair<Instruction *, const Value *>> Stores;
  const auto Read = [&](const Value *Address) {
    for (const Pointee From : Pointers.of(Address))
      IsRead.set(From.Object);
  };
  P.forEachInstruction([&](Instruction &I) {
    if (auto *Load = dyn_cast<LoadInst>(&I); Load && Typing.contentOf(I) == Content::Real)
      Read(Load->getPointerOperand());
    if (auto *Store = dyn_cast<StoreInst>(&I); Store && Varied.contains(Store->getValueOperand()))
      Stores.emplace_back(Store, Store->getPointerOperand());
    if (isAtomicSum(I) && Varied.contains(I.getOperand(1)))
      Stores.emplace_back(&I, I.getOperand(0));
    if (auto *Move = dyn_cast<MemTransferInst>(&I)) {
      Read(Move->getRawSource());
      if (isActiveMemory(Move->getRawSource()) && carriesReals(*Move))
        Stores.emplace_back(Move, Move->getRawDest());
    }
    auto *Call = dyn_cast<CallBase>(&I);
    if (Call && P.meaning(*Call).Mpi)
      if (const Value *Target = P.meaning(*Call).Mpi->targetOfReals(
              [this](const Value *Sent) { return isActiveMemory(Sent); }))
        Stores.emplace_back(Call, Target);
    if (!Call || !P.meaning(*Call).Routine)
      return;
    const RoutineCall &Decoded = *P.meaning(*Call).Routine;
    const uint32_t Inputs = variedInputs(*Call, Decoded);
    for (const auto &[Formal, S] : zip(Decoded.Callee->Parameters, Decoded.Slots))
      if (S.ByAddress && Formal.isOperand() && !Formal.Writes)
        Read(Call->getArgOperand(*S.Operand));
      else if (S.ByAddress && Formal.isOutput() && Formal.Sources & Inputs)
        Stores.emplace_back(Call, Call->getArgOperand(*S.Operand));
  });
  for (const auto &[Store, Address] : Stores)
    if (!isActiveMemory(Address) && Pointers.any(Address, [&](ObjectId Id) {
          // To drop derivatives is all that marking a global inactive is for.
          return Pointers[Id].Is == Kind::Constant && IsRead[Id] &&
                 !isa_and_nonnull<GlobalVariable, CallBase>(Pointers[Id].Site);
        }))
      Dropped.push_back(Store);
}

Activity::Activity(const Program &P, const PointsTo &Pointers, const Types &Typing)
    : P(P), Pointers(Pointers), Typing(Typing), Active(Pointers.size()), Shadowed(Pointers.size()) {
  seed();
  do {
    Changed = false;
    P.forEachInstruction([this](Instruction &I) { propagateForward(I); });
    propagateBetweenObjects();
  } while (Changed);

  seed();
  do {
    Changed = false;
    for (const Function *F : reverse(P.functions()))
      for (BasicBlock *Block : reverse(P.blocks(*F)))
        for (Instruction &I : reverse(*Block))
          propagateBackward(I);
  } while (Changed);

  for (ObjectId Id = 0; Id < Pointers.size(); ++Id)
    if (const MemoryObject &Object = Pointers[Id]; Object.Is == Kind::Global && Active[Id])
      (cast<GlobalValue>(Object.Site)->hasLocalLinkage() ? PrivateGlobal : VisibleGlobal) =
          Object.Site;
  markDifferentiated();
  findDroppedStores();
}
