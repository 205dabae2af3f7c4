// Proves that the general side of a decision gives what the special side does, wherever the tests
// hold. The function is then the general side's everywhere, and so is its derivative.
//
// To find the two equal at run time would not do. `kind == 0 ? x * x : sin(x)` has equal sides at
// x = 0, and if `kind` only looks active, the derivative is still the first's.
#ifndef LIGASE_SHORTCUTS_PROOFS_H
#define LIGASE_SHORTCUTS_PROOFS_H

#include "Shortcuts/Decisions.h"
#include "Shortcuts/Sides.h"

namespace ligase {

/// What a proof has found out about the general side of a branch.
struct SideProof {
  /// The edges that it may take. Nothing is known of what the others lead to.
  DenseSet<std::pair<const BasicBlock *, const BasicBlock *>> Edges;
  /// The stores that write where the special side does. The others change no value.
  SmallPtrSet<const StoreInst *, 4> Shared;
};

/// For a decision of a select.
bool proveOperandsEqual(const Decision &Select, FunctionAnalysisManager &Analyses);

std::optional<SideProof> proveSidesEqual(const Decision &Branch, const SideCopies &Sides,
                                         FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif
