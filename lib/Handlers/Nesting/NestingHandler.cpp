// What an outer derivative does with the runtime calls in the code of an inner one.
#include "Emit/ForwardSweep.h"
#include "Prepare/KinkMarks.h"

using namespace ligase;

namespace {

class NestingHandler : public Handler {
public:
  using Handler::Handler;

  /// What the inner tape would own must last until the outer reverse sweep is done.
  void beforeInstruction(ForwardSweep &S, Instruction &I) override {
    if (const auto *Call = dyn_cast<CallBase>(&I);
        Call && S.isReverse() && S.Info.Program.meaning(*Call).Known.HasOwner)
      cast<CallBase>(S.primal(&I))->setArgOperand(0, S.context());
    // Only this request can tell that a doubt is needless, since the outer one sees more writes.
    if (S.isNested() && kinkMarkOf(I) == KinkMark::Doubt && !S.Info.Curvature.followsCurve(I))
      cast<CallBase>(S.primal(&I))->setArgOperand(0, Constant::getNullValue(I.getType()));
  }

  bool handles(const Instruction &I) const override {
    return isa<CallBase>(I) && callsRuntime(cast<CallBase>(I), RuntimeFn::IsJust);
  }

  /// A rule asks whether a value is just a constant, to skip work. It is only if it has no
  /// derivative at this level either.
  void buildForward(ForwardSweep &S, Instruction &Test) override {
    Value *Tested = Test.getOperand(0);
    if (!S.Info.Activity.isActive(Tested))
      return;
    IRBuilder<> B(Test.getContext());
    S.moveAfter(B, Test);
    auto &Plain = *cast<CallBase>(S.primal(&Test));
    const SmallVector<Use *> Uses(make_pointer_range(Plain.uses()));
    Value *IsLenient = Plain.getArgOperand(2), *Holds = &Plain;
    if (S.isReverse())
      Holds = B.CreateAnd(IsLenient, Holds);
    else
      S.forEachLane([&] {
        Value *Zero = Constant::getNullValue(Tested->getType());
        Holds = B.CreateAnd(
            Holds, B.CreateCall(Plain.getCalledFunction(), {S.tangent(Tested), Zero, IsLenient}));
      });
    for (Use *Each : Uses)
      Each->set(Holds);
    S.replacePrimal(Test, Holds);
  }
};

const RegisterHandler<NestingHandler> Nesting("nesting");

} // namespace
