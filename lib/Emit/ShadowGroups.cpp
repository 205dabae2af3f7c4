#include "Emit/ShadowGroups.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/MDBuilder.h"

using namespace ligase;

static void joinAll(IntEqClasses &Classes, const PointeeSet &Reached) {
  for (const Pointee To : Reached)
    Classes.join(Reached.begin()->Object, To.Object);
}

ShadowGroups::ShadowGroups(const RequestInfo &Info, FunctionAnalysisManager &Analyses)
    : PointsTo(Info.PointsTo), Groups(PointsTo.size()), IsRecycled(PointsTo.size()),
      Root(MDBuilder(Info.Program.root().getContext())
               .createTBAARoot("ligase shadows of " + Info.Program.root().getName().str())) {
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    if (!PointsTo[Id].isOwn() || PointsTo[Id].Escapes)
      Groups.join(0, Id);
  Info.Program.forEachInstruction([&](Instruction &I) {
    if (const Value *Address = getLoadStorePointerOperand(&I))
      joinAll(Groups, PointsTo.of(Address));
  });
  Groups.compress();
  if (Info.Program.Req.Direction == Mode::Reverse && !Info.Program.Req.IsNested)
    findRecycled(Info, Analyses.getResult<LoopAnalysis>(Info.Program.root()));
}

/// All that one call may free is treated alike.
void ShadowGroups::findRecycled(const RequestInfo &Info, const LoopInfo &RootLoops) {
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
    joinAll(Alike, Freed);
    // An inner derivative goes on using a block whose free it has deferred.
    if (Freer.HasOwner && !Freed.empty())
      IsWrittenEarly.set(Freed.begin()->Object);
  });
  Alike.compress();

  // What threads have added to it may not have arrived when it is cleared.
  const auto IsPublished = [&](ObjectId Id) {
    return Info.Sharing->isSharedObject(Id) &&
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

std::optional<unsigned> ShadowGroups::groupOf(const Value &Address) const {
  const PointeeSet &Reached = PointsTo.of(&Address);
  return Reached.empty() ? std::nullopt : std::optional(Groups[Reached.begin()->Object]);
}

std::optional<unsigned> ShadowGroups::recycledGroupOf(const Value &Block) const {
  return PointsTo.any(&Block, [this](ObjectId Id) { return IsRecycled[Id]; }) ? groupOf(Block)
                                                                              : std::nullopt;
}

Instruction *ShadowGroups::tag(Instruction *Access, const Instruction &Of) {
  const std::optional<unsigned> Group = groupOf(*getLoadStorePointerOperand(&Of));
  if (!Group)
    return Access;
  MDNode *&Tag = Tags[*Group];
  if (!Tag) {
    MDBuilder Nodes(Access->getContext());
    MDNode *Kind = Nodes.createTBAAScalarTypeNode("shadow " + std::to_string(*Group), Root);
    Tag = Nodes.createTBAAStructTagNode(Kind, Kind, 0);
  }
  Access->setMetadata(LLVMContext::MD_tbaa, Tag);
  return Access;
}
