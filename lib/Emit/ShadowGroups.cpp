#include "Emit/ShadowGroups.h"

#include "llvm/IR/MDBuilder.h"

using namespace ligase;

ShadowGroups::ShadowGroups(const RequestInfo &Info)
    : PointsTo(Info.PointsTo), Groups(PointsTo.size()),
      Root(MDBuilder(Info.Program.root().getContext())
               .createTBAARoot("ligase shadows of " + Info.Program.root().getName().str())) {
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    if (!PointsTo[Id].isOwn() || PointsTo[Id].Escapes)
      Groups.join(0, Id);
  Info.Program.forEachInstruction([&](Instruction &I) {
    if (const Value *Address = getLoadStorePointerOperand(&I))
      PointsTo.of(Address).joinIn(Groups);
  });
  Groups.compress();
}

std::optional<unsigned> ShadowGroups::groupOf(const Value &Address) const {
  const PointeeSet &Reached = PointsTo.of(&Address);
  return Reached.empty() ? std::nullopt : std::optional(Groups[Reached.begin()->Object]);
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
