// The addresses that calls pass, return and store.
#include "Analysis/Dispatch.h"
#include "Analysis/PointsToSolver.h"
#include "Prepare/Strings.h"

#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;

void PointsToInfo::Solver::visitCallBase(CallBase &Call) {
  const CallMeaning &Meaning = P.meaning(Call);
  switch (Meaning.Is) {
  case CallMeaning::Kind::Defined:
    passArguments(Call);
    if (Value *Returned = P.returnedValue(*calleeOf(Call)))
      flow(Call, Returned);
    return;
  case CallMeaning::Kind::Allocate:
    return add(Call, objectAt(&Call, Kind::Heap));
  case CallMeaning::Kind::Move:
    return move(cast<MemTransferInst>(Call));
  case CallMeaning::Kind::Operation:
    if (isShortString(Call))
      for (const Pointee Buffer : PointeeSet(Result.of(Call.getArgOperand(0))))
        add(Call, charactersAt(Buffer));
    else if (const APInt *Mask = nullptr;
             match(&Call, m_Intrinsic<Intrinsic::ptrmask>(m_Value(), m_APInt(Mask))))
      align(Call, Call.getArgOperand(0), Mask->getSExtValue());
    else if ((Call.getType()->isPtrOrPtrVectorTy() || Result.addressBytes(Call)) &&
             Call.arg_size() > 0)
      flow(Call, Call.getArgOperand(0), Call.arg_size() > 1 ? EveryWord : Offset());
    return;
  default:
    break;
  }
  for (const CallEffects::Access &Each : P.accesses(Call))
    storeAddresses(Call, Each);
  if (const std::optional<Pointee> Returned = resultOf(Call, Meaning))
    add(Call, *Returned);
  if (const Value *Operand = Meaning.Known.returnedOperand(Call))
    flow(Call, Operand, Call.getRetDereferenceableBytes() ? Offset() : Anywhere);
}

Pointee PointsToInfo::Solver::charactersAt(Pointee Buffer) {
  const MemoryObject &Whole = Objects[Buffer.Object];
  if (!is_contained({Kind::Stack, Kind::Heap}, Whole.Is))
    return Buffer;
  const ObjectId Id = objectAt(Whole.Site, Kind::Characters);
  Objects[Id].Whole = Buffer.Object;
  return {Id, Anywhere};
}

ObjectId PointsToInfo::Solver::libraryObject(CallBase &Call) {
  return objectAt(P.meaning(Call).Known.IsRuntime ? static_cast<Value *>(P.Req.Target) : &Call,
                  Kind::Library);
}

std::optional<Pointee> PointsToInfo::Solver::resultOf(CallBase &Call, const CallMeaning &Meaning) {
  using Result = KnownFunction::Result;
  // A rule gives shadows to the addresses that it makes, as the caller does.
  if (Meaning.Is == CallMeaning::Kind::Custom)
    return Pointee{placeholder(Kind::Duplicated), {}};
  if (Meaning.Is == CallMeaning::Kind::Unknown || Meaning.Known.Returns == Result::Storage)
    return Pointee{placeholder(Call.hasFnAttr(OpaqueAttribute)                ? Kind::Inactive
                               : Call.isIndirectCall() && !Meaning.IsInactive ? Kind::Library
                                                                              : Kind::Outside),
                   {}};
  if (Meaning.Is == CallMeaning::Kind::Inert && Call.getType()->isIntegerTy(64) &&
      Call.arg_size() > 1 && Meaning.Known.roleOf(Call, 1) == OperandRole::End)
    return Pointee{placeholder(Kind::Outside), {}};
  if (Meaning.Is != CallMeaning::Kind::Inert || !containsPointer(Call.getType()) ||
      Meaning.Known.returnedOperand(Call))
    return std::nullopt;
  if (Meaning.Known.Returns == Result::AnyFirst) {
    const ObjectId State = objectAt(calleeOf(Call), Kind::Library);
    hold(State, {}, this->Result.of(Call.getArgOperand(0)));
    for (const Pointee Held : heldAt({State, {}}))
      add(Call, Pointee{Held.Object, Anywhere});
  }
  // The characters of a string are wherever its first word may lead.
  if (Meaning.Known.Returns == Result::First && !Call.arg_empty())
    for (const Pointee String : PointeeSet(this->Result.of(Call.getArgOperand(0))))
      for (const Pointee Held : heldAt(String))
        if (Objects[Held.Object].Is == Kind::Library)
          add(Call, Pointee{Held.Object, Anywhere});
  return Pointee{libraryObject(Call), Anywhere};
}

void PointsToInfo::Solver::storeAddresses(CallBase &Call, const CallEffects::Access &Of) {
  using Stored = CallEffects::Access::Stored;
  if (Of.Addresses == Stored::Nothing)
    return;
  PointeeSet Held;
  if (Of.Addresses == Stored::FirstOperand)
    Held.add(Result.of(Call.getArgOperand(0)), Anywhere);
  else if (Of.Addresses == Stored::Library)
    Held.add(Pointee{libraryObject(Call), Anywhere});
  else if (Of.Addresses == Stored::Shadowed)
    Held.add(Pointee{objectAt(&Call, Kind::Duplicated), {}});
  else
    Held.add(Pointee{
        placeholder(takenFor(Of.Addresses == Stored::Unrelated ? Kind::Library : Kind::Outside)),
        {}});
  SmallVector<Pointee> Places(Result.of(Of.Address).begin(), Result.of(Of.Address).end());
  if (Of.Addresses == Stored::Anything)
    Result.forEachPlace(Of, [&](Pointee Place, int64_t) { Places.push_back(Place); });
  // A stream has pointers all over, and a string or a descriptor in its first word.
  const int64_t Extent = Of.Length < UnknownLength ? AddressBytes : extentOf(Call, Of);
  // A library may leave a string pointing to its own buffer.
  for (const Pointee To : Places)
    if (const auto Inner = Known.find({Objects[To.Object].Site, unsigned(Kind::Characters)});
        Of.Addresses == Stored::Library && Inner != Known.end())
      Held.add(Pointee{Inner->second, Anywhere});
  for (const Pointee To : Places)
    if (isPlaceholder(To.Object) || Objects[To.Object].Is == Kind::ReadOnly)
      continue;
    else if (Of.Addresses >= Stored::Shadowed && Objects[To.Object].isOwn())
      hold(To.Object, {To.Where + EveryWord}, Held);
    else if (Of.Addresses < Stored::Shadowed)
      for (int64_t At = 0; At < Extent; At += AddressBytes)
        hold(To.Object, To.shifted({At, 0}).words(AddressBytes), Held);
}

int64_t PointsToInfo::Solver::extentOf(const CallBase &Call, const CallEffects::Access &Of) {
  const auto Position = unsigned(find(Call.args(), Of.Address) - Call.arg_begin());
  return std::max(referencedBytes(Call, Position), AddressBytes);
}

bool PointsToInfo::Solver::mayDispatchTo(Pointee Self, int64_t Slot, const Value &Method) const {
  return earlierContents(Objects[Self.Object]) || any_of(heldAt(Self), [&](Pointee Table) {
           return earlierContents(Objects[Table.Object]) ||
                  any_of(heldAt({Table.Object, Table.Where + Offset{Slot, 0}}),
                         [&](Pointee Entry) { return Objects[Entry.Object].Site == &Method; });
         });
}

void PointsToInfo::Solver::passArguments(CallBase &Call) {
  const std::optional<Dispatch> Guard = Dispatch::of(Call);
  if (Guard && !Result.any(Guard->Called, [&](ObjectId Id) {
        return (Objects[Id].isForeign() && Objects[Id].Is != Kind::Library) ||
               Objects[Id].Site == Guard->Target;
      }))
    return;
  for (const auto &[Parameter, Passed] : zip(calleeOf(Call)->args(), Call.args()))
    for (const Pointee Self : PointeeSet(Result.of(Passed)))
      if (!Guard || Guard->Object != Passed || mayDispatchTo(Self, Guard->Slot, *Guard->Target))
        add(Parameter, Self);
}
