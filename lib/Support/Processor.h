// The processor that a new function is compiled for.
#ifndef LIGASE_SUPPORT_PROCESSOR_H
#define LIGASE_SUPPORT_PROCESSOR_H

#include "Support/LLVM.h"

namespace ligase {

/// Without its caller's vector registers, a function would take wide arguments another way.
inline void inheritProcessor(Function &Callee, const Function &Caller) {
  for (const char *Name : {"target-cpu", "target-features"})
    if (Caller.hasFnAttribute(Name))
      Callee.addFnAttr(Caller.getFnAttribute(Name));
}

} // namespace ligase

#endif
