#include "Julia/Description.h"

using namespace ligase;
using namespace ligase::julia;

/// Operand `I` of `Node` as a `T`, or null.
template <class T> static T *operandOf(const MDNode *Node, unsigned I) {
  if (!Node || I >= Node->getNumOperands())
    return nullptr;
  if constexpr (std::is_base_of_v<Constant, T>)
    return mdconst::dyn_extract_or_null<T>(Node->getOperand(I));
  else
    return dyn_cast_or_null<T>(Node->getOperand(I).get());
}

Expected<Description> Description::takeFrom(Module &M) {
  NamedMDNode *Named = M.getNamedMetadata(DescriptionMetadata);
  const MDNode *All = Named->getNumOperands() == 1 ? Named->getOperand(0) : nullptr;
  Named->eraseFromParent();
  const auto Malformed = [] {
    return createStringError(inconvertibleErrorCode(),
                             "the metadata 'ligase.julia' is malformed; use the Julia package and "
                             "the plugin of one version");
  };
  auto *Root = operandOf<Function>(All, 0);
  const auto *Checks = operandOf<ConstantInt>(All, 1);
  const auto *Prelude = operandOf<MDString>(All, 2);
  const auto *Symbols = operandOf<MDNode>(All, 3);
  const auto *IsOpen = operandOf<ConstantInt>(All, 4), *CastsBits = operandOf<ConstantInt>(All, 5);
  if (!Root || !Checks || Checks->getValue().ugt(unsigned(CheckedAccesses::All)) || !Prelude ||
      !Symbols || !IsOpen || !CastsBits)
    return Malformed();

  Description Result;
  Result.Root = Root;
  Result.Checks = CheckedAccesses(Checks->getZExtValue());
  Result.IsOpen = IsOpen->isOne();
  Result.CastsBits = CastsBits->isOne();
  Result.Prelude = Prelude->getString();
  for (const unsigned I : seq(Symbols->getNumOperands())) {
    const auto *Entry = operandOf<MDNode>(Symbols, I);
    const auto *Library = operandOf<MDString>(Entry, 0), *Symbol = operandOf<MDString>(Entry, 1);
    const auto *IsLinearAlgebra = operandOf<ConstantInt>(Entry, 2);
    if (!Library || !Symbol || !IsLinearAlgebra)
      return Malformed();
    Result.Symbols[{Library->getString(), Symbol->getString()}] = IsLinearAlgebra->isOne();
  }
  return Result;
}
