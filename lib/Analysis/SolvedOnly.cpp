#include "Analysis/SolvedOnly.h"
#include "Analysis/Touches.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

using namespace ligase;

/// Whether `Call` makes or takes factors that are no reflectors, and if it makes them nothing else
/// that has a derivative.
static bool isPlain(const PreparedProgram &P, const CallBase &Call, bool Makes) {
  const Routine *Callee = P.meaning(Call).Routine ? P.meaning(Call).Routine->Callee : nullptr;
  return Callee && Callee->Factors && !Callee->TausOfFactors && !isInInactive(Call) &&
         Callee->Parameters[*Callee->Factors].Writes == Makes &&
         (!Makes || count_if(Callee->Parameters, std::mem_fn(&Parameter::isOperand)) == 1);
}

/// What may run after `Start`, until `End` has.
static SetVector<const Instruction *> instructionsAfter(const Instruction &Start,
                                                        const Value *End) {
  SetVector<const Instruction *> Found;
  const auto AddAfter = [&](const Instruction &I) {
    if (!I.isTerminator())
      return void(Found.insert(I.getNextNode()));
    for (const BasicBlock *Next : successors(&I))
      Found.insert(&Next->front());
  };
  AddAfter(Start);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    if (Found[Next] != End)
      AddAfter(*Found[Next]);
  return Found;
}

SmallVector<const CallBase *, 2> ligase::findSoleSolves(const RequestInfo &Info,
                                                        const CallBase &Factorisation,
                                                        FunctionAnalysisManager &Analyses) {
  const PreparedProgram &P = Info.Program;
  if (!isPlain(P, Factorisation, /*Makes=*/true))
    return {};
  // The matrix comes first.
  const RoutineCall &Made = *P.meaning(Factorisation).Routine;
  SmallVector<const Value *, 2> Blocks;
  SmallVector<ObjectId, 2> Objects;
  for (const auto [Formal, Where] : zip(Made.Callee->Parameters, Made.Slots)) {
    if (!Formal.isOperand() && Formal.Kind != Parameter::Role::Pivots)
      continue;
    const Value *Address = Where.in(Factorisation).front();
    Blocks.push_back(getUnderlyingObject(Address));
    if (Info.PointsTo.of(Address).empty() || Info.PointsTo.any(Address, [&](ObjectId Id) {
          const MemoryObject &Object = Info.PointsTo[Id];
          return !Object.isOwn() || Object.Site != Blocks.back() || Object.Escapes ||
                 Object.ReachesCaller;
        }))
      return {};
    Objects.push_back(Info.PointsTo.of(Address).begin()->Object);
  }

  // Past the allocation, the same name means another array.
  const auto After = instructionsAfter(Factorisation, Blocks.front());
  SmallVector<const CallBase *, 2> Solves;
  SmallVector<const Instruction *> Changes;
  const Touches Whole = Touches::of(P, Info.PointsTo, P.blocks(P.root()));
  for (const Touch &Each : Whole.All)
    for (const auto [Id, Block] : zip(Objects, Blocks)) {
      if (!is_contained(Each.Objects, Id))
        continue;
      if (getUnderlyingObject(Each.Address) != Block)
        return {};
      if (!After.contains(Each.By) || (!Each.Writes && Id != Objects.front()))
        continue;
      const auto *Call = dyn_cast<CallBase>(Each.By);
      if (Each.Writes)
        Changes.push_back(Each.By);
      else if (Call && isPlain(P, *Call, /*Makes=*/false))
        Solves.push_back(Call);
      else
        return {};
    }
  for (const Instruction *I : After)
    if (const auto *Call = dyn_cast<CallBase>(I);
        Call && P.isLive(*I->getParent()) && P.meaning(*Call).Is == CallMeaning::Kind::Free &&
        Info.PointsTo.any(Call->getArgOperand(P.meaning(*Call).Known.Block),
                          [&](ObjectId Id) { return is_contained(Objects, Id); }))
      Changes.push_back(I);
  const auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(
      const_cast<Function &>(*Factorisation.getFunction()));
  const auto PrecedesSolve = [&](const Instruction *Change) {
    const auto Later = instructionsAfter(*Change, &Factorisation);
    return any_of(Solves,
                  [&](const CallBase *Solve) { return Solve == Change || Later.contains(Solve); });
  };
  if (any_of(Changes, PrecedesSolve) || !all_of(Solves, [&](const CallBase *Solve) {
        return Dominators.dominates(&Factorisation, Solve);
      }))
    return {};
  return Solves;
}
