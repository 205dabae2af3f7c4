#include "Armadillo/Norms.h"
#include "Library/IntendedTests.h"
#include "Library/WithValue.h"
#include "Request/Hooks.h"

using namespace ligase;
using namespace ligase::armadillo;

static constexpr StringLiteral Normalisers = "op_normalise_mat::apply op_normalise_vec::apply",
                               SparseNormaliser = "spop_normalise::apply_direct",
                               Cosine = "op_norm_*::apply";

/// A norm of 0 may be an underflow, so Armadillo computes it again with scaled entries, and finds a
/// constant 0 if it was none. The first result has the derivatives of that case.
static void keepFirstNorm(Function &F) {
  const auto Tests = filter_to_vector(instructionsOf<FCmpInst>(F), [](const FCmpInst *Each) {
    return Each->getPredicate() == FCmpInst::FCMP_UNE && isa<ConstantFP>(Each->getOperand(1));
  });
  Type *Real = F.getReturnType();
  if (Tests.size() != 1 || Tests.front()->getOperand(0)->getType() != Real)
    return;
  IRBuilder<> B(Tests.front());
  AllocaInst *First = createEntrySlot(B, Real);
  IRBuilder<>(First->getNextNode()).CreateStore(ConstantFP::get(Real, 1), First);
  B.CreateStore(Tests.front()->getOperand(0), First);
  for (ReturnInst *Return : instructionsOf<ReturnInst>(F)) {
    B.SetInsertPoint(Return);
    Return->setOperand(
        0,
        callHook(B, EntryType{Real, false}.variantOf("norm"),
                 {B.CreateLoad(Real, First), Return->getReturnValue()}, Real, MemoryEffects::none(),
                 [](IRBuilderBase &, ArrayRef<Value *> Norms) { return Norms.back(); }));
  }
}

/// `normalise` divides a zero vector by 1. The result gets no derivative there, which settles the
/// test. `Dimension` is that of a matrix's vectors, or null if the whole is one vector.
static void loseDirections(Function &F, EntryType Entries, const MatrixLayout &Layout,
                           Value *Dimension) {
  F.addFnAttr(IntendedTestsAttribute);
  for (ReturnInst *Return : instructionsOf<ReturnInst>(F)) {
    IRBuilder<> B(Return);
    const auto Size = [&](MatrixLayout::Size Which) {
      return Layout.loadSize(B, F.getArg(0), Which);
    };
    Value *AreRows = B.getFalse(), *Count = B.getInt64(1), *Length = Size(MatrixLayout::Elements);
    if (Dimension) {
      Value *Rows = Size(MatrixLayout::Rows), *Columns = Size(MatrixLayout::Columns);
      AreRows = B.CreateIsNotNull(Dimension);
      Count = B.CreateSelect(AreRows, Rows, Columns);
      Length = B.CreateSelect(AreRows, Columns, Rows);
    }
    callHook(
        B, Entries.variantOf("lose_directions"),
        {Layout.loadEntries(B, F.getArg(0)), Count, Length, AreRows, B.getInt1(Entries.IsComplex)},
        MemoryEffects::argMemOnly(), nullptr);
  }
}

/// `Result`, each of whose parts has the derivative of `Term` too.
static Value *addDerivative(IRBuilderBase &B, Value *Result, Value *Term) {
  if (!Result->getType()->isStructTy()) {
    if (const auto *Lanes = dyn_cast<VectorType>(Result->getType()))
      Term = B.CreateVectorSplat(Lanes->getElementCount(), Term);
    return createWithValue(B, B.CreateFAdd(Result, Term), Result);
  }
  for (const unsigned Part : {0U, 1U})
    Result = B.CreateInsertValue(Result, addDerivative(B, B.CreateExtractValue(Result, Part), Term),
                                 Part);
  return Result;
}

/// A zero, which has no derivative by the vector that `Norm` measures if all of that is zero.
static Value *createLostIfZero(IRBuilderBase &B, EntryType Entries, const MatrixLayout &Layout,
                               CallBase &Norm) {
  B.SetInsertPoint(&Norm);
  Value *Vector = Norm.getArgOperand(0);
  Value *Reals = B.CreateShl(Layout.loadSize(B, Vector, MatrixLayout::Elements), Entries.IsComplex);
  return callHook(B, Entries.variantOf("lost_if_zero"), {Layout.loadEntries(B, Vector), Reals},
                  MemoryEffects::argMemOnly(ModRefInfo::Ref), ConstantFP::get(Entries.Real, 0));
}

/// Sparse `normalise` chooses the divisor 1 for a column of stored zeros.
static void loseDivisor(Function &F, EntryType Entries, const MatrixLayout &Layout,
                        CallBase &Norm) {
  const auto Divisors = filter_to_vector(instructionsOf<PHINode>(F), [&](const PHINode *Each) {
    return Each->getType() == Entries.Real;
  });
  if (Divisors.size() != 1 || !Divisors.front()->hasOneUse())
    return;
  F.addFnAttr(IntendedTestsAttribute);
  IRBuilder<> B(&Norm);
  Value *Lost = createLostIfZero(B, Entries, Layout, Norm);
  Use &Divisor = *Divisors.front()->use_begin();
  B.SetInsertPoint(cast<Instruction>(Divisor.getUser()));
  Divisor = addDerivative(B, Divisor, Lost);
}

/// `norm_dot` is 0 if a vector is, and has no derivative by that vector's direction.
static void loseAngle(Function &F, EntryType Entries, const MatrixLayout &Layout,
                      ArrayRef<CallBase *> Norms) {
  F.addFnAttr(IntendedTestsAttribute);
  IRBuilder<> B(Norms.front());
  AllocaInst *Lost = createEntrySlot(B, Entries.Real);
  IRBuilder<>(Lost->getNextNode()).CreateStore(ConstantFP::get(Entries.Real, 0), Lost);
  for (CallBase *Norm : Norms) {
    Value *Own = createLostIfZero(B, Entries, Layout, *Norm);
    B.CreateStore(B.CreateFAdd(B.CreateLoad(Entries.Real, Lost), Own), Lost);
  }
  for (ReturnInst *Return : instructionsOf<ReturnInst>(F)) {
    B.SetInsertPoint(Return);
    Return->setOperand(
        0, addDerivative(B, Return->getReturnValue(), B.CreateLoad(Entries.Real, Lost)));
  }
}

void armadillo::guardNorms(Function &F, const Symbols &Known,
                           const std::optional<MatrixLayout> &Dense) {
  const Symbol &Named = Known.find(&F)->second;
  if (Named.is("op_norm::vec_norm_2 op_norm::vec_norm_2_direct_std"))
    keepFirstNorm(F);
  if (!Dense || !(Named.is(Normalisers) || Named.is(SparseNormaliser) || Named.is(Cosine)))
    return;
  const auto Norms = filter_to_vector(instructionsOf<CallBase>(F), [&](const CallBase *Call) {
    return calledBy(*Call, Known) && calledBy(*Call, Known)->is("norm");
  });
  if (Norms.empty())
    return;
  const StringRef Operand = calledBy(*Norms.front(), Known)->Parameters.front();
  const std::optional<EntryType> Entries = EntryType::after("<", Operand, F.getContext());
  if (Entries && Named.is(Normalisers))
    loseDirections(F, *Entries, *Dense, F.arg_size() == 4 ? F.getArg(3) : nullptr);
  else if (Entries && Named.is(SparseNormaliser))
    loseDivisor(F, *Entries, *Dense, *Norms.front());
  else if (Entries && Operand.starts_with("arma::Col<") && !F.getReturnType()->isVoidTy())
    loseAngle(F, *Entries, *Dense, Norms);
}
