#include "Emit/Nesting.h"

using namespace ligase;

void ligase::refineShortcut(Sweep &S, IRBuilderBase &B, CallBase &Test) {
  Value *Tested = Test.getArgOperand(0);
  if (!S.Known.Active.isActive(Tested))
    return;
  auto &Plain = *cast<CallBase>(S.primal(&Test));
  const SmallVector<Use *> Uses(make_pointer_range(Plain.uses()));
  Value *IsLenient = Plain.getArgOperand(2), *Holds = &Plain;
  if (S.Shared.isReverse())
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

void ligase::mirrorRuntimeCall(Sweep &S, IRBuilderBase &B, CallBase &Call) {
  auto &Primal = *cast<CallBase>(S.primal(&Call));
  const KnownFunction &Known = S.Known.P.meaning(Call).Known;
  if (Known.Mirrored) {
    auto *Twin = cast<CallBase>(Primal.clone());
    for (const Use &Operand : Call.args())
      if (Known.mirrors(Operand))
        Twin->setArgOperand(Operand.getOperandNo(), S.shadow(Operand));
    S.setShadow(Call, B.Insert(Twin));
  }
  if (!callsRuntime(Call, "close") || !S.Known.Active.hasShadow(Call.getArgOperand(0)))
    return;
  Value *Shadow = S.shadow(Call.getArgOperand(0));
  if (!S.Shared.isReverse()) {
    B.CreateCall(Primal.getCalledFunction(), Shadow);
    return;
  }
  // Our reverse sweep will need what both hold.
  IRBuilder<> Before(&Primal);
  if (S.Lane == 0)
    S.callRuntime(Before, "adopt", B.getVoidTy(), {S.context(), Primal.getArgOperand(0)});
  S.callRuntime(Before, "adopt", B.getVoidTy(), {S.context(), Shadow});
}
