#include "Eigen/Functions.h"
#include "Support/Names.h"

using namespace ligase;
using namespace ligase::eigen;

/// The scalar functions that Eigen applies to a matrix, in the order in which the model has them.
static constexpr StringLiteral Stems[] = {
    "_ZN5Eigen8internal17stem_function_sinI*", "_ZN5Eigen8internal17stem_function_cosI*",
    "_ZN5Eigen8internal18stem_function_sinhI*", "_ZN5Eigen8internal18stem_function_coshI*"};

/// The position in `Stems` of the function that `Atomic` holds, or their number.
static Value *stemOf(IRBuilderBase &B, Module &M, Value *Atomic) {
  Value *Held = B.CreateLoad(B.getPtrTy(), Atomic), *Position = B.getInt64(std::size(Stems));
  for (Function &F : M)
    for (const auto [I, Pattern] : enumerate(Stems))
      if (!F.hasFnAttribute(TwinAttribute) && matchesAny(Pattern, F.getName()))
        Position = B.CreateSelect(B.CreateICmpEQ(Held, &F), B.getInt64(I), Position);
  return Position;
}

static bool takesUsersFunction(const Module &M) {
  return any_of(M, [](const Function &F) {
    return matchesAny("_ZNK5Eigen10MatrixBaseI*E14matrixFunctionE*", F.getName());
  });
}

/// These are run(A, result), run(A, atomic, result), and compute(result, p) of an object that
/// starts with the address of A.
Function *eigen::buildMatrixFunction(TwinBuilder &T, EigenJob Job) {
  const Signature Its(T.Original);
  const bool IsPower = Job == EigenJob::MatrixPower;
  Function &Twin = T.create(*T.Original.getFunctionType());
  if (Twin.arg_size() != (Job == EigenJob::MatrixRoot ? 2 : 3) || Its.Parameters.size() < 2 ||
      !Twin.getReturnType()->isVoidTy() || (IsPower && Twin.getArg(2)->getType() != T.Entry.Real))
    return nullptr;
  IRBuilder<> B(&Twin.getEntryBlock());
  const SmallVector<Value *> Arguments = argumentsOf(Twin);
  StringRef Model = IsPower ? "power" : "root";
  Value *Parameter = IsPower ? Arguments[2] : nullptr;
  if (Job == EigenJob::MatrixFunction) {
    const bool IsLogarithm = Its.Parameters[1].head() == "Eigen::internal::MatrixLogarithmAtomic";
    if (!IsLogarithm && Its.Parameters[1].head() != "Eigen::internal::MatrixFunctionAtomic")
      return nullptr;
    Model = IsLogarithm ? "logarithm" : "trigonometric";
    Parameter = IsLogarithm ? nullptr : stemOf(B, *Twin.getParent(), Arguments[1]);
  }
  bool Fits = false;
  const auto ByRule = [&] {
    const std::optional<Dense> Matrix =
        IsPower ? T.object(B, Its.Owner.argument(0), B.CreateLoad(B.getPtrTy(), Arguments[0]))
                : T.operand(B, T.Original, 0, Arguments[0]);
    if (!Matrix)
      return;
    SmallVector<Value *> Operands = {T.copy(B, *Matrix)};
    T.makeInactive(*createPlainCall(B, T.Original, Arguments));
    const unsigned Position = IsPower ? 1 : Arguments.size() - 1;
    const std::optional<Dense> Result = T.operand(B, T.Original, Position, Arguments[Position]);
    if (!Result)
      return;
    Operands.push_back(TwinBuilder::describe(B, *Result));
    if (Parameter)
      Operands.push_back(Parameter);
    T.callModel(B, Model, B.getVoidTy(), Operands);
    Fits = true;
  };
  if (Model == "trigonometric" && takesUsersFunction(*Twin.getParent()))
    createChoice(B, B.CreateICmpULT(Parameter, B.getInt64(std::size(Stems))), ByRule,
                 [&] { createPlainCall(B, T.clone(T.Original), Arguments); });
  else
    ByRule();
  B.CreateRetVoid();
  return Fits ? &Twin : nullptr;
}
