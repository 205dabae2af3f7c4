#include "Support/Gangs.h"
#include "Support/Options.h"

using namespace ligase;

/// The largest divisor of `Lanes` that a gang may have. Two gangs would save little code, and be
/// slower than one.
static unsigned sizeOfGang(unsigned Lanes) {
  constexpr unsigned Largest = 8;
  if (Lanes <= 2 * Largest && !options::cutsFinely())
    return Lanes;
  unsigned Size = options::cutsFinely() ? std::clamp(Lanes / 2, 1U, Largest) : Largest;
  while (Lanes % Size != 0)
    --Size;
  return Size;
}

LaneGangs::LaneGangs(unsigned Lanes, bool MayDivide)
    : Size(MayDivide ? sizeOfGang(Lanes) : Lanes), Count(Lanes / Size) {}

static CallInst *callMarker(IRBuilderBase &B, StringRef Marker, Type *Result,
                            ArrayRef<Value *> Operands = {}) {
  CallInst *Call = B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                                    Marker, FunctionType::get(Result, typesOf(Operands), false)),
                                Operands);
  if (Result->isVoidTy())
    return Call;
  Call->setDoesNotAccessMemory();
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

Value *LaneGangs::number(IRBuilderBase &B) const {
  return areSeveral() ? static_cast<Value *>(callMarker(B, NumberMarker, B.getInt64Ty()))
                      : B.getInt64(0);
}

Value *LaneGangs::lane(IRBuilderBase &B, unsigned Member) const {
  return B.CreateNUWAdd(B.CreateNUWMul(number(B), B.getInt64(Size)), B.getInt64(Member));
}

Value *LaneGangs::ownEntry(IRBuilderBase &B, Type *Ty, Value *Array) const {
  return areSeveral() ? B.CreateInBoundsGEP(Ty, Array, number(B)) : Array;
}

SmallVector<Value *> LaneGangs::distribute(IRBuilderBase &B, ArrayRef<Value *> ByLane) const {
  if (!areSeveral() || ByLane.empty())
    return to_vector(ByLane);
  Type *Ty = ByLane.front()->getType();
  Value *Table = createEntrySlot(B, ArrayType::get(Ty, lanes()));
  for (const auto [Lane, Own] : enumerate(ByLane))
    B.CreateStore(Own, B.CreateConstInBoundsGEP1_64(Ty, Table, Lane));
  return map_to_vector(seq(Size), [&](unsigned Member) -> Value * {
    return B.CreateLoad(Ty, B.CreateInBoundsGEP(Ty, Table, lane(B, Member)));
  });
}

Value *LaneGangs::any(IRBuilderBase &B, Value *V) const {
  return areSeveral() && !isa<Constant>(V) ? callMarker(B, AnyMarker, V->getType(), V) : V;
}

AllocaInst *LaneGangs::tabulate(IRBuilderBase &B, ArrayRef<Value *> ByMember) const {
  Type *Ty = ByMember.front()->getType();
  AllocaInst *Table = createEntrySlot(B, ArrayType::get(Ty, lanes()));
  for (const auto [Member, Own] : enumerate(ByMember))
    B.CreateStore(Own, B.CreateInBoundsGEP(Ty, Table, lane(B, Member)));
  return Table;
}

SmallVector<Value *> LaneGangs::collect(IRBuilderBase &B, ArrayRef<Value *> ByMember) const {
  if (!areSeveral() || ByMember.empty())
    return to_vector(ByMember);
  Type *Ty = ByMember.front()->getType();
  Value *Table = tabulate(B, ByMember);
  return map_to_vector(seq(lanes()), [&](unsigned Lane) -> Value * {
    return B.CreateLoad(Ty, B.CreateConstInBoundsGEP1_64(Ty, Table, Lane));
  });
}

void LaneGangs::meet(IRBuilderBase &B) const {
  if (areSeveral())
    callMarker(B, MeetMarker, B.getVoidTy());
}
