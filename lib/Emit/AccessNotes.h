// Has a forward sweep tell the runtime which ranges it accesses, where that matters:
//
//   - before it uses a shadow that may lie in a window, so that the runtime maps that part, and
//     clears no more than that when the request ends;
//   - where `RouteInfo` cannot rule out that other accesses reach the same floats with another
//   shadow.
//
// Either is said once for a whole loop where that can be done.
#ifndef LIGASE_EMIT_ACCESSNOTES_H
#define LIGASE_EMIT_ACCESSNOTES_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// Notes the operands of a call, before anything else is emitted for it.
void noteCall(ForwardSweep &S, CallBase &Call);
/// Notes the loads and stores of a sweep that is built but not finished.
void noteAccesses(ForwardSweep &S);

/// A pointer into one block, its shadow in one lane, and the flags of `rt::Route`.
struct RouteOrigin {
  Value *Base, *Shadow, *Lane;
  unsigned Flags;
};

void noteRoute(DerivativeSet &Derivatives, IRBuilderBase &B, Value *Context,
               const RouteOrigin &Origin, Value *Begin, Value *End);

} // namespace ligase

#endif
