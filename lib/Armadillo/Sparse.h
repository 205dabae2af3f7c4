// The tests by which Armadillo keeps zeros out of a sparse matrix.
//
// In a request, a zero that may have a derivative passes them like any other number, and is stored.
// That changes no entry's value. It does change which entries are stored, so wherever the program
// can see that, it is given the plain count, or is stopped if the matrix holds such a zero.
#ifndef LIGASE_ARMADILLO_SPARSE_H
#define LIGASE_ARMADILLO_SPARSE_H

#include "Armadillo/Symbols.h"

namespace ligase::armadillo {

void guardSparseMatrices(Module &M, const Symbols &Known);

} // namespace ligase::armadillo

#endif
