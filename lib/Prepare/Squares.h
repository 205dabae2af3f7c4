// Gives the square of a norm its derivatives of every order at 0.
//
// A product of a n and b n, for a norm n, keeps its value. Where n is 0 it gets the derivative of
// a b q, with q the sum of squares under the root. An even power of a n is treated alike.
#ifndef LIGASE_PREPARE_SQUARES_H
#define LIGASE_PREPARE_SQUARES_H

#include "Support/LLVM.h"

namespace ligase {

struct SmoothedSquares {
  /// The operands of the products, each with the condition under which its kink does not count.
  DenseMap<const Use *, Value *> Factors;
  /// The operands by which a norm reaches those, and the other operands of the same instructions.
  DenseSet<const Use *> OnTheWay, Beside;
};

SmoothedSquares smoothSquares(Function &F);

} // namespace ligase

#endif
