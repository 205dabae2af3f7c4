// Calls of a function that has a rule of the user's.
#include "Emit/ReverseSweep.h"
#include "Handlers/CustomRules/Adapters.h"
#include "Library/CustomRule.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;

/// A global that `F` or its callees name, and that leads to active memory. A rule can name its
/// shadow too, if the user has given it one.
static const Value *activeGlobalIn(const Function &F, const RequestInfo &Info) {
  const auto IsShadowNamed = [&](const Value &G) {
    return Info.Program.Req.argumentIn(&G) ||
           (isa<GlobalVariable>(G) && cast<GlobalVariable>(G).hasMetadata(ShadowMetadata));
  };
  const auto ObjectsOf = [&](const Value *G) {
    return map_to_vector(Info.PointsTo.of(G), [](Pointee To) { return To.Object; });
  };
  const auto IsActive = [&](ObjectId Id) { return Info.Activity.isActiveObject(Id); };
  SmallSetVector<const Function *, 8> Reached;
  Reached.insert(&F);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (const Instruction &I : instructions(*Reached[Next]))
      for (const Value *Operand : I.operand_values()) {
        const Value *Named = isa<Constant>(Operand) ? getUnderlyingObject(Operand) : nullptr;
        if (const auto *Callee = dyn_cast_or_null<Function>(Named))
          Reached.insert(Callee);
        else if (Named && !IsShadowNamed(*Named) &&
                 any_of(Info.PointsTo.reachableFrom(ObjectsOf(Named)), IsActive))
          return Named;
      }
  return nullptr;
}

/// Refuses what the rule cannot know of, and keeps alive what its second half may read.
static void checkCustomCall(ForwardSweep &S, CallBase &Call) {
  const Function &Of = *calleeOf(Call);
  const std::string Name = describeTarget(Of);
  if (S.gangs().lanes() > 1 && !CustomRule(Of).isRepeatable())
    S.refuse(Call,
             "the rule for " + Name +
                 " runs once for each lane, and the function may overwrite what it reads; if it "
                 "does not, end its registration with \"repeatable\", or else ask for one lane at "
                 "a time");
  if (const Value *Global = activeGlobalIn(Of, S.Info))
    S.refuse(Call, Name + " uses the active global '" + sourceName(*Global) +
                       "', whose shadow its rule is not given; pass it as an argument");
  for (const CallEffects::Access &Each : S.Info.Program.accesses(Call))
    S.Info.PointsTo.forEachPlace(
        Each, [&](Pointee Place, int64_t) { S.Derivatives.readInReverse(Place.Object); });
}

namespace {

class CustomRuleHandler : public Handler {
public:
  using Handler::Handler;

  void beginRequest() override {
    Derivatives.Info.Program.forEachInstruction([this](Instruction &I) {
      Function *Callee = calleeWithRule(I);
      if (!Callee || Derivatives.isDeclared(*Callee))
        return;
      Derivatives.declare(*Callee, /*GoesByTypes=*/true);
      buildRuleAdapters(Derivatives, *Callee);
    });
  }

  bool handles(const Instruction &I) const override {
    return calleeWithRule(I) && Derivatives.Info.Activity.needsRule(cast<CallBase>(I));
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    checkCustomCall(S, cast<CallBase>(I));
    S.buildCall(cast<CallBase>(I), Derivatives.derived(*calleeWithRule(I)));
  }

  Reversal reversalOf(const Instruction &) const override { return Reversal::Once; }

  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    R.buildCall(cast<CallBase>(I), Derivatives.derived(*calleeWithRule(I)));
  }

private:
  Function *calleeWithRule(const Instruction &I) const {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && Derivatives.Info.Program.meaning(*Call).Is == CallMeaning::Kind::Custom
               ? calleeOf(*Call)
               : nullptr;
  }
};

const RegisterHandler<CustomRuleHandler> CustomRules("custom-rules");

} // namespace
