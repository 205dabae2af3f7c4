#include "Library/MisleadingBodies.h"
#include "Support/Names.h"

using namespace ligase;

/// The patterns also match these functions in other versions of Eigen.
static constexpr std::pair<EigenJob, StringLiteral> EigenJobs[] = {
    {EigenJob::Spectrum, "_ZN5Eigen22SelfAdjointEigenSolverI*E7compute[IE]*"},
    {EigenJob::TridiagonalSpectrum,
     "_ZN5Eigen22SelfAdjointEigenSolverI*E22computeFromTridiagonalE*"},
    {EigenJob::DirectSpectrum,
     "_ZN5Eigen8internal30direct_selfadjoint_eigenvaluesI*Li[23]ELb0EE3runE*"},
    {EigenJob::JacobiSvd,
     "_ZN5Eigen9JacobiSVDI*E7computeE*j _ZN5Eigen9JacobiSVDI*E12compute_impl*"},
    {EigenJob::DividedSvd, "_ZN5Eigen6BDCSVDI*E7computeE*j _ZN5Eigen6BDCSVDI*E12compute_impl* "
                           "_ZN5Eigen6BDCSVDI*E15computeSingValsE*"},
    {EigenJob::Hessenberg, "_ZN5Eigen23HessenbergDecompositionI*E8_computeE*"},
    {EigenJob::Tridiagonal, "_ZN5Eigen8internal26tridiagonalization_inplaceI*EvRT_RT0_"},
    {EigenJob::Schur, "_ZN5Eigen9RealSchurI*E7computeI* _ZN5Eigen12ComplexSchurI*E7computeI*"},
    {EigenJob::SchurOfHessenberg, "_ZN5Eigen9RealSchurI*E21computeFromHessenbergI* "
                                  "_ZN5Eigen12ComplexSchurI*E21computeFromHessenbergI*"},
    {EigenJob::GeneralSpectrum,
     "_ZN5Eigen11EigenSolverI*E7computeI* _ZN5Eigen18ComplexEigenSolverI*E7computeI*"},
    {EigenJob::PseudoVectors, "_ZNK5Eigen11EigenSolverI*E18pseudoEigenvectorsEv"},
    {EigenJob::Qz, "_ZN5Eigen6RealQZI*E7computeE*"},
    {EigenJob::GeneralisedSpectrum, "_ZN5Eigen22GeneralizedEigenSolverI*E7computeE*"},
    {EigenJob::GeneralisedParts, "_ZNK5Eigen22GeneralizedEigenSolverI*E6alphasEv "
                                 "_ZNK5Eigen22GeneralizedEigenSolverI*E5betasEv"},
    {EigenJob::ReflectsAdjoint,
     "_ZN5Eigen8internal32householder_qr_inplace_unblockedI* "
     "_ZN5Eigen19ColPivHouseholderQRI*E14computeInPlaceEv "
     "_ZN5Eigen20FullPivHouseholderQRI*E14computeInPlaceEv "
     "_ZNK5Eigen20FullPivHouseholderQRI*E11_solve_implI* "
     "_ZNK5Eigen31CompleteOrthogonalDecompositionI*E22applyZOnTheLeftInPlaceI*"},
    {EigenJob::Reflects,
     "_ZNK5Eigen20FullPivHouseholderQRI*E22_solve_impl_transposedI* "
     "_ZNK5Eigen8internal37FullPivHouseholderQRMatrixQReturnTypeI*E6evalToI* "
     "_ZN5Eigen31CompleteOrthogonalDecompositionI*E14computeInPlaceEv "
     "_ZNK5Eigen31CompleteOrthogonalDecompositionI*E29applyZAdjointOnTheLeftInPlaceI*"},
    {EigenJob::ReflectsInSequence, "_ZNK5Eigen19HouseholderSequenceI*E6evalToI* "
                                   "_ZNK5Eigen19HouseholderSequenceI*E18applyThisOnTheLeftI* "
                                   "_ZNK5Eigen19HouseholderSequenceI*E19applyThisOnTheRightI*"},
    {EigenJob::ReflectsInBlock, "_ZN5Eigen8internal35apply_block_householder_on_the_leftI*"},
    {EigenJob::ReflectsOnce, "_ZN5Eigen10MatrixBaseI*E25applyHouseholderOnTheLeftI* "
                             "_ZN5Eigen10MatrixBaseI*E26applyHouseholderOnTheRightI*"},
    {EigenJob::MakesReflector, "_ZN5Eigen10MatrixBaseI*E22makeHouseholderInPlaceE* "
                               "_ZNK5Eigen10MatrixBaseI*E15makeHouseholderI*"},
    {EigenJob::Givens, "_ZN5Eigen14JacobiRotationI*E10makeGivensE*true_typeE "
                       "_ZN5Eigen14JacobiRotationI*E10makeGivensE*false_typeE"},
    {EigenJob::Jacobi, "_ZN5Eigen14JacobiRotationI*E10makeJacobiE*"},
    {EigenJob::VectorSolve, "_ZN5Eigen8internal23triangular_solve_vectorI*E3runE*"},
    {EigenJob::MatrixSolve, "_ZN5Eigen8internal23triangular_solve_matrixI*E3runE*"},
    {EigenJob::Product, "_ZN5Eigen8internal29general_matrix_matrix_productI*E3runE*"},
    {EigenJob::Cholesky, "_ZN5Eigen8internal11llt_inplaceI*Li1EE7blockedI*"},
    // A transposed solve is not listed: it runs on a copy of the base class alone.
    {EigenJob::SvdSolve, "_ZNK5Eigen7SVDBaseI*E11_solve_implI*"},
    {EigenJob::MatrixRoot, "_ZN5Eigen8internal19matrix_sqrt_computeI*E3runI*"},
    {EigenJob::MatrixFunction, "_ZN5Eigen8internal23matrix_function_computeI*E3runI*"},
    {EigenJob::MatrixPower, "_ZN5Eigen11MatrixPowerI*E7computeI*"},
    {EigenJob::Elimination, "_ZN5Eigen8internal12ldlt_inplaceILi1EE9unblockedI* "
                            "_ZN5Eigen8internal15partial_lu_implI*E12unblocked_luE* "
                            "_ZN5Eigen9FullPivLUI*E14computeInPlaceEv"},
    {EigenJob::Direction,
     "_ZNK5Eigen10MatrixBaseI*E10normalizedEv _ZN5Eigen10MatrixBaseI*E9normalizeEv "
     "_ZNK5Eigen10MatrixBaseI*E16stableNormalizedEv _ZN5Eigen10MatrixBaseI*E15stableNormalizeEv"},
    {EigenJob::AxisOfRotation, "_ZN5Eigen9AngleAxisI?EaSI*14QuaternionBaseIT_EE"},
    {EigenJob::Hypot, "_ZN5Eigen8internal19positive_real_hypotI*"},
    {EigenJob::Slerp, "_ZNK5Eigen14QuaternionBaseI*E5slerpI*"},
    {EigenJob::ComplexRoots, "_ZN5Eigen8internal13psqrt_complexI*"},
    {EigenJob::Pruning,
     "_ZN5Eigen8internal15unary_evaluatorINS_10SparseViewI*18incrementToNonZeroEv "
     "_ZNK5Eigen12SparseMatrixI*E21default_prunning_funcclE* "
     "_ZN5Eigen8internal17CompressedStorageI*E5pruneE*"},
    {EigenJob::SparseQr, "_ZN5Eigen8SparseQRI*E9factorizeE*"},
    {EigenJob::SparseReflections, "_ZNK5Eigen17SparseQR_QProductI*E6evalToI*"},
    {EigenJob::Krylov, "_ZN5Eigen8internal18conjugate_gradientI* _ZN5Eigen8internal8bicgstabI* "
                       "_ZN5Eigen8internal31least_square_conjugate_gradientI* "
                       "_ZN5Eigen8internal6minresI*"}};

EigenJob ligase::eigenJobOf(const Function &F) {
  // A copy that LLVM has made does the same job. Ligase's own copies have other suffixes.
  const auto [Name, Suffix] = F.getName().split('.');
  if (!F.isDeclaration() && (Name.starts_with("_ZN5Eigen") || Name.starts_with("_ZNK5Eigen")) &&
      (Suffix.empty() || matchesAny("specialized.* llvm.*", Suffix)))
    for (const auto &[Job, Patterns] : EigenJobs)
      if (matchesAny(Patterns, Name))
        return Job;
  return EigenJob::None;
}

StringRef ligase::whyBodyMisleads(const Function &F) {
  const EigenJob Job = F.hasFnAttribute(FaithfulAttribute) ? EigenJob::None : eigenJobOf(F);
  return Job == EigenJob::None || Job >= EigenJob::ReflectsOnce
             ? ""
             : "skips steps at special values, and its rule needs Eigen 3.4, dense matrices of "
               "float or double, and -fpass-plugin when the file is compiled";
}
