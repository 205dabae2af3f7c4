#include "Analysis/Findings.h"

using namespace ligase;

/// Whether bytes of no type in sight may go from the caller's memory back to it.
static bool returnsCallersBytes(const Program &P, const Activity &Active) {
  bool Returns = false;
  P.forEachInstruction([&](Instruction &I) {
    if (const auto *Move = dyn_cast<MemTransferInst>(&I))
      Returns |= Active.holdsBytesFromCaller(Move->getRawSource()) &&
                 Active.reachesCaller(Move->getRawDest());
    if (const auto *Store = dyn_cast<StoreInst>(&I))
      Returns |= Active.isFromCaller(Store->getValueOperand()) &&
                 Active.reachesCaller(Store->getPointerOperand());
  });
  return Returns;
}

/// A `float` cannot be told from half of a double or of an address at run time, so
/// evidence of one can get a move refused. A first round finds those that are never
/// active, such as a hash table's load factor, and the second takes them for integers.
static Types inferTypes(const Program &P, const PointsTo &Pointers) {
  Types First(P, Pointers, [](const Value *) { return true; });
  if (none_of(seq(Pointers.size()), [&](ObjectId Id) { return First.kindsIn(Id) & FloatKind; }))
    return First;
  const Activity Active(P, Pointers, First);
  if (returnsCallersBytes(P, Active))
    return First;
  return {P, Pointers, [&](const Value *V) { return Active.isActive(V); }};
}

Findings::Findings(const Program &P)
    : P(P), Pointers(P), Typing(inferTypes(P, Pointers)), Active(P, Pointers, Typing),
      Sure(P, Active) {
  if (P.Asked.Direction == Mode::Reverse) {
    Overwrites.emplace(P, Pointers, Typing);
    Threads.emplace(P, Pointers, Active, *Overwrites);
    // A fused solve keeps handles in integers and lists in the context, which an outer
    // derivative could not follow.
    if (!P.Asked.IsNested)
      Fused.emplace(P, Pointers, Active, *Overwrites, *Threads);
  }
}
