// Has a tangent rule find zeros in the shadow of a constant pointer.
//
// Such a shadow equals its primal, and what lies behind it has no known extent or type, so it
// cannot be copied. Instead the rule is: in its copy, each use of a shadow tests for that case.
//
//   a load of floats                      gives zeros
//   a load of an integer or a pointer     reads the primal, and the pointer is treated likewise
//   a comparison with the primal          holds, so a rule that makes this test keeps working
//   a store, or any use that is opaque    goes to memory full of zeros, from
//   runtime/shadows/Zeros.cpp
#ifndef LIGASE_HANDLERS_CUSTOMRULES_ZEROSHADOWS_H
#define LIGASE_HANDLERS_CUSTOMRULES_ZEROSHADOWS_H

#include "Emit/DerivativeSet.h"

namespace ligase {

/// A function with the parameters of `Rule`, which is `Rule` itself if that needs no change.
Function &withZeroShadows(DerivativeSet &Derivatives, Function &Rule);

} // namespace ligase

#endif
