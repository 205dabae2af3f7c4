#include "Emit/ShadowTags.h"

#include "llvm/IR/MDBuilder.h"

using namespace ligase;

ShadowTags::ShadowTags(const Findings &Known)
    : Pointers(Known.Pointers), Groups(Pointers.size()),
      Root(MDBuilder(Known.P.root().getContext())
               .createTBAARoot("ligase shadows of " + Known.P.root().getName().str())) {
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id)
    if (!Pointers[Id].isOwn() || Pointers[Id].Escapes)
      Groups.join(0, Id);
  Known.P.forEachInstruction([this](Instruction &I) {
    if (const Value *Address = getLoadStorePointerOperand(&I))
      for (const Pointee To : Pointers.of(Address))
        Groups.join(Pointers.of(Address).begin()->Object, To.Object);
  });
  Groups.compress();
}

Instruction *ShadowTags::tag(Instruction *Access, const Instruction &Of) {
  const PointeeSet &Reached = Pointers.of(getLoadStorePointerOperand(&Of));
  if (Reached.empty())
    return Access;
  const unsigned Group = Groups[Reached.begin()->Object];
  MDNode *&Tag = Tags[Group];
  if (!Tag) {
    MDBuilder Nodes(Access->getContext());
    MDNode *Kind = Nodes.createTBAAScalarTypeNode("shadow " + std::to_string(Group), Root);
    Tag = Nodes.createTBAAStructTagNode(Kind, Kind, 0);
  }
  Access->setMetadata(LLVMContext::MD_tbaa, Tag);
  return Access;
}
