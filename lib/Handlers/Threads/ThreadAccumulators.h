// Where the reverse sweep of a thread adds to shadows that others add to as well.
//
//   x = *p    own(dp) += dx
//   *p = x    dx += *dp + own(dp),  *dp = own(dp) = 0
//
// The runtime keeps `own`: see runtime/threads/Accumulators.h. An access claims its bytes just
// before it uses them. An inner loop claims all of its ranges at once if they are known, and then
// vectorises. A sweep that is differentiated again makes no claims: see InnerSums.h.
#ifndef LIGASE_HANDLERS_THREADS_THREADACCUMULATORS_H
#define LIGASE_HANDLERS_THREADS_THREADACCUMULATORS_H

#include "Emit/ForwardSweep.h"
#include "Handlers/Threads/Claims.h"

namespace ligase {

class ThreadAccumulators : public Accumulators {
public:
  ThreadAccumulators(ForwardSweep &S, IRBuilderBase &B, ClaimBuilder &Claimer);

  void enterLoop(const Loop &L) override;
  Value *accumulatorOf(Instruction &Access) override;
  bool adds(LoadInst &Load, Value *Shadow, Value *Share) override;
  bool refuses(LoadInst &Load, Value *Share) override;
  void aroundMove(MemIntrinsic &Move, function_ref<void(Value *Source)> Emit) override;
  void aroundCall(Handler &Owner, CallBase &Call, function_ref<void()> Emit) override;
  Value *redirect(const Value &Address, Value *Shadow) override;

private:
  Type *realsOf(Instruction &Access) const;
  bool needsOwn(Instruction &Access) const;
  std::optional<unsigned> groupFor(const Instruction &I, const Value &Address, Type *Real) const;
  void plan(const Loop &Prepared, const Loop &Forward);
  SmallVector<Value *> claim(ArrayRef<Claim> Claims);
  Claim spanning(Value &Address, Value *Offset, Value *Bytes, unsigned Group);
  void settle(Value &Address, Value *Offset, Value *Bytes);
  void underLock(function_ref<void()> Emit);
  bool isContested(const CallBase &Call, OperandAccess Access) const;
  void aroundRanges(Handler &Owner, CallBase &Call, function_ref<void()> Emit);

  ForwardSweep &S;
  const SharingInfo &Sharing;
  IRBuilderBase &B;
  ClaimBuilder &Claimer;
  DenseMap<const Loop *, SmallVector<Claim, 0>> OfLoop;
  /// By access and lane.
  DenseMap<std::pair<const Instruction *, unsigned>, Claim> Planned;
  /// While the adjoint of a call is emitted: by operand, its claim and the accumulator for that.
  DenseMap<const Value *, std::pair<Claim, Value *>> OfCall;
};

} // namespace ligase

#endif
