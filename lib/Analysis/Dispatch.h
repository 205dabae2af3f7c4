// The tests that an indirect call has become.
#ifndef LIGASE_ANALYSIS_DISPATCH_H
#define LIGASE_ANALYSIS_DISPATCH_H

#include "Support/LLVM.h"

namespace ligase {

/// `if (Called == Target) Target(...)`
struct Dispatch {
  Value *Called;
  const Function *Target;
  /// If `Called` is `table(Object)[Slot]`, as for a virtual call. The slot is counted in bytes.
  const Value *Object = nullptr;
  int64_t Slot = 0;

  /// The test that guards `Call`, if one does.
  static std::optional<Dispatch> of(const CallBase &Call);
};

} // namespace ligase

#endif
