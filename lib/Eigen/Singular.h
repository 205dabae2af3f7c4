// The twins of Eigen's singular value decompositions. Each copies its input, lets Eigen compute
// without derivatives, and has runtime/models/EigenSpectra.cpp supply those.
//
// The vectors of a repeated value have no derivative, but a solution has. So a decomposition also
// leaves its input in scratch space of its own, where the twin of `solve` finds it.
//
// Each returns null if the function is not as Eigen 3.4 has it.
#ifndef LIGASE_EIGEN_SINGULAR_H
#define LIGASE_EIGEN_SINGULAR_H

#include "Eigen/TwinBuilder.h"

namespace ligase::eigen {

Function *buildJacobiSvd(TwinBuilder &T);
Function *buildDividedSvd(TwinBuilder &T);
/// It needs the decomposition to have its twin already.
Function *buildSvdSolve(TwinBuilder &T);

} // namespace ligase::eigen

#endif
