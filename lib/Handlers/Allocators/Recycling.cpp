#include "Handlers/Allocators/Recycling.h"

using namespace ligase;

RecyclingInfo::RecyclingInfo(const DerivativeSet &Derivatives)
    : PointsTo(Derivatives.Info.PointsTo), Groups(Derivatives.Groups), IsRecycled(PointsTo.size()) {
  if (Derivatives.isReverse() && !Derivatives.isNested())
    findRecycled(Derivatives.Info,
                 Derivatives.Analyses.getResult<LoopAnalysis>(Derivatives.Info.Program.root()));
}

/// All that one call may free is treated alike.
void RecyclingInfo::findRecycled(const RequestInfo &Info, const LoopInfo &RootLoops) {
  const auto IsMirrored = [&](ObjectId Id) {
    return !PointsTo[Id].isOwn() || PointsTo[Id].Escapes || PointsTo[Id].ReachesCaller ||
           Info.Types.kindsIn(Id) & AddressKind;
  };
  IntEqClasses Alike(PointsTo.size());
  BitVector IsWrittenEarly(PointsTo.size());
  Info.Program.forEachInstruction([&](Instruction &I) {
    const Value *Target = isa<MemIntrinsic>(I) ? I.getOperand(0) : nullptr;
    if (isa<StoreInst>(I) && !I.getOperand(0)->getType()->isFPOrFPVectorTy())
      Target = I.getOperand(1);
    if (Target && PointsTo.any(Target, IsMirrored))
      for (const Pointee To : PointsTo.of(Target))
        IsWrittenEarly.set(To.Object);
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || Info.Program.meaning(*Call).Is != CallMeaning::Kind::Free)
      return;
    const KnownFunction &Freer = Info.Program.meaning(*Call).Known;
    const PointeeSet &Freed = PointsTo.of(Call->getArgOperand(Freer.Block));
    Freed.joinIn(Alike);
    // An inner derivative goes on using a block whose free it has deferred.
    if (Freer.HasOwner && !Freed.empty())
      IsWrittenEarly.set(Freed.begin()->Object);
  });
  Alike.compress();

  // What threads have added to it may not have arrived when it is cleared.
  const auto IsPublished = [&](ObjectId Id) {
    return Info.Sharing->mayHaveSumsHeld(Id) &&
           cast<Instruction>(PointsTo[Id].Site)->getFunction()->hasFnAttribute(ParallelAttribute);
  };
  BitVector Repeats(PointsTo.size()), Cannot(PointsTo.size());
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    if (IsWrittenEarly[Id] || IsMirrored(Id) || IsPublished(Id))
      Cannot.set(Alike[Id]);
    else if (const BasicBlock *Made = cast<Instruction>(PointsTo[Id].Site)->getParent();
             Made->getParent() != &Info.Program.root() || RootLoops.getLoopFor(Made))
      Repeats.set(Alike[Id]);
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    IsRecycled[Id] = Repeats[Alike[Id]] && !Cannot[Alike[Id]];
}

std::optional<unsigned> RecyclingInfo::groupOf(const Value &Block) const {
  return PointsTo.any(&Block, [this](ObjectId Id) { return IsRecycled[Id]; })
             ? Groups.groupOf(Block)
             : std::nullopt;
}
