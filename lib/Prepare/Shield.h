// Protects requests from the simplifier, which runs before they are answered.
//
// The simplifier keeps values but not derivatives: under `x == 1` it puts 1 in the
// place of `x`. So the operands of equality tests pass through a fence until then.
#ifndef LIGASE_PREPARE_SHIELD_H
#define LIGASE_PREPARE_SHIELD_H

#include "Support/LLVM.h"

namespace ligase {

void addShields(Module &M);
/// Returns whether there were any.
bool removeShields(Module &M);

} // namespace ligase

#endif
