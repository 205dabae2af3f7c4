#include "Emit/CustomCalls.h"
#include "Emit/ZeroShadows.h"
#include "Library/CustomRule.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;

namespace {

class Adapter {
public:
  Adapter(Derivation &Shared, Function &Of, Function &Built)
      : Shared(Shared), Of(Of), Rule(Of), Given(Shared.parametersOf(Shared.derived(Of), Built)),
        B(BasicBlock::Create(Of.getContext(), "", &Built)) {}

  void buildTangent() {
    ReturnedParts Parts;
    Function &Tangent = withZeroShadows(Shared, *Rule.Tangent);
    for (unsigned Lane = 0; Lane < Shared.width(); ++Lane) {
      Value *Results = call(Tangent, operands(Lane), Rule.tangentResult());
      takeResult(Parts, Results, 0);
      if (Shared.derived(Of).IsResultActive)
        Parts.Tangents.push_back(B.CreateExtractValue(Results, 1));
    }
    Parts.leave(B);
  }

  void buildFirst() {
    ReturnedParts Parts;
    for (unsigned Lane = 0; Lane < Shared.width(); ++Lane) {
      Value *Results = call(*Rule.First, operands(Lane), Rule.firstResult());
      takeResult(Parts, Results, 1);
      if (Rule.tapeParameters().empty())
        continue;
      Value *Tape = B.CreateExtractValue(Results, 0);
      B.CreateAlignedStore(Tape, tapeOf(Lane), Align(1));
      if (Rule.Release && !Shared.isNested())
        deferRelease(B.CreateExtractValue(Tape, 0));
    }
    // A first half that returns nothing leaves the function's value to the function.
    if (!Parts.Primal && !Of.getReturnType()->isVoidTy()) {
      Parts.Primal = createPlainCall(B, Of, Given.Primals);
      Parts.Shadows.assign(Shared.derived(Of).ReturnsShadow * Shared.width(), Parts.Primal);
    }
    Parts.leave(B);
  }

  void buildSecond() {
    SmallVector<Value *> Adjoints;
    for (unsigned Lane = 0; Lane < Shared.width(); ++Lane) {
      SmallVector<Value *> Operands = operands(Lane);
      if (!Given.Seeds.empty())
        Operands.push_back(Given.Seeds[Lane]);
      for (const auto [I, Formal] : enumerate(Rule.tapeParameters())) {
        Value *Member = B.CreateStructGEP(Rule.tapeType(), tapeOf(Lane), I);
        Operands.push_back(Formal.hasByValAttr()
                               ? Member
                               : B.CreateAlignedLoad(Formal.getType(), Member, Align(1)));
      }
      Value *Results = call(*Rule.Second, Operands, Rule.secondResult());
      for (unsigned I = 0; I < Rule.secondResult()->getNumElements(); ++I)
        Adjoints.push_back(B.CreateExtractValue(Results, I));
      // An outer derivative must see this call, to release the tape's shadow too.
      if (Rule.Release && Shared.isNested())
        createPlainCall(B, *Rule.Release, Operands.back());
    }
    B.CreateRet(createStruct(B, Adjoints));
  }

private:
  Value *tapeOf(unsigned Lane) { return B.CreateConstGEP1_64(Rule.tapeType(), Given.Frame, Lane); }

  /// An integer is its own shadow.
  SmallVector<Value *> operands(unsigned Lane) const {
    SmallVector<Value *> Operands;
    for (const auto [Primal, Shadow, Tangent] :
         zip(Given.Primals, Given.Shadows[Lane], Given.Tangents[Lane])) {
      Operands.push_back(Primal);
      if (!Shared.isReverse() || !containsFloat(Primal->getType()))
        Operands.push_back(Tangent ? Tangent : Shadow ? Shadow : Primal);
    }
    return Operands;
  }

  /// Gives what the callee returns as a `Wanted`, however the ABI has packed it.
  Value *call(Function &Callee, SmallVector<Value *> Operands, StructType *Wanted) {
    if (hasHiddenResult(Callee))
      Operands.insert(Operands.begin(), createEntrySlot(B, resultTypeOf(Callee)));
    Value *Returned = createPlainCall(B, Callee, Operands);
    if (Shared.Info.Program.Layout.getTypeAllocSize(Wanted) == 0)
      return PoisonValue::get(Wanted);
    return hasHiddenResult(Callee) ? B.CreateAlignedLoad(Wanted, Operands[0], Align(1))
                                   : reinterpret(B, Returned, Wanted);
  }

  void takeResult(ReturnedParts &Parts, Value *Results, unsigned Position) {
    if (Position == Results->getType()->getStructNumElements())
      return;
    Parts.Primal = B.CreateExtractValue(Results, Position);
    if (Shared.derived(Of).ReturnsShadow)
      Parts.Shadows.push_back(B.CreateExtractValue(Results, Position + 1));
  }

  void deferRelease(Value *Tape) {
    CallInst *Model = createPlainCall(B, *Rule.Release, Tape);
    Shared.defer(B, Given.Context, *Model, 0, Tape);
    Model->eraseFromParent();
  }

  Derivation &Shared;
  Function &Of;
  const CustomRule Rule;
  const DerivedParameters Given;
  IRBuilder<> B;
};

} // namespace

void ligase::buildRuleAdapters(Derivation &Shared, Function &Of) {
  DerivedFunction &Own = Shared.derived(Of);
  Own.IsBuilt = true;
  // The rule may throw where the function does not.
  Own.Forward->removeFnAttr(Attribute::NoUnwind);
  if (!Shared.isReverse())
    return Adapter(Shared, Of, *Own.Forward).buildTangent();
  const CustomRule Rule(Of);
  Own.FrameBytes = Shared.width() * Shared.Info.Program.Layout.getTypeAllocSize(Rule.tapeType());
  Shared.CanRepeat &= Rule.Release || Rule.tapeParameters().empty();
  Adapter(Shared, Of, *Own.Forward).buildFirst();
  Adapter(Shared, Of, *Own.Reverse).buildSecond();
}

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

void ligase::checkCustomCall(Sweep &S, CallBase &Call) {
  const Function &Of = *calleeOf(Call);
  const std::string Name = describeTarget(Of);
  if (S.Shared.width() > 1 && !CustomRule(Of).isRepeatable())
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
        Each, [&](Pointee Place, int64_t) { S.Shared.readInReverse(Place.Object); });
}
