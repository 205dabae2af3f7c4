#include "Emit/ShadowGroups.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/MDBuilder.h"

using namespace ligase;

static void joinAll(IntEqClasses &Classes, const PointeeSet &Reached) {
  for (const Pointee To : Reached)
    Classes.join(Reached.begin()->Object, To.Object);
}

ShadowGroups::ShadowGroups(const Findings &Known, FunctionAnalysisManager &Analyses)
    : Pointers(Known.Pointers), Groups(Pointers.size()), IsRecycled(Pointers.size()),
      Root(MDBuilder(Known.P.root().getContext())
               .createTBAARoot("ligase shadows of " + Known.P.root().getName().str())) {
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id)
    if (!Pointers[Id].isOwn() || Pointers[Id].Escapes)
      Groups.join(0, Id);
  Known.P.forEachInstruction([&](Instruction &I) {
    if (const Value *Address = getLoadStorePointerOperand(&I))
      joinAll(Groups, Pointers.of(Address));
  });
  Groups.compress();
  if (Known.P.Asked.Direction == Mode::Reverse && !Known.P.Asked.IsNested)
    findRecycled(Known, Analyses.getResult<LoopAnalysis>(Known.P.root()));
}

/// All that one call may free is treated alike.
void ShadowGroups::findRecycled(const Findings &Known, const LoopInfo &RootLoops) {
  const auto IsMirrored = [&](ObjectId Id) {
    return !Pointers[Id].isOwn() || Pointers[Id].Escapes || Pointers[Id].ReachesCaller ||
           Known.Typing.kindsIn(Id) & AddressKind;
  };
  IntEqClasses Alike(Pointers.size());
  BitVector IsWrittenEarly(Pointers.size());
  Known.P.forEachInstruction([&](Instruction &I) {
    const Value *Target = isa<MemIntrinsic>(I) ? I.getOperand(0) : nullptr;
    if (isa<StoreInst>(I) && !I.getOperand(0)->getType()->isFPOrFPVectorTy())
      Target = I.getOperand(1);
    if (Target && Pointers.any(Target, IsMirrored))
      for (const Pointee To : Pointers.of(Target))
        IsWrittenEarly.set(To.Object);
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || Known.P.meaning(*Call).Is != CallMeaning::Kind::Free)
      return;
    const KnownFunction &Freer = Known.P.meaning(*Call).Known;
    const PointeeSet &Freed = Pointers.of(Call->getArgOperand(Freer.Block));
    joinAll(Alike, Freed);
    // An inner derivative goes on using a block whose free it has deferred.
    if (Freer.HasOwner && !Freed.empty())
      IsWrittenEarly.set(Freed.begin()->Object);
  });
  Alike.compress();

  // What threads have added to it may not have arrived when it is cleared.
  const auto IsPublished = [&](ObjectId Id) {
    return Known.Threads->isSharedObject(Id) &&
           cast<Instruction>(Pointers[Id].Site)->getFunction()->hasFnAttribute(ParallelAttribute);
  };
  BitVector Repeats(Pointers.size()), Cannot(Pointers.size());
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id)
    if (IsWrittenEarly[Id] || IsMirrored(Id) || IsPublished(Id))
      Cannot.set(Alike[Id]);
    else if (const BasicBlock *Made = cast<Instruction>(Pointers[Id].Site)->getParent();
             Made->getParent() != &Known.P.root() || RootLoops.getLoopFor(Made))
      Repeats.set(Alike[Id]);
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id)
    IsRecycled[Id] = Repeats[Alike[Id]] && !Cannot[Alike[Id]];
}

std::optional<unsigned> ShadowGroups::groupOf(const Value &Address) const {
  const PointeeSet &Reached = Pointers.of(&Address);
  return Reached.empty() ? std::nullopt : std::optional(Groups[Reached.begin()->Object]);
}

std::optional<unsigned> ShadowGroups::recycledGroupOf(const Value &Block) const {
  return Pointers.any(&Block, [this](ObjectId Id) { return IsRecycled[Id]; }) ? groupOf(Block)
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
