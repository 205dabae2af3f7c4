// Loops that are cut into strips, and the marker of the tails that wait for them.
#include "Emit/ForwardSweep.h"
#include "Handlers/Strips/StripSweeps.h"
#include "Strips/Tail.h"

using namespace ligase;

namespace {

class StripHandler : public Handler {
public:
  using Handler::Handler;

  static std::optional<CallEffects> describe(const CallBase &Call) {
    return calleeName(Call) == TailMarker ? std::optional(CallEffects::none()) : std::nullopt;
  }

  bool buildFunction(Function &Prepared) override {
    if (!Prepared.hasFnAttribute(StripsAttribute))
      return false;
    buildStripSweeps(Derivatives, Prepared);
    return true;
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    Marker = cast<CallBase>(S.primal(&I));
    IRBuilder<> B(Marker);
    S.onlyIf(B, Marker->getArgOperand(0), [&] {
      const auto Captured = to_vector_of<Value *>(drop_begin(Marker->args(), 2));
      auto *Record = StructType::get(B.getContext(), typesOf(Captured));
      const DataLayout &DL = I.getDataLayout();
      Value *Kept = S.callRuntime(B, RuntimeFn::AllocateAligned,
                                  {S.context(), B.getInt64(DL.getTypeAllocSize(Record)),
                                   B.getInt64(DL.getABITypeAlign(Record).value())});
      for (const auto [Position, Member] : enumerate(Captured))
        B.CreateStore(Member, B.CreateStructGEP(Record, Kept, Position));
      S.callRuntime(B, RuntimeFn::LeaveTail, {S.context(), Marker->getArgOperand(1), Kept});
    });
    for (const Value *Operand : drop_begin(cast<CallBase>(I).args(), 2))
      if (Operand->getType()->isPointerTy())
        Derivatives.readInReverse(*Operand);
  }

  void endRequest() override {
    if (Marker)
      Marker->eraseFromParent();
  }

private:
  CallBase *Marker = nullptr;
};

const RegisterHandler<StripHandler> LoopsInStrips("strips");

} // namespace
