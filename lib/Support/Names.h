// The names of library functions, and lists of them as the tables write them.
#ifndef LIGASE_SUPPORT_NAMES_H
#define LIGASE_SUPPORT_NAMES_H

#include "Support/LLVM.h"

namespace ligase {

/// The first of `Patterns` that matches `Name`, or an empty string. They are globs, with spaces
/// between them.
StringRef findMatch(StringRef Patterns, StringRef Name);

inline bool matchesAny(StringRef Patterns, StringRef Name) {
  return !findMatch(Patterns, Name).empty();
}

bool isConstructorOrDestructor(StringRef MangledName);

} // namespace ligase

#endif
