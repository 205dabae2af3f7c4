// Which values carry an address although their type does not say so?
//
// The optimiser moves a double and a pointer as one vector of doubles, and cuts the members of a
// union into pieces. Following every float as a possible address would merge most objects, so the
// points-to analysis follows only the values that lie on a path from an address to a use as one.
// Each such path may reveal others, so the two analyses take turns.
#ifndef LIGASE_ANALYSIS_ADDRESSES_H
#define LIGASE_ANALYSIS_ADDRESSES_H

#include "Analysis/BitFlow.h"

namespace ligase {

class AddressInfo {
public:
  explicit AddressInfo(const PreparedProgram &P);

  const PointsToInfo &pointers() const { return PointsTo; }
  const BitGraph &graph() const { return *Graph; }

  /// Whether `V` is decoded from what may be an address, so that only the context has its shadow.
  bool isScrambled(const Value &V) const { return Carriers.Scrambled.contains(&V); }
  /// The instructions that decode what may be an address whose shadow `IsNeeded`.
  SmallVector<const Instruction *> scramblers(function_ref<bool(ObjectId)> IsNeeded) const;
  /// Whether a carrier holds whole addresses in their usual place, and not pieces of them.
  bool isWhole(const Value &V) const;

private:
  /// Returns whether the points-to analysis has more to follow.
  bool findCarriers();
  bool mayBringAddress(const BitGraph::Edge &E) const;
  BitFlow flowFrom(function_ref<bool(ObjectId)> IsOfInterest) const;

  AddressCarriers Carriers;
  PointsToInfo PointsTo;
  std::unique_ptr<BitGraph> Graph;
};

} // namespace ligase

#endif
