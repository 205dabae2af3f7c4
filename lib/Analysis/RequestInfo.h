// All that is known about one request before any derivative code is built.
#ifndef LIGASE_ANALYSIS_REQUESTINFO_H
#define LIGASE_ANALYSIS_REQUESTINFO_H

#include "Analysis/Addresses.h"
#include "Analysis/Certainty.h"
#include "Analysis/Curvature.h"
#include "Analysis/Eigenvectors.h"
#include "Analysis/Exposure.h"
#include "Analysis/Fusion.h"
#include "Analysis/Infinities.h"
#include "Analysis/Leaks.h"
#include "Analysis/Routes.h"
#include "Analysis/Sharing.h"

namespace ligase {

struct RequestInfo {
  RequestInfo(const PreparedProgram &Program, ModuleEscapes &Escapes);

  /// Whether `F` has a derivative version; if not, it is called as it is.
  bool isDifferentiated(const Function &F) const { return Differentiated.contains(&F); }
  /// Whether `I` decodes an address whose shadow was lost when it was encoded.
  bool losesShadow(const Instruction &I) const { return Scramblers.contains(&I); }

  const PreparedProgram &Program;
  const AddressInfo Addresses;
  const PointsToInfo &PointsTo;
  const FloatBits Bits;
  const RoundingInfo Rounding;
  const TypeInfo Types;
  const ActivityInfo Activity;
  const CustomStreams Streams;
  const LeakInfo Leaks;
  const ExposureInfo Exposure;
  const RouteInfo Routes;
  const CertaintyInfo Certainty;
  const InfinityInfo Infinities;
  const CurvatureInfo Curvature;
  const EigenvectorInfo Eigenvectors;
  /// In reverse mode only.
  std::optional<OverwriteInfo> Overwrites;
  std::optional<SharingInfo> Sharing;
  std::optional<FusionInfo> Fusion;

private:
  bool takesPart(Instruction &I) const;
  void markDifferentiated();

  DenseSet<const Instruction *> Scramblers;
  DenseSet<const Function *> Differentiated;
};

} // namespace ligase

#endif
