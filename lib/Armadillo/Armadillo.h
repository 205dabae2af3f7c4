// Keeps Armadillo's shortcuts from hiding an entry that has a derivative.
//
// Armadillo looks at a dense matrix's values to choose an algorithm, and drops the zeros of a
// sparse one. Its functions are recognised by name, and get calls of modelled functions at those
// places. In the plain program these change nothing, and they are inlined once requests are
// answered. In a request they are the models of runtime/models/Armadillo.cpp.
#ifndef LIGASE_ARMADILLO_ARMADILLO_H
#define LIGASE_ARMADILLO_ARMADILLO_H

#include "Support/LLVM.h"

namespace ligase {

/// It must run before anything is inlined, and before comparisons are shielded.
void guardArmadillo(Module &M);

/// Whether a function of this name may allocate, fill or copy a dense matrix. Unless it is inlined,
/// the analyses take all matrices for one, and a constant matrix loses its shortcuts.
bool managesArmadillosMemory(StringRef Symbol);

} // namespace ligase

#endif
