#include "Emit/LanePacking.h"
#include "Support/Options.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <cmath>
#include <deque>

using namespace ligase;

/// Whether the value of `Phi` comes back to it through a product, and so is more than a sum.
static bool isRecurrence(const PHINode &Phi, const Loop &L) {
  SmallSetVector<std::pair<const Instruction *, unsigned>, 16> Reached;
  Reached.insert({&Phi, false});
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const auto [From, IsScaled] = Reached[Next];
    for (const Use &U : From->uses())
      if (const auto *By = cast<Instruction>(U.getUser());
          L.contains(By) && By->getType()->isFloatingPointTy())
        Reached.insert({By, IsScaled || By->getOpcode() == Instruction::FMul ||
                                By->getOpcode() == Instruction::FDiv ||
                                (isa<CallBase>(By) && U.getOperandNo() < 2)});
  }
  return Reached.contains({&Phi, true});
}

bool ligase::mayVectorizeAlongArrays(const Loop &L) {
  constexpr size_t MostInstructions = 4000;
  size_t Instructions = 0;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      const auto *Call = dyn_cast<CallBase>(&I);
      const bool IsScalarCall =
          Call &&
          (Call->getIntrinsicID() ? is_contained({Intrinsic::sin, Intrinsic::cos, Intrinsic::exp,
                                                  Intrinsic::log, Intrinsic::pow, Intrinsic::tanh},
                                                 Call->getIntrinsicID())
                                  : containsFloat(Call->getType()));
      if (++Instructions > MostInstructions || IsScalarCall)
        return false;
    }
  return none_of(L.getHeader()->phis(), [&](const PHINode &Phi) {
    return Phi.getType()->isFloatingPointTy() && isRecurrence(Phi, L);
  });
}

static bool hasVectorForm(const Instruction &I) {
  const auto IsElement = [](const Value *V) {
    return V->getType()->isFloatTy() || V->getType()->isDoubleTy() || V->getType()->isIntegerTy(1);
  };
  const auto *Call = dyn_cast<CallBase>(&I);
  return IsElement(&I) && all_of(Call ? Call->args() : I.operands(), IsElement) &&
         (isa<BinaryOperator, UnaryOperator, SelectInst, FCmpInst, FPExtInst, FPTruncInst,
              FreezeInst, PHINode>(I) ||
          isMultiplyAdd(I));
}

namespace {

using Values = SmallVector<Value *, 8>;

/// The instructions, one for each lane, that one on vectors is to replace.
struct Bundle {
  SmallVector<Instruction *, 8> Members;
  /// The vector takes the place of this member.
  Instruction *Last;
  unsigned Number;
  bool IsPacked = true;
  Instruction *Vector = nullptr;

  bool isPhi() const { return isa<PHINode>(Last); }
  unsigned operandCount() const { return Last->getNumOperands() - isa<CallBase>(Last); }
  Values operands(unsigned Position) const {
    return map_to_vector<8>(Members, [&](Instruction *Each) { return Each->getOperand(Position); });
  }
};

class Packer {
public:
  Packer(Function &F, FunctionAnalysisManager &Analyses);

  void grow(Values Seed);
  void dropImpossible();
  void dropUnprofitable();
  void emit();

private:
  bool areAlike(ArrayRef<Value *> Lanes) const;
  Bundle *packedOf(const Value *Member) const;
  /// The one that is packed and has just these members.
  Bundle *packedOf(ArrayRef<Value *> Lanes) const;
  /// Whether the use needs its lane as a scalar.
  bool isScalarUse(const Use &U) const;
  bool isPossible(const Bundle &Each) const;
  double weightOf(const Value &V) const;
  double gainOf(const Bundle &Each, DenseSet<const Value *> &Gathered) const;
  Value *vectorOf(ArrayRef<Value *> Lanes, Instruction &Before) const;
  void emitVector(Bundle &Each) const;

  Function &F;
  const LoopInfo &Loops;
  /// In bits.
  const uint64_t RegisterWidth;
  DenseSet<const Loop *> LeftAlone;
  std::deque<Bundle> Bundles;
  DenseMap<const Value *, Bundle *> BundleOf;
};

} // namespace

Packer::Packer(Function &F, FunctionAnalysisManager &Analyses)
    : F(F), Loops(Analyses.getResult<LoopAnalysis>(F)),
      RegisterWidth(Analyses.getResult<TargetIRAnalysis>(F).getRegisterBitWidth(
          TargetTransformInfo::RGK_FixedWidthVector)) {
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (L->isInnermost() && !options::cutsFinely() && mayVectorizeAlongArrays(*L))
      LeftAlone.insert(L);
}

bool Packer::areAlike(ArrayRef<Value *> Lanes) const {
  const auto *First = dyn_cast_or_null<Instruction>(Lanes.front());
  if (!First || First->getFunction() != &F || !hasVectorForm(*First) ||
      LeftAlone.contains(Loops.getLoopFor(First->getParent())))
    return false;
  SmallPtrSet<const Value *, 8> Seen;
  return all_of(Lanes, [&](const Value *Lane) {
    const auto *Each = dyn_cast_or_null<Instruction>(Lane);
    if (!Each || Each->getParent() != First->getParent() || !Each->isSameOperationAs(First) ||
        !hasVectorForm(*Each) || BundleOf.contains(Each) || !Seen.insert(Each).second)
      return false;
    // Nothing can be put between an invoke and a phi.
    const auto *Phi = dyn_cast<PHINode>(Each);
    return !Phi || (equal(Phi->blocks(), cast<PHINode>(First)->blocks()) &&
                    none_of(Phi->incoming_values(), IsaPred<InvokeInst>));
  });
}

void Packer::grow(Values Seed) {
  SmallVector<Values, 4> Waiting = {std::move(Seed)};
  while (!Waiting.empty()) {
    const Values Lanes = Waiting.pop_back_val();
    if (!areAlike(Lanes))
      continue;
    Bundle &Made = Bundles.emplace_back(Bundle{{}, nullptr, unsigned(Bundles.size())});
    for (Value *Lane : Lanes) {
      Instruction *Member = Made.Members.emplace_back(cast<Instruction>(Lane));
      if (!Made.Last || Made.Last->comesBefore(Member))
        Made.Last = Member;
      BundleOf[Member] = &Made;
    }
    for (const unsigned Position : seq(Made.operandCount()))
      Waiting.push_back(Made.operands(Position));
  }
}

Bundle *Packer::packedOf(const Value *Member) const {
  Bundle *Found = BundleOf.lookup(Member);
  return Found && Found->IsPacked ? Found : nullptr;
}

Bundle *Packer::packedOf(ArrayRef<Value *> Lanes) const {
  Bundle *Found = packedOf(Lanes.front());
  return Found && equal(Found->Members, Lanes) ? Found : nullptr;
}

bool Packer::isScalarUse(const Use &U) const {
  const Bundle *By = packedOf(U.getUser());
  return !By || !packedOf(By->operands(U.getOperandNo()));
}

/// No lane may be needed before the last is computed, and truth values are not worth gathering.
bool Packer::isPossible(const Bundle &Each) const {
  const auto ComesLater = [&](const Use &U) {
    const Bundle *Packed = packedOf(U.getUser());
    const Instruction *By = Packed ? Packed->Last : cast<Instruction>(U.getUser());
    return isa<PHINode>(By) || By->getParent() != Each.Last->getParent() ||
           Each.Last->comesBefore(By);
  };
  return all_of(Each.Members,
                [&](const Instruction *Member) { return all_of(Member->uses(), ComesLater); }) &&
         all_of(seq(Each.operandCount()), [&](unsigned Position) {
           const Values Lanes = Each.operands(Position);
           return !Lanes.front()->getType()->isIntegerTy() || all_equal(Lanes) || packedOf(Lanes);
         });
}

void Packer::dropImpossible() {
  SmallVector<Bundle *> Waiting(make_pointer_range(Bundles));
  while (!Waiting.empty()) {
    Bundle &Each = *Waiting.pop_back_val();
    if (!Each.IsPacked || isPossible(Each))
      continue;
    Each.IsPacked = false;
    for (Instruction *Member : Each.Members)
      for (const Value *Neighbour :
           concat<const Value *const>(to_vector_of<const Value *>(Member->operand_values()),
                                      to_vector_of<const Value *>(Member->users())))
        if (Bundle *Affected = packedOf(Neighbour))
          Waiting.push_back(Affected);
  }
}

/// How often `V` is computed, at a guess.
double Packer::weightOf(const Value &V) const {
  constexpr double Iterations = 8;
  const auto *I = dyn_cast<Instruction>(&V);
  return I ? std::pow(Iterations, Loops.getLoopDepth(I->getParent())) : !isa<Constant>(V);
}

/// In instructions that run. Lanes are gathered once, where they are computed.
double Packer::gainOf(const Bundle &Each, DenseSet<const Value *> &Gathered) const {
  const uint64_t Width = Each.Members.size();
  const uint64_t Bits =
      Each.Last->getOperand(isa<SelectInst>(Each.Last))->getType()->getScalarSizeInBits();
  double Gain = Each.isPhi()
                    ? 0
                    : weightOf(*Each.Last) *
                          double(Width - divideCeil(Width * Bits, std::max(RegisterWidth, Bits)));
  for (const unsigned Position : seq(Each.operandCount()))
    if (const Values Lanes = Each.operands(Position);
        !packedOf(Lanes) && Gathered.insert(Lanes.back()).second)
      Gain -= weightOf(*Lanes.back()) * double(all_equal(Lanes) ? 1 : Width);
  for (const Instruction *Member : Each.Members) {
    double Heaviest = 0;
    for (const Use &U : Member->uses())
      if (isScalarUse(U))
        Heaviest = std::max(Heaviest, weightOf(*U.getUser()));
    Gain -= std::min(Heaviest, weightOf(*Member));
  }
  return Gain;
}

/// Bundles that use each other stand or fall together.
void Packer::dropUnprofitable() {
  IntEqClasses Groups(Bundles.size());
  const auto Packed = make_filter_range(Bundles, [](const Bundle &Each) { return Each.IsPacked; });
  for (const Bundle &Each : Packed)
    for (const unsigned Position : seq(Each.operandCount()))
      if (const Bundle *Used = packedOf(Each.operands(Position)))
        Groups.join(Each.Number, Used->Number);
  Groups.compress();
  std::vector<double> Gains(Groups.getNumClasses());
  DenseSet<const Value *> Gathered;
  for (const Bundle &Each : Packed)
    Gains[Groups[Each.Number]] += gainOf(Each, Gathered);
  for (Bundle &Each : Bundles)
    Each.IsPacked &= Gains[Groups[Each.Number]] > 0;
}

Value *Packer::vectorOf(ArrayRef<Value *> Lanes, Instruction &Before) const {
  if (const Bundle *Packed = packedOf(Lanes))
    return Packed->Vector;
  IRBuilder<> B(&Before);
  if (all_equal(Lanes))
    return B.CreateVectorSplat(Lanes.size(), Lanes.front());
  Value *Whole = PoisonValue::get(FixedVectorType::get(Lanes.front()->getType(), Lanes.size()));
  for (const auto [Position, Lane] : enumerate(Lanes))
    Whole = B.CreateInsertElement(Whole, Lane, Position);
  return Whole;
}

/// A phi gets its operands later.
void Packer::emitVector(Bundle &Each) const {
  Type *Ty = FixedVectorType::get(Each.Last->getType(), Each.Members.size());
  Values Operands;
  for (const unsigned Position : seq(Each.operandCount()))
    Operands.push_back(Each.isPhi() ? PoisonValue::get(Ty)
                                    : vectorOf(Each.operands(Position), *Each.Last));
  IRBuilder<> B(Each.Last);
  if (const auto *Call = dyn_cast<CallBase>(Each.Last)) {
    Each.Vector = B.CreateIntrinsic(Call->getIntrinsicID(), Ty, Operands);
    Each.Vector->copyIRFlags(Call);
  } else {
    Each.Vector = B.Insert(Each.Last->clone());
    Each.Vector->mutateType(Ty);
    copy(Operands, Each.Vector->op_begin());
  }
  for (const Instruction *Member : Each.Members)
    Each.Vector->andIRFlags(Member);
}

void Packer::emit() {
  SmallVector<Bundle *> Order;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (const Instruction &I : *Block)
      if (Bundle *Each = packedOf(&I); Each && Each->Last == &I)
        Order.push_back(Each);
  for (Bundle *Each : Order)
    emitVector(*Each);
  for (const Bundle *Each : Order)
    if (auto *Phi = dyn_cast<PHINode>(Each->Vector))
      for (const auto [Position, From] : enumerate(Phi->blocks())) {
        const auto First = unsigned(Phi->getBasicBlockIndex(From));
        Phi->setOperand(Position, First < Position
                                      ? Phi->getOperand(First)
                                      : vectorOf(Each->operands(Position), *From->getTerminator()));
      }

  for (const Bundle *Each : Order)
    for (Instruction *Member : Each->Members)
      Member->dropAllReferences();
  for (const Bundle *Each : Order) {
    IRBuilder<> B(Each->Vector->getParent(), positionAfter(*Each->Vector));
    B.SetCurrentDebugLocation(Each->Vector->getDebugLoc());
    for (const auto [Lane, Member] : enumerate(Each->Members))
      replaceAndErase(*Member,
                      Member->use_empty() ? nullptr : B.CreateExtractElement(Each->Vector, Lane));
  }
}

void ligase::packLanes(Function &Sweep, ArrayRef<LaneValues> Seeds,
                       FunctionAnalysisManager &Analyses) {
  // Each lane has computed the partial derivatives for itself.
  EliminateUnreachableBlocks(Sweep);
  Analyses.invalidate(Sweep, PreservedAnalyses::none());
  Analyses.invalidate(Sweep, EarlyCSEPass().run(Sweep, Analyses));
  Packer Lanes(Sweep, Analyses);
  for (const LaneValues &Seed : Seeds)
    Lanes.grow(Values(Seed.begin(), Seed.end()));
  Lanes.dropImpossible();
  if (!options::cutsFinely()) {
    Lanes.dropUnprofitable();
    Lanes.dropImpossible();
  }
  Lanes.emit();
  Analyses.invalidate(Sweep, PreservedAnalyses::none());
}
