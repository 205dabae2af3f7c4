// Makes a second derivative through the kink of a norm right or NaN.
//
// The slope of a norm at 0 counts as 0, so the chain rule would give a second derivative that is
// finite and wrong. In a request that is differentiated again, a square of a norm is therefore made
// smooth (Squares.h). Every other use passes through a `KinkMark::Use`, along with a witness that
// moves whenever the norm leaves its kink (Witnesses.h). The mark changes no value and no first
// derivative. Its second derivative is NaN in the directions that move the witness.
//
// A witness follows its value through the choices that may drop it, such as a maximum, so that only
// a kink that is chosen counts.
#ifndef LIGASE_PREPARE_KINKS_H
#define LIGASE_PREPARE_KINKS_H

#include "Support/LLVM.h"

namespace ligase {

void markKinks(Function &F);

} // namespace ligase

#endif
