#include "Analysis/Infinities.h"
#include "Analysis/Curvature.h"
#include "Analysis/Origins.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;

/// How many instructions the value of a pole is followed through.
static constexpr size_t MostCarriers = 16;

static const MathFunction *mathOf(const PreparedProgram &P, const Instruction &I) {
  return isa<CallBase>(I) ? P.meaning(cast<CallBase>(I)).Math : nullptr;
}

Growth ligase::growthOf(const PreparedProgram &P, const Instruction &I) {
  if (const MathFunction *Math = mathOf(P, I))
    return Math->Grows;
  if (I.getOpcode() == Instruction::FDiv &&
      !match(I.getOperand(1), PatternMatch::m_FiniteNonZero()))
    return Growth::Power;
  return I.getOpcode() == Instruction::FMul ? Growth::Product : Growth::Linear;
}

bool ligase::isLogarithm(const PreparedProgram &P, const Instruction &I) {
  const MathFunction *Math = mathOf(P, I);
  return Math && is_contained({"log", "log2", "log10", "log1p", "atanh", "lgamma", "gamma", "clog"},
                              Math->Name);
}

bool ligase::mayHaveCusp(const PreparedProgram &P, const Instruction &I) {
  using namespace PatternMatch;
  const MathFunction *Math = mathOf(P, I);
  const APFloat *Exponent = nullptr;
  if (Math && Math->Name == "pow")
    return !match(I.getOperand(1), m_APFloat(Exponent)) ||
           (!Exponent->isNegative() && ilogb(*Exponent) < 0);
  return Math && is_contained({"asin", "acos", "acosh", "cbrt"}, Math->Name);
}

static SmallVector<Instruction *> instructionsWhere(const PreparedProgram &P,
                                                    OriginSearch::Test Holds) {
  SmallVector<Instruction *> Found;
  P.forEachInstruction([&](Instruction &I) {
    if (Holds(I))
      Found.push_back(&I);
  });
  return Found;
}

static SmallVector<Instruction *> functionsThatLevelOff(const PreparedProgram &P) {
  return instructionsWhere(
      P, [&](const Instruction &I) { return growthOf(P, I) == Growth::Levelling; });
}

/// A routine, or a rule of the user's, may divide by anything that it is given.
static DenseSet<const Value *> findOriginsOfPowers(const PreparedProgram &P, OriginSearch Search) {
  const auto KeepsPoles = [&](const Instruction &I) { return growthOf(P, I) != Growth::Levelling; };
  P.forEachInstruction([&](const Instruction &I) {
    using Kind = CallMeaning::Kind;
    const auto *Call = dyn_cast<CallBase>(&I);
    if (growthOf(P, I) != Growth::Power &&
        !(Call &&
          is_contained({Kind::Routine, Kind::Custom, Kind::Described}, P.meaning(*Call).Is)))
      return;
    for (const Value *Operand : Call ? Call->args() : drop_begin(I.operands()))
      Search.from(*Operand, KeepsPoles);
  });
  return std::move(Search.Found);
}

/// Visits the instructions that lead to one of `Ends`, directly or through one array. Those in
/// deeper loops than that end are left out, since a test would there be most of the cost.
static void forEachCloseOrigin(OriginSearch Search, ArrayRef<Instruction *> Ends,
                               function_ref<void(const Instruction &)> Visit) {
  std::map<const Function *, LoopInfo> Loops;
  const auto DepthOf = [&](const Instruction &I) {
    auto *F = const_cast<Function *>(I.getFunction());
    const auto [Known, IsNew] = Loops.try_emplace(F);
    if (IsNew)
      Known->second.analyze(DominatorTree(*F));
    return Known->second.getLoopDepth(I.getParent());
  };
  SmallVector<std::pair<unsigned, const Value *>> Roots, Arrays;
  for (const Instruction *End : Ends)
    Roots.emplace_back(DepthOf(*End), End);
  for (auto *Round : {&Roots, &Arrays}) {
    sort(*Round, [](const auto &A, const auto &B) { return A.first > B.first; });
    for (const auto &[Depth, Root] : *Round)
      Search.from(*Root, [&](const Instruction &I) {
        if (DepthOf(I) > Depth)
          return false;
        Visit(I);
        if (isa<LoadInst>(I) && Round == &Roots)
          Arrays.emplace_back(Depth, I.getOperand(0));
        return !isa<LoadInst>(I);
      });
  }
}

void InfinityInfo::findSteep() {
  P.forEachInstruction([&](const Instruction &I) {
    const auto IsFromLibm = [&](const Value *Factor) {
      const auto *Call = dyn_cast<CallBase>(Factor);
      return Call && Call->getParent() == I.getParent() && growthOf(P, *Call) > Growth::Product;
    };
    const Growth Is = growthOf(P, I);
    if (Is > Growth::Product || (Is == Growth::Product && any_of(I.operand_values(), IsFromLibm)))
      Steep.insert(&I);
  });
}

/// A function that levels off drops whatever tangent reaches it, unless it follows a logarithm. It
/// then keeps a NaN, so what leads to it must make none in vain.
void InfinityInfo::prepareForward(const OriginSearch &Search) {
  const auto Guard = [this](const Instruction &I) {
    if (growthOf(P, I) != Growth::Levelling)
      BesideLogarithm.insert(&I);
    if (growthOf(P, I) == Growth::Product)
      Steep.insert(&I);
  };
  const auto Ends = filter_to_vector(functionsThatLevelOff(P),
                                     [this](const Instruction *I) { return followsLogarithm(*I); });
  if (Ends.empty())
    return;
  forEachCloseOrigin(Search, Ends, Guard);
  P.forEachInstruction([&](const Instruction &I) {
    if (followsLogarithm(I))
      Guard(I);
  });
}

/// Whether `I` computes floats from those in the same lanes of its operands.
static bool worksByLanes(const PreparedProgram &P, const Instruction &I) {
  const MathFunction *Math = mathOf(P, I);
  return I.getType()->isFPOrFPVectorTy() &&
         (isa<BinaryOperator, UnaryOperator, SelectInst, FPExtInst, FPTruncInst>(I) ||
          (Math && !Math->IsComplex));
}

bool InfinityInfo::isActiveUse(const Use &U) const {
  const auto &By = *cast<Instruction>(U.getUser());
  return P.isLive(*By.getParent()) &&
         (Activity.isActive(&By) || isa<ReturnInst>(By) || By.mayWriteToMemory());
}

void InfinityInfo::addWatch(const Instruction &At, const PoleWatch &Watch) {
  Watches[&At].push_back(Watch);
  if (At.getParent() != Watch.Pole->getParent())
    WatchedFromAfar.insert(Watch.Pole);
}

/// Where a value leaves by `U`, which for a phi is the end of the block that it comes from.
static Instruction *placeOfUse(const Use &U) {
  auto *Phi = dyn_cast<PHINode>(U.getUser());
  return Phi ? Phi->getIncomingBlock(U)->getTerminator() : cast<Instruction>(U.getUser());
}

/// A function that is not linear may undo a cusp, and so may a factor that has a cusp of its own.
void InfinityInfo::watchCusps(const OriginSearch &Search) {
  const SmallVector<Instruction *> Cusps = instructionsWhere(P, [this](const Instruction &I) {
    return Activity.isActive(&I) && mayHaveCusp(P, I) && Activity.isActive(I.getOperand(0));
  });
  if (Cusps.empty())
    return;
  const DenseSet<const Value *> BeforeCurve = findOriginsOfCurves(P, Activity, Search);
  OriginSearch OfFactors = Search;
  for (const Value *Each : BeforeCurve)
    OfFactors.from(*Each);
  const DenseSet<const Value *> AfterCusp = OfFactors.foundAfter([this](const Instruction &I) {
    return mayHaveCusp(P, I) || (mathOf(P, I) && mathOf(P, I)->Name == "sqrt");
  });
  for (Instruction *Cusp : Cusps) {
    SmallVector<std::pair<const Instruction *, SmallVector<const Use *, 2>>> Paths = {{Cusp, {}}};
    for (size_t Next = 0; Next < Paths.size(); ++Next) {
      const auto [From, Gates] = Paths[Next];
      for (const Use &U : From->uses()) {
        const auto &By = *cast<Instruction>(U.getUser());
        if (!BeforeCurve.contains(From) || !isActiveUse(U))
          continue;
        BeforeWatch.insert(From);
        if (!worksByLanes(P, By) || Paths.size() == MostCarriers) {
          addWatch(*placeOfUse(U),
                   {Cusp, nullptr, false, isa<PHINode>(By) ? By.getParent() : nullptr, Gates});
          continue;
        }
        const Growth Is = growthOf(P, By);
        const bool IsFactor = Is == Growth::Product && U.getOperandNo() < 2;
        if (IsFactor ? AfterCusp.contains(By.getOperand(1 - U.getOperandNo()))
                     : Is > Growth::Product && isa<CallBase>(By))
          addWatch(By, {Cusp, nullptr, true, nullptr, Gates});
        auto &Further = Paths.emplace_back(&By, Gates).second;
        if (IsFactor || isa<SelectInst>(By) || (mathOf(P, By) && mathOf(P, By)->chooses()))
          Further.push_back(&U);
      }
    }
  }
}

/// Returns whether anything may undo it.
bool InfinityInfo::watchUses(Instruction &Pole, bool IsLogarithm, const CertaintyInfo &Certainty) {
  const bool MayGoUnused = Certainty.mayGoUnused(Pole);
  const auto MayBeUndone = [&](const Instruction &I) {
    return feedsPower(I) || (IsLogarithm && feedsLevelling(I));
  };
  SmallVector<std::pair<Instruction *, PoleWatch>> Found;
  // Each with whether it may be finite at the pole.
  SmallMapVector<Instruction *, bool, MostCarriers> Carriers;
  Carriers[&Pole] = false;
  for (size_t Next = 0; Next < Carriers.size(); ++Next) {
    const auto [From, MayBeFinite] = Carriers.begin()[Next];
    Value *Carrier = MayBeFinite ? From : nullptr;
    for (const Use &U : From->uses()) {
      auto &By = *cast<Instruction>(U.getUser());
      if (!isActiveUse(U))
        continue;
      if (!worksByLanes(P, By) || Carriers.size() == MostCarriers) {
        if (!MayBeUndone(*From))
          continue;
        auto *Phi = dyn_cast<PHINode>(&By);
        PHINode *Relay = Phi && Phi->getType()->isFPOrFPVectorTy() && Certainty.mayGoUnused(*Phi)
                             ? Phi
                             : nullptr;
        const BasicBlock *Successor = Relay || (Phi && MayGoUnused) ? By.getParent() : nullptr;
        Found.push_back({placeOfUse(U), {&Pole, Carrier, false, Successor, std::nullopt, Relay}});
        continue;
      }
      const Growth Is = growthOf(P, By);
      const bool IsQuotient = By.getOpcode() == Instruction::FDiv;
      const bool Divides = IsQuotient && U.getOperandNo() == 1;
      if (Divides || (Is == Growth::Power && !IsQuotient) ||
          (Is == Growth::Levelling && IsLogarithm))
        Found.push_back({&By, {&Pole, Carrier, true}});
      if (!Divides && (Is != Growth::Levelling || IsLogarithm) && Activity.isActive(&By))
        Carriers.insert({&By, MayBeFinite || isa<SelectInst>(By) ||
                                  (isa<CallBase>(By) && Is != Growth::Product)});
    }
  }
  // A watch that is sure to hold at the pole makes the others needless.
  if (!isa<PHINode>(Pole) && any_of(Found, [&](const auto &Each) {
        return Each.first->getParent() == Pole.getParent() && !Each.second.Carrier &&
               !Each.second.Undoes && !Each.second.Successor;
      }))
    Found = {{&Pole, {&Pole, nullptr, false}}};
  for (const auto &[At, Watch] : Found) {
    addWatch(*At, Watch);
    if (Watch.Relay)
      Relays.insert(Watch.Relay), RelaysToWatch.insert({Watch.Relay, IsLogarithm});
  }
  if (!Found.empty())
    (isa<PHINode>(Pole) ? AfterRelay : BeforeWatch)
        .insert(make_first_range(Carriers).begin(), make_first_range(Carriers).end());
  return !Found.empty();
}

bool InfinityInfo::watch(Instruction &Pole, const CertaintyInfo &Certainty) {
  const bool MayBeUndone = watchUses(Pole, isLogarithm(P, Pole), Certainty);
  for (; NextRelay < RelaysToWatch.size(); ++NextRelay)
    watchUses(*RelaysToWatch[NextRelay].getPointer(), RelaysToWatch[NextRelay].getInt(), Certainty);
  return MayBeUndone;
}

/// Whether `I` is a quotient or a power that is infinite for some value of an active operand.
static bool hasPoleOfPower(const PreparedProgram &P, const ActivityInfo &Activity,
                           const Instruction &I) {
  using namespace PatternMatch;
  const MathFunction *Math = mathOf(P, I);
  const APFloat *Exponent = nullptr;
  if (growthOf(P, I) != Growth::Power || !Activity.isActive(I.getOperand(Math ? 0 : 1)))
    return false;
  return !Math || !(Math->IsComplex || Math->Name.starts_with("atan") ||
                    (Math->Arity == 2 && match(I.getOperand(1), m_APFloat(Exponent)) &&
                     !Exponent->isNegative()));
}

/// A pole that is sure to be used needs no watch, since its term is simply kept. A logarithm is
/// often taken of a zero that does not move, so the slopes of 0 before it must drop its NaN.
void InfinityInfo::prepareReverse(const OriginSearch &Search, const CertaintyInfo &Certainty) {
  SmallVector<Instruction *> Logarithms;
  P.forEachInstruction([&](Instruction &I) {
    const bool MayGoUnused = Certainty.mayGoUnused(I);
    if (!Activity.isActive(&I) || P.Req.IsStrongZero)
      return;
    if (isLogarithm(P, I) && (MayGoUnused || !P.Req.IsNested)) {
      if (worksByLanes(P, I) && watch(I, Certainty))
        Logarithms.push_back(&I);
    } else if (MayGoUnused && feedsPower(I) && hasPoleOfPower(P, Activity, I)) {
      watch(I, Certainty);
    }
  });
  if (P.Req.IsNested)
    return;
  if (!P.Req.IsStrongZero)
    watchCusps(Search);
  if (const SmallVector<Instruction *> Ends = functionsThatLevelOff(P); !Ends.empty())
    forEachCloseOrigin(Search, Ends, [this](const Instruction &I) {
      if (growthOf(P, I) == Growth::Product)
        Steep.insert(&I);
    });
  if (Logarithms.empty())
    return;

  // Sums and products pass a zero on, at any depth. Other functions seldom do.
  const auto Note = [this](const Instruction &I) {
    if (growthOf(P, I) != Growth::Linear)
      BeforeLogarithm.insert(&I);
  };
  SmallVector<Instruction *> Functions;
  OriginSearch OfZeros = Search;
  for (const Instruction *Each : Logarithms)
    OfZeros.from(*Each->getOperand(0), [&](const Instruction &I) {
      const bool IsFunction = mathOf(P, I) && growthOf(P, I) > Growth::Product;
      if (IsFunction)
        Functions.push_back(const_cast<Instruction *>(&I));
      Note(I);
      return !IsFunction;
    });
  forEachCloseOrigin(Search, Functions, Note);
}

InfinityInfo::InfinityInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                           const ActivityInfo &Activity, const CertaintyInfo &Certainty)
    : P(P), Activity(Activity) {
  const bool IsReverse = P.Req.Direction == Mode::Reverse;
  findSteep();
  const bool HasWork = !Steep.empty() && (IsReverse || !P.Req.IsNested);
  // A term that an inner derivative drops may still have a derivative of its own.
  if (P.Req.IsNested)
    Steep.clear();
  if (!HasWork)
    return;
  const OriginSearch Search(P, PointsTo, Activity);
  BeforePower = findOriginsOfPowers(P, Search);
  const auto IsLogarithm = [&](const Instruction &I) {
    return Activity.isActive(&I) && isLogarithm(P, I);
  };
  if (!instructionsWhere(P, IsLogarithm).empty()) {
    OriginSearch OfLevelling = Search;
    for (const Instruction *End : functionsThatLevelOff(P))
      OfLevelling.from(*End);
    if (!IsReverse)
      AfterLogarithm = OfLevelling.foundAfter(IsLogarithm);
    BeforeLevelling = std::move(OfLevelling.Found);
  }
  IsReverse ? prepareReverse(Search, Certainty) : prepareForward(Search);
}

ArrayRef<PoleWatch> InfinityInfo::watchesAt(const Instruction &I) const {
  const auto Found = Watches.find(&I);
  return Found == Watches.end() ? ArrayRef<PoleWatch>() : Found->second;
}
