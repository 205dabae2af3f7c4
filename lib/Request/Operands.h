// What an operand of a request stands for, behind casts and stack slots.
#ifndef LIGASE_REQUEST_OPERANDS_H
#define LIGASE_REQUEST_OPERANDS_H

#include "Support/LLVM.h"

namespace ligase {

/// `V` with casts, and loads of variables that are set once, looked through.
Value *originOf(Value *V);

/// The name of the marker that `V` is, or nothing.
StringRef markerName(Value *V);

/// The position of the function among a request's operands.
inline unsigned targetPosition(const CallBase &Call) { return Call.hasStructRetAttr() ? 1 : 0; }

} // namespace ligase

#endif
