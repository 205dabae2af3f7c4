// The twins of Eigen's Hermitian eigensolver. Each copies its input, lets Eigen compute without
// derivatives, and has runtime/models/EigenSpectra.cpp supply those.
//
// Each returns null if the function is not as Eigen 3.4 has it.
#ifndef LIGASE_EIGEN_SPECTRA_H
#define LIGASE_EIGEN_SPECTRA_H

#include "Eigen/TwinBuilder.h"

namespace ligase::eigen {

Function *buildSpectrum(TwinBuilder &T, bool IsTridiagonal);
Function *buildDirectSpectrum(TwinBuilder &T);

} // namespace ligase::eigen

#endif
