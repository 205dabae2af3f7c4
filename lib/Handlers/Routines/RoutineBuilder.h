// A call of a BLAS or LAPACK routine: decodes it, saves what its rule will need,
// and calls the rule.
#ifndef LIGASE_HANDLERS_ROUTINES_ROUTINEBUILDER_H
#define LIGASE_HANDLERS_ROUTINES_ROUTINEBUILDER_H

#include "Analysis/WaitingSums.h"
#include "Emit/ReverseSweep.h"
#include "Handlers/Routines/FormReads.h"

namespace ligase {

/// A call of a routine with its ABI decoded, as values of the forward sweep.
struct DecodedCall {
  struct Argument {
    bool IsUnread = false;
    Value *Integer = nullptr, *Stride = nullptr, *Shadow = nullptr;
    /// The number of the Schur form there, if its uses are counted.
    Value *Watched = nullptr;
    /// The addresses and strides of an array's values, or the values of a scalar.
    Value *Before = nullptr, *BeforeStride = nullptr, *After = nullptr, *AfterStride = nullptr;
  };

  Value *Layout = nullptr;
  /// Unless null, the rule runs only if this holds.
  Value *IsDue = nullptr;
  SmallVector<Argument, 0> Arguments;
};

/// How many calls of each routine a request has.
using RoutineCounts = DenseMap<const Routine *, unsigned>;

/// A factorisation whose tangent forward mode puts off, in one lane.
struct DeferredFactors {
  CallBase *Factorisation;
  DecodedCall Decoded;
  /// Stack slots: for the runtime's notes, and for whether the tangent is still put off.
  AllocaInst *Known, *IsDeferred;
};

/// By solve and by lane.
using DeferredByCall = DenseMap<std::pair<const CallBase *, unsigned>, DeferredFactors>;

/// Each lane has groups of its own.
inline Value *fusionGroupOfLane(const ForwardSweep &S, IRBuilderBase &B, uint64_t Group) {
  return B.CreateAdd(S.laneNumber(B), B.getInt64(Group * S.gangs().lanes()));
}

class RoutineBuilder {
public:
  RoutineBuilder(ForwardSweep &S, CallBase &Call, const RoutineCounts &Counts);

  /// Around the call in the forward sweep. In forward mode that includes the tangent. In reverse
  /// mode it returns what the adjoint of each lane needs, unless there is none.
  SmallVector<DecodedCall, 1> buildForward(const FormReads &Forms, DeferredByCall &Deferred);

  /// For the current lane, or for all.
  void buildAdjoints(ReverseSweep &R, SmallVector<DecodedCall, 1> Lanes,
                     WaitingSumInfo::Patience Sums);

  /// See `Handler::forEachRange`.
  StringRef forEachRange(function_ref<bool(OperandAccess)> Wanted, RangeVisitor Visit);

private:
  void checkIdentity();
  Value *integerBytes(IRBuilderBase &B);
  /// `Decoded` with the shadows of the current lane.
  DecodedCall inLane(IRBuilderBase &B, DecodedCall Decoded);
  void buildTangents(IRBuilderBase &B, MutableArrayRef<DecodedCall> Lanes);
  void prepareAdjoint(ReverseSweep &R, DecodedCall &Decoded);
  Value *match(IRBuilderBase &B, const DecodedCall &Decoded, Value *Known);
  void fuseTangents(IRBuilderBase &B, MutableArrayRef<DecodedCall> Lanes, DeferredByCall &Deferred);
  void buildFusion(IRBuilderBase &B, DecodedCall &Decoded);
  std::string describeSize(const DecodedCall &Decoded, unsigned Position) const;
  /// The prepared value that is passed for a parameter, or returned. Of a split one, the first.
  /// It is null for a parameter that this precision or interface lacks.
  Value *passed(unsigned Position) const;
  /// A scalar that is passed by value, from what `Part` makes of each prepared part.
  Value *joined(IRBuilderBase &B, unsigned Position, function_ref<Value *(Value *)> Part) const;
  void decodeOnEntry(IRBuilderBase &B, const IntegerReader &Read, DecodedCall &Decoded);
  void captureValue(IRBuilderBase &B, DecodedCall &Decoded, unsigned Position, bool IsAfter);
  DecodedCall withOutputsInPlace(DecodedCall Decoded) const;
  void survey(IRBuilderBase &B, const DecodedCall &Decoded);
  void watchForms(IRBuilderBase &B, DecodedCall &Decoded, const FormReads &Forms);
  void jitterFactors(IRBuilderBase &B, DecodedCall &Decoded);
  void replaceValue(IRBuilderBase &B, DecodedCall &Decoded, unsigned Position, bool IsAfter,
                    RuntimeFn Entry, ArrayRef<Value *> More);
  bool mayBeOutput(unsigned Position) const;
  bool mustKeep(const DecodedCall &Decoded, unsigned Position, bool IsAfter);
  AllocaInst *spill(IRBuilderBase &B, unsigned Position, Value *Scalar);
  Value *reload(IRBuilderBase &B, unsigned Position, Value *Memory, unsigned Part = 0);

  // RuleCalls.cpp has these.

  bool sharesRule(const DecodedCall &Decoded, unsigned Copies) const;
  /// Calls the tangent or the adjoint for each of `Lanes`.
  void runRule(IRBuilderBase &B, ArrayRef<DecodedCall> Lanes, WaitingSumInfo::Patience Sums = {});
  void runRuleInLane(IRBuilderBase &B, const DecodedCall &Decoded, Value *Turn,
                     WaitingSumInfo::Patience Sums, unsigned Copies);
  static Value *fieldAddress(IRBuilderBase &B, Value *Arguments, size_t Position, size_t Field);
  AllocaInst *callRule(IRBuilderBase &B, RuntimeFn Entry, const DecodedCall &Decoded,
                       ArrayRef<Value *> More = {}, bool IsShared = false);

  ForwardSweep &S;
  CallBase &Call;
  const RoutineCall &Abi;
  ArrayRef<Parameter> Parameters;
  const RoutineCounts &Counts;
  /// The parameters that may be active, as bits.
  uint32_t Active = 0;
};

} // namespace ligase

#endif
