#include "Emit/Nesting.h"

using namespace ligase;

void ligase::refineShortcut(Sweep &S, IRBuilderBase &B, CallBase &Test) {
  Value *Tested = Test.getArgOperand(0);
  if (!S.Info.Activity.isActive(Tested))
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
