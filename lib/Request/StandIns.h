// The entry points that are not requests, as plain code.
#ifndef LIGASE_REQUEST_STANDINS_H
#define LIGASE_REQUEST_STANDINS_H

#include "Library/RuntimeLinker.h"

#include "llvm/Support/Error.h"

namespace ligase {

/// A call that means something to the engine becomes one of a function that does its plain work,
/// and whose mark says the rest. So it links whether or not a request ever reaches it. `Refuse`
/// is given the malformed ones. Returns whether there were any.
bool createStandIns(Module &M, function_ref<void(CallBase &, Error)> Refuse);

/// Keeps the simplifier from passing a stored value straight to a load, derivative and all.
void hideStoresToInactiveGlobals(Module &M);

/// Turns the entry points by which programs call the runtime into such calls. Those that have
/// derivatives remain if the linker is yet to answer requests.
bool defineRuntimeCalls(Module &M, RuntimeLinker &Runtime, bool IsForLinker);

} // namespace ligase

#endif
