// Eigen's decompositions skip steps at special values, so their code does not have their derivative
// there. Each gets a *twin*: a function with the same arguments and results, which a request
// differentiates in its place. Nothing else calls a twin.
#ifndef LIGASE_EIGEN_TWINS_H
#define LIGASE_EIGEN_TWINS_H

#include "Support/LLVM.h"

namespace ligase::eigen {

/// It needs the functions as the front end emits them, and keeps those that get a twin from being
/// inlined until `releaseProtected`.
void addTwins(Module &M);

/// Returns whether there were any.
bool removeTwins(Module &M, FunctionAnalysisManager &Analyses);

} // namespace ligase::eigen

#endif
