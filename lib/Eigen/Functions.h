// The twins of the functions of a matrix in Eigen's module MatrixFunctions. Each copies its input,
// lets Eigen compute without derivatives, and has runtime/models/EigenFunctions.cpp supply those.
#ifndef LIGASE_EIGEN_FUNCTIONS_H
#define LIGASE_EIGEN_FUNCTIONS_H

#include "Eigen/TwinBuilder.h"
#include "Library/MisleadingBodies.h"

namespace ligase::eigen {

/// It returns null if it cannot read an operand. Eigen's code then has the derivative that the
/// twin of its Schur form gives it.
Function *buildMatrixFunction(TwinBuilder &T, EigenJob Job);

} // namespace ligase::eigen

#endif
