// A C++ function's name and the types of its parameters, as its source has them.
#ifndef LIGASE_SUPPORT_PROTOTYPE_H
#define LIGASE_SUPPORT_PROTOTYPE_H

#include "Support/LLVM.h"

namespace ligase {

struct Prototype {
  /// Nothing unless `Symbol` is the mangled name of a function.
  static std::optional<Prototype> of(StringRef Symbol);

  std::string Scope, Name;
  SmallVector<std::string, 4> Parameters;
};

/// Splits at the commas that are inside no brackets.
SmallVector<StringRef> splitList(StringRef List);

} // namespace ligase

#endif
