// Brings OpenMP's regions, atomics and synchronisation into the form that Form.h describes.
#ifndef LIGASE_PREPARE_THREADS_H
#define LIGASE_PREPARE_THREADS_H

#include "Support/LLVM.h"

namespace ligase {

/// A call that starts a region.
struct Fork {
  static std::optional<Fork> decode(CallBase &Call);

  /// The type of a function with `RegionAttribute`, and of the one that it calls.
  static FunctionType &regionType(LLVMContext &Ctx);
  static FunctionType &threadType(LLVMContext &Ctx);

  /// Has `Body` load each variable once, if it is captured by reference and no thread can change
  /// it. It would otherwise be loaded and taped again after each call, and threads would share its
  /// adjoint.
  void loadCapturedOnce() const;

  /// Fills the two empty functions, and has `Region` take the call's place.
  void outline(Function &Region, Function &Thread) const;

  /// Puts in the call's place a team of one, as for a region inside another.
  void serialize() const;
  /// Whether the threads may divide their work by number, and so count on being several.
  bool asksForNumber() const;

  CallBase &Call;
  Function &Body;
  /// What `Body` gets after the thread's two numbers.
  SmallVector<Value *> Captured;
  /// Whether there is to be more than one thread, if the call says.
  Value *Condition;
};

/// Emits the call that starts a region.
void createFork(IRBuilderBase &B, Value *Place, Function &Body, ArrayRef<Value *> Captured);

/// Has a function with `RegionAttribute` really start its threads, so that it can be called.
void restoreFork(Function &Region);

/// Leaves no atomic operation on floats but additions whose value is unused. If an OpenMP program
/// has others, all atomic operations become sections under one lock, and those on floats plain
/// ones. Outside regions the rest stay atomic, in the form that `ExchangeMetadata` describes.
void lowerAtomics(ArrayRef<Function *> Functions);
/// Erases the stores of that form.
void finishAtomics(Function &F);

/// Puts an event before all that may release what the thread has done, and after all that may
/// acquire what others have. Outside regions only barriers get one.
void markEvents(Function &F);

} // namespace ligase

#endif
