// The functions of libraries whose code has another derivative than the function that it computes.
// A twin is differentiated in the place of each. One that has none is treated as if it had no body,
// and so is refused where it meets active data.
#ifndef LIGASE_LIBRARY_MISLEADINGBODIES_H
#define LIGASE_LIBRARY_MISLEADINGBODIES_H

#include "Support/LLVM.h"

namespace ligase {

/// Names a function's twin, which computes the same values and has the right derivative.
constexpr StringLiteral TwinMetadata = "ligase.twin";
/// The function's body has been found not to mislead, whatever its name.
constexpr StringLiteral FaithfulAttribute = "ligase-faithful";

/// What one of Eigen's functions does, if it may need a twin.
enum class EigenJob : uint8_t {
  None,
  Spectrum,
  TridiagonalSpectrum,
  DirectSpectrum,
  JacobiSvd,
  DividedSvd,
  Hessenberg,
  Tridiagonal,
  Schur,
  SchurOfHessenberg,
  GeneralSpectrum,
  PseudoVectors,
  Qz,
  GeneralisedSpectrum,
  GeneralisedParts,
  /// It makes or applies reflectors as factors of Q^H, as those of Q, or as a flag says.
  ReflectsAdjoint,
  Reflects,
  ReflectsInSequence,
  ReflectsInBlock,
  // The code of the others serves where they have no twin.
  ReflectsOnce,
  MakesReflector,
  Givens,
  Jacobi,
  VectorSolve,
  MatrixSolve,
  Product,
  Cholesky,
  SvdSolve,
  MatrixRoot,
  MatrixFunction,
  MatrixPower,
  Elimination,
  Direction,
  AxisOfRotation,
  Slerp,
  Hypot,
  ComplexRoots,
  Pruning,
  SparseQr,
  SparseReflections,
  Krylov,
};

/// Whether it makes or applies one reflector or rotation.
inline bool isStep(EigenJob Job) {
  return Job >= EigenJob::ReflectsOnce && Job <= EigenJob::Jacobi;
}

EigenJob eigenJobOf(const Function &F);

/// The cause, to follow the name of `F`. It is empty for any other function.
StringRef whyBodyMisleads(const Function &F);

} // namespace ligase

#endif
