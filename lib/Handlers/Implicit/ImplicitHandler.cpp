// The calls with which the headers give the solution x of r(x, p) = 0 its derivatives.
//
// Let A be the Jacobian of r by x at the solution, as a constant. The step x -= inv(A) r(x, p) has
// no effect on the value, and makes one more order of derivatives right each time. So the headers
// take as many steps as `order` says, and the residual is differentiated like any other code.
//
// Only the solve y -= inv(A) b needs a rule, and it is made of itself:
//
//   dy -= inv(A) db;   db -= inv(A') dy in reverse.
#include "Emit/ReverseSweep.h"
#include "Library/Entries.h"

#include "ligase/equation.h"

using namespace ligase;

namespace {

class ImplicitHandler : public Handler {
public:
  using Handler::Handler;

  /// The runtime calls the residual again, which reads and writes just what it has a moment ago.
  static std::optional<CallEffects> describe(const CallBase &Call) {
    using Access = CallEffects::Access;
    const std::optional<RuntimeFn> Twin = implicitFunctionOf(Call);
    if (!Twin)
      return std::nullopt;
    CallEffects Effects = CallEffects::none();
    if (*Twin != RuntimeFn::SolveSystem)
      return Effects;
    Type *Real = Type::getDoubleTy(Call.getContext());
    Value *X = Call.getArgOperand(Given), *Y = Call.getArgOperand(Updated);
    Effects.Accesses = {Access::reals(X, Real), Access::reals(Y, Real, {X, Y})};
    return Effects;
  }

  void buildForward(ForwardSweep &S, Instruction &I) override {
    auto &Primal = *cast<CallBase>(S.primal(&I));
    IRBuilder<> B(&Primal);
    const EntryPoint Is = entryPointOf(Primal);
    if (isInInactive(I))
      return;
    if (Is == EntryPoint::ImplicitOrder)
      S.refine(I, [](IRBuilderBase &After, CallBase &Plain) {
        return After.CreateAdd(&Plain, After.getInt64(1));
      });
    else if (Is == EntryPoint::ImplicitOpen && S.isReverse())
      Primal.setArgOperand(Flags,
                           B.CreateOr(Primal.getArgOperand(Flags), ligase_detail_transposed));
    else if (Is == EntryPoint::ImplicitClose && S.isReverse())
      postpone(S, Primal);
    else if (isActiveSolve(I) && !S.isReverse())
      S.forEachLane([&] {
        solveInShadows(S, B, I, 0, S.shadow(I.getOperand(Given)), S.shadow(I.getOperand(Updated)));
      });
  }

  bool answersForOutputs() const override { return true; }

  Reversal reversalOf(const Instruction &I) const override {
    return isActiveSolve(I) ? Reversal::EachLane : Reversal::Never;
  }

  void buildAdjoint(ReverseSweep &R, Instruction &I) override {
    Value &Input = *I.getOperand(Given);
    solveInShadows(R.S, R.B, I, ligase_detail_transposed, R.S.shadow(I.getOperand(Updated)),
                   R.Sums->redirect(Input, R.S.shadow(&Input)));
  }

  bool listsRanges() const override { return true; }

  StringRef forEachRange(ForwardSweep &S, CallBase &Call, function_ref<bool(OperandAccess)> Wanted,
                         RangeVisitor Visit) override {
    if (entryPointOf(Call) != EntryPoint::ImplicitSolve)
      return "";
    IRBuilder<> B(cast<Instruction>(S.primal(&Call)));
    for (const unsigned Position : {Given, Updated})
      if (const OperandAccess Access = {Call.getArgOperand(Position), Position == Updated,
                                        B.getDoubleTy()};
          Wanted(Access))
        Visit(B, Access, S.primal(Access.Address),
              B.CreateMul(S.primal(Call.getArgOperand(Order)), B.getInt64(sizeof(double))));
    return "";
  }

private:
  /// The operands of a solve. `Flags` is also that of an opening.
  static constexpr unsigned System = 0, Flags = 1, Order = 2, Given = 3, Updated = 4;

  bool isActiveSolve(const Instruction &I) const {
    const ActivityInfo &Activity = Derivatives.Info.Activity;
    return entryPointOf(cast<CallBase>(I)) == EntryPoint::ImplicitSolve && !isInInactive(I) &&
           Activity.isActiveMemory(I.getOperand(Given)) &&
           Activity.isActiveMemory(I.getOperand(Updated));
  }

  static void solveInShadows(ForwardSweep &S, IRBuilderBase &B, Instruction &I, uint64_t Flipped,
                             Value *From, Value *To) {
    const auto Primal = [&](unsigned Position) { return S.primal(I.getOperand(Position)); };
    Value *HasBoth = B.CreateAnd(S.hasShadowNow(B, I.getOperand(Given)),
                                 S.hasShadowNow(B, I.getOperand(Updated)));
    S.onlyIf(B, HasBoth, [&] {
      Value *Way = B.CreateXor(B.CreateAnd(Primal(Flags), ligase_detail_transposed), Flipped);
      B.CreateCall(calleeOf(cast<CallBase>(I)), {Primal(System), Way, Primal(Order), From, To});
    });
  }

  /// The system lasts until the request ends, but the residual and what it reads need not.
  static void postpone(ForwardSweep &S, CallBase &Close) {
    IRBuilder<> B(&Close);
    S.Derivatives.defer(B, S.context(), Close, System, Close.getArgOperand(System));
    Close.setCalledFunction(
        Close.getModule()->getOrInsertFunction("__ligase_implicit_leave", Close.getFunctionType()));
  }
};

const RegisterHandler<ImplicitHandler> ImplicitSolutions("implicit");

} // namespace
