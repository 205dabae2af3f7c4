#include "Analysis/RequestInfo.h"
#include "Analysis/Conversions.h"
#include "Prepare/EqualityTests.h"

using namespace ligase;

/// Whether the caller may get untyped bytes that are its own, or that are floats. The shadows of
/// those must not be mirrored.
static bool givesBytesToCaller(const PreparedProgram &Program, const TypeInfo &Types,
                               const ActivityInfo &Activity) {
  bool Returns = false;
  Program.forEachInstruction([&](Instruction &I) {
    if (const auto *Move = dyn_cast<MemTransferInst>(&I))
      Returns |= Activity.reachesCaller(Move->getRawDest()) &&
                 (Activity.holdsBytesFromCaller(Move->getRawSource()) ||
                  Types.at(*Move->getRawSource(), lengthOf(*Move)).All & FloatKind);
    if (const auto *Store = dyn_cast<StoreInst>(&I))
      Returns |= Activity.reachesCaller(Store->getPointerOperand()) &&
                 (Activity.isFromCaller(Store->getValueOperand()) ||
                  (Store->getValueOperand()->getType()->isIntOrIntVectorTy() &&
                   Types.contentOf(*Store) == Content::Real));
  });
  return Returns;
}

/// A `float` cannot be told from half of a double or of an address at run time, so
/// evidence of one can get a move refused. A first round finds those that are never
/// active, such as a hash table's load factor, and the second takes them for integers.
static TypeInfo inferTypes(const PreparedProgram &Program, const PointsToInfo &PointsTo,
                           const FloatBits &Bits, const RoundingInfo &Rounding) {
  TypeInfo First(Program, PointsTo, Bits, [](const Value *) { return true; });
  if (none_of(seq(PointsTo.size()), [&](ObjectId Id) { return First.kindsIn(Id) & FloatKind; }))
    return First;
  const ActivityInfo Activity(Program, PointsTo, First, Rounding);
  if (givesBytesToCaller(Program, First, Activity))
    return First;
  return {Program, PointsTo, Bits, [&](const Value *V) { return Activity.isActive(V); }};
}

bool RequestInfo::takesPart(Instruction &I) const {
  if (const Function *Callee = Program.preparedCallee(I))
    return isDifferentiated(*Callee);
  if (concernsInnerSums(I))
    return true;
  if (const auto *Call = dyn_cast<CallBase>(&I)) {
    const CallMeaning &Meaning = Program.meaning(*Call);
    // The reverse sweep may read any memory, so every free must be able to wait.
    if (((Meaning.Is == CallMeaning::Kind::Free || Meaning.Known.HasOwner) &&
         Program.Req.Direction == Mode::Reverse) ||
        (Meaning.Is == CallMeaning::Kind::Free &&
         Routes.isWatched(*Call->getArgOperand(Meaning.Known.Block))) ||
        Meaning.Describer || isEvent(I) || !Exposure.reachedBy(*Call).empty() ||
        !Exposure.reachedThroughStream(*Call).empty())
      return true;
  }
  // Only a sweep tells of a test that holds.
  if (const std::optional<EqualityTest> Test = EqualityTest::decode(I))
    return Activity.isVaried(Test->Left) || Activity.isVaried(Test->Right);
  const auto IsInvolved = [&](const Value *V) {
    return Activity.isActive(V) || Activity.hasShadow(V);
  };
  return IsInvolved(&I) || any_of(I.operand_values(), IsInvolved) || losesShadow(I) ||
         !BitConversion::takingEffectAt(I, Types, Activity).empty() || Leaks.returnsAt(I) ||
         Leaks.overwritesFloatsAt(I) || !Leaks.crossingsAt(I).empty() ||
         !Routes.watchedIn(I).empty();
}

void RequestInfo::markDifferentiated() {
  // All that a step does is noted, so that it can be undone.
  for (const Function *F : Program.functions())
    if (F == &Program.root() || F->hasFnAttribute(StepAttribute) ||
        F->hasFnAttribute(StripsAttribute))
      Differentiated.insert(F);
  for (size_t Known = 0; Known != Differentiated.size();) {
    Known = Differentiated.size();
    for (const Function *F : Program.functions())
      Program.forEachInstruction(*F, [&](Instruction &I) {
        if (!isDifferentiated(*F) && takesPart(I))
          Differentiated.insert(F);
      });
  }
  // A region has no sweep but its threads', and a loop in strips none but theirs.
  for (const Function *F : Program.functions())
    if ((F->hasFnAttribute(RegionAttribute) || F->hasFnAttribute(StripsAttribute)) &&
        isDifferentiated(*F))
      Differentiated.insert(Program.preparedCallee(F->getEntryBlock().front()));
}

RequestInfo::RequestInfo(const PreparedProgram &Program, ModuleEscapes &Escapes)
    : Program(Program), Addresses(Program), PointsTo(Addresses.pointers()), Bits(Addresses.graph()),
      Rounding(Addresses.graph()), Types(inferTypes(Program, PointsTo, Bits, Rounding)),
      Activity(Program, PointsTo, Types, Rounding), Streams(*Program.root().getParent()),
      Leaks(Addresses.graph(), Bits, Types, Activity, Streams),
      Exposure(Program, PointsTo, Bits, Activity, Streams, Escapes),
      Routes(Program, PointsTo, Types, Activity), Certainty(Program, Activity),
      Infinities(Program, PointsTo, Activity, Certainty), Curvature(Program, PointsTo, Activity),
      Eigenvectors(Program, PointsTo, Activity) {
  Scramblers = collect<DenseSet<const Instruction *>>(Addresses.scramblers([this](ObjectId Id) {
    return Activity.isShadowedObject(Id) && !Activity.isFoundByAddress(Id);
  }));
  markDifferentiated();
  if (Program.Req.Direction == Mode::Reverse) {
    Overwrites.emplace(Program, PointsTo, Types);
    Sharing.emplace(Program, PointsTo, Activity, *Overwrites);
    Fusion.emplace(Program, PointsTo, Activity, *Overwrites, *Sharing);
  }
}
