#include "Analysis/Rounding.h"

#include "llvm/IR/PatternMatch.h"

#include <cmath>
#include <map>

using namespace ligase;
using namespace llvm::PatternMatch;

static int precisionOf(Type *Real) { return Real->getFPMantissaWidth(); }

/// A constant that is meant to round is 1, 1.25, 1.5 or 1.75 times a power of two, and its last
/// bits may hold the bias of an exponent. It has none of these bits, as a measured quantity would.
static APInt middleBits(Type *Real) {
  const auto Precision = unsigned(precisionOf(Real));
  return APInt::getBitsSet(Real->getScalarSizeInBits(), Precision / 3, Precision - 3);
}

Value *ligase::createRoundingTest(IRBuilderBase &B, Value *Addend, Value *Result, bool MayVary) {
  Type *Real = Addend->getType();
  Type *Bits = Real->getWithNewType(B.getIntNTy(Real->getScalarSizeInBits()));
  const int Precision = precisionOf(Real);
  const auto Power = [&](int Exponent) { return ConstantFP::get(Real, std::ldexp(1.0, Exponent)); };
  Value *Large = B.CreateUnaryIntrinsic(Intrinsic::fabs, Addend);
  Value *Small = B.CreateUnaryIntrinsic(Intrinsic::fabs, Result);
  Value *Middle = B.CreateAnd(B.CreateBitCast(Addend, Bits), middleBits(Real));
  // Smaller powers of two also serve as offsets.
  Value *IsRoundNumber = B.CreateAnd({B.CreateIsNull(Middle),
                                      B.CreateFCmpOGE(Large, Power(std::max(20, Precision / 2))),
                                      B.CreateFCmpOLT(Small, B.CreateFMul(Large, Power(-1)))});
  // Any constant will do that leaves a whole number, with less than half of the digits.
  Value *LeavesInteger = B.CreateAnd({B.CreateFCmpOGE(Large, Power(Precision - 1)),
                                      B.CreateFCmpOLT(Large, Power(Precision + 1)),
                                      B.CreateFCmpOLT(Small, Power(Precision / 2))});
  return MayVary ? B.CreateAnd(IsRoundNumber, LeavesInteger)
                 : B.CreateOr(IsRoundNumber, LeavesInteger);
}

namespace {

/// An operand that an instruction adds or subtracts as it is.
struct Summand {
  Value *Operand;
  bool IsSubtracted;
};

/// A large constant, whose sign may follow that of the number.
struct Shift {
  double Size;
  bool MayRaise, MayLower;
};

} // namespace

static SmallVector<Summand, 2> termsOf(const Instruction &I) {
  const auto Signed = [&](unsigned Position, bool IsSubtracted) {
    Value *Operand = I.getOperand(Position);
    const bool IsNegated = match(Operand, m_FNeg(m_Value(Operand)));
    return Summand{Operand, IsSubtracted != IsNegated};
  };
  if (I.getOpcode() == Instruction::FAdd || I.getOpcode() == Instruction::FSub)
    return {Signed(0, false), Signed(1, I.getOpcode() == Instruction::FSub)};
  if (isMultiplyAdd(I))
    return {Signed(2, false)};
  return {};
}

/// The size of an addend, if that is a constant that can round.
static std::optional<double> roundingSizeOf(const Value *Addend, unsigned Depth = 0) {
  Type *Real = Addend->getType();
  if (const APFloat *Fixed = nullptr; match(Addend, m_APFloat(Fixed))) {
    const int Exponent = ilogb(*Fixed), Precision = precisionOf(Real);
    const bool IsRound = !Fixed->bitcastToAPInt().intersects(middleBits(Real));
    APFloat Size = abs(*Fixed);
    bool IsInexact = false;
    Size.convert(APFloat::IEEEdouble(), APFloat::rmTowardZero, &IsInexact);
    const bool CanRound =
        Fixed->isNormal() &&
        (IsRound ? Exponent > Precision / 2 : Exponent == Precision - 1 || Exponent == Precision);
    return CanRound ? std::optional(Size.convertToDouble()) : std::nullopt;
  }
  const auto *I = dyn_cast<Instruction>(Addend);
  if (!I || Depth == 3)
    return std::nullopt;
  if (match(I, m_CopySign(m_Value(), m_Value())) || isa<UnaryOperator>(I))
    return roundingSizeOf(I->getOperand(0), Depth + 1);
  if (!isa<PHINode, SelectInst>(I))
    return std::nullopt;
  const auto Sizes =
      map_to_vector(drop_begin(I->operand_values(), isa<SelectInst>(I)),
                    [=](const Value *Choice) { return roundingSizeOf(Choice, Depth + 1); });
  return all_equal(Sizes) && !Sizes.empty() ? Sizes.front() : std::nullopt;
}

bool ligase::hasRoundingSize(const Value &Addend) { return roundingSizeOf(&Addend).has_value(); }

static std::optional<Shift> shiftBy(Summand Added) {
  const std::optional<double> Size = roundingSizeOf(Added.Operand);
  const APFloat *Fixed = nullptr;
  if (!Size || !match(Added.Operand, m_APFloat(Fixed)))
    return Size ? std::optional(Shift{*Size, true, true}) : std::nullopt;
  const bool Lowers = Fixed->isNegative() != Added.IsSubtracted;
  return Shift{*Size, !Lowers, Lowers};
}

/// What `V` was before a barrier against the optimiser, such as a volatile variable.
static const Value *behindBarrier(const Value *V) {
  if (match(V, m_Intrinsic<Intrinsic::arithmetic_fence>(m_Value())))
    return behindBarrier(cast<User>(V)->getOperand(0));
  const auto *Load = dyn_cast<LoadInst>(V);
  for (const Instruction *I = Load; I && isa<AllocaInst>(Load->getPointerOperand());
       I = I->getPrevNode())
    if (isa<StoreInst>(I) && I->getOperand(1) == Load->getPointerOperand())
      return I->getOperand(0);
  return V;
}

static bool areSame(const Value *X, const Value *Y) {
  X = behindBarrier(X), Y = behindBarrier(Y);
  return X == Y || (isa<LoadInst>(X) && isa<LoadInst>(Y) &&
                    getLoadStorePointerOperand(X) == getLoadStorePointerOperand(Y));
}

/// The variable that `I` takes off a sum that has just been made with it.
static Value *undoneVariable(const Instruction &I) {
  for (const Summand Sum : termsOf(I))
    if (const auto *Made = dyn_cast<Instruction>(behindBarrier(Sum.Operand)))
      for (const Summand Second : termsOf(I))
        for (const Summand First : termsOf(*Made))
          if (!isa<Constant>(Second.Operand) && areSame(First.Operand, Second.Operand) &&
              (First.IsSubtracted != Sum.IsSubtracted) != Second.IsSubtracted)
            return Second.Operand;
  return nullptr;
}

/// The bytes whose bits the program computes with. Masks also give floats their signs and choose
/// between them. Memory is left out, since a flow that is unsure must not drop a derivative.
static BitFlow findReadBits(const BitGraph &Graph) {
  BitFlow Read(Graph, BitFlow::Direction::Backward, BitFlow::Cargo::Floats);
  Graph.P.forEachInstruction([&](Instruction &I) {
    const APInt *Mask = nullptr;
    if (I.isBitwiseLogicOp() ? match(&I, m_And(m_Value(), m_APInt(Mask))) &&
                                   Mask->getActiveBits() < Mask->getBitWidth() - 1
                             : isa<BinaryOperator, TruncInst, SExtInst, SIToFPInst>(I))
      for (const Value *Operand : I.operand_values())
        if (Operand->getType()->isIntOrIntVectorTy())
          Read.mark(*Operand, 1);
  });
  Read.propagate([](const BitGraph::Edge &E) { return E.Is <= BitGraph::Edge::Kind::Logic; });
  return Read;
}

RoundingInfo::RoundingInfo(const BitGraph &Graph) {
  struct Candidate {
    const Instruction *Sum;
    Value *Addend;
    Shift By;
  };
  std::map<double, SmallVector<Candidate>> BySize;
  Graph.P.forEachInstruction([&](Instruction &I) {
    if (Value *Addend = undoneVariable(I))
      Undone[&I] = Addend;
    for (const Summand Each : termsOf(I))
      if (const std::optional<Shift> By = shiftBy(Each))
        BySize[By->Size].push_back({&I, Each.Operand, *By});
  });
  if (BySize.empty())
    return;

  const BitFlow Read = findReadBits(Graph);
  for (const auto &[Size, Candidates] : BySize)
    for (const bool RaisesFirst : {false, true}) {
      BitFlow Shifted(Graph, BitFlow::Direction::Forward, BitFlow::Cargo::Floats);
      for (const auto &[Sum, Addend, By] : Candidates)
        if (RaisesFirst ? By.MayRaise : By.MayLower)
          Shifted.mark(*Sum);
      Shifted.propagate([](const BitGraph::Edge &E) { return E.Is != BitGraph::Edge::Kind::Mix; });
      for (const auto &[Sum, Addend, By] : Candidates)
        if (Read.of(*Sum))
          Rounded.insert(Sum);
        else if ((RaisesFirst ? By.MayLower : By.MayRaise) &&
                 any_of(termsOf(*Sum),
                        [&](Summand Each) { return Shifted.of(*Each.Operand) != 0; }))
          Undone[Sum] = Addend;
    }
}
