#include "Emit/Moves.h"

#include "Interface.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/KnownBits.h"

using namespace ligase;

bool ligase::storesActiveReals(const ForwardSweep &S, const StoreInst &Store) {
  return S.Info.Activity.isActiveMemory(Store.getPointerOperand()) &&
         S.Info.Types.contentOf(Store) <= Content::Real;
}

void ligase::checkFragment(ForwardSweep &S, IRBuilderBase &B, StoreInst &Store, Value *Seed) {
  const std::string Text = S.Diagnostics.trapText(
      Store,
      "an active float is moved in pieces of fewer than four bytes; move it whole, or with memcpy");
  S.onlyIf(B,
           B.CreateIsNotNull(
               B.CreateBitCast(Seed, B.getIntNTy(Seed->getType()->getPrimitiveSizeInBits()))),
           [&] { S.callTrap(B, Text); });
}

void ligase::refuseUntyped(ForwardSweep &S, Instruction &Move) {
  S.refuse(Move, "nothing tells whether these bytes are floats, doubles or something else; move "
                 "them through a pointer to their type");
}

/// Whether the length of a move is sure to be a multiple of `Width`.
static bool isWhole(const MemIntrinsic &Move, size_t Width) {
  return computeKnownBits(Move.getLength(), Move.getDataLayout()).countMinTrailingZeros() >=
         Log2_64(Width);
}

void ligase::moveShadows(ForwardSweep &S, IRBuilderBase &B, ShadowMove Kind, MemIntrinsic &Move,
                         Value *From) {
  const MoveLayout Carried = S.Info.Types.layoutOf(Move);
  const std::string &Granules = Carried.Granules;
  const auto Refusal = [&] {
    return B.CreateGlobalString(
        S.Diagnostics.trapText(Move,
                               "these bytes hold pieces of floats, or floats of different "
                               "widths at different times, so their derivatives cannot be added "
                               "up; move them whole, through a pointer to their type"),
        "ligase.refusal");
  };
  Value *To = S.shadow(Move.getRawDest()), *Primal = S.primal(Move.getRawDest());
  Value *Bytes = B.CreateZExt(S.primal(Move.getLength()), B.getInt64Ty());
  if (Kind == ShadowMove::Adjoint && (Granules == "f..." || Granules == "d.......") &&
      (S.isNested() || (!Carried.MayCut && isWhole(Move, Granules.size())))) {
    S.callRuntime(B,
                  Granules == "f..." ? RuntimeFn::MoveFloatAdjoints : RuntimeFn::MoveDoubleAdjoints,
                  {To, From, Bytes});
    return;
  }
  if (S.isNested()) {
    // At first order such bytes are moved if one end is zero, but then it may have a tangent.
    if (Kind == ShadowMove::Adjoint && StringRef(Granules).contains(char(rt::Granule::Unknown)))
      S.onlyIf(B, B.CreateIsNotNull(From),
               [&] { S.callRuntime(B, RuntimeFn::CheckSeedless, {To, Bytes, Refusal()}); });
    B.CreateCall(&createTypedMove(S.Derivatives.Runtime, *Move.getModule(), Kind, Granules),
                 {To, From, Kind == ShadowMove::Adjoint ? To : Primal, Bytes});
    return;
  }
  Value *Layout = B.CreateGlobalString(Granules, "ligase.layout"),
        *Period = B.getInt64(Granules.size());
  // The runtime notes the ends that it is given the primal of.
  const auto Noted = [&](unsigned End) -> Value * {
    Value *Address = Move.getArgOperand(End);
    const bool IsWatched = any_of(S.Derivatives.handlers(), [&](const Handler &Each) {
      return Each.watchesShadow(S.Prepared, {Address, End == 0});
    });
    return IsWatched ? S.primal(Address) : Constant::getNullValue(B.getPtrTy());
  };
  if (Kind == ShadowMove::Constant)
    S.callRuntime(B, RuntimeFn::MoveConstant, {To, Primal, Bytes, Layout, Period});
  else if (Kind == ShadowMove::Mirrored)
    S.callRuntime(
        B, RuntimeFn::MoveMirrored,
        {To, From, Primal, Bytes, Layout, Period, S.context(), Noted(0), Noted(1), Refusal()});
  else
    S.callRuntime(B, RuntimeFn::MoveAdjoints,
                  {To, From, Bytes, Layout, Period, B.getInt1(Carried.MayCut), Refusal()});
}

void ligase::buildMoveAdjoint(ForwardSweep &S, IRBuilderBase &B, MemIntrinsic &Move, Value *Own) {
  const ActivityInfo &Activity = S.Info.Activity;
  Value *To = Move.getRawDest();
  if (!Activity.isActiveMemory(To))
    return;
  const MoveLayout Layout = S.Info.Types.layoutOf(Move);
  auto *Transfer = dyn_cast<MemTransferInst>(&Move);
  Value *From = Transfer && Activity.isActiveMemory(Transfer->getRawSource()) && !isInInactive(Move)
                    ? Transfer->getRawSource()
                    : nullptr;
  if (From && Layout.Is == MoveLayout::Status::Conflict)
    return S.refuse(Move, "these bytes hold numbers of different widths at different times; move "
                          "them through a pointer to the type that they hold here");
  if (From && Layout.Is == MoveLayout::Status::NoEvidence && Activity.reachesCaller(To) &&
      Activity.holdsBytesFromCaller(From))
    return refuseUntyped(S, Move);
  if (!Layout.hasReals())
    return;

  Value *Source = From ? S.activeShadow(B, From) : Constant::getNullValue(B.getPtrTy());
  if (Own)
    Source = B.CreateSelect(B.CreateIsNull(Source), Source, Own);
  S.onlyIf(B, S.hasShadowNow(B, To), [&] { moveShadows(S, B, ShadowMove::Adjoint, Move, Source); });
}
