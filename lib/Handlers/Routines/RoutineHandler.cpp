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

  /// A thread claims its accumulators for one lane at a time.
  Reversal reversalOf(const Instruction &I) const override {
    if (!Decoded.contains(&I))
      return Reversal::Never;
    return I.getFunction()->hasFnAttribute(ParallelAttribute) ? Reversal::EachLane : Reversal::Once;
  }

  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    auto &Call = cast<CallBase>(I);
    SmallVector<DecodedCall, 1> Lanes = Decoded[&I];
    if (reversalOf(I) == Reversal::EachLane)
      Lanes = {Decoded[&I][R.S.Lane]};
    RoutineBuilder(R.S, Call, Counts).buildAdjoints(R, std::move(Lanes), Waiting.of(Call));
  }

  void afterAdjoint(ReverseSweep &R, Instruction &I) override {
    for (const int64_t Site : Waiting.dueAfter(I))
      R.S.callRuntime(R.B, RuntimeFn::AddWaiting, {R.S.context(), R.B.getInt64(Site)});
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
                      {S.context(), fusionGroupOfLane(S, B, Group), S.shadow(Move->getRawDest()),
                       B.CreateZExt(S.primal(Move->getLength()), B.getInt64Ty())});
      });
  }

  void endForwardSweep(ForwardSweep &S) override { Forms.endForwardSweep(S); }

private:
  const RoutineCounts Counts = countRoutines(Derivatives.Info.Program);
  const WaitingSumInfo Waiting{Derivatives.Info, Derivatives.Analyses};
  FormReads Forms{Derivatives.Info};
  DeferredByCall Deferred;
  /// In reverse mode, by call and then by lane.
  DenseMap<const Instruction *, SmallVector<DecodedCall, 1>> Decoded;
};

const RegisterHandler<RoutineHandler> BlasAndLapack("routines");

} // namespace
