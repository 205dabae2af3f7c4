// Cuts a huge derivative into functions of a moderate size.
//
// Much of LLVM's optimiser and back end takes time quadratic in the size of a block or a function,
// and a derivative is several times as long as its primal. Only code without loops and stack slots
// is moved, since that is what loses next to nothing behind a call.
#ifndef LIGASE_PLUGIN_PIECES_H
#define LIGASE_PLUGIN_PIECES_H

#include "Support/LLVM.h"

namespace ligase {

/// Returns the new functions, which `F` now calls. There are none unless it is huge.
SmallVector<Function *> cutIntoPieces(Function &F, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif
