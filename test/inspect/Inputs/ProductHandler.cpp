// The example of docs/adding-a-handler.md. `multiply(a, b, r)` sets r = a b, for doubles in memory:
//
//   dr = da b + a db.
#include "Emit/ReverseSweep.h"

using namespace ligase;

namespace {

class ProductHandler : public Handler {
public:
  using Handler::Handler;

  static std::optional<CallEffects> describe(const CallBase &Call) {
    using Access = CallEffects::Access;
    LLVMContext &Ctx = Call.getContext();
    Type *Pointer = PointerType::getUnqual(Ctx);
    if (libraryName(*calleeOf(Call)) != "multiply" || Call.hasFnAttr(InactiveAttribute) ||
        Call.getFunctionType() !=
            FunctionType::get(Type::getVoidTy(Ctx), {Pointer, Pointer, Pointer}, false))
      return std::nullopt;
    CallEffects Effects = CallEffects::none();
    for (const Use &Operand : Call.args()) {
      const bool IsOutput = Operand.getOperandNo() == Output;
      Access &Each = Effects.Accesses.emplace_back(
          Access::plain(Operand, sizeof(double), Access::Data::Reals, !IsOutput, IsOutput));
      Each.Real = Type::getDoubleTy(Ctx);
      Each.IsScalar = true;
      if (IsOutput)
        Each.Sources = {Call.getArgOperand(0), Call.getArgOperand(1)};
    }
    return Effects;
  }

  /// The inputs are read before the call, since the output may be one of them.
  void buildForward(ForwardSweep &S, Instruction &I) override {
    if (!S.Info.Activity.isActiveMemory(I.getOperand(Output)))
      return;
    IRBuilder<> B(cast<Instruction>(S.primal(&I)));
    const std::array<Value *, 2> Values = {
        B.CreateLoad(B.getDoubleTy(), S.primal(I.getOperand(0))),
        B.CreateLoad(B.getDoubleTy(), S.primal(I.getOperand(1)))};
    if (S.isReverse()) {
      Factors[&I] = Values;
      return;
    }
    S.forEachLane([&] {
      Value *Tangent = B.CreateFAdd(B.CreateFMul(read(S, B, I.getOperand(0)), Values[1]),
                                    B.CreateFMul(Values[0], read(S, B, I.getOperand(1))));
      write(S, B, Tangent, I.getOperand(Output));
    });
  }

  Reversal reversalOf(const Instruction &I) const override {
    return Factors.contains(&I) ? Reversal::EachLane : Reversal::Never;
  }

  /// For the same reason the output's shadow is cleared before those of the inputs are added to.
  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    Value *Seed = read(R.S, R.B, I.getOperand(Output));
    write(R.S, R.B, ConstantFP::get(R.B.getDoubleTy(), 0), I.getOperand(Output));
    for (const unsigned Input : {0, 1}) {
      Value *Share = R.B.CreateFMul(Seed, Factors.at(&I)[1 - Input]);
      write(R.S, R.B, R.B.CreateFAdd(read(R.S, R.B, I.getOperand(Input)), Share),
            I.getOperand(Input));
    }
  }

private:
  static constexpr unsigned Output = 2;

  /// The shadow of memory that has none at run time is the primal, which must not be taken for it.
  static Value *read(ForwardSweep &S, IRBuilderBase &B, Value *Address) {
    Value *Zero = ConstantFP::get(B.getDoubleTy(), 0);
    if (!S.Info.Activity.isActiveMemory(Address))
      return Zero;
    return B.CreateSelect(S.hasShadowNow(B, Address),
                          S.loadShadow(B, B.getDoubleTy(), S.shadow(Address)), Zero);
  }

  static void write(ForwardSweep &S, IRBuilderBase &B, Value *Derivative, Value *Address) {
    if (S.Info.Activity.isActiveMemory(Address))
      S.onlyIf(B, S.hasShadowNow(B, Address),
               [&] { S.storeShadow(B, Derivative, S.shadow(Address)); });
  }

  /// Values of the forward sweep. The tape brings them to the reverse one.
  DenseMap<const Instruction *, std::array<Value *, 2>> Factors;
};

/// No part of the example: it leaves out an adjoint, which the engine must notice.
struct ForgetfulHandler : Handler {
  using Handler::Handler;

  static std::optional<CallEffects> describe(const CallBase &Call) {
    if (libraryName(*calleeOf(Call)) != "forgets")
      return std::nullopt;
    CallEffects Effects = CallEffects::none();
    Effects.Accesses.push_back(CallEffects::Access::plain(
        Call.getArgOperand(0), sizeof(double), CallEffects::Access::Data::Reals, true, true));
    return Effects;
  }

  void buildForward(ForwardSweep &, Instruction &) override {}
};

const RegisterHandler<ProductHandler> Product("product");
const RegisterHandler<ForgetfulHandler> Forgetful("forgetful");

} // namespace
