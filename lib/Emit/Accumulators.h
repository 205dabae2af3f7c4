// Where a reverse sweep adds up the adjoints of memory.
//
// This class adds them straight into the shadows. Code that threads run needs more care, and gets
// a subclass from its handler.
#ifndef LIGASE_EMIT_ACCUMULATORS_H
#define LIGASE_EMIT_ACCUMULATORS_H

#include "Support/LLVM.h"

#include "llvm/Analysis/LoopInfo.h"

namespace ligase {

class Handler;

class Accumulators {
public:
  virtual ~Accumulators() = default;

  /// The reverse sweep is about to enter a loop of the forward sweep.
  virtual void enterLoop(const Loop &) {}

  /// What a load, a store or an atomic sum is to use beside its shadow, or null.
  virtual Value *accumulatorOf(Instruction &) { return nullptr; }
  /// Whether this has added `Share` to `Shadow`, that of what a load has read, in its own way.
  virtual bool adds(LoadInst &, Value * /*Shadow*/, Value * /*Share*/) { return false; }
  /// Whether `Share` cannot be added to what a load has read. If so, this has refused the load.
  virtual bool refuses(LoadInst &, Value * /*Share*/) { return false; }

  /// Surrounds the adjoint of a move. `Emit` gets what is to stand for the source's shadow, or null
  /// for the shadow itself.
  virtual void aroundMove(MemIntrinsic &, function_ref<void(Value *Source)> Emit) { Emit(nullptr); }

  /// Surrounds the adjoint that a handler emits for a call.
  virtual void aroundCall(Handler &, CallBase &, function_ref<void()> Emit) { Emit(); }
  /// Within that adjoint: what is to stand for `Shadow`, that of an operand which the call only
  /// reads.
  virtual Value *redirect(const Value & /*Address*/, Value *Shadow) { return Shadow; }
};

} // namespace ligase

#endif
