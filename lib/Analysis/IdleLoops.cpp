#include "Analysis/IdleLoops.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace ligase;

SmallVector<Instruction *, 2> ligase::resultsThatMayBeIdle(const Loop &L, const RequestInfo &Info) {
  constexpr size_t MostResults = 4;
  SmallVector<Instruction *, 2> Results;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      const auto *Call = dyn_cast<CallBase>(&I);
      const bool IsArithmetic =
          Call ? Info.Program.meaning(*Call).Math && !containsPointer(Call->getFunctionType())
               : !I.mayWriteToMemory() && !isa<AllocaInst>(I);
      if ((!IsArithmetic && !(isa<IntrinsicInst>(I) && Call->doesNotAccessMemory())) ||
          !Info.Infinities.watchesAt(I).empty() || Info.Infinities.isWatchedFromAfar(I))
        return {};
      if (!Info.Activity.isActive(&I) ||
          all_of(I.users(), [&](const User *By) { return L.contains(cast<Instruction>(By)); }))
        continue;
      if (!Info.Certainty.mayGoUnused(I) || Info.Types.isWord(I) ||
          !(I.getType()->isDoubleTy() || I.getType()->isFloatTy()) || Results.size() == MostResults)
        return {};
      Results.push_back(&I);
    }
  return Results;
}
