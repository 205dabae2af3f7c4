// The version of one function that runs forwards: the primal, its shadow pointers,
// and in forward mode its tangents. This is what the builders and the handlers emit into.
//
// Its blocks match the prepared function's one for one until `finish`, so code that
// must be conditional is only marked until then.
//
// The builders know of one lane. They are run once for each, and get that lane's shadows and
// tangents. In a wide request those are the lanes of one gang. See Support/Gangs.h.
#ifndef LIGASE_EMIT_FORWARDSWEEP_H
#define LIGASE_EMIT_FORWARDSWEEP_H

#include "Emit/DerivativeSet.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ligase {

class ForwardSweep {
public:
  /// Starts as a copy of `Prepared`.
  ForwardSweep(DerivativeSet &Derivatives, Function &Prepared);

  /// Gives the conditional code its branches.
  void finish();

  // These take values of the prepared function, and give values of this one.

  Value *primal(Value *V) const;
  /// The primal itself if it has no shadow.
  Value *shadow(Value *V);
  /// Zero if it is inactive.
  Value *tangent(Value *V) const;

  /// Puts `B` just after the primal of `I`, with its line and the flags of derivative arithmetic.
  void moveAfter(IRBuilderBase &B, Instruction &I) const;

  /// Has all that uses the primal of the call `I` use what `Refine` makes of it.
  void refine(Instruction &I, function_ref<Value *(IRBuilderBase &, CallBase &)> Refine);

  void setShadow(const Value &V, Value *Shadow) { lane().Shadows[&V] = Shadow; }
  void setTangent(const Value &V, Value *Tangent) {
    lane().Tangents[&V] = Tangent;
    noteForPacking(V, Tangent);
  }
  /// `Derivative` is the tangent or the adjoint of `V` in this lane.
  void noteForPacking(const Value &V, Value *Derivative);

  /// What one lane has of its own, by prepared value.
  struct LaneState {
    DenseMap<const Value *, WeakTrackingVH> Shadows, Tangents;
    /// What a shadow held before an address was stored over floats.
    DenseMap<const Instruction *, Value *> Displaced;
    /// Alias scopes, as lists: of its shadows, and of what they cannot overlap.
    MDNode *Scope = nullptr, *Apart = nullptr;
  };

  LaneState &lane() { return Lanes[Lane]; }
  void forEachLane(function_ref<void()> Emit);
  /// The number of the current lane among all of the request.
  Value *laneNumber(IRBuilderBase &B) const { return gangs().lane(B, Lane); }
  /// Within `forEachLane`, makes `I` that lane's own in every gang.
  template <class T> T *ownIfInLane(T *I) const { return IsInLane ? gangs().vary(I) : I; }
  AllocaInst *createSlot(IRBuilderBase &B, Type *Ty) const {
    return ownIfInLane(createEntrySlot(B, Ty));
  }
  /// An integer or a pointer that `Emit` makes for each lane. It is zero only if all are.
  Value *ofAnyLane(IRBuilderBase &B, function_ref<Value *()> Emit);
  /// The operands of the call that takes the place of `Call`, up to the seeds.
  SmallVector<Value *> operandsFor(CallBase &Call, const DerivedFunction &Callee);
  /// Replaces the primal of `Call` by that call, and takes the shadows and tangents that it
  /// returns.
  void buildCall(CallBase &Call, DerivedFunction &Callee);

  /// Whether `Address` has a shadow of its own at run time. Emitted at `B`, which
  /// may be in the reverse sweep.
  Value *hasShadowNow(IRBuilderBase &B, Value *Address);
  /// The shadow of `Address` if it leads to active memory at run time, and otherwise null.
  Value *activeShadow(IRBuilderBase &B, Value *Address);

  /// Runs what `Emit` emits only if `Condition` holds. It may have no value.
  void onlyIf(IRBuilderBase &B, Value *Condition, function_ref<void()> Emit);
  /// Runs what `Emit` emits until the instruction that it returns is true. Only memory carries
  /// values from one run to the next, and none is taped.
  void repeatUntil(IRBuilderBase &B, function_ref<Instruction *()> Emit);
  /// That code stays in its block until the sweep is finished. If it begins at `I`, this is its
  /// end.
  Instruction *lastGuardedBy(Instruction &I) const { return Guards.lookup(&I); }

  /// Accesses to shadows never alias the primal's, and are aligned only as numbers are.
  void markAsOfShadow(Instruction &Access);
  LoadInst *loadShadow(IRBuilderBase &B, Type *Ty, Value *Shadow);
  StoreInst *storeShadow(IRBuilderBase &B, Value *Stored, Value *Shadow);

  /// Reports `I`, and stops the program if it is reached while `Condition` holds.
  /// Without one, `I` is known to meet active data whenever it runs.
  void refuse(Instruction &I, const Twine &Cause, Value *Condition = nullptr);

  /// The same without the warning, for code that is not expected ever to run.
  void trap(Instruction &I, const Twine &Cause, Value *Condition = nullptr);

  /// Never warns, since nothing at compile time suggests that `Condition` will hold.
  void guard(Instruction &I, const Twine &Cause, Value *Condition);

  void callTrap(IRBuilderBase &B, StringRef Text);
  CallInst *callRuntime(IRBuilderBase &B, RuntimeFn Callee, ArrayRef<Value *> Operands) {
    return ownIfInLane(Derivatives.Runtime.call(B, Callee, Operands));
  }

  Value *context() const { return Derived.Forward->getArg(0); }
  bool isReverse() const { return Derivatives.isReverse(); }
  bool isNested() const { return Derivatives.isNested(); }
  unsigned width() const { return Derivatives.width(); }
  const LaneGangs &gangs() const { return Derivatives.Gangs; }

  /// An analysis of LLVM's, of this function.
  template <class Analysis> auto &analysis() const {
    return Derivatives.Analyses.getResult<Analysis>(*Derived.Forward);
  }

  DerivativeSet &Derivatives;
  const RequestInfo &Info;
  DiagnosticList &Diagnostics;
  Function &Prepared;
  DerivedFunction &Derived;
  /// The lane that code is being emitted for.
  unsigned Lane = 0;

  /// The frame that each call of a differentiated function was given.
  DenseMap<const Instruction *, Value *> Frames;

  /// Alias scopes, as lists: of all shadows, of the tape, and of both.
  MDNode *ShadowScope, *TapeScope, *OtherThanPrimal;

private:
  void stopAt(Instruction &I, StringRef Text, Value *Condition);
  void cloneBody();
  Value *shadowOfConstant(Constant &C);

  ValueToValueMapTy Primals;
  SmallVector<LaneState, 1> Lanes;
  bool IsInLane = false;
  /// Each condition, with the last instruction that depends on it.
  MapVector<Instruction *, Instruction *> Guards;
  /// Those that are loops instead, whose last instruction ends them.
  SmallPtrSet<const Instruction *, 4> Repeated;
};

/// The flags of derivative arithmetic: it may fuse, and ignores the sign of zero.
FastMathFlags derivativeFlags();

} // namespace ligase

#endif
