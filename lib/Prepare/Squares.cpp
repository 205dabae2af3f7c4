#include "Prepare/Squares.h"
#include "Prepare/Alike.h"
#include "Prepare/Form.h"
#include "Prepare/KinkMarks.h"
#include "Prepare/Norms.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

/// How many operations may lie between a norm and its square, and how many calls.
static constexpr size_t LongestWayToSquare = 5, DeepestNorm = 3;
/// In instructions. A larger function gets no more calls inlined for the sake of their norms.
static constexpr size_t LargestWithNorms = 30000;

namespace {

/// A value that is a norm times something.
struct Multiple {
  Norm Of;
  /// From the use of that value down to the use of the norm.
  SmallVector<Use *, LongestWayToSquare> Way;

  /// The norm, or the lane of it that is taken first of all.
  Instruction *lane() const {
    auto *Taken = Way.size() > 1 ? dyn_cast<ExtractElementInst>(Way.back()->getUser()) : nullptr;
    return Taken ? cast<Instruction>(Taken) : Of.Call;
  }

  Value *createSquare(IRBuilderBase &B) const {
    Value *Square = Of.createSquare(B);
    return lane() == Of.Call ? Square : B.CreateExtractElement(Square, lane()->getOperand(1));
  }

  /// That something.
  Value *createCoefficient(IRBuilderBase &B) const {
    Value *Coefficient = ConstantFP::get(Of.Call->getType(), 1);
    for (const Use *Step : reverse(drop_begin(Way))) {
      Instruction *Twin = cast<Instruction>(Step->getUser())->clone();
      Twin->setOperand(Step->getOperandNo(), Coefficient);
      Twin->dropPoisonGeneratingAnnotations();
      Coefficient = B.Insert(Twin);
    }
    return Coefficient;
  }
};

} // namespace

/// Calls `Visit` with the way to each factor of the value that the last of `Way` uses.
static void forEachFactor(SmallVector<Use *, LongestWayToSquare> Way,
                          function_ref<void(ArrayRef<Use *>)> Visit) {
  auto *I = dyn_cast<Instruction>(Way.back()->get());
  if (!I)
    return;
  Visit(Way);
  const bool TakesLane = isa<ExtractElementInst>(I) && Norm::of(*I->getOperand(0));
  const bool IsLinear = TakesLane || I->getOpcode() == Instruction::FDiv ||
                        isa<UnaryOperator, FPExtInst, FPTruncInst>(I);
  const unsigned Count = I->getOpcode() == Instruction::FMul ? 2 : IsLinear;
  if (Way.push_back(nullptr); Way.size() <= LongestWayToSquare)
    for (unsigned Position = 0; Position < Count; ++Position) {
      Way.back() = &I->getOperandUse(Position);
      forEachFactor(Way, Visit);
    }
}

static SmallVector<Multiple, 1> multiplesAt(Use &Operand) {
  SmallVector<Multiple, 1> Found;
  forEachFactor({&Operand}, [&](ArrayRef<Use *> Way) {
    if (const std::optional<Norm> Of = Norm::of(*Way.back()->get()))
      Found.push_back({*Of, SmallVector<Use *, LongestWayToSquare>(Way)});
  });
  return Found;
}

static StringRef mathNameOf(const Instruction &I) {
  const MathFunction *Math = isa<CallInst>(I) ? CallMeaning::of(cast<CallInst>(I)).Math : nullptr;
  return Math ? StringRef(Math->Name) : "";
}

static bool multiplies(const Instruction &I) {
  return I.getOpcode() == Instruction::FMul || is_contained({"fma", "fmuladd"}, mathNameOf(I));
}

/// Half the exponent, if `I` is a power by an even and positive constant.
static Constant *halfOfExponent(const Instruction &I) {
  using namespace PatternMatch;
  const APFloat *Real = nullptr;
  const APInt *Whole = nullptr;
  if (!is_contained({"pow", "powi"}, mathNameOf(I)))
    return nullptr;
  Value *Exponent = I.getOperand(1);
  if (match(Exponent, m_APInt(Whole)) && Whole->isStrictlyPositive() && !(*Whole)[0])
    return ConstantInt::get(Exponent->getType(), Whole->lshr(1));
  if (!match(Exponent, m_APFloat(Real)) || Real->isNegative() || Real->isZero())
    return nullptr;
  const APFloat Half = scalbn(*Real, -1, RoundingMode::NearestTiesToEven);
  return Half.isInteger() ? ConstantFP::get(Exponent->getType(), Half) : nullptr;
}

/// Whether `V` is the result of a prepared function that returns a multiple of a norm.
static bool isNormBehindCall(const Value &V, size_t Depth) {
  Function *Callee = isa<CallBase>(V) ? calleeOf(cast<CallBase>(V)) : nullptr;
  if (!Callee || Depth == 0 || !Callee->hasFnAttribute(PreparedAttribute) ||
      Callee->hasFnAttribute(InactiveAttribute) || Callee == cast<CallBase>(V).getFunction())
    return false;
  bool Is = false;
  for (BasicBlock &Block : *Callee)
    if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
      forEachFactor({&Return->getOperandUse(0)}, [&](ArrayRef<Use *> Way) {
        Is |= Norm::of(*Way.back()->get()) || isNormBehindCall(*Way.back()->get(), Depth - 1);
      });
  return Is;
}

/// Brings the norms that may be squared into `F`. Returns whether there were any.
static bool inlineNorms(Function &F) {
  SmallSetVector<CallBase *, 4> Calls;
  const auto FactorsAt = [](Use &Operand) {
    SmallVector<Value *> Factors;
    forEachFactor({&Operand}, [&](ArrayRef<Use *> Way) { Factors.push_back(Way.back()->get()); });
    return Factors;
  };
  for (Instruction &I : instructions(F))
    if (const bool IsProduct = multiplies(I); IsProduct || halfOfExponent(I))
      for (Value *Factor : FactorsAt(I.getOperandUse(0)))
        if (isa<CallBase>(Factor) && is_contained(FactorsAt(I.getOperandUse(IsProduct)), Factor) &&
            isNormBehindCall(*Factor, DeepestNorm))
          Calls.insert(cast<CallBase>(Factor));
  size_t Size = F.getInstructionCount();
  for (CallBase *Call : Calls)
    if (InlineFunctionInfo Info;
        (Size += calleeOf(*Call)->getInstructionCount()) < LargestWithNorms)
      InlineFunction(*Call, Info, /*MergeAttributes=*/true, nullptr, /*InsertLifetime=*/false);
  return !Calls.empty();
}

/// `I` is a product of `A` and `C`, or a power of `A`, which is then `C` too.
static bool smooth(Instruction &I, const Multiple &A, const Multiple &C, SmoothedSquares &Found) {
  Value *IsLength = A.Of.createLengthTest();
  if (match(IsLength, PatternMatch::m_Zero()))
    return false;
  const SmallVector<Use *> Uses(make_pointer_range(I.uses()));
  IRBuilder<> B(I.getNextNode());
  B.SetCurrentDebugLocation(I.getDebugLoc());
  Value *Coefficient = B.CreateFMul(A.createCoefficient(B), C.createCoefficient(B));
  Value *Square = B.CreateFPCast(A.createSquare(B), I.getType());
  Instruction *Smooth = I.clone();
  Constant *Half = halfOfExponent(I);
  Smooth->setOperand(0, Half ? B.CreateFMul(Coefficient, Square) : Coefficient);
  Smooth->setOperand(1, Half ? Half : Square);
  Smooth->dropPoisonGeneratingAnnotations();
  B.Insert(Smooth);
  Value *AtKink = B.createIsFPClass(A.lane(), fcZero);
  if (!isa<Constant>(IsLength))
    AtKink = B.CreateAnd(AtKink, IsLength);
  Value *Marked = createKinkMark(B, KinkMark::Value, B.CreateSelect(AtKink, Smooth, &I), &I);
  for (Use *Each : Uses)
    Each->set(Marked);

  for (const Multiple *Factor : {&A, &C}) {
    Found.Factors[Factor->Way.front()] = IsLength;
    for (const Use *Step : drop_begin(Factor->Way))
      for (const Use &Operand : Step->getUser()->operands())
        (&Operand == Step ? Found.OnTheWay : Found.Beside).insert(&Operand);
  }
  return true;
}

static void smoothIfSquare(Instruction &I, SmoothedSquares &Found) {
  const bool IsProduct = multiplies(I);
  if (!IsProduct && !halfOfExponent(I))
    return;
  for (const Multiple &A : multiplesAt(I.getOperandUse(0)))
    for (const Multiple &C : multiplesAt(I.getOperandUse(IsProduct)))
      if (areComputedAlike(*A.lane(), *C.lane()) && smooth(I, A, C, Found))
        return;
}

SmoothedSquares ligase::smoothSquares(Function &F) {
  for (size_t Round = 0; Round < DeepestNorm && inlineNorms(F);)
    ++Round;
  SmoothedSquares Found;
  SmallVector<Instruction *> Ordered;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    append_range(Ordered, make_pointer_range(*Block));
  for (Instruction *I : Ordered)
    smoothIfSquare(*I, Found);
  return Found;
}
