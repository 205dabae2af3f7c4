#include "Analysis/Infinities.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;

Growth ligase::growthOf(const PreparedProgram &P, const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I); Call && P.meaning(*Call).Math)
    return P.meaning(*Call).Math->Grows;
  if (I.getOpcode() == Instruction::FDiv &&
      !match(I.getOperand(1), PatternMatch::m_FiniteNonZero()))
    return Growth::Power;
  return I.getOpcode() == Instruction::FMul ? Growth::Product : Growth::Linear;
}

namespace {

/// Follows varied values back to those that they are computed from, through calls and memory. A
/// pointer stands for the floats that it points to.
class OriginSearch {
public:
  OriginSearch(const PreparedProgram &P, const PointsToInfo &PointsTo, const ActivityInfo &Activity)
      : P(P), PointsTo(PointsTo), Activity(Activity) {
    P.forEachInstruction([this](const Instruction &I) { index(I); });
  }

  /// Finds `Root` and its origins, but not those of an instruction that does not `Pass`. It visits
  /// nothing twice, even in a later call.
  void from(const Value &Root, function_ref<bool(const Instruction &)> Pass) {
    for (add(&Root); !Pending.empty();) {
      const Value *V = Pending.pop_back_val();
      if (V->getType()->isPointerTy())
        addContents(*V);
      else if (const auto *Parameter = dyn_cast<Argument>(V))
        for (const Instruction *Call : Callers[Parameter->getParent()])
          add(Call->getOperand(Parameter->getArgNo()));
      else if (const auto &I = *cast<Instruction>(V); P.isLive(*I.getParent()) && Pass(I))
        addOperands(I);
    }
  }

  DenseSet<const Value *> Found;

private:
  /// The objects that may be one another share a number.
  ObjectId groupOf(ObjectId Id) const {
    return PointsTo[Id].isOwn() && !PointsTo[Id].Escapes ? Id : 0;
  }

  void index(const Instruction &I) {
    const auto Write = [this](const Value *Address, const Value *Source) {
      for (const Pointee To : PointsTo.of(Address))
        Written[groupOf(To.Object)].push_back(Source);
    };
    if (const Function *Callee = P.preparedCallee(I))
      Callers[Callee].push_back(&I);
    else if (isa<StoreInst>(I) && Activity.isVaried(I.getOperand(0)))
      Write(I.getOperand(1), I.getOperand(0));
    else if (isa<AtomicRMWInst>(I))
      Write(I.getOperand(0), I.getOperand(1));
    for (const CallEffects::Access &Each : P.accesses(I))
      for (const Value *Source : Each.Sources)
        Write(Each.Address, Source);
  }

  void add(const Value *V) {
    if (V && (V->getType()->isPointerTy() || Activity.isVaried(V)) && Found.insert(V).second)
      Pending.push_back(V);
  }

  void addContents(const Value &Address) {
    for (const Pointee To : PointsTo.of(&Address))
      for (const Value *Source : std::exchange(Written[groupOf(To.Object)], {}))
        add(Source);
  }

  void addOperands(const Instruction &I) {
    if (const Function *Callee = P.preparedCallee(I))
      return add(P.returnedValue(*Callee));
    const auto *Call = dyn_cast<CallBase>(&I);
    for (const Value *Operand : Call ? Call->args() : I.operands())
      add(Operand);
  }

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const ActivityInfo &Activity;
  DenseMap<ObjectId, SmallVector<const Value *, 2>> Written;
  DenseMap<const Function *, SmallVector<const Instruction *, 2>> Callers;
  SmallVector<const Value *> Pending;
};

} // namespace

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

/// The products that lead to a function such as `exp`, directly or through one array. Those in
/// deeper loops than the function are left out, since the test would there be most of the cost.
static void addProductsThatLevelOff(const PreparedProgram &P, OriginSearch Search,
                                    DenseSet<const Value *> &Products) {
  DenseMap<const BasicBlock *, unsigned> Depths;
  SmallVector<std::pair<unsigned, const Value *>> Roots, Arrays;
  for (Function *F : P.functions()) {
    const LoopInfo Loops{DominatorTree(*F)};
    P.forEachInstruction(*F, [&](const Instruction &I) {
      const unsigned Depth = Depths[I.getParent()] = Loops.getLoopDepth(I.getParent());
      if (growthOf(P, I) == Growth::Levelling)
        Roots.emplace_back(Depth, &I);
    });
  }
  for (auto *Round : {&Roots, &Arrays}) {
    sort(*Round, [](const auto &A, const auto &B) { return A.first > B.first; });
    for (const auto &[Depth, Root] : *Round)
      Search.from(*Root, [&](const Instruction &I) {
        if (Depths.lookup(I.getParent()) > Depth)
          return false;
        if (growthOf(P, I) == Growth::Product)
          Products.insert(&I);
        if (isa<LoadInst>(I) && Round == &Roots)
          Arrays.emplace_back(Depth, I.getOperand(0));
        return !isa<LoadInst>(I);
      });
  }
}

InfinityInfo::InfinityInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                           const ActivityInfo &Activity) {
  // A term that an inner derivative drops may still have a derivative of its own.
  if (P.Req.IsNested)
    return;
  P.forEachInstruction([&](const Instruction &I) {
    const auto IsFromLibm = [&](const Value *Factor) {
      const auto *Call = dyn_cast<CallBase>(Factor);
      return Call && Call->getParent() == I.getParent() && growthOf(P, *Call) > Growth::Product;
    };
    const Growth Is = growthOf(P, I);
    if (Is > Growth::Product || (Is == Growth::Product && any_of(I.operand_values(), IsFromLibm)))
      Steep.insert(&I);
  });
  if (Steep.empty())
    return;
  const OriginSearch Search(P, PointsTo, Activity);
  BeforePower = findOriginsOfPowers(P, Search);
  // In forward mode the function that levels off drops whatever tangent reaches it.
  if (P.Req.Direction == Mode::Reverse)
    addProductsThatLevelOff(P, Search, Steep);
}
