// A call of a BLAS or LAPACK routine: decodes it, saves what its rule will need,
// and calls the rule.
#ifndef LIGASE_EMIT_ROUTINEBUILDER_H
#define LIGASE_EMIT_ROUTINEBUILDER_H

#include "Emit/Sweep.h"

namespace ligase {

class RoutineBuilder {
public:
  RoutineBuilder(Sweep &S, CallBase &Call);

  /// Around the call in the forward sweep. In forward mode that includes the tangent.
  void buildForward();

  /// `Seed` is the adjoint of the returned value, if any. `Give` takes the adjoints
  /// of scalars that were passed by value.
  void buildAdjoint(IRBuilderBase &B, Value *Seed,
                    function_ref<void(Value *Operand, Value *Share)> Give);

  /// Tells `Note` the bytes that the call may access through each address that it `Wants`, and
  /// whether it may write them. Returns a parameter whose extent cannot be told, if there is one.
  const Parameter *listAccesses(
      function_ref<bool(const Value &, bool Writes)> Wants,
      function_ref<void(IRBuilderBase &, Value &Address, Value *Begin, Value *Bytes, bool Writes)>
          Note);

private:
  void checkIdentity();
  Value *integerBytes(IRBuilderBase &B);
  /// `Decoded` with the shadows of the current lane.
  DecodedCall inLane(IRBuilderBase &B, DecodedCall Decoded);
  void buildTangent(IRBuilderBase &B, DecodedCall Decoded);
  void buildFusion(IRBuilderBase &B, DecodedCall &Decoded);
  std::string describeSize(const DecodedCall &Decoded, unsigned Position) const;
  /// The prepared value that is passed for a parameter, or returned. Of a split one, the first.
  Value *passed(unsigned Position) const;
  /// A scalar that is passed by value, from what `Part` makes of each prepared part.
  Value *joined(IRBuilderBase &B, unsigned Position, function_ref<Value *(Value *)> Part) const;
  void decodeOnEntry(IRBuilderBase &B, const IntegerReader &Read, DecodedCall &Decoded);
  void captureValue(IRBuilderBase &B, DecodedCall &Decoded, unsigned Position, bool IsAfter);
  bool mayBeOutput(unsigned Position) const;
  bool mustKeep(const DecodedCall &Decoded, unsigned Position, bool IsAfter);
  AllocaInst *spill(IRBuilderBase &B, unsigned Position, Value *Scalar);
  Value *reload(IRBuilderBase &B, unsigned Position, Value *Memory, unsigned Part = 0);
  AllocaInst *callRule(IRBuilderBase &B, RuntimeFn Entry, const DecodedCall &Decoded,
                       ArrayRef<Value *> More = {});

  Sweep &S;
  CallBase &Call;
  const RoutineCall &Abi;
  ArrayRef<Parameter> Parameters;
  /// The parameters that may be active, as bits.
  uint32_t Active = 0;
};

} // namespace ligase

#endif
