// The markers of Undo/Undo.h: the forward sweep saves what a write is about to overwrite, and the
// reverse sweep puts it back.
#include "Emit/ReverseSweep.h"
#include "Undo/Undo.h"

using namespace ligase;

namespace {

class UndoHandler : public Handler {
public:
  using Handler::Handler;

  static std::optional<CallEffects> describe(const CallBase &Call) {
    return calleeName(Call) == SaveMarker ? std::optional(CallEffects::none()) : std::nullopt;
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    auto &Marker = *Markers.emplace_back(cast<CallBase>(S.primal(&I)));
    IRBuilder<> B(&Marker);
    S.onlyIf(B, Marker.getArgOperand(0), [&] {
      S.callRuntime(B, RuntimeFn::Save,
                    {S.context(), Marker.getArgOperand(1), Marker.getArgOperand(2)});
    });
    Derivatives.readInReverse(*I.getOperand(1));
    Derivatives.HasEpilogue = true;
  }

  Reversal reversalOf(const Instruction &) const override { return Reversal::Once; }

  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    R.S.onlyIf(R.B, R.S.primal(I.getOperand(0)),
               [&] { R.S.callRuntime(R.B, RuntimeFn::Undo, {R.S.context()}); });
  }

  void endRequest() override {
    for (CallBase *Marker : Markers)
      Marker->eraseFromParent();
  }

private:
  SmallVector<CallBase *> Markers;
};

const RegisterHandler<UndoHandler> UndoneWrites("undo");

} // namespace
