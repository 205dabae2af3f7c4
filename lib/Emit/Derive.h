// Builds the derivative of every function that takes part in a request.
#ifndef LIGASE_EMIT_DERIVE_H
#define LIGASE_EMIT_DERIVE_H

#include "Emit/DerivativeSet.h"

namespace ligase {

/// The plan of each tape is printed to `Plans`, unless that is null.
void buildDerivatives(DerivativeSet &Derivatives, raw_ostream *Plans);

} // namespace ligase

#endif
