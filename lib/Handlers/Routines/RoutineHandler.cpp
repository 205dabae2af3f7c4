// Calls of BLAS and LAPACK. Their rules are generated from the records in rules/.
#include "Handlers/Routines/RoutineBuilder.h"

using namespace ligase;

static RoutineCounts countRoutines(const PreparedProgram &Program) {
  RoutineCounts Counts;
  Program.forEachInstruction([&](Instruction &I) {
    if (const auto *Call = dyn_cast<CallBase>(&I))
      if (const auto &Decoded = Program.meaning(*Call).Routine)
        ++Counts[Decoded->Callee];
  });
  return Counts;
}

namespace {

class RoutineHandler : public Handler {
public:
  using Handler::Handler;

  bool handles(const Instruction &I) const override {
    return isa<CallBase>(I) && Derivatives.Info.Program.meaning(cast<CallBase>(I)).Routine;
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    if (SmallVector<DecodedCall, 1> Lanes =
            RoutineBuilder(S, cast<CallBase>(I), Counts).buildForward(Forms, Deferred);
        !Lanes.empty())
      Decoded[&I] = std::move(Lanes);
  }

  Reversal reversalOf(const Instruction &I) const override {
    return Decoded.contains(&I) ? Reversal::EachLane : Reversal::Never;
  }

  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    RoutineBuilder(R.S, cast<CallBase>(I), Counts).buildAdjoint(R, Decoded[&I][R.S.Lane]);
  }

  bool listsRanges() const override { return true; }

  StringRef forEachRange(ForwardSweep &S, CallBase &Call, function_ref<bool(OperandAccess)> Wanted,
                         RangeVisitor Visit) override {
    return RoutineBuilder(S, Call, Counts).forEachRange(Wanted, Visit);
  }

  /// A move between a factorisation and a fused solve ends the fusion if it reaches the factors.
  void beforeInstruction(ForwardSweep &S, Instruction &I) override {
    Forms.beforeInstruction(S, I);
    auto *Move = dyn_cast<MemIntrinsic>(&I);
    if (!Move || !S.Info.Fusion)
      return;
    IRBuilder<> B(cast<Instruction>(S.primal(Move)));
    for (const unsigned Group : S.Info.Fusion->disturbedBy(I))
      S.forEachLane([&] {
        S.callRuntime(B, RuntimeFn::Disturb,
                      {S.context(), B.getInt64(Group * S.width() + S.Lane),
                       S.shadow(Move->getRawDest()),
                       B.CreateZExt(S.primal(Move->getLength()), B.getInt64Ty())});
      });
  }

  void endForwardSweep(ForwardSweep &S) override { Forms.endForwardSweep(S); }

private:
  const RoutineCounts Counts = countRoutines(Derivatives.Info.Program);
  FormReads Forms{Derivatives.Info};
  DeferredByCall Deferred;
  /// In reverse mode, by call and then by lane.
  DenseMap<const Instruction *, SmallVector<DecodedCall, 1>> Decoded;
};

const RegisterHandler<RoutineHandler> BlasAndLapack("routines");

} // namespace
