// The twins of Eigen's Schur and QZ decompositions, and of the eigensolvers that are built on them.
// runtime/models/EigenSchur.cpp and EigenPencils.cpp supply their derivatives.
//
// Each returns null if the function is not as Eigen 3.4 has it.
#ifndef LIGASE_EIGEN_SCHUR_H
#define LIGASE_EIGEN_SCHUR_H

#include "Eigen/TwinBuilder.h"

namespace ligase::eigen {

/// For `compute` of the decomposition, or of its solver.
Function *buildSchur(TwinBuilder &T, bool IsSolver);
Function *buildQz(TwinBuilder &T, bool IsSolver);
Function *buildSchurOfHessenberg(TwinBuilder &T);

/// For the accessors that show a scale which has no derivative where eigenvalues repeat.
Function *buildPseudoVectors(TwinBuilder &T);
Function *buildGeneralisedParts(TwinBuilder &T);

} // namespace ligase::eigen

#endif
