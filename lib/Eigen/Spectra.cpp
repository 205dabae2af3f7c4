#include "Eigen/Spectra.h"

using namespace ligase;
using namespace ligase::eigen;

/// One of Eigen's `DecompositionOptions`.
static constexpr uint64_t Eigenvectors = 0x80;

static void deriveSpectrum(const TwinBuilder &T, IRBuilderBase &B, Value *Input,
                           const Dense &Values, Value *Vectors, Value *HasVectors, bool AreRough) {
  Value *Count = B.CreateSelect(HasVectors, Values.Rows, B.getInt64(0));
  T.callModel(B, "spectrum", B.getVoidTy(),
              {Input, TwinBuilder::describe(B, Values),
               TwinBuilder::describe(B, Dense::packed(B, Vectors, Values.Rows, Count, false)),
               B.getInt1(AreRough)});
}

/// `compute` takes any expression, and evaluates it where the vectors will be. It divides that by
/// its largest entry, reduces it, iterates, and scales the values back. The twin is a copy in which
/// only the reduction and the iteration are replaced, and the scale is a constant.
Function *eigen::buildSpectrum(TwinBuilder &T, bool IsTridiagonal) {
  Function &Twin = T.clone(T.Original);
  CallInst *Scale = onlyCallOf(Twin, "maxCoeff"),
           *Reduce = onlyCallOf(Twin, "tridiagonalization_inplace"),
           *Iterate = onlyCallOf(Twin, "computeFromTridiagonal_impl");
  if (!Iterate || Iterate->arg_size() != 5 || !Iterate->getArgOperand(3)->getType()->isIntegerTy(1))
    return nullptr;
  IRBuilder<> B(Iterate);
  const auto Operand = [&](CallInst &Call, unsigned Position, bool IsReal) {
    return T.operand(B, *Call.getCalledFunction(), Position, Call.getArgOperand(Position), IsReal);
  };
  Value *Input = nullptr;
  if (IsTridiagonal) {
    const std::optional<Dense> Main = Operand(*Iterate, 0, true),
                               Below = Operand(*Iterate, 1, true);
    if (!Main || !Below)
      return nullptr;
    Input = T.callModel(B, "tridiagonal", B.getPtrTy(),
                        {TwinBuilder::describe(B, *Main), TwinBuilder::describe(B, *Below)});
  } else {
    if (!Scale || !Reduce || Reduce->getParent() != Iterate->getParent() ||
        !Reduce->comesBefore(Iterate) || Reduce->arg_size() < 4 ||
        !std::prev(Reduce->arg_end())->get()->getType()->isIntegerTy(1))
      return nullptr;
    B.SetInsertPoint(Reduce);
    const std::optional<Dense> Matrix = Operand(*Reduce, 0, false);
    if (!Matrix)
      return nullptr;
    Input = T.copy(B, *Matrix);
    // The rule needs the vectors. They change no value, and the solver still says that it has none.
    Reduce->setArgOperand(Reduce->arg_size() - 1, B.getTrue());
    Iterate->setArgOperand(3, B.getTrue());
    T.makeInactive(*Scale), T.makeInactive(*Reduce);
  }
  B.SetInsertPoint(Iterate->getNextNode());
  B.SetCurrentDebugLocation(Iterate->getDebugLoc());
  const std::optional<Dense> Values = Operand(*Iterate, 0, true),
                             Vectors = Operand(*Iterate, 4, false);
  if (!Values || !Vectors || Vectors->RowStep != B.getInt64(1))
    return nullptr;
  deriveSpectrum(T, B, Input, *Values, Vectors->Data, Iterate->getArgOperand(3), false);
  T.makeInactive(*Iterate);
  return &Twin;
}

Function *eigen::buildDirectSpectrum(TwinBuilder &T) {
  if (!takesMatrixAndOptions(T.Original) || !T.Original.getReturnType()->isVoidTy())
    return nullptr;
  const SmallVector<Member> Members =
      membersOf(*T.clone(T.Original).getArg(0), "Eigen::SelfAdjointEigenSolver");
  Function &Twin = T.create(*T.Original.getFunctionType());
  IRBuilder<> B(&Twin.getEntryBlock());
  const std::optional<Dense> Matrix = T.operand(B, T.Original, 1, Twin.getArg(1));
  if (!Matrix || !isa<ConstantInt>(Matrix->Rows) || Members.size() < 2)
    return nullptr;
  const DataLayout &DL = Twin.getDataLayout();
  const uint64_t Order = cast<ConstantInt>(Matrix->Rows)->getZExtValue(),
                 Column = Order * DL.getTypeAllocSize(T.Entry.Real);
  Value *Vectors = entriesOf(B, Twin.getArg(0), Members[0], T.Entry),
        *Values = entriesOf(B, Twin.getArg(0), Members[1], T.Entry);
  if (!Vectors || !Values || DL.getTypeAllocSize(Members[0].Holds) != Order * Column ||
      DL.getTypeAllocSize(Members[1].Holds) != Column)
    return nullptr;
  Value *Input = T.copy(B, *Matrix);
  T.makeInactive(*createPlainCall(B, T.Original, argumentsOf(Twin)));
  deriveSpectrum(T, B, Input, Dense::packed(B, Values, Matrix->Rows, B.getInt64(1), false), Vectors,
                 hasOption(B, Twin.getArg(2), Eigenvectors), true);
  B.CreateRetVoid();
  return &Twin;
}
