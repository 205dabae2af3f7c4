#include "Analysis/WaitingSums.h"
#include "Analysis/Touches.h"

#include "Interface.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace ligase;

namespace {

/// Widens the code around a call, through loops and callers, while it leaves an input alone.
class Widener {
public:
  Widener(const RequestInfo &Info, FunctionAnalysisManager &Analyses)
      : P(Info.Program), PointsTo(Info.PointsTo), Analyses(Analyses) {
    P.forEachInstruction([this](Instruction &I) {
      if (const Function *Callee = P.preparedCallee(I))
        CallsOf[Callee].push_back(&I);
    });
  }

  /// The first instructions of that code, on all ways to `Call`. None if it has no loop.
  SmallVector<const Instruction *, 2> startsAround(CallBase &Call, Value &Input);

private:
  bool leavesAlone(const void *Stretch, ArrayRef<BasicBlock *> Blocks, const Touch &Read);

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  FunctionAnalysisManager &Analyses;
  DenseMap<const Function *, SmallVector<Instruction *, 2>> CallsOf;
  /// By loop or function.
  std::map<const void *, Touches> Touched;
};

} // namespace

bool Widener::leavesAlone(const void *Stretch, ArrayRef<BasicBlock *> Blocks, const Touch &Read) {
  if (!Touched.contains(Stretch))
    Touched.emplace(Stretch, Touches::of(P, PointsTo, filter_to_vector(Blocks, [&](BasicBlock *B) {
                                           return P.isLive(*B);
                                         })));
  const Touches &Inside = Touched.at(Stretch);
  return none_of(Inside.All, [&](const Touch &Each) { return Inside.mayConflict(Each, Read); }) &&
         none_of(Read.Objects, [&](ObjectId Id) {
           return Inside.isExposed(Id) ||
                  (PointsTo[Id].isOwn() && is_contained(Inside.Instructions, PointsTo[Id].Site));
         });
}

SmallVector<const Instruction *, 2> Widener::startsAround(CallBase &Call, Value &Input) {
  Touch Read = {&Call, &Input, /*Writes=*/false, {}};
  for (const Pointee To : PointsTo.of(&Input))
    Read.Objects.push_back(To.Object);
  SmallVector<const Instruction *, 2> Starts;
  bool Repeats = false;
  SmallSetVector<Instruction *, 8> Calls;
  Calls.insert(&Call);
  for (size_t Next = 0; Next < Calls.size(); ++Next) {
    Instruction *Start = Calls[Next];
    Function &F = *Start->getFunction();
    const Loop *L = Analyses.getResult<LoopAnalysis>(F).getLoopFor(Start->getParent());
    for (; L && L->getLoopPreheader() && leavesAlone(L, L->getBlocks(), Read);
         L = L->getParentLoop())
      Start = L->getLoopPreheader()->getTerminator(), Repeats = true;
    if (L || &F == &P.root() || !leavesAlone(&F, P.blocks(F), Read))
      Starts.push_back(Start);
    else
      Calls.insert(CallsOf[&F].begin(), CallsOf[&F].end());
  }
  return Repeats ? Starts : decltype(Starts)();
}

WaitingSumInfo::WaitingSumInfo(const RequestInfo &Info, FunctionAnalysisManager &Analyses) {
  const PreparedProgram &P = Info.Program;
  if (P.Req.Direction != Mode::Reverse || P.Req.IsNested)
    return;
  std::optional<Widener> Around;
  int64_t Number = 0;
  P.forEachInstruction([&](Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    const RoutineCall *Decoded =
        Call && P.meaning(*Call).Routine ? &*P.meaning(*Call).Routine : nullptr;
    if (!Decoded || !Decoded->Callee->PutsOffSteps ||
        I.getFunction()->hasFnAttribute(ParallelAttribute))
      return;
    Patience &Own = OfCall[Call] = {Number++, 0};
    for (const auto [Position, Formal, Where] :
         enumerate(Decoded->Callee->Parameters, Decoded->Slots)) {
      if (Formal.Kind != Parameter::Role::Array || Formal.Writes ||
          !Info.Activity.isActive(*Call, Where))
        continue;
      if (!Around)
        Around.emplace(Info, Analyses);
      for (const Instruction *Start : Around->startsAround(*Call, *Where.in(*Call).front())) {
        Own.Operands |= 1U << Position;
        Due[Start].push_back(rt::siteOfSum(Own.Call, int64_t(Position)));
      }
    }
  });
}

ArrayRef<int64_t> WaitingSumInfo::dueAfter(const Instruction &I) const {
  const auto Found = Due.find(&I);
  return Found == Due.end() ? ArrayRef<int64_t>() : Found->second;
}
