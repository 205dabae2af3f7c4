#include "Analysis/PointsToSolver.h"
#include "Analysis/Strides.h"
#include "Library/Parts.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/Debug.h"
#include "llvm/Support/KnownBits.h"

#define DEBUG_TYPE "ligase"

using namespace ligase;
using namespace llvm::PatternMatch;

/// Foreign memory of one kind is named after this many loads and calls. The rest is one
/// object, which keeps the sets small.
static constexpr size_t MostForeignSites = 24;
/// An open request has one kind for all of it, and all of that is active.
static constexpr size_t MostOpenSites = 16 * MostForeignSites;

bool PointsToInfo::followsAnyway(const Value &V) {
  const auto *I = dyn_cast<Instruction>(&V);
  const bool IsPiece = I && movesBytes(*I) && I->getOpcode() != Instruction::Or;
  return !IsPiece && !(I && I->getOpcode() == Instruction::Sub) &&
         containsType(V.getType(), [](Type *T) { return T->isPointerTy() || T->isIntegerTy(64); });
}

void PointsToInfo::Solver::solve() {
  std::vector<std::pair<Instruction *, unsigned>> Visits;
  P.forEachInstruction([&](Instruction &I) { Visits.emplace_back(&I, 0); });
  for (unsigned Settled = 0; Settled != Time;) {
    LLVM_DEBUG(dbgs() << "ligase: points-to round on " << Visits.size() << " instructions, "
                      << Objects.size() << " objects, " << Time << " changes\n");
    Settled = Time;
    for (auto &[I, Since] : Visits)
      if (Since == 0 || hasNews(*I, Since)) {
        Since = Time;
        visit(*I);
        if (Result.Carriers.Scrambled.contains(I))
          add(*I, placeholder(Kind::Outside));
      }
    if (Settled == Time)
      exposePublished();
  }
  Result.identify(P);
  Result.markExclusive(P);
}

void PointsToInfo::Solver::visitAtomicRMWInst(AtomicRMWInst &I) {
  exchange(I, I.getValOperand(), I.getPointerOperand());
}

void PointsToInfo::Solver::visitAtomicCmpXchgInst(AtomicCmpXchgInst &I) {
  exchange(I, I.getNewValOperand(), I.getPointerOperand());
}

void PointsToInfo::Solver::visitGetElementPtrInst(GetElementPtrInst &I) {
  const auto IsNonNegative = [&](const Value *Index) {
    return isa<ConstantInt>(Index) || isKnownNonNegative(Index, P.Layout);
  };
  flow(I, I.getPointerOperand(), offsetOf(cast<GEPOperator>(I)),
       I.isInBounds() && (I.hasNoUnsignedWrap() || all_of(I.indices(), IsNonNegative)));
  if (isa<ConstantPointerNull>(I.getPointerOperand()) && I.getNumIndices() == 1)
    flow(I, I.getOperand(1), Anywhere);
}

void PointsToInfo::Solver::visitIntToPtrInst(IntToPtrInst &I) {
  flow(I, I.getOperand(0));
  if (!isa<Instruction, Argument>(I.getOperand(0)))
    add(I, placeholder(Kind::Outside));
}

void PointsToInfo::Solver::visitBinaryOperator(BinaryOperator &I) {
  if (Result.addressBytes(I) && movesBytes(I) && !isAlignment(I))
    return for_each(I.operand_values(), [&](const Value *Piece) { flow(I, Piece); }), void();
  if (Result.addressBytes(I) && I.getType()->isIntegerTy() &&
      I.getType()->getIntegerBitWidth() < 64 &&
      is_contained({Instruction::Add, Instruction::Sub}, I.getOpcode()))
    return addToPiece(I);
  if (!I.getType()->isIntOrIntVectorTy(64) && !(Result.addressBytes(I) && I.isBitwiseLogicOp()))
    return;
  Value *Left = I.getOperand(0), *Right = I.getOperand(1);
  const auto *Literal = dyn_cast<ConstantInt>(Right);
  if (I.getOpcode() == Instruction::Add) {
    flow(I, Left, Literal ? Offset{Literal->getSExtValue(), 0} : multiplesOf(*Right, 1));
    flow(I, Right, multiplesOf(*Left, 1));
  } else if (I.getOpcode() == Instruction::Sub && !isa<PtrToIntOperator>(Right)) {
    flow(I, Left, multiplesOf(*Right, 1));
  } else if (I.getOpcode() == Instruction::Sub) {
    // A distance is most often a size, but added to the second address it gives the first.
    if (!Result.of(Left).empty())
      add(I, placeholder(Kind::Distance));
    if (Result.addressBytes(I))
      flow(I, Left, Anywhere);
  } else if (I.getOpcode() == Instruction::And && Literal) {
    // The low bits of an address alone lead nowhere.
    if (!Literal->getValue().isIntN(32))
      align(I, Left, Literal->getSExtValue() | INT32_MIN);
  } else if (I.isBitwiseLogicOp() && !match(&I, m_Not(m_Value()))) {
    flow(I, Left, EveryWord);
    flow(I, Right, EveryWord);
  }
}

void PointsToInfo::Solver::visitInstruction(Instruction &I) {
  if (!I.isBinaryOp() && !I.isTerminator())
    for (Value *Operand : I.operand_values())
      flow(I, Operand);
}

bool PointsToInfo::Solver::hasNews(const Instruction &I, unsigned Since) const {
  if (isa<CallBase>(I) ? !isa<MemIntrinsic>(I) : Choosers.contains(&I))
    return true;
  const Value *Read = isa<MemTransferInst>(I)                       ? I.getOperand(1)
                      : I.mayReadFromMemory() && I.getNumOperands() ? I.getOperand(0)
                                                                    : nullptr;
  return any_of(I.operand_values(), [&](const Value *V) { return Result.of(V).Time > Since; }) ||
         (Read && Result.any(Read, [&](ObjectId Id) { return Objects[Id].Time > Since; }));
}

bool PointsToInfo::Solver::isFollowed(const Value &V) const {
  return Result.addressBytes(V) || isa<ConstantExpr, ConstantAggregate>(V) ||
         containsType(V.getType(), [](Type *T) {
           return T->isPointerTy() || (T->isIntegerTy() && T->getIntegerBitWidth() >= 32);
         });
}

void PointsToInfo::Solver::exposePublished() {
  Result.markEscapes(P);
  PointeeSet Held;
  Held.add(Pointee{placeholder(takenFor(Kind::Outside)), {}});
  for (ObjectId Id = 0; Id < Objects.size(); ++Id)
    if (Objects[Id].isOwn() && Objects[Id].IsPublished)
      hold(Id, {EveryWord}, Held);
}

MemoryObject::Kind PointsToInfo::Solver::takenFor(Kind Is) const {
  return Result.IsOpen && Is <= Kind::Library ? Kind::Duplicated : Is;
}

ObjectId PointsToInfo::Solver::objectAt(Value *Site, Kind Is) {
  if (Site)
    Is = takenFor(Is);
  if (Is <= Kind::Distance && isa_and_nonnull<Instruction>(Site) &&
      !Known.contains({Site, unsigned(Is)}) &&
      ++ForeignSites[unsigned(Is)] > (Result.IsOpen ? MostOpenSites : MostForeignSites))
    Site = &P.root();
  const auto [Entry, IsNew] = Known.try_emplace({Site, unsigned(Is)}, Objects.size());
  if (IsNew)
    Objects.push_back({Is, Site, false, false, false, false, {}});
  return Entry->second;
}

void PointsToInfo::Solver::add(Value &To, Pointee New) {
  if (!isFollowed(To) ||
      (New.Object == placeholder(Kind::Distance) && To.getType()->isPtrOrPtrVectorTy()))
    return;
  if (isPlaceholder(New.Object))
    New.Object = placeholder(takenFor(Objects[New.Object].Is));
  if (isPlaceholder(New.Object) && To.getType()->isPtrOrPtrVectorTy())
    New = {objectAt(&To, Objects[New.Object].Is), {}};
  // Half of an address leads nowhere.
  if (isPlaceholder(New.Object) || !To.getType()->isIntegerTy(32) || Result.addressBytes(To))
    if (PointeeSet &Set = Result.Sets[&To]; Set.add(New))
      Set.Time = ++Time;
}

void PointsToInfo::Solver::flow(Value &To, const Value *From, Offset Shift, bool Rises) {
  const PointeeSet &Sources = Result.of(From);
  if (Sources.empty() || (&To == From && Shift.At == 0 && Shift.Stride == 0))
    return;
  addAll(To, Sources, Shift, Rises);
}

void PointsToInfo::Solver::addAll(Value &To, const PointeeSet &Sources, Offset Shift, bool Rises) {
  if (!To.getType()->isPointerTy() || isPlaceholder(Sources.begin()->Object)) {
    for (const Pointee Source : PointeeSet(Sources))
      add(To, Source.shifted(Shift, Rises));
  } else if (PointeeSet &Set = Result.Sets[&To]; Set.add(Sources, Shift, Rises)) {
    Set.Time = ++Time;
  }
}

void PointsToInfo::Solver::addToPiece(BinaryOperator &Sum) {
  const auto *Literal = dyn_cast<ConstantInt>(Sum.getOperand(1));
  flow(Sum, Sum.getOperand(0), Literal && Literal->getValue().abs().ule(1) ? Offset() : EveryWord);
  if (Sum.getOpcode() == Instruction::Add)
    flow(Sum, Sum.getOperand(1), EveryWord);
}

void PointsToInfo::Solver::align(Value &To, const Value *From, int64_t Mask) {
  for (const Pointee Source : PointeeSet(Result.of(From)))
    add(To, Pointee{Source.Object, {Source.Where.At & Mask, Source.Where.Stride}});
}

PointeeSet PointsToInfo::Solver::heldAt(Pointee Place, int64_t Length) const {
  const MemoryObject &Object = Objects[Place.Object];
  const Words Read = Place.words(Length);
  PointeeSet &Held =
      Unions[{Place.Object, Read.Starts.At, Read.Starts.Stride, Read.Begin, Read.End}];
  if (Held.Time < Object.Time)
    for (const Field &F : Object.Fields)
      if (F.Held.Time > Held.Time && F.Where.meets(Read))
        Held.add(F.Held);
  Held.Time = Object.Time;
  return Held;
}

Offset PointsToInfo::Solver::multiplesOf(const Value &Index, int64_t Scale) const {
  const unsigned Zeros = computeKnownBits(&Index, P.Layout).countMinTrailingZeros();
  return {0, std::abs(Scale) << std::min(Zeros, 12U)};
}

Offset PointsToInfo::Solver::positionOf(const Value &Pointer) const {
  std::optional<Offset> All;
  for (const Pointee To : Result.of(&Pointer))
    if (Objects[To.Object].isForeign())
      return Anywhere;
    else
      All ? void(All->absorb(To.Where)) : void(All = To.Where);
  return All.value_or(Offset());
}

Offset PointsToInfo::Solver::stepsOf(const GEPOperator &Step, const Value &Index, int64_t Scale) {
  if (Scale != 1)
    return multiplesOf(Index, Scale);
  return valuesOf(Index, P.Layout, [&](const Value &Pointer) {
    Choosers.insert(dyn_cast<Instruction>(&Step));
    return positionOf(Pointer);
  });
}

Offset PointsToInfo::Solver::offsetOf(const GEPOperator &Step) {
  const unsigned Bits = P.Layout.getIndexSizeInBits(Step.getPointerAddressSpace());
  VariableOffsets Variables;
  APInt Fixed(Bits, 0);
  if (!Step.collectOffset(P.Layout, Bits, Variables, Fixed) || !Fixed.isSignedIntN(48))
    return Anywhere;
  Offset Total = {Fixed.getSExtValue(), 0};
  for (const auto &[Index, Scale] : Variables)
    Total =
        Total + (Scale.isSignedIntN(48) ? stepsOf(Step, *Index, Scale.getSExtValue()) : Anywhere);
  return Total;
}

std::optional<ObjectId> PointsToInfo::Solver::earlierContents(const MemoryObject &Object) const {
  const auto *Variable = dyn_cast_or_null<GlobalVariable>(Object.Site);
  if (Object.isForeign())
    return placeholder(Object.Is);
  if (Object.Is == Kind::Global || (Variable && !Variable->hasDefinitiveInitializer()))
    return placeholder(takenFor(Kind::Outside));
  return std::nullopt;
}

void PointsToInfo::Solver::hold(ObjectId Id, Words Where, const PointeeSet &Held) {
  if (Held.empty())
    return;
  if (Field *Changed = Objects[Id].Fields.add(Where, Held))
    Objects[Id].Time = Changed->Held.Time = ++Time;
}

SmallVector<Pointee> PointsToInfo::Solver::placesOf(const Instruction &Access,
                                                    const Value *Address) {
  const auto *Step = dyn_cast<GetElementPtrInst>(Address);
  const Value *Choice = Step && Step->getNumIndices() == 1 ? Step->getOperand(1) : Address;
  SmallVector<const Value *> Options;
  if (const auto *Select = dyn_cast<SelectInst>(Choice))
    Options = {Select->getTrueValue(), Select->getFalseValue()};
  else if (const auto *Phi = dyn_cast<PHINode>(Choice))
    append_range(Options, Phi->incoming_values());
  const bool IsIndex = Choice != Address;
  if (Options.empty() || Result.Carriers.Scrambled.contains(Address) ||
      (IsIndex && !all_of(Options, IsaPred<ConstantInt>)))
    return to_vector(Result.of(Address));
  Choosers.insert(&Access);
  SmallVector<Pointee> Places;
  for (const Value *Each : Options)
    for (Pointee To : Result.of(IsIndex ? Step->getPointerOperand() : Each)) {
      if (IsIndex)
        To.Where.At += cast<ConstantInt>(Each)->getSExtValue() *
                       int64_t(P.Layout.getTypeAllocSize(Step->getSourceElementType()));
      Places.push_back(To);
    }
  return Places;
}

void PointsToInfo::Solver::load(Instruction &I, const Value *Address) {
  if (!isFollowed(I))
    return;
  PointeeSet All;
  for (const Pointee From : placesOf(I, Address)) {
    const MemoryObject &Object = Objects[From.Object];
    PointeeSet Loaded = heldAt(From, bytesOf(I));
    // The first pointer to be loaded from a foreign field names what it leads to.
    const std::optional<ObjectId> Earlier = earlierContents(Object);
    if (Earlier && !I.getType()->isPtrOrPtrVectorTy()) {
      Loaded.add(Pointee{*Earlier, {}});
    } else if (Earlier && none_of(Loaded, [&](const Pointee &To) {
                 return Objects[To.Object].Is == Objects[*Earlier].Is;
               })) {
      PointeeSet Named;
      Named.add(
          Pointee{objectAt(Object.isMadeByRule() ? Object.Site : &I, Objects[*Earlier].Is), {}});
      hold(From.Object, From.words(bytesOf(I)), Named);
      Loaded.add(Named);
    }
    All.add(Loaded);
  }
  if (!All.empty())
    addAll(I, All, {});
}

void PointsToInfo::Solver::store(const Instruction &I, const Value *Stored, const Value *Address) {
  for (const Pointee To : placesOf(I, Address))
    if (Objects[To.Object].Is != Kind::ReadOnly)
      hold(To.Object, To.words(bytesOf(*Stored)), Result.of(Stored));
}

void PointsToInfo::Solver::exchange(Instruction &I, const Value *Stored, const Value *Address) {
  load(I, Address);
  store(I, Stored, Address);
}

void PointsToInfo::Solver::move(MemTransferInst &Move) {
  const int64_t Length = lengthOf(Move);
  // The fields of the bytes in transit, at offsets from the first of them.
  FieldList Carried;
  for (const Pointee From : Result.of(Move.getRawSource())) {
    const MemoryObject &Object = Objects[From.Object];
    for (const Field &F : Object.Fields)
      if (const auto Where = F.Where.shifted({-From.Where.At, From.Where.Stride}).within(0, Length);
          Where && !From.staysAbove(F.Where.End))
        Carried.add(*Where, F.Held);
    if (const std::optional<ObjectId> Earlier = earlierContents(Object))
      Carried.add(Words::in(Length), PointeeSet({*Earlier, {}}));
  }
  for (const Pointee To : Result.of(Move.getRawDest()))
    for (const Field &F : Carried)
      hold(To.Object, To.place(F.Where), F.Held);
}

PointsToInfo::PointsToInfo(const PreparedProgram &P, const AddressCarriers &Carriers)
    : Carriers(Carriers) {
  P.forEachInstruction(
      [this](const Instruction &I) { IsOpen |= isa<CallBase>(I) && callsPart(cast<CallBase>(I)); });
  State = std::make_unique<Solver>(*this, P);
  update();
}

PointsToInfo::~PointsToInfo() = default;

void PointsToInfo::update() { State->solve(); }
