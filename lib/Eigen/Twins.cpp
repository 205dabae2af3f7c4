#include "Eigen/Twins.h"
#include "Eigen/Functions.h"
#include "Eigen/Guards.h"
#include "Eigen/Kernels.h"
#include "Eigen/Krylov.h"
#include "Eigen/Reflectors.h"
#include "Eigen/Schur.h"
#include "Eigen/Singular.h"
#include "Eigen/Spectra.h"
#include "Prepare/Form.h"
#include "Request/Protect.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ligase;
using namespace ligase::eigen;

/// The twin, the original if that needs none, or null.
static Function *buildTwin(TwinBuilder &T, EigenJob Job, bool MayBeForeign) {
  if (Job >= EigenJob::ReflectsAdjoint && Job <= EigenJob::MakesReflector)
    return buildReflections(T, Job, MayBeForeign);
  if (Job == EigenJob::Hessenberg || Job == EigenJob::Tridiagonal)
    return buildReduction(T);
  // No routine takes `long double`.
  if (T.Entry.Letter == 'e')
    return nullptr;
  switch (Job) {
  case EigenJob::Spectrum:
  case EigenJob::TridiagonalSpectrum:
    return buildSpectrum(T, Job == EigenJob::TridiagonalSpectrum);
  case EigenJob::DirectSpectrum:
    return buildDirectSpectrum(T);
  case EigenJob::JacobiSvd:
    return buildJacobiSvd(T);
  case EigenJob::DividedSvd:
    return buildDividedSvd(T);
  case EigenJob::Schur:
  case EigenJob::GeneralSpectrum:
    return buildSchur(T, Job == EigenJob::GeneralSpectrum);
  case EigenJob::SchurOfHessenberg:
    return buildSchurOfHessenberg(T);
  case EigenJob::PseudoVectors:
    return buildPseudoVectors(T);
  case EigenJob::Qz:
  case EigenJob::GeneralisedSpectrum:
    return buildQz(T, Job == EigenJob::GeneralisedSpectrum);
  case EigenJob::GeneralisedParts:
    return buildGeneralisedParts(T);
  case EigenJob::MatrixRoot:
  case EigenJob::MatrixFunction:
  case EigenJob::MatrixPower:
    return buildMatrixFunction(T, Job);
  case EigenJob::VectorSolve:
    return buildVectorSolve(T);
  case EigenJob::MatrixSolve:
    return buildMatrixSolve(T);
  case EigenJob::Product:
    return buildProduct(T);
  case EigenJob::Cholesky:
    return buildCholesky(T);
  case EigenJob::SvdSolve:
    return buildSvdSolve(T);
  case EigenJob::Krylov:
    return buildKrylov(T);
  default:
    return buildGuarded(T, Job);
  }
}

/// The type of the entries. It is most often the first thing that the function's class names.
static std::optional<Scalar> entryOf(Function &F) {
  const Signature Its(F);
  const auto Parameter = [](const Signature &Of, size_t Position) {
    return Position < Of.Parameters.size() ? Of.Parameters[Position] : Spelling();
  };
  Spelling Type = Its.Owner.arguments().empty() ? Parameter(Its, 0) : Its.Owner;
  switch (eigenJobOf(F)) {
  case EigenJob::Product:
    Type = Its.Owner.argument(1);
    break;
  case EigenJob::Elimination:
    Type = Its.Parameters.empty() ? Its.Owner : Parameter(Its, 0);
    break;
  case EigenJob::Krylov:
    Type = Parameter(Its, 1);
    break;
  case EigenJob::ComplexRoots:
    Type = Spelling(StringRef(Type.Text).ends_with("cf")   ? "float"
                    : StringRef(Type.Text).ends_with("cd") ? "double"
                                                           : "");
    break;
  case EigenJob::Pruning:
    for (const CallBase *Test : callsOf(F, "isMuchSmallerThan"))
      Type = Parameter(Signature(*Test->getCalledFunction()), 0);
    break;
  default:
    break;
  }
  return Scalar::of(Type, F.getContext());
}

void eigen::addTwins(Module &M) {
  auto Candidates = filter_to_vector(make_pointer_range(M), [](const Function *F) {
    return eigenJobOf(*F) != EigenJob::None && !F->hasMetadata(TwinMetadata) &&
           !F->hasFnAttribute(FaithfulAttribute);
  });
  if (Candidates.empty())
    return;
  // The twin of a solve depends on that of its decomposition.
  std::partition(Candidates.begin(), Candidates.end(),
                 [](const Function *F) { return eigenJobOf(*F) != EigenJob::SvdSolve; });
  DenseReader Reader(M);
  const bool MayBeForeign = hasForeignReflectors(M);
  for (Function *F : Candidates) {
    const std::optional<Scalar> Entry = entryOf(*F);
    if (!Entry)
      continue;
    TwinBuilder T(*F, *Entry, Reader);
    // With `EIGEN_USE_BLAS` or `EIGEN_USE_LAPACKE` a function may hand its work to a routine.
    Function *Twin =
        any_of(instructions(*F), isRoutineCall) ? F : buildTwin(T, eigenJobOf(*F), MayBeForeign);
    if (Twin == F)
      F->addFnAttr(FaithfulAttribute);
    if (!Twin || Twin == F) {
      T.discard();
      continue;
    }
    keep(*Twin);
    F->setMetadata(TwinMetadata, MDNode::get(M.getContext(), ValueAsMetadata::get(Twin)));
  }
  // Twins hold copies of other candidates, which must not be protected.
  for (Function *F : Candidates)
    if (F->hasMetadata(TwinMetadata))
      protect(*F);
}

bool eigen::removeTwins(Module &M, FunctionAnalysisManager &Analyses) {
  const auto IsOurs = [](const Constant *C) {
    return isa<Function>(C) && cast<Function>(C)->hasFnAttribute(TwinAttribute);
  };
  const SmallVector<Function *> Ours = filter_to_vector(make_pointer_range(M), IsOurs);
  if (Ours.empty())
    return false;
  removeFromUsedLists(M, IsOurs);
  for (Function &F : M)
    F.eraseMetadata(M.getContext().getMDKindID(TwinMetadata));
  for (Function *F : Ours)
    F->removeDeadConstantUsers();
  eraseUnused(Ours, Analyses);
  return true;
}
