#include "Shortcuts/HeldValues.h"

#include "llvm/Analysis/MemoryDependenceAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace ligase;

static constexpr size_t MostQueries = 32;

/// Computes before `Branch` what `V` of the copy is, and lists the new instructions in `Made`.
static Value *recompute(Value *V, Instruction &Branch, const SideCopies &Sides,
                        SmallVectorImpl<Instruction *> &Made, unsigned Depth = 0) {
  if (isa<Constant, Argument>(V))
    return isa<Constant>(V) ? V : Sides.Inputs[cast<Argument>(V)->getArgNo()];
  if (Depth == MaxAnalysisRecursionDepth || !isa<GetElementPtrInst, CastInst, BinaryOperator>(V))
    return nullptr;
  const auto Operands = map_to_vector(cast<User>(V)->operand_values(), [&](Value *Operand) {
    return recompute(Operand, Branch, Sides, Made, Depth + 1);
  });
  if (is_contained(Operands, nullptr))
    return nullptr;
  Instruction *Again =
      Made.emplace_back(IRBuilder<>(&Branch).Insert(cast<Instruction>(V)->clone()));
  for (const auto &[Operand, Outer] : zip(Again->operands(), Operands))
    Operand = Outer;
  return Again;
}

static Value *valueGivenBy(MemDepResult Dependence, Type *Ty) {
  Instruction *Access = Dependence.isDef() ? Dependence.getInst() : nullptr;
  if (!isa_and_nonnull<LoadInst, StoreInst>(Access) || getLoadStoreType(Access) != Ty)
    return nullptr;
  return isa<LoadInst>(Access) ? Access : Access->getOperand(0);
}

/// The value that GVN would put in the place of `Load`, if it had to make no phi for that.
static Value *findEqualOf(LoadInst &Load, MemoryDependenceResults &Dependences) {
  if (const MemDepResult Local = Dependences.getDependency(&Load); !Local.isNonLocal())
    return valueGivenBy(Local, Load.getType());
  SmallVector<NonLocalDepResult> Sources;
  Dependences.getNonLocalPointerDependency(&Load, Sources);
  SmallVector<PHINode *> NewPhis;
  SSAUpdater Merge(&NewPhis);
  Merge.Initialize(Load.getType(), "");
  for (const NonLocalDepResult &Each : Sources) {
    Value *Given = valueGivenBy(Each.getResult(), Load.getType());
    if (!Given || Given == &Load)
      return nullptr;
    Merge.AddAvailableValue(Each.getBB(), Given);
  }
  Value *Found = Sources.empty() ? nullptr : Merge.GetValueInMiddleOfBlock(Load.getParent());
  for (PHINode *Phi : NewPhis)
    replaceAndErase(*Phi, PoisonValue::get(Phi->getType()));
  return NewPhis.empty() ? Found : nullptr;
}

SmallVector<HeldValue> ligase::findHeldValues(Instruction &Branch, const SideCopies &Sides,
                                              FunctionAnalysisManager &Analyses) {
  auto &Dependences = Analyses.getResult<MemoryDependenceAnalysis>(*Branch.getFunction());
  SmallVector<HeldValue> Found;
  SmallPtrSet<Value *, 16> Asked;
  for (Instruction &Access : instructions(*Sides.Copy)) {
    Value *Address = getLoadStorePointerOperand(&Access);
    if (!Address || Asked.size() == MostQueries || Asked.contains(Address))
      continue;
    SmallVector<Instruction *> Made;
    if (Value *Outer = recompute(Address, Branch, Sides, Made)) {
      Asked.insert(Address);
      LoadInst *Load = IRBuilder<>(&Branch).CreateLoad(getLoadStoreType(&Access), Outer);
      Load->copyMetadata(Access, LLVMContext::MD_tbaa);
      Made.push_back(Load);
      if (Value *Held = findEqualOf(*Load, Dependences))
        Found.push_back({Address, Held});
    }
    for (Instruction *I : reverse(Made)) {
      Dependences.removeInstruction(I);
      I->eraseFromParent();
    }
  }
  return Found;
}
