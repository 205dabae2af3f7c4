#include "Analysis/Findings.h"
#include "Analysis/Conversions.h"

using namespace ligase;

/// Whether the caller may get untyped bytes that are its own, or that are floats. The shadows of
/// those must not be mirrored.
static bool givesBytesToCaller(const Program &P, const Types &Typing, const Activity &Active) {
  bool Returns = false;
  P.forEachInstruction([&](Instruction &I) {
    if (const auto *Move = dyn_cast<MemTransferInst>(&I))
      Returns |= Active.reachesCaller(Move->getRawDest()) &&
                 (Active.holdsBytesFromCaller(Move->getRawSource()) ||
                  Typing.at(*Move->getRawSource(), lengthOf(*Move)).All & FloatKind);
    if (const auto *Store = dyn_cast<StoreInst>(&I))
      Returns |= Active.reachesCaller(Store->getPointerOperand()) &&
                 (Active.isFromCaller(Store->getValueOperand()) ||
                  (Store->getValueOperand()->getType()->isIntOrIntVectorTy() &&
                   Typing.contentOf(*Store) == Content::Real));
  });
  return Returns;
}

/// A `float` cannot be told from half of a double or of an address at run time, so
/// evidence of one can get a move refused. A first round finds those that are never
/// active, such as a hash table's load factor, and the second takes them for integers.
static Types inferTypes(const Program &P, const PointsTo &Pointers, const FloatBits &Bits,
                        const Rounding &Rounded) {
  Types First(P, Pointers, Bits, [](const Value *) { return true; });
  if (none_of(seq(Pointers.size()), [&](ObjectId Id) { return First.kindsIn(Id) & FloatKind; }))
    return First;
  const Activity Active(P, Pointers, First, Rounded);
  if (givesBytesToCaller(P, First, Active))
    return First;
  return {P, Pointers, Bits, [&](const Value *V) { return Active.isActive(V); }};
}

bool Findings::takesPart(Instruction &I) const {
  if (const Function *Callee = P.preparedCallee(I))
    return isDifferentiated(*Callee);
  if (const auto *Call = dyn_cast<CallBase>(&I)) {
    const CallMeaning &Meaning = P.meaning(*Call);
    // The reverse sweep may read any memory, so every free must be able to wait.
    if (((Meaning.Is == CallMeaning::Kind::Free || Meaning.Known.HasOwner) &&
         P.Asked.Direction == Mode::Reverse) ||
        (Meaning.Is == CallMeaning::Kind::Free &&
         Crossed.isWatched(*Call->getArgOperand(Meaning.Known.Block))) ||
        Meaning.Is == CallMeaning::Kind::Mpi || isEvent(I) || !Exposed.reachedBy(*Call).empty() ||
        !Exposed.reachedThroughStream(*Call).empty())
      return true;
  }
  const auto IsInvolved = [&](const Value *V) { return Active.isActive(V) || Active.hasShadow(V); };
  return IsInvolved(&I) || any_of(I.operand_values(), IsInvolved) || losesShadow(I) ||
         !BitConversion::takingEffectAt(I, Typing, Active).empty() || Leaked.returnsAt(I) ||
         Leaked.overwritesFloatsAt(I) || !Leaked.crossingsAt(I).empty() ||
         !Crossed.watchedIn(I).empty();
}

void Findings::markDifferentiated() {
  // All that a step does is noted, so that it can be undone.
  for (const Function *F : P.functions())
    if (F == &P.root() || F->hasFnAttribute(StepAttribute))
      Differentiated.insert(F);
  for (size_t Known = 0; Known != Differentiated.size();) {
    Known = Differentiated.size();
    for (const Function *F : P.functions())
      P.forEachInstruction(*F, [&](Instruction &I) {
        if (!isDifferentiated(*F) && takesPart(I))
          Differentiated.insert(F);
      });
  }
  // A region has no sweep but its threads'.
  for (const Function *F : P.functions())
    if (F->hasFnAttribute(RegionAttribute) && isDifferentiated(*F))
      Differentiated.insert(P.preparedCallee(F->getEntryBlock().front()));
}

Findings::Findings(const Program &P, ModuleEscapes &Escapes)
    : P(P), Followed(P), Pointers(Followed.pointers()), Bits(Followed.graph()),
      Rounded(Followed.graph()), Typing(inferTypes(P, Pointers, Bits, Rounded)),
      Active(P, Pointers, Typing, Rounded), Streams(*P.root().getParent()),
      Leaked(Followed.graph(), Typing, Active, Streams),
      Exposed(P, Pointers, Bits, Active, Streams, Escapes), Crossed(P, Pointers, Typing, Active),
      Sure(P, Active) {
  Scramblers = collect<DenseSet<const Instruction *>>(Followed.scramblers(
      [this](ObjectId Id) { return Active.isShadowedObject(Id) && !Active.isFoundByAddress(Id); }));
  markDifferentiated();
  if (P.Asked.Direction == Mode::Reverse) {
    Overwrites.emplace(P, Pointers, Typing);
    Threads.emplace(P, Pointers, Active, *Overwrites);
    // A fused solve keeps handles in integers and lists in the context, which an outer
    // derivative could not follow.
    if (!P.Asked.IsNested)
      Fused.emplace(P, Pointers, Active, *Overwrites, *Threads);
  }
}
