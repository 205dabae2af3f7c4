#include "Amendments/Amendments.h"
#include "Request/Hooks.h"
#include "Support/Names.h"

#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;

/// The variable `x` of the one statement `x -= step` in `F`, if it is a float.
static AllocaInst *findIterate(Function &F) {
  SmallSetVector<AllocaInst *, 1> Found;
  for (StoreInst *Store : instructionsOf<StoreInst>(F))
    if (auto *Variable = dyn_cast<AllocaInst>(Store->getPointerOperand());
        Variable &&
        match(Store->getValueOperand(), m_FSub(m_Load(m_Specific(Variable)), m_Value())))
      Found.insert(Variable);
  return Found.size() == 1 ? Found.front() : nullptr;
}

/// Newton's, Halley's and Schröder's iterations stop as soon as the function is exactly 0. The step
/// that they leave out would be 0 too, but it has the derivative of the root.
static bool amendRootFinder(Function &F) {
  const auto Evaluations = filter_to_vector(instructionsOf<CallInst>(F), [](const CallInst *Call) {
    return calleeName(*Call).starts_with("_ZN5boost4math5tools6detail12unpack_tuple") &&
           Call->arg_size() >= 3;
  });
  AllocaInst *Iterate = findIterate(F);
  if (Evaluations.size() != 1 || !Iterate)
    return false;
  CallInst &Unpack = *Evaluations.front();
  IRBuilder<> B(Unpack.getNextNode());
  AllocaInst *IsGuess = createEntrySlot(B, B.getInt1Ty());
  IRBuilder<>(IsGuess->getNextNode()).CreateStore(B.getTrue(), IsGuess);
  Type *Real = Iterate->getAllocatedType();
  const StringRef Precision = Real->isFloatTy() ? "float" : Real->isDoubleTy() ? "double" : "long";
  const SmallVector<Value *> Operands = {
      B.CreateLoad(Real, Iterate), B.CreateLoad(Real, Unpack.getArgOperand(1)),
      B.CreateLoad(Real, Unpack.getArgOperand(2)), B.CreateLoad(B.getInt1Ty(), IsGuess)};
  B.CreateStore(callHook(B, ("exact_root_" + Precision).str(), Operands, Real,
                         MemoryEffects::none(),
                         [](IRBuilderBase &, ArrayRef<Value *> Given) { return Given.front(); }),
                Iterate);
  B.CreateStore(B.getFalse(), IsGuess);
  return true;
}

/// `hypot` of three arguments returns a constant at the origin, where its square has a Hessian.
static bool amendLength(Function &F) {
  Type *Real = F.getReturnType();
  if (F.arg_size() != 3 || !Real->isFloatingPointTy())
    return false;
  for (ReturnInst *Return : instructionsOf<ReturnInst>(F)) {
    IRBuilder<> B(Return);
    Value *Zero = ConstantFP::get(Real, 0), *Sum = Zero, *Scaled = Return->getReturnValue();
    Value *IsOrigin = B.CreateFCmpOEQ(Scaled, Zero);
    for (Argument &Part : F.args()) {
      Value *Small = B.CreateSelect(IsOrigin, &Part, Zero);
      Sum = B.CreateFAdd(Sum, B.CreateFMul(Small, Small));
    }
    Return->setOperand(
        0, B.CreateSelect(IsOrigin, B.CreateUnaryIntrinsic(Intrinsic::sqrt, Sum), Scaled));
  }
  return true;
}

/// An integral from 0 to infinity is spared the addition of its bound to each abscissa.
static bool amendHalfLine(Function &F) {
  const auto Tests = filter_to_vector(instructionsOf<FCmpInst>(F), [](const FCmpInst *Compare) {
    return Compare->getPredicate() == FCmpInst::FCMP_OEQ &&
           match(Compare->getOperand(1), m_AnyZeroFP());
  });
  if (Tests.size() == 1)
    replaceAndErase(*Tests.front(), ConstantInt::getFalse(F.getContext()));
  return Tests.size() == 1;
}

bool ligase::amendLibraryFunction(Function &F) {
  if (F.isDeclaration())
    return false;
  if (matchesAny("_ZN5boost4math5tools22newton_raphson_iterateI* "
                 "_ZN5boost4math5tools6detail24second_order_root_finderI*",
                 F.getName()))
    return amendRootFinder(F);
  if (matchesAny("_ZN5boost4math10quadrature8exp_sinhI*E9integrateI*", F.getName()))
    return amendHalfLine(F);
  return F.getName().starts_with("_ZSt8__hypot3I") && amendLength(F);
}
