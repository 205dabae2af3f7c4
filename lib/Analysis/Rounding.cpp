#include "Analysis/Rounding.h"

#include "llvm/IR/PatternMatch.h"

#include <cmath>

using namespace ligase;
using namespace llvm::PatternMatch;

double ligase::roundingThreshold(Type *Real) {
  return std::ldexp(1.0, Real->getFPMantissaWidth() - 1);
}

namespace {

/// How surely a constant is meant to round what it is added to.
enum class Magic : uint8_t { No, IfBitsAreRead, IfUndone };

} // namespace

/// Tables are indexed by rounding to a multiple of a small power of two, with a constant of 1 or
/// 1.5 times a power of two. Its last bits may hold the bias of an exponent.
static Magic magicOf(const APFloat &Addend) {
  const auto Precision = int(APFloat::semanticsPrecision(Addend.getSemantics()));
  if (!Addend.isFiniteNonZero())
    return Magic::No;
  const int Exponent = ilogb(Addend);
  APFloat Leading = scalbn(abs(Addend), -Exponent, APFloat::rmTowardZero);
  bool IsInexact = false;
  Leading.convert(APFloat::IEEEdouble(), APFloat::rmTowardZero, &IsInexact);
  const double Fraction = Leading.convertToDouble();
  const bool IsCentred = Fraction >= 1.5 && Fraction < 1.5 + std::ldexp(1.0, -2 * Precision / 3);
  if (Exponent >= Precision - 1 || (IsCentred && Exponent > Precision / 2) ||
      (Fraction == 1 && Exponent > 2 * Precision / 3))
    return Magic::IfUndone;
  return Fraction == 1 && Exponent > Precision / 2 ? Magic::IfBitsAreRead : Magic::No;
}

/// The addend may take its sign from the number.
static Magic magicOf(const Value *Addend, unsigned Depth = 0) {
  const APFloat *Fixed = nullptr;
  if (match(Addend, m_APFloat(Fixed)))
    return magicOf(*Fixed);
  const auto *I = dyn_cast<Instruction>(Addend);
  if (!I || Depth == 3)
    return Magic::No;
  if (match(I, m_CopySign(m_Value(), m_Value())) || isa<UnaryOperator>(I))
    return magicOf(I->getOperand(0), Depth + 1);
  if (!isa<PHINode, SelectInst>(I))
    return Magic::No;
  Magic Least = Magic::IfUndone;
  for (const Value *Choice : drop_begin(I->operand_values(), isa<SelectInst>(I)))
    Least = std::min(Least, magicOf(Choice, Depth + 1));
  return Least;
}

/// The operands that `I` adds or subtracts as they are.
static SmallVector<Value *, 2> termsOf(const Instruction &I) {
  if (I.getOpcode() == Instruction::FAdd || I.getOpcode() == Instruction::FSub)
    return {I.getOperand(0), I.getOperand(1)};
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (Call && is_contained({Intrinsic::fma, Intrinsic::fmuladd}, Call->getIntrinsicID()))
    return {I.getOperand(2)};
  return {};
}

static Magic magicIn(const Instruction &I) {
  Magic Most = Magic::No;
  for (const Value *Term : termsOf(I))
    Most = std::max(Most, magicOf(Term));
  return Most;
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

Rounding::Rounding(const BitGraph &Graph) {
  SmallVector<const Instruction *> Candidates;
  Graph.P.forEachInstruction([&](Instruction &I) {
    if (magicIn(I) != Magic::No)
      return Candidates.push_back(&I);
    const auto *Sum = I.getOpcode() == Instruction::FSub
                          ? dyn_cast<Instruction>(behindBarrier(I.getOperand(0)))
                          : nullptr;
    for (Value *Term : Sum && Sum->getOpcode() != Instruction::FSub ? termsOf(*Sum)
                                                                    : SmallVector<Value *, 2>())
      if (!isa<Constant>(Term) && areSame(Term, I.getOperand(1)))
        Undone[Sum] = Term;
  });
  if (Candidates.empty())
    return;

  BitFlow Subtracted(Graph, BitFlow::Direction::Backward, BitFlow::Cargo::Floats),
      Read(Graph, BitFlow::Direction::Backward, BitFlow::Cargo::Floats);
  for (const Instruction *I : Candidates)
    for (const Value *Term : termsOf(*I))
      Subtracted.mark(*Term);
  Graph.P.forEachInstruction([&](Instruction &I) {
    // Masks also give floats their signs and choose between them.
    const APInt *Mask = nullptr;
    if (I.isBitwiseLogicOp() ? match(&I, m_And(m_Value(), m_APInt(Mask))) &&
                                   Mask->getActiveBits() < Mask->getBitWidth() - 1
                             : isa<BinaryOperator, TruncInst, SExtInst, SIToFPInst>(I))
      for (const Value *Operand : I.operand_values())
        if (Operand->getType()->isIntOrIntVectorTy())
          Read.mark(*Operand, 1);
  });
  for (BitFlow *Flow : {&Subtracted, &Read})
    Flow->propagate([](const BitGraph::Edge &E) { return E.Is != BitGraph::Edge::Kind::Mix; });
  for (const Instruction *I : Candidates)
    if (Read.of(*I) || (Subtracted.of(*I) && magicIn(*I) == Magic::IfUndone))
      Rounded.insert(I);
}
