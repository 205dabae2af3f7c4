// Guards the calls into Julia's runtime, dynamic dispatch among them.
//
// They have no bodies and can reach any global, so all would be refused. Instead each is declared
// inactive, and unless it is known to be harmless, it gets a guard:
//
//   doubts = inspect(objects...)                    what can the call reach, this time?
//   if doubts has k:       assume_constant(objects[k])
//   if doubts has OUTSIDE: assume_constant(memory from outside the request)
//   if doubts has ALIAS:   throw
//   result = the call
//   review(result)
//
// `assume_constant` has no body either, so it becomes a trap if its argument may be active.
// `inspect` and `review` are in julia/src/monitor.jl. A `half` is likewise assumed constant where
// it is stored or taken for bits.
#ifndef LIGASE_JULIA_GUARDS_H
#define LIGASE_JULIA_GUARDS_H

#include "Julia/ForeignCalls.h"

namespace ligase::julia {

/// Guards the calls that can take part in a return from `Root`, and says what may be assumed of
/// each function without a body. It tells objects from other pointers by their address space.
void guardCalls(Function &Root, const ForeignFunctions &Foreign);

} // namespace ligase::julia

#endif
