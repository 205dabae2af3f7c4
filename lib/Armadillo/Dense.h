// The tests by which Armadillo finds a dense matrix diagonal, triangular, banded or symmetric.
//
// A test "hides" an entry if it holds, and the entry that the shortcut would not read may have a
// derivative. Most operations then take their general path. A function of a matrix has no such path
// with a derivative: it would meet repeated eigenvalues, or a Schur form. So a copy is made of its
// operand, from which a model gives the result its derivative.
//
// A test that the user calls is left as it is.
#ifndef LIGASE_ARMADILLO_DENSE_H
#define LIGASE_ARMADILLO_DENSE_H

#include "Armadillo/Symbols.h"

namespace ligase::armadillo {

void guardDenseMatrices(Module &M, const Symbols &Known);

} // namespace ligase::armadillo

#endif
