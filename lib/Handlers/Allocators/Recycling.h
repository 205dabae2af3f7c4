// Which temporaries can hand their shadows on?
//
// In reverse mode, the shadow of a temporary that holds no address is zero throughout the
// forward sweep. So once the temporary is freed, the next of its group and size can have
// the same shadow, provided that the reverse sweep clears it in between. When unsure, each gets its
// own.
#ifndef LIGASE_HANDLERS_ALLOCATORS_RECYCLING_H
#define LIGASE_HANDLERS_ALLOCATORS_RECYCLING_H

#include "Emit/DerivativeSet.h"

namespace ligase {

class RecyclingInfo {
public:
  explicit RecyclingInfo(const DerivativeSet &Derivatives);

  /// The group of an allocation, or of what is freed, if its shadows are used again.
  std::optional<unsigned> groupOf(const Value &Block) const;

private:
  void findRecycled(const RequestInfo &Info, const LoopInfo &RootLoops);

  const PointsToInfo &PointsTo;
  const ShadowGroups &Groups;
  BitVector IsRecycled;
};

} // namespace ligase

#endif
