// Calls whose targets the host differentiates apart, while the request is running.
//
// Such a target is a *part*. It runs in its caller's context, and so shares that one's tape and
// windows. The program calls
//
//   __ligase_host_dispatch(operand, world)
//
// Only the host knows what `operand` holds, except that its first word is 0. With a null operand
// the call does nothing, and only marks where other parts may have run. `world` is a null pointer
// of unknown origin, which stands for all the memory that parts have in common.
//
// A sweep makes the same call, with a *ticket* around the operand. An outer derivative puts one of
// its own around that, so the tickets tell the host which derivative of the target to run. The host
// makes that by a request with the marker `ligase_part` and the ticket.
//
// A request that has such a call is *open*. All that it does not keep to itself has a shadow and is
// active, since no analysis sees what the other parts do. For the same reason the host must give
// type hints wherever a part writes to such memory.
#ifndef LIGASE_LIBRARY_PARTS_H
#define LIGASE_LIBRARY_PARTS_H

#include "Support/LLVM.h"

namespace ligase {

/// The words of a ticket, as julia/src/host.c has them too.
enum class TicketWord : uint8_t {
  Job,
  Operand,
  Width,
  Context,
  /// The part's forward sweep fills in its frame, and the host what runs its reverse sweep.
  Frame,
  Code,
  /// The outermost ticket has the table of runtime/tape/Parts.cpp.
  Questions,
  /// The operand's shadow in each lane.
  Shadows,
};

enum class TicketJob : uint8_t { Tangent = 1, Forward, Reverse };

inline Value *wordOf(IRBuilderBase &B, Value *Ticket, TicketWord Word) {
  return B.CreateConstInBoundsGEP1_64(B.getPtrTy(), Ticket, unsigned(Word));
}

inline bool callsPart(const CallBase &Call) {
  return calleeName(Call) == "__ligase_host_dispatch" && Call.getType()->isVoidTy() &&
         Call.arg_size() == 2 &&
         all_of(Call.args(), [](const Value *V) { return V->getType()->isPointerTy(); });
}

} // namespace ligase

#endif
