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
    if (auto *Call = dyn_cast<CallBase>(&I))
      noteTangents(S, *Call);
    // Only this request can tell that a doubt is needless, since the outer one sees more writes.
    if (S.isNested() && kinkMarkOf(I) == KinkMark::Doubt && !S.Info.Curvature.followsCurve(I))
      cast<CallBase>(S.primal(&I))->setArgOperand(0, Constant::getNullValue(I.getType()));
  }

  bool computesTangents() const override { return false; }

  bool handles(const Instruction &I) const override {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call &&
           (callsRuntime(*Call, RuntimeFn::IsJust) || callsRuntime(*Call, RuntimeFn::Order));
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    callsRuntime(cast<CallBase>(I), RuntimeFn::Order) ? raiseOrder(S, I) : narrowTest(S, I);
  }

private:
  /// The tangents of a checkpointed loop's state are a part of that state.
  static void noteTangents(ForwardSweep &S, CallBase &Note) {
    const auto Is = [&](RuntimeFn Callee) { return callsRuntime(Note, Callee); };
    const bool IsOfShadow = Is(RuntimeFn::NoteShadow) || Is(RuntimeFn::NoteShadowRead);
    const bool Writes = Is(RuntimeFn::NoteShadow) || Is(RuntimeFn::NoteWrite);
    if (!IsOfShadow && !Writes && !Is(RuntimeFn::NoteRead))
      return;
    auto &Primal = *cast<CallBase>(S.primal(&Note));
    Value *Address = Note.getArgOperand(1), *Bytes = Primal.getArgOperand(2 + IsOfShadow);
    IRBuilder<> B(&Primal);
    S.forEachLane([&] {
      S.onlyIf(B, B.CreateAnd(B.CreateIsNotNull(Bytes), S.hasShadowNow(B, Address)), [&] {
        if (S.Info.Activity.mayNeedMadeShadow(Address))
          S.callRuntime(B, RuntimeFn::Touch,
                        {S.context(), S.shadow(Address), Bytes, B.getInt64(0), B.getInt64(1)});
        S.callRuntime(B, Writes ? RuntimeFn::NoteShadow : RuntimeFn::NoteShadowRead,
                      {Primal.getArgOperand(0), S.shadow(Address),
                       Primal.getArgOperand(1 + IsOfShadow), Bytes});
      });
    });
  }

  static void raiseOrder(ForwardSweep &S, Instruction &Order) {
    S.refine(Order,
             [](IRBuilderBase &B, CallBase &Plain) { return B.CreateAdd(&Plain, B.getInt64(1)); });
  }

  /// A rule asks whether a value is just a constant, to skip work. It is only if it has no
  /// derivative at this level either.
  static void narrowTest(ForwardSweep &S, Instruction &Test) {
    Value *Tested = Test.getOperand(0);
    if (!S.Info.Activity.isActive(Tested))
      return;
    S.refine(Test, [&](IRBuilderBase &B, CallBase &Plain) {
      Value *IsLenient = Plain.getArgOperand(2);
      if (S.isReverse())
        return B.CreateAnd(IsLenient, &Plain);
      Value *Moves = S.ofAnyLane(B, [&] {
        Value *Zero = Constant::getNullValue(Tested->getType());
        return B.CreateNot(
            B.CreateCall(Plain.getCalledFunction(), {S.tangent(Tested), Zero, IsLenient}));
      });
      return B.CreateAnd(&Plain, B.CreateNot(Moves));
    });
  }
};

const RegisterHandler<NestingHandler> Nesting("nesting");

} // namespace
