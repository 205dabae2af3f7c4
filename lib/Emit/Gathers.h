// The adjoint of a stencil, in gather form.
//
// If each load added to its own shadow, an iteration would read what the one before has written,
// which cannot vectorise. So the shares of an entry are gathered in variables as the iterations
// pass it, in the order of the forward sweep, and its shadow is added to once:
//
//   for i:  du[i - 1] += left(i) + middle(i - 1) + right(i - 2)
#ifndef LIGASE_EMIT_GATHERS_H
#define LIGASE_EMIT_GATHERS_H

#include "Analysis/Stencils.h"
#include "Emit/ReverseSweep.h"

namespace ligase {

/// Loops and loads are those of the prepared function.
class Gathers {
public:
  explicit Gathers(ReverseSweep &R) : R(R) {}

  /// The adjoint of `L` must ascend.
  void add(const Loop &L, ArrayRef<Stencil> Stencils);
  /// Whether the share of a load in the current lane is gathered. If so, this has taken it.
  bool take(const LoadInst &Load, Value *Share);

  void enterLoop(const Loop &L);
  void endIteration(const Loop &L);
  /// Adds what the entries beyond the last iteration have gathered.
  void leaveLoop(const Loop &L);

private:
  struct Gather {
    Stencil Of;
    /// By lane, and then by lead.
    SmallVector<SmallVector<AllocaInst *, 4>, 1> Variables;
  };

  void forEachLane(const Loop &L,
                   function_ref<void(const Stencil &, ArrayRef<AllocaInst *>)> Visit);

  ReverseSweep &R;
  DenseMap<const Loop *, SmallVector<Gather, 0>> OfLoop;
  /// By load and lane.
  DenseMap<std::pair<const LoadInst *, unsigned>, AllocaInst *> VariableOf;
};

} // namespace ligase

#endif
