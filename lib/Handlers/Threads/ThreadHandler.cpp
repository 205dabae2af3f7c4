// OpenMP regions, and the events at which their threads may synchronise.
#include "Emit/ReverseSweep.h"
#include "Handlers/Threads/InnerSums.h"
#include "Handlers/Threads/Region.h"
#include "Handlers/Threads/ThreadAccumulators.h"

using namespace ligase;

namespace {

class ThreadHandler : public Handler {
public:
  using Handler::Handler;

  /// A thread claims the accumulators of all lanes in one step. It has those in a reverse sweep,
  /// which may be an inner request's.
  bool allowsGangs() const override {
    bool HasAccumulators = false;
    Derivatives.Info.Program.forEachInstruction([&](const Instruction &I) {
      HasAccumulators |= I.getFunction()->hasFnAttribute(ParallelAttribute) &&
                         (Derivatives.isReverse() || concernsInnerSums(I));
    });
    return !HasAccumulators;
  }

  bool buildFunction(Function &Prepared) override {
    if (!Prepared.hasFnAttribute(RegionAttribute))
      return false;
    buildRegion(Derivatives, Prepared);
    return true;
  }

  bool computesTangents() const override { return false; }

  bool handles(const Instruction &I) const override { return isEvent(I); }

  /// An event draws a number, and the reverse sweeps of the threads pass the numbers in falling
  /// order.
  void buildForward(ForwardSweep &S, Instruction &Event) override {
    IRBuilder<> B(cast<Instruction>(S.primal(&Event)));
    if (S.Prepared.hasFnAttribute(ParallelAttribute)) {
      Numbers[&Event] = S.callRuntime(B, RuntimeFn::Event, {S.context()});
      return;
    }
    const std::string Text = S.Diagnostics.trapText(
        Event, "this barrier belongs to an OpenMP region that began before the request, whose "
               "threads have separate reverse sweeps; make one request for the whole region");
    S.callRuntime(B, RuntimeFn::CheckAlone, {B.CreateGlobalString(Text, "ligase.refusal")});
  }

  Reversal reversalOf(const Instruction &Event) const override {
    return Numbers.contains(&Event) ? Reversal::Once : Reversal::Never;
  }

  void buildAdjoint(ReverseSweep &R, Instruction &Event) override {
    if (R.S.isNested())
      callOnSums(Derivatives, R.B, RuntimeFn::SettleChanging, R.S.context());
    R.S.callRuntime(R.B, RuntimeFn::EventReverse, {R.S.context(), Numbers.lookup(&Event)});
  }

  std::unique_ptr<Accumulators> createAccumulators(ForwardSweep &S, IRBuilderBase &B) override {
    return S.Prepared.hasFnAttribute(ParallelAttribute)
               ? std::make_unique<ThreadAccumulators>(S, B, Claimer)
               : nullptr;
  }

  void beforeInstruction(ForwardSweep &S, Instruction &I) override {
    if (isa<CallInst>(I) && concernsInnerSums(I))
      takeOverCallOnSums(S, cast<CallInst>(I));
  }

  void endRequest() override {
    for (const Function *F : Derivatives.Info.Program.functions())
      if (!Derivatives.isNested() && F->hasFnAttribute(ParallelAttribute) &&
          Derivatives.isDeclared(*F))
        moveSumsToAccumulators(*Derivatives.derived(*F).Forward, Claimer, Derivatives.Analyses);
  }

private:
  DenseMap<const Instruction *, Value *> Numbers;
  ClaimBuilder Claimer{Derivatives.Runtime};
};

const RegisterHandler<ThreadHandler> OpenMp("threads");

} // namespace
