// The twins of Eigen's kernels that do what a routine of BLAS or LAPACK does. Each calls a function
// that has that routine's arguments and its rule, and whose body is the kernel.
//
// Each returns null if the kernel fits no such routine, as one that only calls another does not.
#ifndef LIGASE_EIGEN_KERNELS_H
#define LIGASE_EIGEN_KERNELS_H

#include "Eigen/TwinBuilder.h"

namespace ligase::eigen {

Function *buildVectorSolve(TwinBuilder &T);
Function *buildMatrixSolve(TwinBuilder &T);
Function *buildProduct(TwinBuilder &T);
Function *buildCholesky(TwinBuilder &T);

} // namespace ligase::eigen

#endif
