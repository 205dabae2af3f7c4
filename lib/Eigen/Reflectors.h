// The twins of the functions that make and apply the reflectors of Eigen's QR decompositions. They
// are Eigen's code, but hand a reflector that it would skip to runtime/models/EigenReflectors.cpp.
//
// Each returns null if it cannot read an operand, and the original if that needs no twin.
#ifndef LIGASE_EIGEN_REFLECTORS_H
#define LIGASE_EIGEN_REFLECTORS_H

#include "Eigen/TwinBuilder.h"
#include "Library/MisleadingBodies.h"

namespace ligase::eigen {

/// Whether the reflectors of a `HouseholderSequence` may come from elsewhere than Eigen's
/// decompositions: from the user, or from LAPACK. A zero one may then mean something else.
bool hasForeignReflectors(const Module &M);

/// For the jobs from `ReflectsAdjoint` to `MakesReflector`.
Function *buildReflections(TwinBuilder &T, EigenJob Job, bool MayBeForeign);

/// For the reductions to Hessenberg's and to tridiagonal form.
Function *buildReduction(TwinBuilder &T);
/// Emits the body of that twin, and returns whether it could. The reflector of a column of zeros
/// has no derivative, unless such `AreHeld`.
bool createReduction(TwinBuilder &T, IRBuilderBase &B, Function &Reduce, ArrayRef<Value *> Operands,
                     bool AreHeld);

} // namespace ligase::eigen

#endif
