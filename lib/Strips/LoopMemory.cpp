#include "Strips/LoopMemory.h"
#include "Library/RuntimeFunctions.h"
#include "Prepare/Lifetimes.h"
#include "Support/Names.h"

using namespace ligase;

SmallVector<BasicBlock *, 2> ligase::liveExitsOf(const Loop &L, const PreparedProgram &P) {
  SmallVector<BasicBlock *, 2> Exits;
  L.getUniqueExitBlocks(Exits);
  erase_if(Exits, [&](const BasicBlock *Exit) { return !P.isLive(*Exit); });
  return Exits;
}

SmallVector<BasicBlock *> ligase::deadEndsOf(const Loop &L, ArrayRef<BasicBlock *> LiveExits) {
  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  erase_if(Exits, [&](const BasicBlock *Exit) { return is_contained(LiveExits, Exit); });
  auto Reached = collect<SmallSetVector<BasicBlock *, 8>>(Exits);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    Reached.insert(succ_begin(Reached[Next]), succ_end(Reached[Next]));
  return SmallVector<BasicBlock *>(Reached.getArrayRef());
}

const SCEV *ligase::liveExitCount(const Loop &L, const PreparedProgram &P,
                                  ScalarEvolution &Evolution) {
  const SmallVector<BasicBlock *, 2> Exits = liveExitsOf(L, P);
  const BasicBlock *Exiting = Exits.size() == 1 ? Exits.front()->getSinglePredecessor() : nullptr;
  const SCEV *Count = Exiting ? Evolution.getExitCount(&L, Exiting) : nullptr;
  if (!Count || isa<SCEVCouldNotCompute>(Count))
    return nullptr;
  return Evolution.getTruncateOrZeroExtend(Count, Type::getInt64Ty(Exiting->getContext()));
}

LoopMemory::LoopMemory(const RequestInfo &Info, Loop &L)
    : Info(Info), L(L), Inside(Touches::of(Info.Program, Info.PointsTo, L.getBlocks())),
      After(Touches::after(Info.Program, Info.PointsTo, L)) {}

/// Those that the values lead to which enter the loop, go round it or leave it.
BitVector LoopMemory::findOuterObjects() const {
  const PointsToInfo &PointsTo = Info.PointsTo;
  const auto IsScoped = [&](ObjectId Id) {
    const auto *Slot = dyn_cast_or_null<AllocaInst>(PointsTo[Id].Site);
    return Slot && isScopedIn(*Slot, L) && !PointsTo[Id].Escapes &&
           Slot->getFunction() == &Info.Program.root() &&
           none_of(After.All, [&](const Touch &Each) { return is_contained(Each.Objects, Id); });
  };
  SmallSetVector<ObjectId, 16> Roots;
  const auto Add = [&](const Value *V, bool Enters) {
    for (const Pointee To : PointsTo.of(V))
      if (!Roots.contains(To.Object) && !(Enters && IsScoped(To.Object)))
        Roots.insert(To.Object);
  };
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block)
      for (const Value *Operand : I.operand_values())
        if (L.isLoopInvariant(Operand))
          Add(Operand, true);
  SmallVector<BasicBlock *, 2> Joins = liveExitsOf(L, Info.Program);
  Joins.push_back(L.getHeader());
  for (const BasicBlock *Block : Joins)
    for (const PHINode &Phi : Block->phis())
      Add(&Phi, false);
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    if (!PointsTo[Id].isOwn() || PointsTo[Id].Escapes)
      Roots.insert(Id);
  BitVector IsOuter(PointsTo.size());
  for (const ObjectId Id : PointsTo.reachableFrom(Roots.getArrayRef()))
    IsOuter.set(Id);
  return IsOuter;
}

bool LoopMemory::canRepeat(Instruction &I, const BitVector &IsOuter) const {
  using Kind = CallMeaning::Kind;
  const auto LeadsOut = [&](const Value *V) {
    return Info.PointsTo.any(V, [&](ObjectId Id) { return IsOuter[Id]; });
  };
  if (I.isAtomic() || I.isVolatile() || isa<VAArgInst>(I) || Info.Leaks.returnsAt(I) ||
      !Info.Leaks.crossingsAt(I).empty() || !Info.Fusion->disturbedBy(I).empty() ||
      (isa<AllocaInst>(I) && LeadsOut(&I)))
    return false;
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return true;
  const CallMeaning &Meaning = Info.Program.meaning(*Call);
  switch (Meaning.Is) {
  case Kind::Defined:
    return !calleeOf(*Call)->hasFnAttribute(ReplayAttribute) &&
           !calleeOf(*Call)->hasFnAttribute(RegionAttribute);
  case Kind::Routine:
    // Factors from before the loop are known to another context.
    return !Info.Fusion->groupOf(*Call) ||
           !LeadsOut(Meaning.Routine->Slots[*Meaning.Routine->Callee->Factors].in(*Call).front());
  case Kind::Allocate:
  case Kind::Free:
    return !Meaning.Known.IsForeignAllocator && !Meaning.Known.IsRuntime &&
           !LeadsOut(Meaning.Is == Kind::Free ? Call->getArgOperand(Meaning.Known.Block) : Call);
  case Kind::Inert:
    // Most calls that an inner derivative makes of the runtime depend on the state of its context.
    if (Meaning.Known.IsRuntime)
      return callsRuntime(*Call, RuntimeFn::IsJust) || callsRuntime(*Call, RuntimeFn::Order);
    return Meaning.Known.Kind == KnownFunction::Effect::Queries || Call->doesNotAccessMemory();
  case Kind::Math:
  case Kind::Move:
  case Kind::Fill:
  case Kind::Operation:
    return true;
  case Kind::Custom:
  case Kind::Described:
  case Kind::Unknown:
    break;
  }
  return false;
}

/// Whether the forward sweep repeats a write on the shadow, which may hold adjoints by then.
bool LoopMemory::writesShadowEarly(const Touch &Write) const {
  if (!Info.Activity.hasShadow(Write.Address) || !isa<StoreInst, MemIntrinsic>(Write.By))
    return false;
  const bool IsSeen = Info.Activity.reachesCaller(Write.Address);
  if (const auto *Move = dyn_cast<MemIntrinsic>(Write.By))
    return Info.Types.at(*Write.Address, lengthOf(*Move)).All & AddressKind ||
           (IsSeen && Info.Types.layoutOf(*Move).hasOthers());
  const auto &Store = *cast<StoreInst>(Write.By);
  const Value &Stored = *Store.getValueOperand();
  const auto Bytes = int64_t(Info.Program.Layout.getTypeStoreSize(Stored.getType()));
  const Content Held = Info.Types.contentOf(Store);
  return Info.Types.at(*Write.Address, Bytes).All & AddressKind || Info.Types.isWord(Stored) ||
         Info.PointsTo.addressBytes(Stored) ||
         !(Held == Content::Real || (Held == Content::Integer && !IsSeen));
}

std::optional<LoopMemory> LoopMemory::of(const RequestInfo &Info, Loop &L) {
  LoopMemory Found(Info, L);
  if (Found.Inside.IsOpen)
    return std::nullopt;
  const BitVector IsOuter = Found.findOuterObjects();
  if (!all_of(Found.Inside.Instructions,
              [&](Instruction *I) { return Found.canRepeat(*I, IsOuter); }))
    return std::nullopt;
  for (Touch Each : Found.Inside.All) {
    if (Each.Objects.empty() && !isa<ConstantData>(Each.Address))
      return std::nullopt;
    erase_if(Each.Objects, [&](ObjectId Id) {
      return !IsOuter[Id] || Info.PointsTo[Id].Is == MemoryObject::Kind::ReadOnly;
    });
    if (Each.Objects.empty())
      continue;
    // Nothing keeps the block around a short string alive for the sake of its characters.
    const auto IsText = [&](ObjectId Id) {
      return Info.PointsTo[Id].Is == MemoryObject::Kind::Characters;
    };
    if (any_of(Each.Objects, IsText) || (Each.Writes && Found.writesShadowEarly(Each)))
      return std::nullopt;
    (Each.Writes ? Found.Written : Found.Read).insert(Each.Objects.begin(), Each.Objects.end());
    Found.Outer.push_back(std::move(Each));
  }
  return Found;
}

SmallVector<Touch> LoopMemory::touchesOf(ObjectId Id) const {
  SmallVector<Touch> Found;
  for (const Touch &Each : Outer)
    if (is_contained(Each.Objects, Id))
      Found.push_back({Each.By, Each.Address, Each.Writes, {Id}});
  return Found;
}

bool LoopMemory::isPrivate(ObjectId Id) const {
  const MemoryObject &Object = Info.PointsTo[Id];
  return Object.isOwn() && !Object.Escapes && !Object.ReachesCaller;
}

bool LoopMemory::isChangedLater(ObjectId Id) const {
  const SmallVector<Touch> Own = touchesOf(Id);
  const bool IsWatched =
      all_of(Own, [](const Touch &Each) { return Each.By->hasMetadata(WatchedMetadata); });
  return After.isExposed(Id) || any_of(After.All, [&](const Touch &Later) {
           return Later.Writes &&
                  whenUndone(*Later.By) >= (IsWatched ? Undone::Never : Undone::IfWatched) &&
                  After.mayConflict(Own.front(), Later);
         });
}

bool LoopMemory::isReadLater(ObjectId Id) const {
  const Touch Write = {nullptr, nullptr, true, {Id}};
  return After.isExposed(Id) || any_of(After.All, [&](const Touch &Later) {
           return !Later.Writes && After.mayConflict(Write, Later);
         });
}

/// Whether a call in a block that cannot return ends the program, or says that memory has run out,
/// which a derivative does not survive either.
static bool onlyFails(const CallBase &Call) {
  if (Call.doesNotThrow() && !Call.doesNotReturn())
    return true;
  if (calleeName(Call) == "__cxa_throw")
    return Call.getArgOperand(1)->getName() == "_ZTISt9bad_alloc";
  return matchesAny("abort exit _exit __assert_fail llvm.trap llvm.ubsantrap __asan_report_* "
                    "__clang_call_terminate* _ZSt9terminatev _ZSt21__glibcxx_assert_fail* "
                    "_ZSt17__throw_bad_allocv _ZSt28__throw_bad_array_new_lengthv "
                    "_ZSt20__throw_length_errorPKc _ZN5Eigen8internal19throw_std_bad_allocEv* "
                    "_FortranAStopStatement* _FortranAReportFatalUserError",
                    calleeName(Call));
}

bool LoopMemory::mayThrow() const {
  SmallVector<BasicBlock *> DeadEnds = deadEndsOf(L, liveExitsOf(L, Info.Program));
  SmallPtrSet<const Function *, 8> Seen;
  for (const Instruction *I : Inside.Instructions)
    if (Function *Callee = Info.Program.preparedCallee(*I); Callee && Seen.insert(Callee).second)
      for (BasicBlock &Block : *Callee)
        if (!Info.Program.isLive(Block))
          DeadEnds.push_back(&Block);
  return any_of(DeadEnds, [](const BasicBlock *Block) {
    return any_of(*Block, [](const Instruction &I) {
      return isa<CallBase>(I) && !onlyFails(cast<CallBase>(I));
    });
  });
}
