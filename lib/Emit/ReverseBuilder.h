// Builds the reverse sweep of one function, block by block.
//
// From the adjoint of each block, control goes to that of the block which ran before. It passes
// over regions and loops that have no adjoint, so that their branches are never taped.
#ifndef LIGASE_EMIT_REVERSEBUILDER_H
#define LIGASE_EMIT_REVERSEBUILDER_H

#include "Emit/ForwardSweep.h"

namespace ligase {

/// `S` is built but not finished. The plan of its tape is printed to `Plans`, unless that is null.
void buildReverseSweep(ForwardSweep &S, raw_ostream *Plans);

} // namespace ligase

#endif
