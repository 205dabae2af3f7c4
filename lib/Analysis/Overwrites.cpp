#include "Analysis/Overwrites.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"

using namespace ligase;
using Kind = MemoryObject::Kind;

// An object of unknown identity may be any other that has escaped. Two regions
// stand for that: one that every escaped object writes, and one that only those
// of unknown identity write.
static constexpr unsigned AnyEscaped = 0, AnyUnidentified = 1;
/// All that libraries keep for themselves.
static constexpr unsigned OfLibraries = 2;

static unsigned keyOf(unsigned Region, bool IsReal, Undone When) {
  return 3 * (2 * Region + IsReal) + unsigned(When);
}

Undone ligase::whenUndone(const Instruction &Write) {
  return Write.hasMetadata(UndoneMetadata)   ? Undone::Always
         : Write.hasMetadata(TestedMetadata) ? Undone::IfWatched
                                             : Undone::Never;
}

/// Whether a pointer from outside may read what is written to `Object`, or the other way round.
static bool isShared(const MemoryObject &Object) { return Object.Escapes && !Object.IsExclusive; }

void OverwriteInfo::assignRegions() {
  DenseMap<const Value *, unsigned> Regions;
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id) {
    Identity.emplace_back();
    const Value *Variable = PointsTo.identityOf(Id);
    if (!Variable && PointsTo[Id].IsExclusive)
      Variable = PointsTo[Id].Site;
    if (PointsTo[Id].Is == Kind::Library)
      Identity.back() = OfLibraries;
    else if (Variable)
      Identity.back() =
          Regions.try_emplace(Variable, OfLibraries + 1 + Regions.size()).first->second;
  }
}

void OverwriteInfo::findLeftToCaller() {
  IsLeftToCaller.resize(PointsTo.size());
  if (!P.Req.isSplit())
    return;
  SmallVector<ObjectId> Unchanged, Changing;
  for (const auto &[Parameter, Given] :
       zip(drop_begin(P.root().args(), hasHiddenResult(*P.Req.Target)), P.Req.Arguments))
    for (const Pointee To : PointsTo.of(&Parameter))
      (Given.StaysUnchanged ? Unchanged : Changing).push_back(To.Object);
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    IsLeftToCaller[Id] =
        PointsTo[Id].Escapes || PointsTo[Id].ReachesCaller || PointsTo[Id].Is == Kind::Global;
  for (const ObjectId Id : PointsTo.reachableFrom(Unchanged))
    IsLeftToCaller[Id] = IsLeftToCaller[Id] && !PointsTo[Id].isForeign();
  for (const ObjectId Id : PointsTo.reachableFrom(Changing))
    IsLeftToCaller.set(Id);
}

const Instruction *OverwriteInfo::writeBetweenHalves(const Value &Address) const {
  return PointsTo.any(&Address,
                      [this](ObjectId Id) {
                        return IsLeftToCaller[Id] && PointsTo[Id].Is != Kind::ReadOnly;
                      })
             ? P.Req.Call
             : nullptr;
}

void OverwriteInfo::number(Function &F) {
  // Components come last first.
  unsigned Rank = std::numeric_limits<unsigned>::max() - 1;
  for (auto Component = scc_begin(&F); !Component.isAtEnd(); ++Component) {
    // Any write of one thread may follow any read of another.
    const bool Repeats = Component.hasCycle() || F.hasFnAttribute(RegionAttribute);
    for (const BasicBlock *Block : *Component)
      for (const Instruction &I : reverse(*Block))
        if (I.mayReadOrWriteMemory() || isa<CallBase>(I))
          Positions[&I] = {Repeats ? Rank : Rank--, Repeats};
    --Rank;
  }
}

void OverwriteInfo::collectWrite(const Instruction &I, ObjectId Id, unsigned Kinds, Writes &Found,
                                 bool IsLibraryState) const {
  const MemoryObject &Object = PointsTo[Id];
  if (Object.Is == Kind::ReadOnly)
    return;
  // Only the request's own memory has no other name under which other types are seen.
  const bool MayChangeAll = !Object.isOwn() && !IsLibraryState;
  const Undone When = whenUndone(I);
  for (const bool IsReal : {false, true}) {
    if (MayChangeAll || Kinds & (IsReal ? RealKinds : ~RealKinds))
      Found[keyOf(Identity[Id].value_or(AnyUnidentified), IsReal, When)] = &I;
    if (isShared(Object) && !(IsLibraryState && (IsReal || Object.Is == Kind::Library)))
      Found[keyOf(AnyEscaped, IsReal, When)] = &I;
  }
}

void OverwriteInfo::collectWrites(const CallBase &Call, Writes &Found) const {
  using Data = CallEffects::Access::Data;
  if (const Function *Callee = P.preparedCallee(Call)) {
    for (const auto &[Written, Last] : Summaries.find(Callee)->second.Last)
      Found[Written] = Last.By;
    return;
  }
  const CallEffects &Effects = P.effects(Call);
  for (const CallEffects::Access &Each : Effects.Accesses) {
    const unsigned Kinds = Each.Holds == Data::Anything ? ~0U
                           : Each.Holds == Data::Reals  ? unsigned(RealKinds)
                                                        : unsigned(IntegerKind);
    if (Each.Writes)
      PointsTo.forEachPlace(Each, [&](Pointee Place, int64_t Length) {
        const bool IsState = Each.Holds == Data::State;
        collectWrite(Call, Place.Object, Kinds | Types.at(Place, IsState ? 1 : Length).All, Found,
                     IsState);
      });
  }
  if (isModSet(Effects.OnEscaped))
    collectWrite(Call, PointsToInfo::placeholder(Kind::Outside), ~0U, Found);
  if (Effects.WritesLibrary)
    collectWrite(Call, PointsToInfo::placeholder(Kind::Library), IntegerKind, Found, true);
  for (ObjectId Id = 0; Effects.WritesGlobals && Id < PointsTo.size(); ++Id)
    if (PointsTo[Id].Is == Kind::Global)
      collectWrite(Call, Id, ~0U, Found,
                   /*IsLibraryState=*/Effects.OnEscaped == ModRefInfo::NoModRef);
}

void OverwriteInfo::collectWrites(const Instruction &I, Writes &Found) const {
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return collectWrites(*Call, Found);
  const auto *Store = dyn_cast<StoreInst>(&I);
  if (!Store && !isa<AtomicRMWInst, AtomicCmpXchgInst, VAArgInst>(I))
    return;
  // A write counts against every kind of number that the program keeps in those bytes.
  const Value *Stored = Store ? Store->getValueOperand() : nullptr;
  const unsigned Kinds = !Store || Types.isWord(*Stored)            ? ~0U
                         : containsFloat(Stored->getType())         ? unsigned(RealKinds)
                         : Types.contentOf(*Store) <= Content::Real ? ~0U
                                                                    : unsigned(IntegerKind);
  const auto Length = Store ? int64_t(P.Layout.getTypeStoreSize(Stored->getType())) : 1;
  for (const Pointee To : PointsTo.of(I.getOperand(Store != nullptr)))
    collectWrite(I, To.Object, Kinds | Types.at(To, Length).All, Found);
}

/// Returns whether `F` was found to write more than was known.
bool OverwriteInfo::summarize(const Function &F) {
  auto &Last = Summaries.find(&F)->second.Last;
  const size_t Before = Last.size();
  P.forEachInstruction(F, [&](const Instruction &I) {
    Writes Found;
    collectWrites(I, Found);
    for (const auto &[Written, By] : Found) {
      const LastWrite Here = {Positions.lookup(&I), By};
      if (LastWrite &Known = Last.try_emplace(Written, Here).first->second;
          Known.At.Rank < Here.At.Rank)
        Known = Here;
    }
  });
  return Last.size() != Before;
}

/// Tells the callees of `F` what is written after them, and returns whether that was news.
bool OverwriteInfo::passDown(const Function &F) {
  bool Changed = false;
  const Summary &Caller = Summaries.find(&F)->second;
  P.forEachInstruction(F, [&](const Instruction &I) {
    const Function *Callee = P.preparedCallee(I);
    if (!Callee)
      return;
    Writes &After = Summaries.find(Callee)->second.AfterReturn;
    const size_t Before = After.size();
    if (Callee != &F)
      After.insert(Caller.AfterReturn.begin(), Caller.AfterReturn.end());
    for (const auto &[Written, Last] : Caller.Last)
      if (Positions.lookup(&I).precedes(Last.At))
        After.try_emplace(Written, Last.By);
    Changed |= After.size() != Before;
  });
  return Changed;
}

OverwriteInfo::OverwriteInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                             const TypeInfo &Types)
    : P(P), PointsTo(PointsTo), Types(Types) {
  assignRegions();
  findLeftToCaller();
  for (Function *F : P.functions()) {
    Summaries.try_emplace(F);
    number(*F);
  }
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (const Function *F : P.functions())
      Changed |= summarize(*F);
  }
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (const Function *F : reverse(P.functions()))
      Changed |= passDown(*F);
  }
}

const Instruction *OverwriteInfo::laterWrite(const Instruction &Reader, const Value &Address,
                                             bool IsReal, Undone Counts) const {
  // Nothing keeps the block around a short string alive for the sake of its characters.
  if (PointsTo.of(&Address).empty() ||
      PointsTo.any(&Address, [this](ObjectId Id) { return PointsTo[Id].Is == Kind::Characters; }))
    return &Reader;
  const Summary &Here = Summaries.find(Reader.getFunction())->second;
  const Instruction *Write = findWrite(Address, IsReal, Counts, [&](Key Written) {
    const auto Found = Here.Last.find(Written);
    return Found != Here.Last.end() && Positions.lookup(&Reader).precedes(Found->second.At)
               ? Found->second.By
               : Here.AfterReturn.lookup(Written);
  });
  return Write ? Write : writeBetweenHalves(Address);
}

const Instruction *OverwriteInfo::writeAfter(const Function &F, const Value &Address) const {
  const Writes &After = Summaries.find(&F)->second.AfterReturn;
  const auto WriteOf = [&](Key Written) { return After.lookup(Written); };
  const Instruction *Write = findWrite(Address, /*IsReal=*/true, Undone::Always, WriteOf);
  if (!Write && Types.at(Address, 1).All != DoubleKind)
    Write = findWrite(Address, /*IsReal=*/false, Undone::Always, WriteOf);
  return Write ? Write : writeBetweenHalves(Address);
}

bool OverwriteInfo::mayWrite(const Instruction &I, const Value &Address) const {
  Writes Found;
  collectWrites(I, Found);
  return findWrite(Address, /*IsReal=*/true, Undone::Always,
                   [&](Key Written) { return Found.lookup(Written); });
}

const Instruction *OverwriteInfo::findWrite(const Value &Address, bool IsReal, Undone Counts,
                                            function_ref<const Instruction *(Key)> WriteOf) const {
  for (const Pointee From : PointsTo.of(&Address)) {
    const MemoryObject &Object = PointsTo[From.Object];
    for (const Undone When : {Undone::Never, Undone::IfWatched, Undone::Always}) {
      if (Object.Is == Kind::ReadOnly || When < Counts)
        break;
      const Instruction *Write =
          WriteOf(keyOf(Identity[From.Object].value_or(AnyEscaped), IsReal, When));
      if (!Write && isShared(Object))
        Write = WriteOf(keyOf(AnyUnidentified, IsReal, When));
      if (Write)
        return Write;
    }
  }
  return nullptr;
}

/// Writes of floats and of other data are told apart, and a load may read either. The reverse sweep
/// reloads a value where it uses it. For one of the root's outside its loops, that may be before a
/// write that follows the load is undone.
const Instruction *OverwriteInfo::laterWrite(const LoadInst &Load) const {
  const Value &Address = *Load.getPointerOperand();
  Type *Scalar = Load.getType()->getScalarType();
  // A piece of a float looks like a character.
  const bool MayBeReal =
      Types.contentOf(Load) <= Content::Real || Scalar->isIntegerTy(8) || Scalar->isIntegerTy(16);
  const bool MayBeOther = !containsFloat(Load.getType()) || Types.isWord(Load);
  const Undone Counts = Load.hasMetadata(WatchedMetadata) ? Undone::Never
                        : Load.getFunction() != &P.root() || Positions.lookup(&Load).Repeats
                            ? Undone::IfWatched
                            : Undone::Always;
  const Instruction *Write =
      MayBeOther ? laterWrite(Load, Address, /*IsReal=*/false, Counts) : nullptr;
  if (!Write && MayBeReal)
    Write = laterWrite(Load, Address, /*IsReal=*/true, Counts);
  return Write;
}
