#include "Emit/Derive.h"
#include "Emit/ForwardBuilder.h"
#include "Emit/ReverseBuilder.h"
#include "Prepare/Normalize.h"

#include "llvm/Support/Debug.h"

using namespace ligase;

#define DEBUG_TYPE "ligase"

void ligase::buildDerivatives(DerivativeSet &Derivatives, raw_ostream *Plans) {
  const RequestInfo &Info = Derivatives.Info;
  const SmallVector<Function *> TakingPart = filter_to_vector(
      Info.Program.functions(), [&](const Function *F) { return Info.isDifferentiated(*F); });
  for (Function *F : TakingPart)
    Derivatives.declare(*F, /*GoesByTypes=*/false);
  for (Handler &Each : Derivatives.handlers())
    Each.beginRequest();

  // Callees come first, so that a caller knows the size of their frames.
  for (Function *F : TakingPart) {
    LLVM_DEBUG(dbgs() << "ligase: building the sweeps of " << F->getName() << "\n");
    if (any_of(Derivatives.handlers(), [&](Handler &Each) { return Each.buildFunction(*F); }))
      continue;
    ForwardSweep S(Derivatives, *F);
    buildForwardSweep(S);
    if (Derivatives.isReverse())
      buildReverseSweep(S, Plans);
    S.finish();
  }
  for (Handler &Each : Derivatives.handlers())
    Each.endRequest();
  for (const Function *F : TakingPart) {
    DerivedFunction &Derived = Derivatives.derived(*F);
    Function *Last = Derivatives.isReverse() ? Derived.Reverse : Derived.Forward;
    if (Info.Program.Req.isUnderForward() && Derived.Reverse)
      hoistInvariants(*Derived.Reverse, Derivatives.Analyses);
    else if (Last && !Derived.Derivatives.empty())
      packLanes(*Last, to_vector(make_second_range(Derived.Derivatives)), Derivatives.Analyses);
  }
}
