#include "Analysis/Exposure.h"

using namespace ligase;

Exposure::Exposure(const Program &P, const PointsTo &Pointers, const FloatBits &Bits,
                   const Activity &Active, ModuleEscapes &Escapes)
    : P(P), Bits(Bits), Escapes(Escapes) {
  // A callback can name the module's private globals too.
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id) {
    const MemoryObject &Object = Pointers[Id];
    const auto IsActive = [&](ObjectId Each) { return Active.isActiveObject(Each); };
    if (Object.Is == MemoryObject::Kind::Global && IsActive(Id)) {
      Published = "the active global '" + sourceName(*Object.Site) + "'";
      return;
    }
    if (Object.Is == MemoryObject::Kind::Global && any_of(Pointers.reachableFrom(Id), IsActive))
      Published = "the active memory behind the global '" + sourceName(*Object.Site) + "'";
    else if (Published.empty() && Object.IsPublished && IsActive(Id))
      Published = "active memory that came without a shadow, or whose address has escaped";
  }
}

std::string Exposure::reachedBy(const CallBase &Call) const {
  const CallEffects &Effects = P.effects(Call);
  bool HasCallback = false;
  for (const CallEffects::Access &Each : Effects.Accesses)
    HasCallback |= isa<Function>(Each.Address);
  // An integer that is computed from active data is constant between its jumps.
  const bool CanAffect = isModSet(Effects.OnEscaped) || HasCallback ||
                         (isRefSet(Effects.OnEscaped) && !Call.use_empty() &&
                          (containsFloat(Call.getType()) || containsPointer(Call.getType()) ||
                           Bits.mayBecomeFloat(Call)));
  if (Effects.IsUnderstood || !CanAffect)
    return "";
  if (!Published.empty())
    return Published;

  const auto FirstArgument = [this](function_ref<bool(Value &)> MayBeKnown) -> unsigned {
    for (const auto [I, Given] : enumerate(P.Asked.Arguments))
      if (!Given.Shadows.empty() && containsPointer(Given.Primal->getType()) &&
          MayBeKnown(*Given.Primal))
        return I + 1;
    return 0;
  };
  // Every indirect call has a last resort, which seldom runs and is not worth the analysis.
  unsigned Position = FirstArgument([](Value &) { return true; });
  if (Position && !Call.isIndirectCall()) {
    if (!KnownArgument)
      KnownArgument = FirstArgument([this](Value &Passed) { return Escapes.mayBeKnown(Passed); });
    Position = *KnownArgument;
  }
  return Position ? "the memory of the request's argument " + std::to_string(Position) +
                        ", whose address it may have been given earlier"
                  : "";
}
