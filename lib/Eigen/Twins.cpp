#include "Eigen/Twins.h"
#include "Eigen/Kernels.h"
#include "Eigen/Reflectors.h"
#include "Eigen/Singular.h"
#include "Eigen/Spectra.h"
#include "Prepare/Form.h"
#include "Request/Protect.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ligase;
using namespace ligase::eigen;

/// The twin, the original if that needs none, or null.
static Function *buildTwin(TwinBuilder &T, EigenJob Job, bool MayBeForeign) {
  if (Job >= EigenJob::ReflectsAdjoint && Job <= EigenJob::ReflectsOnce)
    return buildReflections(T, Job, MayBeForeign);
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
  case EigenJob::VectorSolve:
    return buildVectorSolve(T);
  case EigenJob::MatrixSolve:
    return buildMatrixSolve(T);
  case EigenJob::Product:
    return buildProduct(T);
  case EigenJob::Cholesky:
    return buildCholesky(T);
  default:
    return buildSvdSolve(T);
  }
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
    const Signature Its(*F);
    std::optional<Scalar> Entry = Scalar::of(Its.Owner, M.getContext());
    // The class of a product starts with the type of its indices, and a free function has none.
    if (!Entry)
      Entry = Scalar::of(eigenJobOf(*F) == EigenJob::Product ? Its.Owner.argument(1)
                         : Its.Owner.arguments().empty() && !Its.Parameters.empty()
                             ? Its.Parameters.front()
                             : Spelling(),
                         M.getContext());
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
    protect(*F);
    F->setMetadata(TwinMetadata, MDNode::get(M.getContext(), ValueAsMetadata::get(Twin)));
  }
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
