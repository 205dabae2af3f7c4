#include "Handlers/CustomRules/Adapters.h"
#include "Handlers/CustomRules/ZeroShadows.h"
#include "Library/CustomRule.h"

using namespace ligase;

namespace {

class Adapter {
public:
  Adapter(DerivativeSet &Derivatives, Function &Of, Function &Built)
      : Derivatives(Derivatives), Of(Of), Rule(Of),
        Given(Derivatives.parametersOf(Derivatives.derived(Of), Built)),
        B(BasicBlock::Create(Of.getContext(), "", &Built)) {}

  void buildTangent() {
    ReturnedParts Parts;
    Function &Tangent = withZeroShadows(Derivatives, *Rule.Tangent);
    for (unsigned Lane = 0; Lane < Derivatives.width(); ++Lane) {
      Value *Results = call(Tangent, operands(Lane), Rule.tangentResult());
      takeResult(Parts, Results, 0);
      if (Derivatives.derived(Of).IsResultActive)
        Parts.Tangents.push_back(B.CreateExtractValue(Results, 1));
    }
    Parts.leave(B);
  }

  void buildFirst() {
    ReturnedParts Parts;
    for (unsigned Lane = 0; Lane < Derivatives.width(); ++Lane) {
      Value *Results = call(*Rule.First, operands(Lane), Rule.firstResult());
      takeResult(Parts, Results, 1);
      if (Rule.tapeParameters().empty())
        continue;
      Value *Tape = B.CreateExtractValue(Results, 0);
      B.CreateAlignedStore(Tape, tapeOf(Lane), Align(1));
      if (Rule.Release && !Derivatives.isNested())
        deferRelease(B.CreateExtractValue(Tape, 0));
    }
    // A first half that returns nothing leaves the function's value to the function.
    if (!Parts.Primal && !Of.getReturnType()->isVoidTy()) {
      Parts.Primal = createPlainCall(B, Of, Given.Primals);
      Parts.Shadows.assign(Derivatives.derived(Of).ReturnsShadow * Derivatives.width(),
                           Parts.Primal);
    }
    Parts.leave(B);
  }

  void buildSecond() {
    SmallVector<Value *> Adjoints;
    for (unsigned Lane = 0; Lane < Derivatives.width(); ++Lane) {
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
      if (Rule.Release && Derivatives.isNested())
        createPlainCall(B, *Rule.Release, Operands.back());
    }
    B.CreateRet(createStruct(B, Adjoints));
  }

private:
  Value *tapeOf(unsigned Lane) {
    return B.CreateGEP(Rule.tapeType(), Given.Frame, Derivatives.Gangs.lane(B, Lane));
  }

  /// An integer is its own shadow.
  SmallVector<Value *> operands(unsigned Lane) const {
    SmallVector<Value *> Operands;
    for (const auto [Primal, Shadow, Tangent] :
         zip(Given.Primals, Given.Shadows[Lane], Given.Tangents[Lane])) {
      Operands.push_back(Primal);
      if (!Derivatives.isReverse() || !containsFloat(Primal->getType()))
        Operands.push_back(Tangent ? Tangent : Shadow ? Shadow : Primal);
    }
    return Operands;
  }

  /// Gives what the callee returns as a `Wanted`, however the ABI has packed it.
  Value *call(Function &Callee, SmallVector<Value *> Operands, StructType *Wanted) {
    if (hasHiddenResult(Callee))
      Operands.insert(Operands.begin(),
                      Derivatives.Gangs.vary(createEntrySlot(B, resultTypeOf(Callee))));
    Value *Returned = Derivatives.Gangs.vary(createPlainCall(B, Callee, Operands));
    if (Derivatives.Info.Program.Layout.getTypeAllocSize(Wanted) == 0)
      return PoisonValue::get(Wanted);
    return hasHiddenResult(Callee) ? B.CreateAlignedLoad(Wanted, Operands[0], Align(1))
                                   : reinterpret(B, Returned, Wanted);
  }

  void takeResult(ReturnedParts &Parts, Value *Results, unsigned Position) {
    if (Position == Results->getType()->getStructNumElements())
      return;
    Parts.Primal = B.CreateExtractValue(Results, Position);
    if (Derivatives.derived(Of).ReturnsShadow)
      Parts.Shadows.push_back(B.CreateExtractValue(Results, Position + 1));
  }

  void deferRelease(Value *Tape) {
    CallInst *Model = createPlainCall(B, *Rule.Release, Tape);
    Derivatives.defer(B, Given.Context, *Model, 0, Tape);
    Model->eraseFromParent();
  }

  DerivativeSet &Derivatives;
  Function &Of;
  const CustomRule Rule;
  const DerivedParameters Given;
  IRBuilder<> B;
};

} // namespace

void ligase::buildRuleAdapters(DerivativeSet &Derivatives, Function &Of) {
  DerivedFunction &Derived = Derivatives.derived(Of);
  Derived.IsBuilt = true;
  // The rule may throw where the function does not.
  Derived.Forward->removeFnAttr(Attribute::NoUnwind);
  if (!Derivatives.isReverse())
    return Adapter(Derivatives, Of, *Derived.Forward).buildTangent();
  const CustomRule Rule(Of);
  Derived.FrameBytes =
      Derivatives.Gangs.lanes() * Derivatives.Info.Program.Layout.getTypeAllocSize(Rule.tapeType());
  Derivatives.CanRepeat &= Rule.Release || Rule.tapeParameters().empty();
  Adapter(Derivatives, Of, *Derived.Forward).buildFirst();
  Adapter(Derivatives, Of, *Derived.Reverse).buildSecond();
}
