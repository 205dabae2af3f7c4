#include "Library/Abi.h"

#include "llvm/Analysis/ConstantFolding.h"

using namespace ligase;
using Role = Parameter::Role;
using Style = Family::Style;

static constexpr int RowMajorCode = 101, ColumnMajorCode = 102;
static constexpr StringLiteral Prefixes[] = {"", "cblas_", "LAPACKE_"};
static constexpr StringLiteral Suffixes[] = {"_64_", "64_", "_64", "_", ""};

std::string Family::tag() const {
  return (Prefixes[static_cast<unsigned>(Kind)] + "i" + Twine(IntegerBits) + "." + Suffix).str();
}

std::string Family::symbol(const Routine &R) const {
  return (Prefixes[static_cast<unsigned>(Kind)] + R.Name + Suffix).str();
}

RoutineCall::RoutineCall(const Routine &R, const Family &Abi, ResultPlace Result)
    : Callee(&R), Abi(Abi), HasLayout(Abi.Kind != Style::Fortran && R.HasMatrix) {
  const bool IsFortran = Abi.Kind == Style::Fortran;
  OperandCount = HasLayout + (Result == ResultPlace::FirstArgument);
  for (const Parameter &P : R.Parameters) {
    Slot &S = Slots.emplace_back();
    if (P.IsResult ? Result == ResultPlace::Returned : P.Kind == Role::Info && !IsFortran)
      continue;
    S.Operand = P.IsResult && Result == ResultPlace::FirstArgument ? 0 : OperandCount++;
    S.ByAddress = IsFortran || P.Kind == Role::Array ||
                  (P.Kind == Role::Scalar && (P.Writes || R.isComplex(P)));
    if (P.Kind == Role::Array)
      S.Stride = OperandCount++;
  }
}

SmallVector<unsigned> RoutineCall::addressOperands() const {
  SmallVector<unsigned> Positions;
  for (const Slot &S : Slots) {
    if (S.Operand && S.ByAddress)
      Positions.push_back(*S.Operand);
    if (S.Stride && Abi.Kind == Style::Fortran)
      Positions.push_back(*S.Stride);
  }
  return Positions;
}

/// Whether a function that returns `Returned` can be giving a scalar of the routine.
static bool canReturn(Type *Returned, const Routine &R, const Parameter &P) {
  Type *Real = R.realType(Returned->getContext());
  // Libraries translated by f2c return a float as a double.
  if (!R.isComplex(P))
    return Returned == Real || Returned->isDoubleTy();
  return Returned == FixedVectorType::get(Real, 2) || Returned == ArrayType::get(Real, 2) ||
         Returned == StructType::get(Real, Real);
}

/// Also learns the width of integers that are passed by value.
bool RoutineCall::fits(const CallBase &Call) {
  const bool IsFortran = Abi.Kind == Style::Fortran;
  const size_t Strings =
      count_if(Callee->Parameters, [](const Parameter &P) { return P.Kind == Role::Flag; });
  if (Call.arg_size() < OperandCount || Call.arg_size() > OperandCount + (IsFortran ? Strings : 0))
    return false;
  const auto TypeAt = [&](unsigned Position) { return Call.getArgOperand(Position)->getType(); };
  const SmallVector<unsigned> Addresses = addressOperands();
  Type *Real = Callee->realType(Call.getContext());
  SmallVector<Type *, 16> Reals(Call.arg_size());
  for (const auto &[P, S] : zip(Callee->Parameters, Slots)) {
    if (!S.Operand && P.IsResult && !canReturn(Call.getType(), *Callee, P))
      return false;
    if (!S.Operand && !P.IsResult && !Call.getType()->isIntegerTy())
      return false;
    if (S.Operand && !S.ByAddress && P.Kind == Role::Scalar)
      Reals[*S.Operand] = Real;
    if (S.Operand && !S.ByAddress && P.Kind == Role::Size && TypeAt(*S.Operand)->isIntegerTy(64))
      Abi.IntegerBits = 64;
  }
  return all_of(seq(Call.arg_size()), [&](unsigned I) {
    if (is_contained(Addresses, I))
      return TypeAt(I)->isPointerTy() || TypeAt(I)->isIntegerTy(64);
    return Reals[I] ? TypeAt(I) == Reals[I] : TypeAt(I)->isIntegerTy();
  });
}

std::optional<RoutineCall> RoutineCall::decode(const CallBase &Call) {
  const Function *Declaration = calleeOf(Call);
  if (!Declaration || !Declaration->isDeclaration())
    return std::nullopt;
  StringRef Symbol = Declaration->getName();
  Family Abi;
  if (Symbol.consume_front(Prefixes[static_cast<unsigned>(Style::Cblas)]))
    Abi.Kind = Style::Cblas;
  else if (Symbol.consume_front(Prefixes[static_cast<unsigned>(Style::Lapacke)]))
    Abi.Kind = Style::Lapacke;

  for (const StringRef Suffix : Suffixes) {
    StringRef Name = Symbol;
    if (!Name.consume_back(Suffix))
      continue;
    Abi.Suffix = Suffix;
    Abi.IntegerBits = Suffix.contains("64") ? 64 : 32;
    const bool IsSub = Abi.Kind == Style::Cblas && Name.consume_back("_sub");
    if (Abi.Kind == Style::Lapacke)
      Name.consume_back("_work");
    const Routine *R = Routine::find(Name);
    if (!R || (Abi.Kind != Style::Fortran && R->IsLapack != (Abi.Kind == Style::Lapacke)))
      continue;
    ResultPlace Result = IsSub ? ResultPlace::LastArgument : ResultPlace::Returned;
    if (Abi.Kind == Style::Fortran && R->Parameters.back().IsResult &&
        R->isComplex(R->Parameters.back()) && Call.getType()->isVoidTy())
      Result = ResultPlace::FirstArgument;
    if (RoutineCall Decoded(*R, Abi, Result); Decoded.fits(Call))
      return Decoded;
  }
  return std::nullopt;
}

void RoutineCall::describe(Function &Declaration) const {
  for (const unsigned Position : addressOperands()) {
    if (Position >= Declaration.arg_size() ||
        !Declaration.getArg(Position)->getType()->isPointerTy())
      continue;
    Declaration.addParamAttr(
        Position, Attribute::getWithCaptureInfo(Declaration.getContext(), CaptureInfo::none()));
    const bool IsWritten = any_of(zip(Callee->Parameters, Slots), [&](const auto &Pair) {
      const auto &[P, S] = Pair;
      return S.Operand == Position && (P.Writes || P.Kind == Role::Info);
    });
    if (!IsWritten && !Declaration.hasParamAttribute(Position, Attribute::WriteOnly) &&
        !Declaration.hasParamAttribute(Position, Attribute::ReadNone))
      Declaration.addParamAttr(Position, Attribute::ReadOnly);
  }
}

static Value *loadOrFold(IRBuilderBase &B, Type *Ty, Value *Address) {
  if (auto *Fixed = dyn_cast<Constant>(Address))
    if (Constant *Known =
            ConstantFoldLoadFromConstPtr(Fixed, Ty, B.GetInsertBlock()->getDataLayout()))
      return Known;
  return B.CreateAlignedLoad(Ty, Address, Align(1));
}

Value *RoutineCall::widen(IRBuilderBase &B, Value *Passed) const {
  if (Passed->getType()->isPointerTy())
    Passed = loadOrFold(B, B.getIntNTy(Abi.IntegerBits), Passed);
  return B.CreateSExtOrTrunc(Passed, B.getInt64Ty());
}

Value *RoutineCall::readRowMajor(IRBuilderBase &B, const CallBase &Call) const {
  if (!HasLayout)
    return B.getInt64(0);
  Value *Code = B.CreateSExtOrTrunc(Call.getArgOperand(0), B.getInt32Ty());
  return B.CreateZExt(B.CreateICmpEQ(Code, B.getInt32(RowMajorCode)), B.getInt64Ty());
}

Value *RoutineCall::readStride(IRBuilderBase &B, const CallBase &Call, unsigned Position) const {
  return widen(B, Call.getArgOperand(*Slots[Position].Stride));
}

Value *RoutineCall::readInteger(IRBuilderBase &B, CallBase &Call, unsigned Position) const {
  const Slot &S = Slots[Position];
  const Parameter &P = Callee->Parameters[Position];
  Value *Passed = S.Operand ? Call.getArgOperand(*S.Operand) : &Call;
  if (P.Kind != Role::Flag)
    return widen(B, Passed);
  Value *Letter = B.getInt8(0);
  if (Abi.Kind == Style::Cblas) {
    Value *Code = B.CreateSExtOrTrunc(Passed, B.getInt32Ty());
    for (const FlagValue &Known : P.Values)
      Letter = B.CreateSelect(B.CreateICmpEQ(Code, B.getInt32(Known.CblasCode)),
                              B.getInt8(Known.Letter), Letter);
  } else {
    Letter =
        S.ByAddress ? loadOrFold(B, B.getInt8Ty(), Passed) : B.CreateTrunc(Passed, B.getInt8Ty());
    Letter = B.CreateAnd(Letter, uint8_t(~('a' - 'A')));
  }
  return B.CreateZExt(Letter, B.getInt64Ty());
}

void RoutineCall::encode(Function &Thunk, const Routine &R, const Family &Target) {
  IRBuilder<> B(BasicBlock::Create(Thunk.getContext(), "", &Thunk));
  const RoutineCall Layout(R, Target, ResultPlace::Returned);
  const bool IsFortran = Target.Kind == Style::Fortran;
  const auto Integer = [&](Value *Wide) -> Value * {
    if (!IsFortran)
      return B.CreateTrunc(Wide, B.getIntNTy(Target.IntegerBits));
    Value *Temporary = B.CreateAlloca(B.getInt64Ty());
    B.CreateStore(Wide, Temporary);
    return Temporary;
  };
  SmallVector<Value *, 20> Operands, Lengths;
  if (Layout.HasLayout)
    Operands.push_back(B.getInt32(ColumnMajorCode));
  Argument *Given = Thunk.arg_begin();
  for (const auto &[P, S] : zip(R.Parameters, Layout.Slots)) {
    Value *Next = Given++;
    if (P.Kind == Role::Flag && !IsFortran) {
      Value *Code = B.getInt32(0);
      for (const FlagValue &Known : P.Values)
        Code = B.CreateSelect(B.CreateICmpEQ(Next, B.getInt64(Known.Letter)),
                              B.getInt32(Known.CblasCode), Code);
      Next = Code;
    } else if (!P.isOperand()) {
      Next = Integer(Next);
    } else if (!S.ByAddress) {
      Next = B.CreateLoad(R.realType(B.getContext()), Next);
    }
    Operands.push_back(Next);
    if (S.Stride)
      Operands.push_back(Integer(Given++));
    if (P.Kind == Role::Flag && IsFortran)
      Lengths.push_back(B.getInt64(1));
  }
  Operands.append(Lengths);
  auto *Signature = FunctionType::get(B.getVoidTy(), typesOf(Operands), false);
  Module &M = *Thunk.getParent();
  // A private function of the user's may have the name, and is not the library's.
  if (GlobalValue *Namesake = M.getNamedValue(Target.symbol(R));
      Namesake && Namesake->hasLocalLinkage())
    Namesake->setName(Namesake->getName() + ".private");
  B.CreateCall(M.getOrInsertFunction(Target.symbol(R), Signature), Operands);
  B.CreateRetVoid();
}
