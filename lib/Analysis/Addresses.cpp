#include "Analysis/Addresses.h"

using namespace ligase;
using EdgeKind = BitGraph::Edge::Kind;

/// The top two bytes of a word are no part of a program's addresses, and may hold a tag.
static constexpr ByteMask AddressInEachWord = 0x3F3F3F3F3F3F3F3F;

/// An address fits in the fraction of a double, so some programs keep it there as a number.
static bool isConvertedFloat(const Value &V) { return isa<FPToUIInst, FPToSIInst>(V); }

/// Whether `I` is arithmetic on less than a word, or keeps a low part of one that is more than a
/// tag.
static bool computesOnPiece(const Instruction &I) {
  if (!I.isBinaryOp() || !I.getType()->isIntegerTy() || movesBytes(I))
    return false;
  const auto *Mask =
      I.getOpcode() == Instruction::And ? dyn_cast<ConstantInt>(I.getOperand(1)) : nullptr;
  if (Mask && Mask->getValue().isIntN(7))
    return false;
  return I.getType()->getIntegerBitWidth() < 64 || (Mask && Mask->getValue().isIntN(32));
}

/// Whether `I` takes a part of an integer that is computed from a pointer and constants.
static bool cutsAddress(const Instruction &I) {
  if (!isa<TruncInst>(I) && !computesOnPiece(I))
    return false;
  const Value *Whole = I.getOperand(0);
  while (isa<BinaryOperator>(Whole) && isa<ConstantInt>(cast<User>(Whole)->getOperand(1)))
    Whole = cast<User>(Whole)->getOperand(0);
  return isa<PtrToIntOperator>(Whole);
}

AddressInfo::AddressInfo(const PreparedProgram &P) : PointsTo(P, Carriers) {
  for (Graph = std::make_unique<BitGraph>(P, PointsTo); findCarriers();
       Graph = std::make_unique<BitGraph>(P, PointsTo))
    PointsTo.update();
}

/// In a sum of two integers, one is the address and the other an offset. The address is the one
/// that is more surely so.
bool AddressInfo::mayBringAddress(const BitGraph::Edge &E) const {
  const auto Rank = [&](const Value *V) {
    const auto IsSure = [](ObjectId Id) {
      return !PointsToInfo::isPlaceholder(Id) ||
             Id == PointsToInfo::placeholder(MemoryObject::Kind::Distance);
    };
    // A piece leads nowhere until it is known as a carrier, so an empty set says nothing of it.
    if (V->getType()->getScalarSizeInBits() < 64)
      return PointsTo.any(V, IsSure) ? 2 : 0;
    const auto *Literal = dyn_cast<ConstantInt>(V);
    return Literal && E.By->getOpcode() == Instruction::Add && Literal->getSExtValue() >> 32 > 0 &&
                   PointsTo.of(E.From).empty()
               ? 1
               : PointsTo.any(V, IsSure) + !PointsTo.of(V).empty();
  };
  if (E.Is == EdgeKind::Copy || !isa<BinaryOperator>(E.By))
    return true;
  if (E.By->getOpcode() == Instruction::Sub && E.From != E.By->getOperand(0))
    return Rank(E.From) == 2;
  return all_of(E.By->operand_values(), [&](const Value *V) { return Rank(V) <= Rank(E.From); });
}

BitFlow AddressInfo::flowFrom(function_ref<bool(ObjectId)> IsOfInterest) const {
  BitFlow Flow(*Graph, BitFlow::Direction::Forward, BitFlow::Cargo::Addresses);
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    if (const MemoryObject &Object = PointsTo[Id];
        !Object.isOwn() &&
        IsOfInterest(Object.isForeign() ? PointsToInfo::placeholder(Object.Is) : Id))
      Flow.markAll(Id);
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    for (const Field &F : PointsTo[Id].Fields)
      if (PointsTo[Id].Is == MemoryObject::Kind::ReadOnly &&
          any_of(F.Held, [&](Pointee To) { return IsOfInterest(To.Object); }))
        Flow.markInitial({Id, F.Where.Starts}, Words::Bytes, BitFlow::Typed | BitFlow::Undisguised);
  for (const BitGraph::Edge &E : Graph->Edges)
    if (E.Is != EdgeKind::Load && E.Is != EdgeKind::Move &&
        (E.From->getType()->isPtrOrPtrVectorTy() || isa<Constant>(E.From)) &&
        PointsTo.any(E.From, IsOfInterest))
      Flow.mark(*E.From);
  Flow.propagate([](const BitGraph::Edge &E) {
    return !E.To->getType()->isPtrOrPtrVectorTy() || E.Is == EdgeKind::Store ||
           E.Is == EdgeKind::Move;
  });
  return Flow;
}

bool AddressInfo::isWhole(const Value &V) const {
  for (ByteMask Bytes = Carriers.Bytes.lookup(&V); Bytes != 0; Bytes >>= 8)
    if (const uint8_t Word = Bytes & AddressInEachWord; Word != 0 && Word != 0x3F)
      return false;
  return Graph->P.Layout.getTypeStoreSize(V.getType()) % 8 == 0;
}

bool AddressInfo::findCarriers() {
  const auto MayHide = [](const Value *V) { return !containsPointer(V->getType()); };
  BitFlow Uses(*Graph, BitFlow::Direction::Backward, BitFlow::Cargo::Addresses);
  for (const BitGraph::Edge &E : Graph->Edges)
    if (E.Is != EdgeKind::Store && E.Is != EdgeKind::Move && E.To->getType()->isPtrOrPtrVectorTy())
      Uses.mark(*E.To, AddressInEachWord);
  Uses.propagate([this](const BitGraph::Edge &E) { return mayBringAddress(E); });
  if (none_of(Graph->Edges, [&](const BitGraph::Edge &E) {
        return (MayHide(E.To) && Uses.of(*E.To)) || (isConvertedFloat(*E.From) && Uses.of(*E.From));
      }))
    return false;

  const BitFlow Sources = flowFrom([](ObjectId) { return true; });
  const auto Carried = [&](const Value *V) { return Sources.of(*V) & Uses.of(*V); };
  BitFlow Decoded(*Graph, BitFlow::Direction::Backward, BitFlow::Cargo::Addresses);
  for (const BitGraph::Edge &E : Graph->Edges)
    if (isa<IntToPtrInst>(E.By))
      Decoded.mark(*E.From, AddressInEachWord);
  Decoded.propagate(
      [this](const BitGraph::Edge &E) { return E.Is <= EdgeKind::Mix && mayBringAddress(E); });
  bool HasNews = false;
  for (const BitGraph::Edge &E : Graph->Edges) {
    if (isConvertedFloat(*E.From) && Decoded.of(*E.From))
      HasNews |= Carriers.Scrambled.insert(E.From).second;
    const Value *Data = E.Is == EdgeKind::Store ? E.From : E.To;
    if (E.Is == EdgeKind::Move || !MayHide(Data) || !Carried(Data))
      continue;
    // Repeating such an instruction on shadows need not give the shadow of its result.
    if (E.Is == EdgeKind::Mix && E.By->getOpcode() != Instruction::Add &&
        E.By->getOpcode() != Instruction::Sub && Decoded.of(*Data))
      HasNews |= Carriers.Scrambled.insert(Data).second;
    const auto [Known, IsNew] = Carriers.Bytes.try_emplace(Data);
    Known->second |= Carried(Data);
    HasNews |= IsNew && !PointsToInfo::followsAnyway(*Data);
  }
  if (HasNews)
    return true;
  // The other pieces would still lead to the object, but no longer add up to its shadow. A count
  // may only seem to share its place with an address, so the program must be seen to cut one.
  BitFlow Cut(*Graph, BitFlow::Direction::Forward, BitFlow::Cargo::Addresses);
  for (const BitGraph::Edge &E : Graph->Edges)
    if (cutsAddress(*E.By) && Carried(E.From))
      Cut.mark(*E.From);
  Cut.propagate([](const BitGraph::Edge &E) {
    return !E.To->getType()->isPtrOrPtrVectorTy() || E.Is == EdgeKind::Store ||
           E.Is == EdgeKind::Move;
  });
  for (const BitGraph::Edge &E : Graph->Edges)
    if (computesOnPiece(*E.By) && Carried(E.By) && PointsTo.of(E.By).empty() && Cut.of(*E.From))
      HasNews |= Carriers.Scrambled.insert(E.By).second;
  return HasNews;
}

SmallVector<const Instruction *>
AddressInfo::scramblers(function_ref<bool(ObjectId)> IsNeeded) const {
  SmallVector<const Instruction *> Found;
  if (Carriers.Scrambled.empty())
    return Found;
  const BitFlow Needed = flowFrom(IsNeeded);
  bool IsAnyConverted = false;
  Graph->P.forEachInstruction([&](Instruction &I) {
    IsAnyConverted |= isa<UIToFPInst, SIToFPInst>(I) && Needed.of(*I.getOperand(0));
  });
  for (const Value *Decoded : Carriers.Scrambled)
    if (Needed.of(*Decoded) || (IsAnyConverted && isConvertedFloat(*Decoded)))
      Found.push_back(cast<Instruction>(Decoded));
  return Found;
}
