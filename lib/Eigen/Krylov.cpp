#include "Eigen/Krylov.h"
#include "Eigen/Guards.h"

using namespace ligase;
using namespace ligase::eigen;

/// solve(A, b, x, preconditioner, iterations, error). The last two are limits on entry.
Function *eigen::buildKrylov(TwinBuilder &T) {
  Function *Steps = buildGuarded(T, EigenJob::Krylov);
  if (!Steps || Steps->arg_size() != 6)
    return nullptr;
  // The error of an exact solution is a root of 0, which would spoil second derivatives.
  for (StoreInst *Store : instructionsOf<StoreInst>(*Steps))
    if (auto *Root = dyn_cast<CallInst>(Store->getValueOperand());
        Root && Root->arg_size() == 1 && Store->getPointerOperand() == Steps->getArg(5)) {
      IRBuilder<> B(Root);
      Root->setArgOperand(0, T.callModel(B, "freeze_zero", T.Entry.Real, Root->getArgOperand(0)));
    }
  Function &Twin = T.create(*T.Original.getFunctionType());
  IRBuilder<> B(&Twin.getEntryBlock());
  const std::optional<Dense> Solution = T.operand(B, T.Original, 2, Twin.getArg(2));
  if (!Solution)
    return nullptr;
  Value *Progress =
      T.callModel(B, "begin_refinement", B.getPtrTy(),
                  {TwinBuilder::describe(B, *Solution), Twin.getArg(4), Twin.getArg(5),
                   B.getInt1(Signature(T.Original).Name == "least_square_conjugate_gradient")});
  CallInst *Result = createPlainCall(B, T.Original, argumentsOf(Twin));
  T.makeInactive(*Result);

  const auto Create = [&] { return BasicBlock::Create(B.getContext(), "", &Twin); };
  BasicBlock *Test = Create(), *Round = Create(), *Done = Create();
  B.CreateBr(Test);
  B.SetInsertPoint(Test);
  Value *GoesOn =
      T.callModel(B, "refine", B.getInt64Ty(),
                  {Progress, TwinBuilder::describe(B, *Solution), Twin.getArg(4), Twin.getArg(5)});
  B.CreateCondBr(B.CreateIsNotNull(GoesOn), Round, Done);
  B.SetInsertPoint(Round);
  createPlainCall(B, *Steps, argumentsOf(Twin));
  B.CreateBr(Test);
  B.SetInsertPoint(Done);
  B.CreateRet(Result->getType()->isVoidTy() ? nullptr : Result);
  return &Twin;
}
