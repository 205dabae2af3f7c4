#include "Analysis/Fusion.h"
#include "Analysis/BackwardWalk.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace ligase;

namespace {

struct FactorCall {
  const CallBase *Call;
  /// The matrix, and the tau of any reflectors.
  SmallVector<const Value *, 2> Factors;
  bool IsSolve;
};

} // namespace

/// A context keeps track of its factors, so those that threads share are left out.
static SmallVector<FactorCall> findFactorCalls(const PreparedProgram &P,
                                               const ActivityInfo &Activity,
                                               const SharingInfo &Sharing) {
  SmallVector<FactorCall> Found;
  P.forEachInstruction([&](Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !P.meaning(*Call).Routine)
      return;
    const RoutineCall &Decoded = *P.meaning(*Call).Routine;
    const Routine &Callee = *Decoded.Callee;
    // Fused reflectors go by a test of their adjoint's value, which says nothing of its derivative.
    if (!Callee.Factors || !Activity.isActive(*Call, Decoded) ||
        (Callee.TausOfFactors && P.Req.IsNested))
      return;
    FactorCall Each = {Call, {}, !Callee.Parameters[*Callee.Factors].Writes};
    for (const std::optional<unsigned> Position : {Callee.Factors, Callee.TausOfFactors}) {
      if (!Position)
        continue;
      Each.Factors.push_back(Decoded.Slots[*Position].in(*Call).front());
      if (!Activity.isActive(*Call, Decoded.Slots[*Position]) ||
          Sharing.isShared(I, *Each.Factors.back()))
        return;
    }
    Found.push_back(std::move(Each));
  });
  return Found;
}

FusionInfo::FusionInfo(const PreparedProgram &P, const PointsToInfo &PointsTo,
                       const ActivityInfo &Activity, const OverwriteInfo &Overwrites,
                       const SharingInfo &Sharing) {
  const SmallVector<FactorCall> Calls = findFactorCalls(P, Activity, Sharing);
  IntEqClasses Classes(Calls.size());
  DenseMap<ObjectId, unsigned> FirstUser;
  DenseMap<const Instruction *, unsigned> Factorisations, Solves;
  for (const auto [I, Each] : enumerate(Calls)) {
    for (const Value *Part : Each.Factors)
      for (const Pointee To : PointsTo.of(Part))
        Classes.join(I, FirstUser.try_emplace(To.Object, I).first->second);
    (Each.IsSolve ? Solves : Factorisations)[Each.Call] = I;
  }
  Classes.compress();

  DenseSet<unsigned> HasSolve;
  for (const auto [I, Each] : enumerate(Calls)) {
    const unsigned Group = Classes[I];
    bool IsFound = false;
    const auto IsOwnFactorisation = [&](const Instruction &At) {
      const auto Known = Factorisations.find(&At);
      const bool IsOwn = Known != Factorisations.end() && Classes[Known->second] == Group;
      IsFound |= IsOwn;
      return IsOwn;
    };
    SmallVector<const Instruction *> Watched;
    // A write is known by its shadow, which a function that takes no part does not have.
    const auto CanWatch = [&](const Instruction &At) {
      const bool Can =
          Solves.contains(&At) || (isa<MemIntrinsic>(At) && Activity.hasShadow(At.getOperand(0)) &&
                                   !Sharing.isShared(At, *At.getOperand(0)));
      if (Can)
        Watched.push_back(&At);
      return Can;
    };
    const auto IsUntouched = [&](const Value *Part) {
      return meetsBeforeWrite(P, Overwrites, *Each.Call, *Part, IsOwnFactorisation, CanWatch);
    };
    if (!Each.IsSolve || !all_of(Each.Factors, IsUntouched) || !IsFound)
      continue;
    Groups[Each.Call] = Group;
    HasSolve.insert(Group);
    for (const Instruction *Write : Watched)
      if (!is_contained(Disturbed[Write], Group))
        Disturbed[Write].push_back(Group);
  }
  for (const auto &[Call, I] : Factorisations)
    if (HasSolve.contains(Classes[I]))
      Groups[Call] = Classes[I];
}

std::optional<unsigned> FusionInfo::groupOf(const CallBase &Call) const {
  const auto Found = Groups.find(&Call);
  return Found == Groups.end() ? std::nullopt : std::optional(Found->second);
}

ArrayRef<unsigned> FusionInfo::disturbedBy(const Instruction &I) const {
  const auto Found = Disturbed.find(&I);
  return Found == Disturbed.end() ? ArrayRef<unsigned>() : Found->second;
}
