// Registrations and annotations: what users say of their own functions and globals.
#ifndef LIGASE_REQUEST_REGISTRATIONS_H
#define LIGASE_REQUEST_REGISTRATIONS_H

#include "Support/LLVM.h"

namespace ligase {

/// Turns them into the marks of Library/Marks.h, and protects what is marked. The registrations
/// stay, since a linker drops the marks of a declaration. Returns whether there were any.
bool applyRegistrations(Module &M);

} // namespace ligase

#endif
