// All that is known about one request before any derivative code is built.
#ifndef LIGASE_ANALYSIS_FINDINGS_H
#define LIGASE_ANALYSIS_FINDINGS_H

#include "Analysis/Addresses.h"
#include "Analysis/Certainty.h"
#include "Analysis/Exposure.h"
#include "Analysis/Fusion.h"
#include "Analysis/Leaks.h"
#include "Analysis/Routes.h"
#include "Analysis/Sharing.h"

namespace ligase {

struct Findings {
  Findings(const Program &P, ModuleEscapes &Escapes);

  /// Whether `F` has a derivative version; if not, it is called as it is.
  bool isDifferentiated(const Function &F) const { return Differentiated.contains(&F); }
  /// Whether `I` decodes an address whose shadow was lost when it was encoded.
  bool losesShadow(const Instruction &I) const { return Scramblers.contains(&I); }

  const Program &P;
  const Addresses Followed;
  const PointsTo &Pointers;
  const FloatBits Bits;
  const Rounding Rounded;
  const Types Typing;
  const Activity Active;
  const CustomStreams Streams;
  const Leaks Leaked;
  const Exposure Exposed;
  const Routes Crossed;
  const Certainty Sure;
  /// In reverse mode only.
  std::optional<Clobbers> Overwrites;
  std::optional<Sharing> Threads;
  /// And only for a derivative that is final.
  std::optional<Fusion> Fused;

private:
  bool takesPart(Instruction &I) const;
  void markDifferentiated();

  DenseSet<const Instruction *> Scramblers;
  DenseSet<const Function *> Differentiated;
};

} // namespace ligase

#endif
