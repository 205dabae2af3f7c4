// Which integers and pointers may hold the bits of a float, on their way from one float to another?
//
// The answer does not depend on what type the program claims for them, or on what it computes with
// them. Memory that the request did not allocate may hold floats anywhere. When unsure, a value
// carries such bits, and tests at run time settle whether it has a derivative.
#ifndef LIGASE_ANALYSIS_FLOATBITS_H
#define LIGASE_ANALYSIS_FLOATBITS_H

#include "Analysis/Widths.h"

namespace ligase {

class FloatBits {
public:
  explicit FloatBits(const BitGraph &Graph);

  /// The bytes of `V` that may be those of floats.
  ByteMask in(const Value &V) const { return Sources.of(V) & Uses.of(V); }
  bool mayBecomeFloat(const Value &V) const { return Uses.of(V); }
  /// Whether `Store` may replace a float that is read again as one.
  bool overwritesFloats(const StoreInst &Store) const { return Sources.at(Store) & Uses.at(Store); }
  /// Whether the bytes at `At` in a move may be a float on such a way.
  bool isMoved(const MemIntrinsic &Move, int64_t At, int64_t Length) const;
  /// The type of the floats in a value of floating-point type, or in a pointer that carries some.
  /// Null if those of a pointer have several widths.
  Type *typeIn(const Value &V) const;

private:
  BitFlow flowTo(function_ref<bool(Type *)> IsWanted) const;

  const BitGraph &Graph;
  BitFlow Sources, Uses;
  const Widths InFloats;
  /// The uses as `float`, and those as anything wider.
  mutable std::optional<BitFlow> Narrow, Wide;
};

/// Whether a derivative can pass from the operands of `I` to its value, if they have one.
bool passesDerivatives(const Instruction &I);
/// The same for an edge of the graph, which may be a store or a move.
bool passesFloatBits(const BitGraph::Edge &E);

/// If the integer `V` is computed from the fraction of a float and from nothing that may stand in
/// its place: that float, or a load that is tagged as one.
const Value *floatBehind(const Value &V);

} // namespace ligase

#endif
