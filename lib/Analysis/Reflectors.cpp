#include "Analysis/Reflectors.h"
#include "Analysis/BackwardWalk.h"

using namespace ligase;

/// The position of the parameter in which `I` writes factors tau, or reads them.
static std::optional<unsigned> positionOfTaus(const PreparedProgram &P, const Instruction &I,
                                              bool IsWritten) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !P.isLive(*I.getParent()) || !P.meaning(*Call).Routine)
    return std::nullopt;
  for (const auto [Position, Formal] : enumerate(P.meaning(*Call).Routine->Callee->Parameters))
    if (Formal.Shape.starts_with("Taus") && Formal.Writes == IsWritten)
      return Position;
  return std::nullopt;
}

static const Value *passedAt(const PreparedProgram &P, const Instruction &I, unsigned Position) {
  const auto &Call = cast<CallBase>(I);
  return P.meaning(Call).Routine->Slots[Position].in(Call).front();
}

namespace {

class TauSearch {
public:
  TauSearch(const RequestInfo &Info, const OverwriteInfo &Overwrites)
      : Info(Info), P(Info.Program), Overwrites(Overwrites) {}

  /// Whether a factorisation left what `Reader` finds at `Address`.
  bool isFactorised(const Instruction &Reader, const Value &Address) {
    // A copy that is being asked about is taken not to be, and so is any after a few.
    if (const auto [Known, IsNew] = Answers.try_emplace(&Reader, false);
        !IsNew || Answers.size() > MostCopies)
      return Known->second;
    bool IsFound = false, IsSameAddress = true, ReachesStart = false;
    const auto IsGoal = [&](const Instruction &I) {
      ReachesStart |= &I == &P.root().getEntryBlock().front();
      const Value *Written = tausWrittenBy(I, Address);
      IsFound |= Written != nullptr;
      IsSameAddress &= !Written || (Written == &Address && !isa<StoreInst>(I));
      return Written != nullptr;
    };
    const auto IsInput = [&](ObjectId Id) {
      return Info.PointsTo[Id].Is == MemoryObject::Kind::Duplicated;
    };
    const bool Is = meetsBeforeWrite(P, Overwrites, Reader, Address, IsGoal,
                                     [](const Instruction &) { return false; }) &&
                    IsFound && (IsSameAddress || hasNoOtherSource(Address)) &&
                    !(ReachesStart && Info.PointsTo.any(&Address, IsInput));
    return Answers[&Reader] = Is;
  }

private:
  static constexpr unsigned MostCopies = 32;

  /// Where `I` leaves a factorisation's tau, if that may be at `Address`.
  const Value *tausWrittenBy(const Instruction &I, const Value &Address) {
    const auto MayBeThere = [&](const Value *To) { return Info.PointsTo.mayAlias(*To, Address); };
    if (const std::optional<unsigned> Position = positionOfTaus(P, I, true))
      return MayBeThere(passedAt(P, I, *Position)) ? passedAt(P, I, *Position) : nullptr;
    if (const auto *Move = dyn_cast<MemTransferInst>(&I);
        Move && MayBeThere(Move->getRawDest()) && isFactorised(I, *Move->getRawSource()))
      return Move->getRawDest();
    const auto *Store = dyn_cast<StoreInst>(&I);
    const auto *Load = Store ? dyn_cast<LoadInst>(Store->getValueOperand()) : nullptr;
    return Load && MayBeThere(Store->getPointerOperand()) &&
                   isFactorised(*Load, *Load->getPointerOperand())
               ? Store->getPointerOperand()
               : nullptr;
  }

  /// A write that only may be at `Address` hides earlier ones from the walk. This says whether no
  /// other anywhere can bring a derivative there.
  bool hasNoOtherSource(const Value &Address) {
    bool HasNone = true;
    P.forEachInstruction([&](const Instruction &I) {
      if (HasNone && !P.preparedCallee(I) && Overwrites.mayWrite(I, Address) &&
          !isa<MemSetInst>(I) && !(isa<StoreInst>(I) && !Info.Activity.isVaried(I.getOperand(0))) &&
          !tausWrittenBy(I, Address))
        HasNone = isa<CallBase>(I) && P.effects(cast<CallBase>(I)).IsUnderstood &&
                  all_of(P.accesses(I), [&](const CallEffects::Access &Each) {
                    return Each.Sources.empty() || !Info.PointsTo.mayAlias(*Each.Address, Address);
                  });
    });
    return HasNone;
  }

  const RequestInfo &Info;
  const PreparedProgram &P;
  const OverwriteInfo &Overwrites;
  DenseMap<const Instruction *, bool> Answers;
};

} // namespace

std::optional<TausRead> ligase::findTausRead(const RequestInfo &Info, const CallBase &Call) {
  const PreparedProgram &P = Info.Program;
  const std::optional<unsigned> Position = positionOfTaus(P, Call, false);
  if (!Position)
    return std::nullopt;
  if (Call.hasFnAttr(FactorisedAttribute))
    return TausRead{*Position, rt::Provenance::Factorisation};
  bool HasFactorisation = false;
  P.forEachInstruction(
      [&](const Instruction &I) { HasFactorisation |= positionOfTaus(P, I, true).has_value(); });
  if (!HasFactorisation)
    return TausRead{*Position, rt::Provenance::Program};
  std::optional<OverwriteInfo> Own;
  TauSearch Search(Info,
                   Info.Overwrites ? *Info.Overwrites : Own.emplace(P, Info.PointsTo, Info.Types));
  return TausRead{*Position, Search.isFactorised(Call, *passedAt(P, Call, *Position))
                                 ? rt::Provenance::Factorisation
                                 : rt::Provenance::Unknown};
}
