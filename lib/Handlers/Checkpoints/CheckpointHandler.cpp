// Checkpointed loops and recomputed functions, whose steps the reverse sweep runs again.
#include "Handlers/Checkpoints/Footprints.h"
#include "Handlers/Checkpoints/Replay.h"

#include "Interface.h"

using namespace ligase;

namespace {

class CheckpointHandler : public Handler {
public:
  explicit CheckpointHandler(DerivativeSet &Derivatives)
      : Handler(Derivatives), Footprints(Derivatives.Info) {}

  /// A recursion may call such a function before it is built.
  void beginRequest() override {
    const PreparedProgram &Program = Derivatives.Info.Program;
    for (const Function *F : Program.functions())
      if (F->hasFnAttribute(ReplayAttribute) && Derivatives.isDeclared(*F))
        Derivatives.derived(*F).FrameBytes = rt::JournalWords * Program.Layout.getPointerSize();
  }

  bool buildFunction(Function &Prepared) override {
    if (!Prepared.hasFnAttribute(ReplayAttribute))
      return false;
    buildReplay(Derivatives, Prepared);
    return true;
  }

  void beforeInstruction(ForwardSweep &S, Instruction &I) override { Footprints.noteFree(S, I); }
  void endForwardSweep(ForwardSweep &S) override { Footprints.note(S); }

  void onShadowAccess(ForwardSweep &S, IRBuilderBase &B, Instruction &Access,
                      function_ref<Value *()> IsAddress) override {
    Footprints.noteShadow(S, B, Access, IsAddress);
  }

  void onShadowOverwrite(ForwardSweep &S, Instruction &I, const Value &Address) override {
    Footprints.refuseUnion(S, I, Address);
  }

  bool watchesShadow(const Function &F, OperandAccess Access) const override {
    return Footprints.needsNote(F, *Access.Address, Access.Writes);
  }

private:
  const StepFootprints Footprints;
};

const RegisterHandler<CheckpointHandler> Checkpoints("checkpoints");

} // namespace
