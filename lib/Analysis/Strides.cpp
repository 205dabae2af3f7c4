#include "Analysis/Strides.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace ligase;
using namespace llvm::PatternMatch;

namespace {

/// A number plus some multiple of the address at which an object begins.
struct Position {
  Offset Number;
  int Bases = 0;
};

class Evaluator {
public:
  Evaluator(const DataLayout &Layout, function_ref<Offset(const Value &)> PositionOf)
      : Layout(Layout), PositionOf(PositionOf) {}

  /// The multiples of the largest power of two that is sure to divide `V`.
  Offset alignmentOf(const Value &V) const {
    return {0, int64_t(1) << std::min(computeKnownBits(&V, Layout).countMinTrailingZeros(), 12U)};
  }

  Position evaluate(const Value &V, unsigned Depth) const {
    constexpr unsigned Deepest = 4, FactorBits = 12;
    const Value *X = nullptr, *Y = nullptr;
    const APInt *Fixed = nullptr;
    if (match(&V, m_APInt(Fixed)) && Fixed->isSignedIntN(FactorBits))
      return {{Fixed->getSExtValue(), 0}};
    if (Depth == Deepest || !V.getType()->isIntegerTy(64))
      return {alignmentOf(V)};
    if (match(&V, m_PtrToInt(m_Value(X))))
      return {PositionOf(*X), 1};
    if (match(&V, m_Mul(m_Value(X), m_APInt(Fixed))) && Fixed->isSignedIntN(FactorBits))
      return {{0, std::abs(Fixed->getSExtValue()) * alignmentOf(*X).Stride}};
    if (match(&V, m_Sub(m_Value(X), m_Value(Y)))) {
      const Position Left = evaluate(*X, Depth + 1), Right = evaluate(*Y, Depth + 1);
      return sharper(V, {Left.Number + Offset{-Right.Number.At, Right.Number.Stride},
                         Left.Bases - Right.Bases});
    }
    return isa<PHINode, SelectInst>(V) ? sharper(V, choose(cast<User>(V), Depth))
                                       : Position{alignmentOf(V)};
  }

private:
  Position choose(const User &Choice, unsigned Depth) const {
    constexpr unsigned MostOptions = 4;
    std::optional<Position> All;
    if (Choice.getNumOperands() > MostOptions)
      return {{0, 1}};
    for (const Value *Option : drop_begin(Choice.operand_values(), isa<SelectInst>(Choice))) {
      const Position Each = evaluate(*Option, Depth + 1);
      if (All && All->Bases != Each.Bases)
        return {{0, 1}};
      All ? void(All->Number.absorb(Each.Number)) : void(All = Each);
    }
    return All.value_or(Position());
  }

  /// Known bits may tell what the operands did not.
  Position sharper(const Value &V, Position Found) const {
    return Found.Bases == 0 && Found.Number.Stride == 1 ? Position{alignmentOf(V)} : Found;
  }

  const DataLayout &Layout;
  function_ref<Offset(const Value &)> PositionOf;
};

} // namespace

Offset ligase::valuesOf(const Value &Integer, const DataLayout &Layout,
                        function_ref<Offset(const Value &)> PositionOf) {
  const Evaluator Values(Layout, PositionOf);
  const Position Found = Values.evaluate(Integer, 0);
  if (Found.Bases != 0)
    return Values.alignmentOf(Integer);
  // An index starts at the first element, which is the one whose type is certain.
  return {0, std::gcd(Found.Number.At, Found.Number.Stride)};
}
