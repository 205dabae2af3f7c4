#include "Support/Unions.h"

using namespace ligase;

static constexpr StringLiteral UnionPrefix = "union.", UnionList = "ligase.unions";

bool ligase::isUnion(const StructType &Ty) {
  return Ty.hasName() && Ty.getName().starts_with(UnionPrefix);
}

void ligase::listUnionsForLinker(Module &M) {
  for (StructType *Ty : M.getIdentifiedStructTypes())
    if (isUnion(*Ty))
      M.getOrInsertNamedMetadata(UnionList)->addOperand(
          MDNode::get(M.getContext(), ConstantAsMetadata::get(PoisonValue::get(Ty))));
}

bool ligase::renameListedUnions(Module &M) {
  NamedMDNode *List = M.getNamedMetadata(UnionList);
  if (!List)
    return false;
  for (const MDNode *Entry : List->operands())
    if (auto *Ty = cast<StructType>(mdconst::extract<Constant>(Entry->getOperand(0))->getType());
        !isUnion(*Ty))
      Ty->setName((UnionPrefix + Ty->getName()).str());
  List->eraseFromParent();
  return true;
}
