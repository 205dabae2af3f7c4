// Which accesses may reach the same floats as another, but with another shadow?
//
// A shadow goes with a pointer, and the caller may have given two pointers to one array: two
// arguments, or an argument and a global. That is harmless while both only read and each was given
// as what it is. Otherwise a derivative would be lost, and so it would if two lanes wrote to one
// shadow. The accesses that this analysis cannot tell apart note their ranges at run time.
#ifndef LIGASE_ANALYSIS_ROUTES_H
#define LIGASE_ANALYSIS_ROUTES_H

#include "Analysis/Activity.h"

namespace ligase {

class RouteInfo {
public:
  /// The floats or the address that an instruction reads or writes through one operand.
  struct Use {
    Value *Address;
    bool Writes;
    /// It loads an address, and does not look for the shadow that was stored with it.
    bool IsBlind = false;
  };

  RouteInfo(const PreparedProgram &P, const PointsToInfo &PointsTo, const TypeInfo &Types,
            const ActivityInfo &Activity);

  bool watchesAny() const { return Watched.any(); }
  /// The objects that may be one, in a way that matters within one lane.
  ArrayRef<std::pair<ObjectId, ObjectId>> pairs() const { return Pairs; }
  bool isWatched(const Value &Address) const;
  /// Those of `I` that must note their ranges.
  SmallVector<Use, 2> watchedIn(Instruction &I) const;
  /// The offsets from an argument that the requesting function is seen to store in a global.
  SmallVector<int64_t> publishedOffsets(const Value &Passed) const;
  /// The arrays of floats that are watched globals or their members, with their bytes.
  SmallVector<std::pair<Constant *, uint64_t>> globalArrays() const;
  /// The flags of `rt::Route` for an access.
  unsigned flagsOf(Use Access) const;

private:
  SmallVector<Use, 2> usesIn(Instruction &I) const;
  std::optional<Use> addressUseIn(Instruction &I) const;
  void watchAddresses();
  bool mayLanesMeet() const;

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const TypeInfo &Types;
  const ActivityInfo &Activity;
  /// The second are those in which addresses are watched too.
  BitVector Watched, Holders;
  SmallVector<std::pair<ObjectId, ObjectId>, 0> Pairs;
};

} // namespace ligase

#endif
