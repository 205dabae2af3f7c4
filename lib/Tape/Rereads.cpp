#include "Tape/Rereads.h"
#include "Support/Ranges.h"
#include "Support/Versions.h"

using namespace ligase;

/// Each load that a loop is asked about may be tested against each of its writes.
static constexpr size_t MostWrites = 64, MostQuestions = 64;

/// Whether `I` leaves all floats in memory as they are.
static bool leavesFloats(const RequestInfo &Info, const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return !I.mayWriteToMemory() ||
         (Call && (Info.Program.meaning(*Call).Math || Call->onlyAccessesInaccessibleMemory()));
}

RereadInfo::RereadInfo(const RequestInfo &Info, Function &Prepared, Function &Forward,
                       PrimalMap PrimalOf, FunctionAnalysisManager &Analyses)
    : Info(Info), Dominators(Analyses.getResult<DominatorTreeAnalysis>(Forward)),
      Loops(Analyses.getResult<LoopAnalysis>(Forward)),
      Evolution(Analyses.getResult<ScalarEvolutionAnalysis>(Forward)) {
  Info.Program.forEachInstruction(Prepared, [&](Instruction &I) {
    if (isa<LoadInst>(I))
      PreparedLoads[PrimalOf(&I)] = cast<LoadInst>(&I);
    if (leavesFloats(Info, I))
      return;
    for (const Loop *L = Loops.getLoopFor(cast<BasicBlock>(PrimalOf(I.getParent()))); L;
         L = L->getParentLoop())
      if (auto &Writes = WritesOf[L].All; Writes.size() <= MostWrites)
        Writes.emplace_back(&I, cast<Instruction>(PrimalOf(&I)));
  });
}

/// Nothing unless `I` is a stream of floats in `L`, which may be overwritten.
std::optional<Stream> RereadInfo::streamOf(Instruction &I, const Loop &L) const {
  const LoadInst *Prepared = preparedLoad(I);
  if (!Prepared || !Prepared->isSimple() || !I.getType()->isFPOrFPVectorTy() ||
      Loops.getLoopFor(I.getParent()) != &L || !Info.Overwrites->laterWrite(*Prepared))
    return std::nullopt;
  const auto *Sequence = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(I.getOperand(0)));
  if (!Sequence || Sequence->getLoop() != &L || !Sequence->isAffine() ||
      !SCEVExpander(LIGASE_EXPANDER_OF(Evolution), "")
           .isSafeToExpandAt(Sequence->getStart(), L.getLoopPreheader()->getTerminator()))
    return std::nullopt;
  return Stream{cast<LoadInst>(&I), Sequence};
}

/// Whether `Write` stores each entry before a stream first reads it, as in a substitution:
/// both advance alike in the loop around that of the stream, and the store stays ahead.
bool RereadInfo::staysAhead(Instruction &Write, const Stream &Entries, const Loop &Around) {
  Instruction &Load = *Entries.Read;
  const Loop &Inner = *Entries.Address->getLoop();
  if (!isa<StoreInst>(Write) || Inner.getParentLoop() != &Around ||
      Loops.getLoopFor(Write.getParent()) != &Around)
    return false;
  LoopRanges OneTurn(Evolution, Inner);
  const auto Read = OneTurn.of(Load), Written = OneTurn.of(Write);
  const auto *Front = Written ? dyn_cast<SCEVAddRecExpr>(Written->Begin) : nullptr;
  if (!Read || !Front || Read->Base != Written->Base || Front->getLoop() != &Around)
    return false;
  const auto *Stride = dyn_cast<SCEVConstant>(Front->getStepRecurrence(Evolution));
  if (!Stride)
    return false;
  const auto *Lead = dyn_cast<SCEVConstant>(
      Stride->getAPInt().isNegative() ? Evolution.getMinusSCEV(Read->Begin, Written->End)
                                      : Evolution.getMinusSCEV(Written->Begin, Read->End));
  // A store that comes first in its turn can disturb only the turns before.
  return Lead && (Dominators.dominates(&Write, &Load) ? Lead->getAPInt() + Stride->getAPInt().abs()
                                                      : Lead->getAPInt())
                     .isNonNegative();
}

/// The conditions on which the loop of `Read` runs in every iteration of each loop out to `Around`,
/// so that all of its range exists. Nothing unless that range is dense.
std::optional<RunConditions> RereadInfo::whenRun(const Stream &Read, const Loop &Around) const {
  const auto *Stride = dyn_cast<SCEVConstant>(Read.Address->getStepRecurrence(Evolution));
  if (!Stride ||
      Stride->getAPInt().abs() != Info.Program.Layout.getTypeAllocSize(Read.Read->getType()))
    return std::nullopt;
  const BasicBlock *Block = Read.Read->getParent();
  std::optional<RunConditions> Found(std::in_place);
  for (const Loop *L = Read.Address->getLoop(); Found && L != Around.getParentLoop();
       Block = L->getLoopPreheader(), L = L->getParentLoop()) {
    if (L->getExitingBlock() != L->getLoopLatch())
      return std::nullopt;
    Found = Found->within(*L, *Block, *L->getLoopLatch(), Dominators);
  }
  return Found;
}

/// Nothing unless each write of `Around` that may reach the entries has a known range.
std::optional<SharedArray> RereadInfo::arrayFor(ArrayRef<Stream> Members, const Loop &Around) {
  LoopWrites &Writes = WritesOf[&Around];
  LoopRanges Ranges(Evolution, Around);
  if (Writes.All.size() > MostWrites || ++Writes.Questions > MostQuestions ||
      !Ranges.bound(Members.front().Address->getStepRecurrence(Evolution), true))
    return std::nullopt;
  SharedArray Found = {SmallVector<Stream, 1>(Members), &Around, {}, {}, {}};
  const Loop *Own = Members.front().Address->getLoop();
  bool CanCopy = true;
  for (const Stream &Each : Members) {
    const std::optional<LoopRanges::Range> Read = Ranges.of(*Each.Read);
    if (!Read)
      return std::nullopt;
    CanCopy &= Read->IsTight && Dominators.dominates(Each.Read->getParent(), Own->getLoopLatch());
    Found.Entries = Found.Entries.Base ? Ranges.hull(Found.Entries, *Read) : *Read;
  }
  for (const auto &[Write, Primal] : Writes.All) {
    if (!isa<StoreInst, MemIntrinsic>(Write))
      return std::nullopt;
    const Value &Target = *Write->getOperand(isa<StoreInst>(Write));
    if (none_of(Members, [&](const Stream &Each) {
          return Info.PointsTo.mayAlias(*preparedLoad(*Each.Read)->getPointerOperand(), Target);
        }))
      continue;
    if (Members.size() == 1 && staysAhead(*Primal, Members.front(), Around)) {
      CanCopy = false;
      continue;
    }
    const auto Written = Ranges.of(*Primal);
    const std::optional<bool> Apart = Written ? Ranges.areApart(Found.Entries, *Written) : false;
    if (Apart == false)
      return std::nullopt;
    if (!Apart)
      Found.WritesToTest.push_back(Primal);
    // If the test fails, each run copies its own entries before it starts.
    CanCopy &= Apart || !Own->contains(Primal) ||
               (Members.size() > 1 && getBooleanLoopAttribute(Own, ApartLoopHint));
  }
  Found.Runs = whenRun(Members.front(), Around);
  Found.Copies = CanCopy && Found.Runs;
  return Found;
}

/// For the nearest outer loop that does not move the start, or only slides it along.
std::optional<SharedArray> RereadInfo::arrayForRereads(const Stream &Read) {
  const SCEV *Start = Read.Address->getStart(),
             *Stride = Read.Address->getStepRecurrence(Evolution);
  for (const Loop *Around = Read.Address->getLoop()->getParentLoop(); Around;
       Around = Around->getParentLoop()) {
    if (const auto *Moves = dyn_cast<SCEVAddRecExpr>(Start); Moves && Moves->getLoop() == Around) {
      const SCEV *Slide = Moves->getStepRecurrence(Evolution);
      Start = Moves->getStart();
      if (Slide != Stride && Slide != Evolution.getNegativeSCEV(Stride))
        continue;
    }
    return arrayFor(Read, *Around);
  }
  return std::nullopt;
}

/// For the widest nest that moves the streams on.
std::optional<SharedArray> RereadInfo::arrayForNeighbours(ArrayRef<Stream> Members) {
  SmallVector<const Loop *> Nest;
  for (const SCEVAddRecExpr *Moves = Members.front().Address;
       Moves && (Nest.empty() || Moves->getLoop() == Nest.back()->getParentLoop());
       Moves = dyn_cast<SCEVAddRecExpr>(Moves->getStart()))
    Nest.push_back(Moves->getLoop());
  for (const Loop *Around : reverse(Nest))
    if (std::optional<SharedArray> Found = arrayFor(Members, *Around))
      return Found;
  return std::nullopt;
}

const SmallVector<SharedArray, 0> &RereadInfo::candidatesIn(const Loop &L) {
  const auto [Cached, IsNew] = Candidates.try_emplace(&L);
  if (!IsNew)
    return Cached->second;
  MapVector<std::tuple<const SCEV *, const SCEV *, Type *>, SmallVector<Stream, 1>> Alike;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (const std::optional<Stream> Read = streamOf(I, L))
        Alike[{Evolution.getPointerBase(Read->Address), Read->Address->getStepRecurrence(Evolution),
               I.getType()}]
            .push_back(*Read);
  for (auto &[Key, Members] : Alike) {
    const auto &[Base, Stride, Ty] = Key;
    const auto *Step = dyn_cast<SCEVConstant>(Stride);
    const bool AreNeighbours = Members.size() > 1 && Step &&
                               Step->getAPInt().abs() == Info.Program.Layout.getTypeAllocSize(Ty);
    // A time loop that writes to the array of a stencil is hardly going to miss its entries.
    const auto IsToSameArray = [&, &Base = Base](Instruction *Write) {
      return Evolution.getPointerBase(
                 Evolution.getSCEV(Write->getOperand(isa<StoreInst>(Write)))) == Base;
    };
    SmallVector<Stream, 1> Rest;
    for (const Stream &Each : Members)
      if (std::optional<SharedArray> Own = arrayForRereads(Each);
          Own && !(AreNeighbours && any_of(Own->WritesToTest, IsToSameArray)))
        Cached->second.push_back(std::move(*Own));
      else
        Rest.push_back(Each);
    // A kept copy runs where the loop writes among the neighbours.
    if (std::optional<SharedArray> Common = AreNeighbours && Rest.size() > 1 && !isKeptCopy(L)
                                                ? arrayForNeighbours(Rest)
                                                : std::nullopt)
      Cached->second.push_back(std::move(*Common));
  }
  return Cached->second;
}

bool RereadInfo::canShare(Value &V, const TapeScope &Home) {
  return Home.Last && isa<LoadInst>(V) && V.getType()->isFPOrFPVectorTy() &&
         any_of(candidatesIn(*Home.L), [&](const SharedArray &Array) {
           return any_of(Array.Members, [&](const Stream &Each) { return Each.Read == &V; });
         });
}

SmallVector<SharedArray, 0> RereadInfo::share(ArrayRef<Value *> Stored, const TapeScope &Home) {
  if (none_of(Stored, [&](Value *V) { return canShare(*V, Home); }))
    return {};
  SmallVector<SharedArray, 0> Found;
  for (SharedArray Array : candidatesIn(*Home.L)) {
    const size_t Least = std::min<size_t>(Array.Members.size(), 2);
    erase_if(Array.Members, [&](const Stream &Each) { return !is_contained(Stored, Each.Read); });
    if (Array.Members.size() >= Least)
      Found.push_back(std::move(Array));
  }
  return Found;
}
