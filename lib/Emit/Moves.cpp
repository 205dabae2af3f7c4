#include "Emit/Moves.h"

using namespace ligase;

bool ligase::storesActiveReals(const Sweep &S, const StoreInst &Store) {
  return S.Known.Active.isActiveMemory(Store.getPointerOperand()) &&
         S.Known.Typing.contentOf(Store) <= Content::Real;
}

void ligase::checkFragment(Sweep &S, IRBuilderBase &B, StoreInst &Store, Value *Derivative) {
  const std::string Text = S.Shared.Told.trapText(
      Store,
      "an active float is moved in pieces of fewer than four bytes; move it whole, or with memcpy");
  S.onlyIf(B,
           B.CreateIsNotNull(B.CreateBitCast(
               Derivative, B.getIntNTy(Derivative->getType()->getPrimitiveSizeInBits()))),
           [&] { S.callTrap(B, Text); });
}

void ligase::refuseUntyped(Sweep &S, Instruction &Move) {
  S.refuse(Move, "nothing tells whether these bytes are floats, doubles or something else; move "
                 "them through a pointer to their type");
}

void ligase::buildMoveAdjoint(Sweep &S, IRBuilderBase &B, MemIntrinsic &Move) {
  const Activity &Active = S.Known.Active;
  Value *To = Move.getRawDest();
  if (!Active.isActiveMemory(To))
    return;
  const MoveLayout Layout = S.Known.Typing.layoutOf(Move);
  auto *Transfer = dyn_cast<MemTransferInst>(&Move);
  Value *From = Transfer && Active.isActiveMemory(Transfer->getRawSource())
                    ? Transfer->getRawSource()
                    : nullptr;
  if (From && Layout.Is == MoveLayout::Status::Conflict)
    return S.refuse(Move, "these bytes hold numbers of different widths at different times; move "
                          "them through a pointer to the type that they hold here");
  if (From && Layout.Is == MoveLayout::Status::NoEvidence && Active.reachesCaller(To) &&
      Active.holdsBytesFromCaller(From))
    return refuseUntyped(S, Move);
  if (!Layout.hasReals())
    return;

  SmallVector<Value *> Operands = {
      S.shadow(To), From ? S.activeShadow(B, From) : Constant::getNullValue(B.getPtrTy()),
      B.CreateZExt(S.primal(Move.getLength()), B.getInt64Ty())};
  const StringRef Entry = Layout.Granules == "f"    ? "move_float_adjoints"
                          : Layout.Granules == "d." ? "move_double_adjoints"
                                                    : "move_adjoints";
  if (Entry == "move_adjoints")
    append_range(Operands, S.describeLayout(B, Layout));
  S.onlyIf(B, S.hasShadowNow(B, To), [&] { S.callRuntime(B, Entry, B.getVoidTy(), Operands); });
}
