// The twins of Eigen's functions that test for a zero before they divide by it or work with it.
// Each is Eigen's code with that test made of constants. Where the test holds, a model of
// runtime/models/EigenGuards.cpp gives the results the derivatives that they have, or takes away
// those that they have not.
#ifndef LIGASE_EIGEN_GUARDS_H
#define LIGASE_EIGEN_GUARDS_H

#include "Eigen/TwinBuilder.h"
#include "Library/MisleadingBodies.h"

namespace ligase::eigen {

/// It returns null if the function is not as Eigen 3.4 has it.
Function *buildGuarded(TwinBuilder &T, EigenJob Job);

} // namespace ligase::eigen

#endif
