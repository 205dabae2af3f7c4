// Settles Armadillo's tests of whether a norm is 0.
#ifndef LIGASE_ARMADILLO_NORMS_H
#define LIGASE_ARMADILLO_NORMS_H

#include "Armadillo/Symbols.h"

namespace ligase::armadillo {

/// Changes `F` only if it computes a norm, or divides by one. `Dense` is the layout of `Mat`.
void guardNorms(Function &F, const Symbols &Known, const std::optional<MatrixLayout> &Dense);

} // namespace ligase::armadillo

#endif
