// Trilinear forms that the runtime keeps behind a handle. See runtime/handles/Handles.h.
//
//   z += T(x, y);   dz += T(dx, y) + T(x, dy);   dx += T(dz, y), dy += T(dz, x) in reverse.
//
// Each is a contraction of the same form to another of its axes, so they have derivatives in turn.
#include "Emit/ReverseSweep.h"

using namespace ligase;

namespace {

class FormHandler : public Handler {
public:
  using Handler::Handler;

  static std::optional<CallEffects> describe(const CallBase &Call) {
    using Access = CallEffects::Access;
    if (!callsRuntime(Call, RuntimeFn::ContractForm))
      return std::nullopt;
    CallEffects Effects = CallEffects::none();
    Type *Real = Type::getDoubleTy(Call.getContext());
    Value *X = Call.getArgOperand(Left), *Y = Call.getArgOperand(Right);
    Effects.Accesses = {Access::reals(X, Real), Access::reals(Y, Real),
                        Access::reals(Call.getArgOperand(To), Real, {X, Y})};
    return Effects;
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    if (!isActive(I))
      return;
    IRBuilder<> B(cast<Instruction>(S.primal(&I)));
    const auto Primal = [&](unsigned Position) { return S.primal(I.getOperand(Position)); };
    if (S.isReverse()) {
      S.callRuntime(B, RuntimeFn::HoldHandle, {S.context(), Primal(Form)});
      Saved[&I] = {save(S, B, Primal(Left), Primal(Length)),
                   save(S, B, Primal(Right), Primal(Length))};
      return;
    }
    S.forEachLane([&] {
      const auto Tangent = [&](unsigned Position) {
        return S.activeShadow(B, I.getOperand(Position));
      };
      contract(S, B, I, Primal(ToAxis), Tangent(To), Primal(LeftAxis), Tangent(Left),
               Primal(Right));
      contract(S, B, I, Primal(ToAxis), Tangent(To), Primal(LeftAxis), Primal(Left),
               Tangent(Right));
    });
  }

  Reversal reversalOf(const Instruction &I) const override {
    return isActive(I) ? Reversal::EachLane : Reversal::Never;
  }

  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    const auto Adjoint = [&](unsigned Position) {
      return R.S.activeShadow(R.B, I.getOperand(Position));
    };
    Value *OfTo = R.S.primal(I.getOperand(ToAxis)), *OfLeft = R.S.primal(I.getOperand(LeftAxis));
    // The axes are 0, 1 and 2.
    Value *OfRight = R.B.CreateSub(R.B.getInt64(3), R.B.CreateAdd(OfTo, OfLeft));
    const auto [OldLeft, OldRight] = Saved.at(&I);
    contract(R.S, R.B, I, OfLeft, Adjoint(Left), OfTo, Adjoint(To), OldRight);
    contract(R.S, R.B, I, OfRight, Adjoint(Right), OfTo, Adjoint(To), OldLeft);
  }

private:
  static constexpr unsigned Form = 0, Length = 1, ToAxis = 3, To = 4, LeftAxis = 5, Left = 6,
                            Right = 7;

  bool isActive(const Instruction &I) const {
    return Derivatives.Info.Activity.isActiveMemory(I.getOperand(To));
  }

  /// A copy on the tape, or null for null.
  static Value *save(ForwardSweep &S, IRBuilderBase &B, Value *Array, Value *Count) {
    Value *IsAbsent = B.CreateIsNull(Array);
    Value *Bytes =
        B.CreateSelect(IsAbsent, B.getInt64(0), B.CreateMul(Count, B.getInt64(sizeof(double))));
    Value *Copy = S.callRuntime(B, RuntimeFn::Allocate, {S.context(), Bytes});
    B.CreateMemCpy(Copy, Align(), Array, Align(), Bytes);
    return B.CreateSelect(IsAbsent, Constant::getNullValue(B.getPtrTy()), Copy);
  }

  static void contract(ForwardSweep &S, IRBuilderBase &B, Instruction &I, Value *SumAxis,
                       Value *Sum, Value *FirstAxis, Value *First, Value *Second) {
    S.callRuntime(B, RuntimeFn::ContractForm,
                  {S.primal(I.getOperand(Form)), S.primal(I.getOperand(Length)), B.getTrue(),
                   SumAxis, Sum, FirstAxis, First, Second});
  }

  DenseMap<const Instruction *, std::pair<Value *, Value *>> Saved;
};

const RegisterHandler<FormHandler> TrilinearForms("forms");

} // namespace
