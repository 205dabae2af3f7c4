// Gives a rule of the user's the signatures of a derivative function.
#ifndef LIGASE_HANDLERS_CUSTOMRULES_ADAPTERS_H
#define LIGASE_HANDLERS_CUSTOMRULES_ADAPTERS_H

#include "Emit/DerivativeSet.h"

namespace ligase {

/// Builds the functions that `Of` is declared with as calls of its rule, so that the sweeps
/// treat it like any function. The frame holds the rule's tape.
void buildRuleAdapters(DerivativeSet &Derivatives, Function &Of);

} // namespace ligase

#endif
