#include "Amendments/Extrema.h"
#include "Library/Extrema.h"
#include "Support/Names.h"

using namespace ligase;

static void shareTie(IRBuilderBase &B, Extremum Kind, Value *X, Value *Y, Value &Chosen) {
  Value *Shared = createSharedChoice(B, Kind, X, Y, &Chosen);
  Chosen.replaceUsesWithIf(Shared, [&](const Use &U) { return U.getUser() != Shared; });
}

/// Whether two values come of the same loads and arithmetic.
static bool areSpeltAlike(const Value *X, const Value *Y) {
  const auto *First = dyn_cast<Instruction>(X), *Second = dyn_cast<Instruction>(Y);
  return X == Y ||
         (First && Second && isa<LoadInst, GetElementPtrInst>(First) &&
          First->isSameOperationAs(Second) &&
          all_of(zip(First->operand_values(), Second->operand_values()), [](const auto &Pair) {
            return areSpeltAlike(std::get<0>(Pair), std::get<1>(Pair));
          }));
}

/// What runs next if `Call` returns.
static Instruction &after(CallBase &Call) {
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  return Invoke ? Invoke->getNormalDest()->front() : *Call.getNextNode();
}

/// `std::max` returns a reference, whose identity must stay. So the tie is shared where the caller
/// reads that reference at once.
static void amendReference(CallBase &Call, Extremum Kind) {
  auto *Read = dyn_cast<LoadInst>(&after(Call));
  if (!Read || Read->getPointerOperand() != &Call || !Read->getType()->isFloatingPointTy())
    return;
  IRBuilder<> B(Read->getNextNode());
  Value *First = B.CreateLoad(Read->getType(), Call.getArgOperand(0));
  shareTie(B, Kind, First, B.CreateLoad(Read->getType(), Call.getArgOperand(1)), *Read);
}

/// Amends `comparator(x, y) ? x : y`.
static void amendConditional(CallBase &Call, Extremum Kind) {
  auto *Branch = dyn_cast<BranchInst>(&after(Call));
  if (!Branch || !Branch->isConditional() || Branch->getCondition() != &Call)
    return;
  BasicBlock *Join = Branch->getSuccessor(0)->getSingleSuccessor();
  if (!Join || Join != Branch->getSuccessor(1)->getSingleSuccessor() || !Join->hasNPredecessors(2))
    return;
  IRBuilder<> B(Join, Join->getFirstInsertionPt());
  Value *X = Call.getArgOperand(1), *Y = Call.getArgOperand(2);
  for (PHINode &Chosen : Join->phis())
    if (areSpeltAlike(Chosen.getIncomingValueForBlock(Branch->getSuccessor(0)), X) &&
        areSpeltAlike(Chosen.getIncomingValueForBlock(Branch->getSuccessor(1)), Y))
      shareTie(B, Kind, X, Y, Chosen);
}

/// Amends `if (x > best) { best = x; ... }`, so that a maximum is stored whether it holds or not.
static void amendUpdate(FCmpInst &Test) {
  auto *Branch = dyn_cast<BranchInst>(Test.getNextNode());
  auto *Best = dyn_cast<LoadInst>(Test.getOperand(1));
  const bool IsLess = Test.getPredicate() == FCmpInst::FCMP_OLT;
  if (!Branch || !Branch->isConditional() || Branch->getCondition() != &Test || !Best ||
      !(IsLess || Test.getPredicate() == FCmpInst::FCMP_OGT))
    return;
  BasicBlock &Then = *Branch->getSuccessor(0);
  const auto Found = find_if(Then, [&](const Instruction &I) {
    const auto *Store = dyn_cast<StoreInst>(&I);
    return Store && areSpeltAlike(Store->getValueOperand(), Test.getOperand(0)) &&
           areSpeltAlike(Store->getPointerOperand(), Best->getPointerOperand());
  });
  if (Found == Then.end())
    return;
  IRBuilder<> B(Branch);
  B.CreateAlignedStore(
       createExtremum(B, IsLess ? Extremum::Least : Extremum::Greatest, Test.getOperand(0), Best),
       Best->getPointerOperand(), Best->getAlign())
      ->setAAMetadata(Best->getAAMetadata());
  if (Then.getSinglePredecessor())
    Found->eraseFromParent();
}

void ligase::amendExtrema(Function &F) {
  for (CallBase *Call : instructionsOf<CallBase>(F)) {
    const StringRef Name = calleeName(*Call);
    if (matchesAny("_ZSt3minI[fde]ERKT_S2_S2_ _ZSt3maxI[fde]ERKT_S2_S2_", Name))
      amendReference(*Call, Name.contains("min") ? Extremum::Least : Extremum::Greatest);
    else if (matchesAny("_ZNK4arma18arma_[lg]t_comparatorI[fd]EclE??", Name))
      amendConditional(*Call, Name.contains("_lt_") ? Extremum::Least : Extremum::Greatest);
  }
  if (matchesAny("_ZN4arma6op_min* _ZN4arma6op_max* _ZN5Eigen8internal17min_coeff_visitorI* "
                 "_ZN5Eigen8internal17max_coeff_visitorI*",
                 F.getName()))
    for (FCmpInst *Test : instructionsOf<FCmpInst>(F))
      amendUpdate(*Test);
}
