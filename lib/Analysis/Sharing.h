// Which shadows may several threads of a region add to at once, in the reverse sweep?
//
// The program is taken to be free of races. So between two events, what a thread writes is its
// alone, and the adjoint of a write needs no care of its own. But many may read the same number,
// and the adjoint of a read adds to its shadow. When unsure, memory is shared and may change.
#ifndef LIGASE_ANALYSIS_SHARING_H
#define LIGASE_ANALYSIS_SHARING_H

#include "Analysis/Activity.h"
#include "Analysis/Overwrites.h"

namespace ligase {

class SharingInfo {
public:
  SharingInfo(const PreparedProgram &P, const PointsToInfo &PointsTo, const ActivityInfo &Activity,
              const OverwriteInfo &Overwrites);

  /// Whether a thread may hold back sums for its shadow. That includes a thread's own memory, if
  /// one read may be of that or of shared memory.
  bool mayHaveSumsHeld(ObjectId Id) const { return Shared[Id] || ReadAsShared[Id]; }
  /// Whether `I` is in a region, and other threads may reach the active memory at `Address`.
  bool isShared(const Instruction &I, const Value &Address) const;

  /// Whether other threads may add to the same shadow as the adjoint of `Reader` does.
  bool isContested(const Instruction &Reader, const Value &Address) const;
  /// Whether a region that runs `Reader` may write what it reads at `Address`.
  bool mayChange(const Instruction &Reader, const Value &Address) const;
  /// Whether `Writer` may write, at `Address`, what some contested read of its region reads.
  bool meetsContested(const Instruction &Writer, const Value &Address) const;

private:
  struct Region {
    /// The call that stands for all of its threads.
    const Instruction *Threads;
    /// One address for each object that it reads.
    SmallSetVector<const Value *, 8> Contested;
  };

  void addRegion(const Function &F);
  SmallVector<const Value *> activeReads(const Instruction &I) const;

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const ActivityInfo &Activity;
  const OverwriteInfo &Overwrites;
  BitVector Shared, ReadAsShared;
  std::deque<Region> Regions;
  DenseMap<const Function *, SmallVector<const Region *, 1>> RegionsOf;
};

} // namespace ligase

#endif
