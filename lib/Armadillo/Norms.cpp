#include "Armadillo/Norms.h"
#include "Library/IntendedTests.h"
#include "Request/Hooks.h"

using namespace ligase;
using namespace ligase::armadillo;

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

/// The type of the entries whose norm `F` takes.
static std::optional<EntryType> entriesOfNorm(Function &F, const Symbols &Known) {
  for (const CallBase *Call : instructionsOf<CallBase>(F))
    if (const Symbol *Callee = calledBy(*Call, Known); Callee && Callee->is("norm"))
      return EntryType::after("<", Callee->Parameters.front(), F.getContext());
  return std::nullopt;
}

void armadillo::guardNorms(Function &F, const Symbols &Known,
                           const std::optional<MatrixLayout> &Dense) {
  const Symbol &Named = Known.find(&F)->second;
  if (Named.is("op_norm::vec_norm_2 op_norm::vec_norm_2_direct_std"))
    keepFirstNorm(F);
  const bool IsOfMatrix = Named.is("op_normalise_mat::apply") && F.arg_size() == 4;
  if (Dense && (IsOfMatrix || Named.is("op_normalise_vec::apply")))
    if (const std::optional<EntryType> Entries = entriesOfNorm(F, Known))
      loseDirections(F, *Entries, *Dense, IsOfMatrix ? F.getArg(3) : nullptr);
}
