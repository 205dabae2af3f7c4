// The calls by which the kinks of an inner request reach the outer one. Kinks.h says why.
//
// Each takes two floats of one type, or two vectors. The analyses know it as `with_value`, a linear
// function of both, and Emit/KinkRules.h gives it its derivative.
#ifndef LIGASE_PREPARE_KINKMARKS_H
#define LIGASE_PREPARE_KINKMARKS_H

#include "Support/LLVM.h"

namespace ligase {

/// The first two return their second operand, and the others 0. In each, w is a witness.
enum class KinkMark : uint8_t {
  /// (s, v) is v, with the derivative of s.
  Value,
  /// (w, t) is a use of a value t that may come from a kink.
  Use,
  /// (x, 0) is a witness that moves in every direction, if x may move at second order alone.
  Doubt,

  // An inner derivative makes the others.

  /// (w, a) is what the tangent a of w adds to that of a `Use`.
  Tangent,
  /// The same where a zero adjoint does not prove that the result is independent of it.
  TangentBeforeCurve,
  /// (w, a) is what the adjoint a of a `Use` adds to that of w.
  Adjoint,
  /// (a, 0) is what the adjoint a of a `Doubt` adds to that of its operand.
  AdjointOfDoubt
};

/// `Second` is 0 if it is not given.
Value *createKinkMark(IRBuilderBase &B, KinkMark Kind, Value *First, Value *Second = nullptr);

std::optional<KinkMark> kinkMarkOf(const Value &V);

} // namespace ligase

#endif
