#include "Emit/TangentBuilder.h"
#include "Emit/Dependences.h"
#include "Emit/Linear.h"
#include "Emit/Moves.h"

using namespace ligase;

static void buildLoadTangent(ForwardSweep &S, IRBuilderBase &B, LoadInst &Load) {
  Value *Address = Load.getPointerOperand();
  Value *Tangent =
      S.Derivatives.Groups.tag(S.loadShadow(B, Load.getType(), S.shadow(Address)), Load);
  S.setTangent(Load, B.CreateSelect(S.hasShadowNow(B, Address), Tangent,
                                    Constant::getNullValue(Load.getType())));
}

static void buildStoreTangent(ForwardSweep &S, IRBuilderBase &B, StoreInst &Store) {
  if (!storesActiveReals(S, Store) || S.Info.Types.isWord(*Store.getValueOperand()))
    return;
  Value *Shadow = S.shadow(Store.getPointerOperand());
  S.onlyIf(B, S.hasShadowNow(B, Store.getPointerOperand()), [&] {
    S.Derivatives.Groups.tag(S.storeShadow(B, S.tangent(Store.getValueOperand()), Shadow), Store);
  });
}

static void buildAtomicSumTangent(ForwardSweep &S, IRBuilderBase &B, AtomicRMWInst &Sum) {
  Value *Address = Sum.getPointerOperand(), *Shadow = S.shadow(Address);
  if (S.Info.Activity.isActive(Sum.getValOperand()))
    S.onlyIf(B, S.hasShadowNow(B, Address), [&] {
      if (S.Info.Program.Req.DependenceBits)
        return uniteAtomically(B, Sum, Shadow, S.tangent(Sum.getValOperand()));
      B.CreateAtomicRMW(Sum.getOperation(), Shadow, S.tangent(Sum.getValOperand()), Sum.getAlign(),
                        Sum.getOrdering())
          ->copyMetadata(Sum, B.getContext().getMDKindID(InnerSumMetadata));
    });
}

/// Shadow moves to shadow, whatever it holds. Only an inactive source needs types.
static void buildMoveTangent(ForwardSweep &S, IRBuilderBase &B, MemIntrinsic &Move) {
  Value *To = Move.getRawDest();
  if (!S.Info.Activity.hasShadow(To))
    return;
  auto *Transfer = dyn_cast<MemTransferInst>(&Move);
  Value *HasTarget = S.hasShadowNow(B, To), *Shadow = S.shadow(To);
  Value *HasSource = Transfer ? S.hasShadowNow(B, Transfer->getRawSource()) : B.getFalse();
  Value *From = Transfer ? S.shadow(Transfer->getRawSource()) : nullptr;
  Value *Bytes = B.CreateZExt(S.primal(Move.getLength()), B.getInt64Ty());
  S.onlyIf(B, Transfer ? B.CreateAnd(HasSource, HasTarget) : B.getFalse(), [&] {
    if (isa<MemMoveInst>(Move))
      B.CreateMemMove(Shadow, Align(1), From, Align(1), Bytes);
    else
      B.CreateMemCpy(Shadow, Align(1), From, Align(1), Bytes);
  });
  S.onlyIf(B, B.CreateAnd(B.CreateNot(HasSource), HasTarget), [&] {
    const MoveLayout Layout = S.Info.Types.layoutOf(Move);
    if (!Layout.hasOthers() || !S.Info.Activity.reachesCaller(To)) {
      B.CreateMemSet(Shadow, B.getInt8(0), Bytes, Align(1));
      return;
    }
    moveShadows(S, B, ShadowMove::Constant, Move, Constant::getNullValue(B.getPtrTy()));
  });
  // An inactive function moves addresses, but no tangents.
  if (Transfer && isInInactive(Move))
    buildMoveAdjoint(S, B, Move);
}

void ligase::buildTangent(ForwardSweep &S, IRBuilderBase &B, Instruction &I) {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return buildStoreTangent(S, B, *Store);
  if (auto *Move = dyn_cast<MemIntrinsic>(&I))
    return buildMoveTangent(S, B, *Move);
  if (isAtomicSum(I))
    return buildAtomicSumTangent(S, B, cast<AtomicRMWInst>(I));
  if (!S.Info.Activity.isActive(&I))
    return;
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return buildLoadTangent(S, B, *Load);
  Linearization Rule(S, B, I);
  if (Value *Tangent = Rule.tangent())
    S.setTangent(I, Tangent);
  else
    Rule.refuse();
}
