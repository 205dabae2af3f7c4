#include "Analysis/Digits.h"
#include "Analysis/LiveFlowGraph.h"
#include "Library/Formats.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace ligase;
using namespace llvm::PatternMatch;

static bool isTruthValue(const Value &V) { return V.getType()->isIntOrIntVectorTy(1); }

/// Whether `I` puts bits beside others, in smaller steps than the bytes that the optimiser moves.
static bool packsDigits(const Instruction &I) {
  if (!I.getType()->isIntOrIntVectorTy() || isTruthValue(I) || movesBytes(I) ||
      match(&I, m_Not(m_Value())))
    return false;
  if (I.getOpcode() == Instruction::Or || I.getOpcode() == Instruction::Xor)
    return true;
  const auto IsShifted = [](const Value *V) {
    const Value *Doubled = nullptr;
    return isa<ShlOperator, MulOperator>(V) ||
           match(V, m_Add(m_Value(Doubled), m_Deferred(Doubled)));
  };
  // A sum packs digits, and does not just count, if a term is scaled or is a weight that doubles.
  return I.getOpcode() == Instruction::Add && any_of(I.operand_values(), [&](const Value *V) {
           return IsShifted(V) || (isa<PHINode, SelectInst>(V) &&
                                   any_of(cast<User>(V)->operand_values(), IsShifted));
         });
}

/// Whether `I` has a library make a float, or the bits of one, from text.
static bool parsesDigits(const PreparedProgram &P, const FloatBits &Bits, const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && P.meaning(*Call).Is == CallMeaning::Kind::Inert &&
         (P.meaning(*Call).Known.Parses || (parsesInteger(*Call) && Bits.mayBecomeFloat(I)));
}

/// The integer that `I` turns into a truth value, a branch or a place in a table, if there is one.
static const Value *testedBy(const Instruction &I, unsigned Position) {
  const bool Tests =
      isa<ICmpInst, GetElementPtrInst>(I) ||
      (Position == 0 && (isa<SwitchInst>(I) || (isa<TruncInst>(I) && isTruthValue(I))));
  return Tests && I.getOperand(Position)->getType()->isIntOrIntVectorTy() ? I.getOperand(Position)
                                                                          : nullptr;
}

/// Whether `Test` looks at a byte of `V` at most.
static bool testsOneDigit(const Instruction &Test, const Value &V) {
  const DataLayout &Layout = Test.getDataLayout();
  const KnownBits Known = computeKnownBits(&V, Layout);
  return isa<TruncInst>(Test) || Known.getBitWidth() - (Known.Zero | Known.One).popcount() <= 8 ||
         ComputeMaxSignificantBits(&V, Layout) <= 8 ||
         // A mask may move from bit to bit, and a shift may bring each bit to the sign.
         match(&V, m_And(m_Unless(m_Constant()), m_Unless(m_Constant()))) ||
         (isa<ICmpInst>(Test) && cast<ICmpInst>(Test).isSigned() &&
          match(Test.getOperand(1), m_CombineOr(m_Zero(), m_AllOnes())) && !isa<BitCastInst>(V));
}

namespace {

class DigitFollower {
public:
  explicit DigitFollower(const BitGraph &Graph)
      : P(Graph.P), PointsTo(Graph.PointsTo),
        Digits(Graph, BitFlow::Direction::Forward, BitFlow::Cargo::Bytes) {}

  bool isChosen(const Value &V) const { return Digits.of(V) != 0; }

  bool readsChosenMemory(const CallBase &Call) const {
    bool Reads = AreInFiles && StreamOperand::of(Call, P.meaning(Call));
    for (const CallEffects::Access &Each : P.accesses(Call))
      if (Each.Reads && !isa<MemIntrinsic>(Call))
        PointsTo.forEachPlace(
            Each, [&](Pointee Place, int64_t Length) { Reads |= Digits.isMarked(Place, Length); });
    return Reads;
  }

  /// Says that a digit decides the value of `V`, or the way that it branches.
  void choose(const Value &V) {
    isa<BranchInst, SwitchInst>(V) ? chooseBranch(cast<Instruction>(V)) : Digits.mark(V);
  }

  void follow() {
    for (bool Changed = true; Changed;) {
      const auto Before = std::tuple(Controlled.size(), AreInFiles);
      P.forEachInstruction([this](Instruction &I) { visit(I); });
      Changed = Digits.propagate([](const BitGraph::Edge &) { return true; }) ||
                Before != std::tuple(Controlled.size(), AreInFiles);
    }
  }

private:
  /// The blocks up to where the branch's ways join are controlled by it, and so are the phis there.
  void chooseBranch(const Instruction &Branch) {
    if (!Branches.insert(&Branch).second)
      return;
    const BasicBlock &From = *Branch.getParent();
    const LiveFlowGraph &Flow =
        Flows.try_emplace(From.getParent(), P, *From.getParent()).first->second;
    auto Reached = collect<SmallSetVector<const BasicBlock *, 8>>(successors(&From));
    for (size_t Next = 0; Next < Reached.size(); ++Next) {
      const BasicBlock &Block = *Reached[Next];
      if (!P.isLive(Block))
        continue;
      if (&Block != &From && Flow.follows(Block, From)) {
        for (const PHINode &Phi : Block.phis())
          if (count_if(Phi.blocks(), [this](const BasicBlock *In) { return P.isLive(*In); }) > 1)
            choose(Phi);
        continue;
      }
      Controlled.insert(&Block);
      Reached.insert(succ_begin(&Block), succ_end(&Block));
    }
  }

  /// Follows what the graph of bits does not: truth values, indices, control and libraries.
  void visit(const Instruction &I) {
    const bool IsControlled = Controlled.contains(I.getParent());
    const auto IsChosen = [this](const Value *V) { return isChosen(*V); };
    if (const Function *Callee = P.preparedCallee(I)) {
      if (IsControlled)
        Controlled.insert(P.blocks(*Callee).begin(), P.blocks(*Callee).end());
      for (const Argument &Parameter : Callee->args())
        if (IsChosen(I.getOperand(Parameter.getArgNo())))
          choose(Parameter);
      if (const Value *Returned = P.returnedValue(*Callee); Returned && IsChosen(Returned))
        choose(I);
    } else if (isa<StoreInst>(I) && (IsControlled || IsChosen(I.getOperand(1)))) {
      for (const Pointee To : PointsTo.of(I.getOperand(1)))
        Digits.mark(To, int64_t(P.Layout.getTypeStoreSize(getLoadStoreType(&I))), BitFlow::Plain);
    } else if (isa<CallBase>(I) && !P.accesses(I).empty()) {
      passThrough(cast<CallBase>(I), IsControlled || any_of(I.operand_values(), IsChosen));
    } else if (IsControlled ? !I.isTerminator() : any_of(I.operand_values(), IsChosen)) {
      choose(I);
    }
  }

  /// A library may pass whatever it is given to all that it writes, and all files are one.
  void passThrough(const CallBase &Call, bool IsGiven) {
    if (!IsGiven && !readsChosenMemory(Call))
      return;
    AreInFiles |= StreamOperand::of(Call, P.meaning(Call)).has_value();
    choose(Call);
    for (const CallEffects::Access &Each : P.accesses(Call))
      if (Each.Writes)
        PointsTo.forEachPlace(Each, [&](Pointee Place, int64_t Length) {
          Digits.mark(Place, Length, BitFlow::Plain);
        });
    for (const Pointee Place : PointsTo.of(&Call))
      if (PointsTo[Place.Object].Is == MemoryObject::Kind::Library)
        Digits.mark(Place, UnknownLength, BitFlow::Plain);
  }

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  BitFlow Digits;
  DenseSet<const Instruction *> Branches;
  DenseSet<const BasicBlock *> Controlled;
  std::map<const Function *, LiveFlowGraph> Flows;
  bool AreInFiles = false;
};

} // namespace

/// The integers that are computed from the fraction of an active float.
static BitFlow fractionsOfActiveFloats(const BitGraph &Graph, const ActiveBytes &Active) {
  BitFlow Fractions(Graph, BitFlow::Direction::Forward, BitFlow::Cargo::Floats);
  Graph.P.forEachInstruction([&](Instruction &I) {
    if (Active.readsFloatAsInteger(I))
      Fractions.mark(I);
  });
  Fractions.propagate(passesFloatBits);
  return Fractions;
}

DigitRoutes ligase::findDigitRoutes(const BitGraph &Graph, const FloatBits &Bits,
                                    const ActiveBytes &Active,
                                    function_ref<bool(const Value &)> IsEncoded) {
  DigitRoutes Found;
  Graph.P.forEachInstruction([&](Instruction &I) {
    // Masks on the bits of an active float have their own checks.
    const bool Packs = packsDigits(I) && Bits.mayBecomeFloat(I) && !Active.Activity.isVaried(&I);
    if ((Packs || parsesDigits(Graph.P, Bits, I)) && !isInInactive(I))
      Found.Packers.push_back(&I);
  });
  if (Found.Packers.empty())
    return Found;

  const BitFlow Fractions = fractionsOfActiveFloats(Graph, Active);
  DigitFollower Follower(Graph);
  Graph.P.forEachInstruction([&](Instruction &I) {
    for (unsigned Position = 0; Position < I.getNumOperands() && !isInInactive(I); ++Position) {
      const Value *Tested = testedBy(I, Position);
      if (!Tested || !(Fractions.of(*Tested) || IsEncoded(*Tested)) || !testsOneDigit(I, *Tested))
        continue;
      Follower.choose(I);
      if (Fractions.of(*Tested))
        Found.Tests.push_back(&I);
    }
  });
  Follower.follow();
  // What a library parses from the float's own text is the business of `LeakInfo`.
  erase_if(Found.Packers, [&](const Instruction *Each) {
    const auto *Parser = dyn_cast<CallBase>(Each);
    return Parser ? Found.Tests.empty() || !Follower.readsChosenMemory(*Parser)
                  : !Follower.isChosen(*Each) && !IsEncoded(*Each);
  });
  if (Found.Packers.empty())
    Found.Tests.clear();
  return Found;
}
