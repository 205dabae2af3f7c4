// Calls of parts, which Library/Parts.h describes. Each sweep hands the host a ticket.
#include "Emit/ReverseSweep.h"
#include "Library/Parts.h"

using namespace ligase;

namespace {

class PartHandler : public Handler {
public:
  using Handler::Handler;

  /// It may do anything, and its derivative follows all of that.
  static std::optional<CallEffects> describe(const CallBase &Call) {
    if (!callsPart(Call))
      return std::nullopt;
    CallEffects Effects;
    Effects.IsUnderstood = true;
    for (Value *Operand : Call.args())
      if (!isa<ConstantData>(Operand))
        Effects.Accesses.emplace_back(CallEffects::Access{Operand}).Sources = {
            Call.getArgOperand(1)};
    return Effects;
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    Value *Operand = I.getOperand(0);
    if (isa<ConstantPointerNull>(Operand))
      return;
    if (isInInactive(I))
      return S.refuse(I, "an inactive function makes a call that may reach active data");
    auto &Call = *cast<CallBase>(S.primal(&I));
    IRBuilder<> B(&Call);
    Value *Null = Constant::getNullValue(B.getPtrTy());
    Value *Ticket = createTicket(B, S.isReverse() ? TicketJob::Forward : TicketJob::Tangent,
                                 S.context(), {Null, Null});
    B.CreateStore(S.primal(Operand), wordOf(B, Ticket, TicketWord::Operand));
    B.CreateStore(S.isNested() ? Null : S.callRuntime(B, RuntimeFn::Questions, {}),
                  wordOf(B, Ticket, TicketWord::Questions));
    S.forEachLane([&] {
      Value *Shadows = wordOf(B, Ticket, TicketWord::Shadows);
      B.CreateStore(S.shadow(Operand), B.CreateInBoundsGEP(B.getPtrTy(), Shadows, S.laneNumber(B)));
    });
    Call.setArgOperand(0, Ticket);
    if (!S.isReverse())
      return;
    S.moveAfter(B, I);
    Stubs[&I] = {B.CreateLoad(B.getPtrTy(), wordOf(B, Ticket, TicketWord::Frame)),
                 B.CreateLoad(B.getPtrTy(), wordOf(B, Ticket, TicketWord::Code))};
  }

  Reversal reversalOf(const Instruction &I) const override {
    return Stubs.contains(&I) ? Reversal::Once : Reversal::Never;
  }

  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    Value *Ticket =
        createTicket(R.B, TicketJob::Reverse, R.S.Derived.Reverse->getArg(0), Stubs.at(&I));
    R.B.CreateCall(calleeOf(cast<CallBase>(I)), {Ticket, R.S.primal(I.getOperand(1))});
  }

private:
  /// What the reverse sweep keeps of a ticket.
  struct Stub {
    Value *Frame, *Code;
  };

  Value *createTicket(IRBuilderBase &B, TicketJob Job, Value *Context, Stub Kept) const {
    const unsigned Width = Derivatives.Gangs.lanes();
    Value *Ticket =
        createEntrySlot(B, ArrayType::get(B.getPtrTy(), unsigned(TicketWord::Shadows) + Width));
    B.CreateStore(B.getInt64(unsigned(Job)), wordOf(B, Ticket, TicketWord::Job));
    B.CreateStore(B.getInt64(Width), wordOf(B, Ticket, TicketWord::Width));
    B.CreateStore(Context, wordOf(B, Ticket, TicketWord::Context));
    B.CreateStore(Kept.Frame, wordOf(B, Ticket, TicketWord::Frame));
    B.CreateStore(Kept.Code, wordOf(B, Ticket, TicketWord::Code));
    return Ticket;
  }

  DenseMap<const Instruction *, Stub> Stubs;
};

const RegisterHandler<PartHandler> Parts("parts");

} // namespace
