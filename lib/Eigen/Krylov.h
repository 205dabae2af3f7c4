// The twin of an iterative solver. runtime/models/EigenKrylov.cpp says how it finds the solution's
// derivative.
#ifndef LIGASE_EIGEN_KRYLOV_H
#define LIGASE_EIGEN_KRYLOV_H

#include "Eigen/TwinBuilder.h"

namespace ligase::eigen {

/// It returns null if the function is not as Eigen 3.4 has it.
Function *buildKrylov(TwinBuilder &T);

} // namespace ligase::eigen

#endif
