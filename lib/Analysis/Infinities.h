// Where may a partial derivative be infinite, although the result does not depend on the infinity?
//
// Such a term must count as zero, and not make a NaN. That costs a test, so it is made only for
// quotients, for the functions of libm, and for the products next to those. A product that is
// missed gives a NaN, and never a wrong number.
//
// A result can depend on an infinity: 1 / (1 / x) and exp(log(x)) have the slope 1 at 0. So the
// terms of a pole are kept if a power may undo it, and those of a logarithm also if a function that
// levels off may. When unsure, one may. The same holds of a cusp, where the slope is infinite and
// the value is not: cos(acos(x)) has the slope 1 at 1.
#ifndef LIGASE_ANALYSIS_INFINITIES_H
#define LIGASE_ANALYSIS_INFINITIES_H

#include "Analysis/Certainty.h"

namespace ligase {

class OriginSearch;

/// A quotient is a power of its divisor.
Growth growthOf(const PreparedProgram &P, const Instruction &I);

/// Whether `I` is a function that nears its poles as slowly as a logarithm does.
bool isLogarithm(const PreparedProgram &P, const Instruction &I);

/// Whether `I` is a function whose slope by its first operand may be infinite at a finite value.
/// `sqrt` is none, since its slope at 0 is 0 by convention.
bool mayHaveCusp(const PreparedProgram &P, const Instruction &I);

/// The adjoint of a pole or a cusp is 0 both if it is unused and if it is undone. So reverse mode
/// looks at what may undo it, and at the places beyond which it cannot follow the value.
///
/// A phi that may go unused is a *relay*: it is watched as a pole is, and the watch on each edge
/// into it counts only if one of its own has.
struct PoleWatch {
  /// A pole, a cusp or a relay.
  Instruction *Pole;
  /// A value that is finite if the pole's has been dropped on the way. Null if it cannot be.
  Value *Carrier;
  /// The instruction that is watched undoes the pole, and so counts only if it has a seed.
  bool Undoes;
  /// If that instruction is a branch, the block to which it would have to take the value.
  const BasicBlock *Successor = nullptr;
  /// Only a cusp has these: the products and choices on the way, each of which may drop its value.
  std::optional<SmallVector<const Use *, 2>> Gates = std::nullopt;
  /// The relay to which the branch takes the value, if any.
  PHINode *Relay = nullptr;
};

class InfinityInfo {
public:
  InfinityInfo(const PreparedProgram &P, const PointsToInfo &PointsTo, const ActivityInfo &Activity,
               const CertaintyInfo &Certainty);

  /// Whether the terms of the derivative of `I` are to be tested.
  bool isSteep(const Instruction &I) const { return Steep.contains(&I); }
  /// Whether an infinite value of `I` may become finite again in a power, such as a reciprocal.
  bool feedsPower(const Instruction &I) const { return BeforePower.contains(&I); }
  /// The same in a function that levels off. Only a logarithm may ask.
  bool feedsLevelling(const Instruction &I) const { return BeforeLevelling.contains(&I); }

  // In forward mode.

  /// Whether `I` may get the NaN of a logarithm's pole on its way to a function that levels off.
  bool followsLogarithm(const Instruction &I) const { return AfterLogarithm.contains(&I); }
  /// Whether what follows `I` cannot be relied on to drop the tangent of an infinity.
  bool dropsOwnTangent(const Instruction &I) const {
    return feedsPower(I) || BesideLogarithm.contains(&I);
  }

  // In reverse mode.

  ArrayRef<PoleWatch> watchesAt(const Instruction &I) const;
  bool isRelay(const PHINode &Phi) const { return Relays.contains(&Phi); }
  /// Whether `V` is a relay, or lies on the way from one to a watch.
  bool followsRelay(const Value &V) const { return AfterRelay.contains(&V); }
  /// Whether `V` is a pole that is watched from another block.
  bool isWatchedFromAfar(const Value &V) const { return WatchedFromAfar.contains(&V); }
  /// Whether `V` lies on the way from a pole or a cusp to a watch. A store would end that way.
  bool isOnWayToWatch(const Value &V) const { return BeforeWatch.contains(&V); }
  /// Whether `I` may get the NaN of a logarithm's pole, and is to drop it by a slope of 0.
  bool feedsWatchedLogarithm(const Instruction &I) const { return BeforeLogarithm.contains(&I); }

private:
  void findSteep();
  void prepareForward(const OriginSearch &Search);
  void prepareReverse(const OriginSearch &Search, const CertaintyInfo &Certainty);
  bool watch(Instruction &Pole, const CertaintyInfo &Certainty);
  bool watchUses(Instruction &Pole, bool IsLogarithm, const CertaintyInfo &Certainty);
  void watchCusps(const OriginSearch &Search);
  void addWatch(const Instruction &At, const PoleWatch &Watch);
  bool isActiveUse(const Use &U) const;

  const PreparedProgram &P;
  const ActivityInfo &Activity;
  DenseSet<const Value *> Steep, BeforePower, BeforeLevelling, AfterLogarithm, BesideLogarithm,
      BeforeLogarithm, WatchedFromAfar, BeforeWatch, Relays, AfterRelay;
  /// Each relay, with whether it is for a logarithm. Those from `NextRelay` on have no watches yet.
  SetVector<PointerIntPair<PHINode *, 1, bool>> RelaysToWatch;
  size_t NextRelay = 0;
  DenseMap<const Instruction *, SmallVector<PoleWatch, 1>> Watches;
};

} // namespace ligase

#endif
