// Functions that do one thing in the plain program, which is their body, and another in a request,
// which is a model of the runtime's.
#ifndef LIGASE_LIBRARY_MODELLED_H
#define LIGASE_LIBRARY_MODELLED_H

#include "Support/LLVM.h"

namespace ligase {

/// Its value is the name of the model.
constexpr StringLiteral ModelledAttribute = "ligase-modelled";

/// The name by which a model would be found for `F`. Empty if its body counts instead.
inline StringRef modelName(const Function &F) {
  return F.isDeclaration() ? F.getName() : F.getFnAttribute(ModelledAttribute).getValueAsString();
}

} // namespace ligase

#endif
