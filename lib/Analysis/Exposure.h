// Can code that is out of sight find active memory without being given it?
//
// It can find any global, all that came without a shadow, and whatever it was handed before the
// request. The memory behind a duplicated argument is safe only if the module shows where it was
// allocated and every place that its address goes. When unsure, the answer is yes.
#ifndef LIGASE_ANALYSIS_EXPOSURE_H
#define LIGASE_ANALYSIS_EXPOSURE_H

#include "Analysis/Activity.h"
#include "Analysis/ModuleEscapes.h"
#include "Library/Streams.h"

namespace ligase {

class ExposureInfo {
public:
  ExposureInfo(const PreparedProgram &P, const PointsToInfo &PointsTo, const FloatBits &Bits,
               const ActivityInfo &Activity, const CustomStreams &Streams, ModuleEscapes &Escapes);

  /// What active memory `Call` may reach beside its arguments, to follow "it may use". It is empty
  /// if there is none, or if the call cannot affect the result.
  std::string reachedBy(const CallBase &Call) const;
  /// The same for any of the program's own code behind the stream that `Call` uses.
  std::string reachedThroughStream(const CallBase &Call) const;

private:
  /// `IsLikely` says that the code which may find it is worth an analysis of the module.
  std::string reachable(bool IsLikely) const;

  const PreparedProgram &P;
  const FloatBits &Bits;
  ModuleEscapes &Escapes;
  std::string Published;
  bool IsBufferActive = false;
  /// The first duplicated argument that others may know, from 1, or else 0.
  mutable std::optional<unsigned> KnownArgument;
};

} // namespace ligase

#endif
