#include "Analysis/Exposure.h"

using namespace ligase;

ExposureInfo::ExposureInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                           const FloatBits &Bits, const ActivityInfo &Activity,
                           const CustomStreams &Streams, ModuleEscapes &Escapes)
    : P(P), Bits(Bits), Escapes(Escapes) {
  const auto IsActive = [&](ObjectId Each) { return Activity.isActiveObject(Each); };
  IsBufferActive = any_of(PointsTo.behindHoldersOf(Streams.ComputingTables), IsActive);
  // A callback can name the module's private globals too.
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id) {
    const MemoryObject &Object = PointsTo[Id];
    if (Object.Is == MemoryObject::Kind::Global && IsActive(Id)) {
      Published = "the active global '" + sourceName(*Object.Site) + "'";
      return;
    }
    if (Object.Is == MemoryObject::Kind::Global && any_of(PointsTo.reachableFrom(Id), IsActive))
      Published = "the active memory behind the global '" + sourceName(*Object.Site) + "'";
    else if (Published.empty() && Object.IsPublished && IsActive(Id))
      Published = "active memory that came without a shadow, or whose address has escaped";
  }
}

std::string ExposureInfo::reachedBy(const CallBase &Call) const {
  const CallEffects &Effects = P.effects(Call);
  bool HasCallback = false;
  for (const CallEffects::Access &Each : Effects.Accesses)
    HasCallback |= isa<Function>(Each.Address);
  // An integer that is computed from active data is constant between its jumps.
  const bool CanAffect = isModSet(Effects.OnEscaped) || HasCallback ||
                         (isRefSet(Effects.OnEscaped) && !Call.use_empty() &&
                          (containsFloat(Call.getType()) || containsPointer(Call.getType()) ||
                           Bits.mayBecomeFloat(Call)));
  // Every indirect call has a last resort, which seldom runs.
  return Effects.IsUnderstood || !CanAffect ? "" : reachable(!Call.isIndirectCall());
}

std::string ExposureInfo::reachedThroughStream(const CallBase &Call) const {
  const std::optional<StreamOperand> Through = StreamOperand::of(Call, P.meaning(Call));
  if (!Through || Through->Is == StreamOperand::Kind::Descriptor || isInInactive(Call))
    return "";
  return IsBufferActive && Through->Is != StreamOperand::Kind::File
             ? "the active memory that its buffer or its facets lead to"
             : reachable(true);
}

std::string ExposureInfo::reachable(bool IsLikely) const {
  if (!Published.empty())
    return Published;

  const auto FirstArgument = [this](function_ref<bool(Value &)> MayBeKnown) -> unsigned {
    for (const auto [I, Given] : enumerate(P.Req.Arguments))
      if (!Given.Shadows.empty() && containsPointer(Given.Primal->getType()) &&
          MayBeKnown(*Given.Primal))
        return I + 1;
    return 0;
  };
  unsigned Position = FirstArgument([](Value &) { return true; });
  if (Position && IsLikely) {
    if (!KnownArgument)
      KnownArgument = FirstArgument([this](Value &Passed) { return Escapes.mayBeKnown(Passed); });
    Position = *KnownArgument;
  }
  return Position ? "the memory of the request's argument " + std::to_string(Position) +
                        ", whose address it may have been given earlier"
                  : "";
}
