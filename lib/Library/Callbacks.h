// What does the function do that a routine calls to select eigenvalues?
//
// Its answer is one of the library's choices, and has no derivative. But it is shown active values,
// and no rule follows them if it stores one. When unsure, the answer is further down the list.
#ifndef LIGASE_LIBRARY_CALLBACKS_H
#define LIGASE_LIBRARY_CALLBACKS_H

#include "Support/LLVM.h"

namespace ligase {

enum class CallbackEffect : uint8_t {
  None,
  ReadsGlobals,
  /// It may count or print, or the user has marked it inactive.
  PassesNoFloats,
  /// Some of its code is out of sight.
  Unseen,
  StoresFloats
};

/// `Pointer` is what the routine is given.
CallbackEffect effectOfCallback(const Value &Pointer);

} // namespace ligase

#endif
