#include "Analysis/Widths.h"
#include "Analysis/Facts.h"

#include "llvm/ADT/EquivalenceClasses.h"

using namespace ligase;

static unsigned kindOf(const Value &V) {
  const Type *Scalar = V.getType()->getScalarType();
  return Scalar->isFloatTy() ? FloatKind : Scalar->isDoubleTy() ? DoubleKind : 0;
}

/// Whether `I` takes and gives its floats for what their type says. A negation only flips one bit.
static bool computes(const PreparedProgram &P, const Instruction &I) {
  if (isa<LoadInst, StoreInst>(I))
    return is_contained({"float", "double"}, taggedType(I));
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return !P.preparedCallee(I) && Call->getIntrinsicID() != Intrinsic::arithmetic_fence;
  if (isa<ReturnInst>(I))
    return I.getFunction() == &P.root();
  return isa<BinaryOperator, FCmpInst, AtomicRMWInst>(I) ||
         (isa<CastInst>(I) && !isa<BitCastInst>(I));
}

Widths::Widths(const BitGraph &Graph) {
  const PreparedProgram &P = Graph.P;
  SmallVector<const Value *, 0> Computed;
  unsigned InProgram = 0;
  P.forEachInstruction([&](Instruction &I) {
    if (!computes(P, I))
      return;
    SmallVector<const Value *> Involved = {&I};
    append_range(Involved, I.operand_values());
    for (const Value *V : Involved)
      if (kindOf(*V) && !isa<Constant>(V))
        Computed.push_back(V), InProgram |= kindOf(*V);
  });
  // Programs of one width are the rule, and need no more work.
  const auto IsOfOtherWidth = [&](const BitGraph::Edge &E) {
    return kindOf(*E.To) && InProgram & ~kindOf(*E.To);
  };
  if (none_of(Graph.Edges, IsOfOtherWidth))
    return;

  EquivalenceClasses<const Value *> Webs;
  for (const BitGraph::Edge &E : Graph.Edges)
    if (E.Is <= BitGraph::Edge::Kind::Logic && !isa<Constant>(E.From))
      Webs.unionSets(E.From, E.To);
  P.forEachInstruction([&](Instruction &I) {
    if (isa<UnaryOperator>(I) && !isa<Constant>(I.getOperand(0)))
      Webs.unionSets(&I, I.getOperand(0));
  });
  DenseMap<const Value *, unsigned> OfWeb;
  for (const Value *V : Computed)
    OfWeb[Webs.getOrInsertLeaderValue(V)] |= kindOf(*V);

  SmallVector<std::pair<unsigned, BitFlow>, 0> Flows;
  const auto ThroughMemory = [&](const Value &V) {
    if (Flows.empty())
      for (const unsigned Kind : {FloatKind, DoubleKind})
        for (const auto Way : {BitFlow::Direction::Forward, BitFlow::Direction::Backward}) {
          BitFlow &Flow =
              Flows.emplace_back(Kind, BitFlow(Graph, Way, BitFlow::Cargo::Floats)).second;
          for (const Value *Each : Computed)
            if (kindOf(*Each) == Kind)
              Flow.mark(*Each);
          Flow.propagate([](const BitGraph::Edge &E) { return E.Is != BitGraph::Edge::Kind::Mix; });
        }
    unsigned Found = 0;
    for (const auto &[Kind, Flow] : Flows)
      Found |= Flow.of(V) ? Kind : 0;
    return Found;
  };

  for (const BitGraph::Edge &E : make_filter_range(Graph.Edges, IsOfOtherWidth)) {
    const Value &V = *E.To;
    const Value *Web = Webs.getOrInsertLeaderValue(&V);
    if (!OfWeb.lookup(Web))
      OfWeb[Web] = ThroughMemory(V);
    const unsigned Held = OfWeb.lookup(Web);
    if (kindOf(V) == DoubleKind && Held == FloatKind)
      Disguised[&V] = Type::getFloatTy(V.getContext());
    else if (kindOf(V) == FloatKind && Held == DoubleKind &&
             V.getType()->getPrimitiveSizeInBits() % 64 == 0)
      Disguised[&V] = Type::getDoubleTy(V.getContext());
  }
}
