// All that is known about one request before any derivative code is built.
#ifndef LIGASE_ANALYSIS_FINDINGS_H
#define LIGASE_ANALYSIS_FINDINGS_H

#include "Analysis/Certainty.h"
#include "Analysis/Fusion.h"
#include "Analysis/Sharing.h"

namespace ligase {

struct Findings {
  explicit Findings(const Program &P);

  const Program &P;
  const PointsTo Pointers;
  const Types Typing;
  const Activity Active;
  const Certainty Sure;
  /// In reverse mode only.
  std::optional<Clobbers> Overwrites;
  std::optional<Sharing> Threads;
  /// And only for a derivative that is final.
  std::optional<Fusion> Fused;
};

} // namespace ligase

#endif
