#include "Library/Abi.h"
#include "Library/Marks.h"
#include "Library/OwnRoutines.h"

#include "Interface.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/MemoryBuiltins.h"

using namespace ligase;
using Role = Parameter::Role;

static constexpr int RowMajorCode = 101, ColumnMajorCode = 102;

SmallVector<Value *, 2> Slot::in(const CallBase &Call) const {
  if (IsReturned)
    return {const_cast<CallBase *>(&Call)};
  if (!Operand)
    return {};
  return {Call.arg_begin() + *Operand, Call.arg_begin() + *Operand + 1 + IsSplit};
}

RoutineCall::RoutineCall(const Routine &R, Interface Passing, Family Abi, ResultPlace Result,
                         bool SplitsComplex)
    : Callee(&R), Passing(Passing), Abi(std::move(Abi)) {
  const bool IsFortran = Passing == Interface::Fortran;
  OperandCount = hasLayout() + (Result == ResultPlace::FirstArgument);
  for (const Parameter &P : R.Parameters) {
    Slot S;
    S.IsReturned =
        P.IsResult ? Result == ResultPlace::Returned : P.Kind == Role::Info && !IsFortran;
    const bool IsPresent = (R.isComplex() ? P.InComplex : P.InReal) &&
                           (Passing == Interface::Lapacke ? P.InManaged : P.InFortran);
    if (!S.IsReturned && IsPresent) {
      const bool IsComplex = P.Kind == Role::Scalar && R.isComplex(P);
      S.ByAddress = (IsFortran && P.Kind != Role::Callback) || P.isChanged() ||
                    P.Kind == Role::Array || P.Kind == Role::Pivots ||
                    (IsComplex && Passing == Interface::Cblas);
      S.IsSplit = IsComplex && !S.ByAddress && SplitsComplex;
      if (P.SharesAddress) {
        S.Operand = Slots.back().Operand;
      } else if (P.IsResult && Result == ResultPlace::FirstArgument) {
        S.Operand = 0;
      } else {
        S.Operand = OperandCount;
        OperandCount += 1 + S.IsSplit;
      }
      if (P.HasStride)
        S.Stride = OperandCount++;
    }
    Slots.push_back(S);
  }
}

SmallVector<unsigned> RoutineCall::addressOperands() const {
  SmallVector<unsigned> Positions;
  for (const auto &[P, S] : zip(Callee->Parameters, Slots)) {
    if (S.Operand && (S.ByAddress || P.Kind == Role::Callback))
      Positions.push_back(*S.Operand);
    if (S.Stride && Passing == Interface::Fortran)
      Positions.push_back(*S.Stride);
  }
  return Positions;
}

/// Whether a value of type `Ty` can be a scalar of the routine, or a part of a split one.
static bool canCarry(Type *Ty, const Routine &R, const Parameter &P, const Slot &S) {
  Type *Real = R.realType(P, Ty->getContext());
  // Libraries translated by f2c return a float as a double.
  if (!R.isComplex(P) || S.IsSplit)
    return Ty == Real || (S.IsReturned && Ty->isDoubleTy());
  return Ty == FixedVectorType::get(Real, 2) || Ty == ArrayType::get(Real, 2) ||
         Ty == StructType::get(Real, Real);
}

bool RoutineCall::fits(Type *Returned, ArrayRef<Type *> Passed) const {
  const size_t Strings = count_if(Callee->Parameters, [this](const Parameter &P) {
    return P.Kind == Role::Flag && Passing == Interface::Fortran;
  });
  // A function that stands for one of the runtime's own routines may take more, for its body.
  if (Abi.Prefix == OwnPrefix)
    Passed = Passed.take_front(OperandCount);
  if (Passed.size() < OperandCount || Passed.size() > OperandCount + Strings)
    return false;
  SmallVector<bool, 24> Fits = map_to_vector<24>(Passed, [](Type *T) { return T->isIntegerTy(); });
  // Beside an array that is a pointer, an integer is a number and no address.
  const bool HasPointers = any_of(zip(Callee->Parameters, Slots), [&](const auto &Pair) {
    const auto &[P, S] = Pair;
    return P.Kind == Role::Array && S.Operand && Passed[*S.Operand]->isPointerTy();
  });
  for (const unsigned I : addressOperands())
    Fits[I] = Passed[I]->isPointerTy() || (!HasPointers && Passed[I]->isIntegerTy(64));
  // A subroutine may be declared to return an int, as f2c has it, and nothing else.
  bool IsReturnRight = Returned->isVoidTy() || Returned->isIntegerTy();
  for (const auto &[P, S] : zip(Callee->Parameters, Slots)) {
    if (S.IsReturned)
      IsReturnRight = P.isOperand() ? canCarry(Returned, *Callee, P, S) : Returned->isIntegerTy();
    if (S.Operand && !S.ByAddress && P.isOperand())
      for (const unsigned I : seq_inclusive(*S.Operand, *S.Operand + S.IsSplit))
        Fits[I] = canCarry(Passed[I], *Callee, P, S);
  }
  return IsReturnRight && !is_contained(Fits, false);
}

/// From an integer that is passed by value, or from a variable too small for a wide one.
void RoutineCall::learnIntegerWidth(const CallBase &Call) {
  for (const auto &[P, S] : zip(Callee->Parameters, Slots)) {
    if (P.Kind != Role::Size || Abi.IsFortran != (Passing == Interface::Fortran))
      continue;
    const Value *Size = Call.getArgOperand(*S.Operand);
    uint64_t Bytes = 0;
    if (!Abi.IsFortran)
      Abi.IntegerBits = Size->getType()->isIntegerTy(64) ? 64 : Abi.IntegerBits;
    else if (Abi.IntegerBits == 0 && Size->getType()->isPointerTy() &&
             getObjectSize(Size, Bytes, Call.getDataLayout(), nullptr) && Bytes == 4)
      Abi.IntegerBits = 32;
  }
}

std::optional<RoutineCall> RoutineCall::decode(const CallBase &Call) {
  const Function *Declaration = calleeOf(Call);
  if (!Declaration || libraryName(*Declaration).empty())
    return std::nullopt;
  const SmallVector<Type *> Passed = typesOf(to_vector_of<Value *>(Call.args()));
  for (const Reading &Each : Reading::of(libraryName(*Declaration))) {
    const Routine *R = Routine::find(Each.Name);
    if (!R || (!Each.Library.IsFortran && R->IsLapack == (Each.Passing == Interface::Cblas)))
      continue;
    const Parameter &Last = R->Parameters.back();
    const bool HasComplexResult = Last.IsResult && R->isComplex(Last);
    ResultPlace Result = Each.IsSubroutine ? ResultPlace::LastArgument : ResultPlace::Returned;
    if (Each.Passing == Interface::Fortran && HasComplexResult && !containsFloat(Call.getType()))
      Result = ResultPlace::FirstArgument;
    // No routine takes or returns a struct, which the IR would show as an address too.
    if (Call.hasByValArgument() ||
        (!HasComplexResult && (Each.IsSubroutine || Call.hasStructRetAttr())))
      continue;
    for (const bool SplitsComplex : {false, true})
      if (RoutineCall Decoded(*R, Each.Passing, Each.Library, Result, SplitsComplex);
          Decoded.fits(Call.getType(), Passed)) {
        Decoded.learnIntegerWidth(Call);
        return Decoded;
      }
  }
  return std::nullopt;
}

bool RoutineCall::canBe(const FunctionType &Type, const Routine &R, const Family &Target) {
  return Type.isVarArg() ||
         RoutineCall(R, Target.interfaceOf(R), Target).fits(Type.getReturnType(), Type.params());
}

void RoutineCall::describe(Function &Declaration) const {
  if (Abi.IsUnproven)
    return;
  for (const unsigned Position : addressOperands()) {
    if (Position >= Declaration.arg_size() ||
        !Declaration.getArg(Position)->getType()->isPointerTy())
      continue;
    Declaration.addParamAttr(Position, noCapture(Declaration.getContext()));
    const bool IsWritten = any_of(zip(Callee->Parameters, Slots), [&](const auto &Pair) {
      const auto &[P, S] = Pair;
      return S.Operand == Position && P.isChanged();
    });
    if (!IsWritten && !Declaration.hasParamAttribute(Position, Attribute::WriteOnly) &&
        !Declaration.hasParamAttribute(Position, Attribute::ReadNone))
      Declaration.addParamAttr(Position, Attribute::ReadOnly);
  }
}

/// Fortran gets 64-bit temporaries, which on a little-endian target also serve as narrow ones.
void RoutineCall::encode(Function &Thunk, const Routine &R, const Family &Target,
                         function_ref<Value *(FunctionType *)> Locate) {
  IRBuilder<> B(BasicBlock::Create(Thunk.getContext(), "", &Thunk));
  const RoutineCall Layout(R, Target.interfaceOf(R), Target);
  const auto Integer = [&](Value *Wide, bool ByAddress) -> Value * {
    if (!ByAddress)
      return B.CreateTrunc(Wide, B.getIntNTy(Target.IntegerBits));
    Value *Temporary = B.CreateAlloca(B.getInt64Ty());
    B.CreateStore(Wide, Temporary);
    return Temporary;
  };
  SmallVector<Value *, 24> Operands, Lengths;
  Value *Returned = nullptr;
  if (Layout.hasLayout())
    Operands.push_back(
        B.CreateSelect(B.CreateICmpEQ(Thunk.getArg(Thunk.arg_size() - 1),
                                      B.getInt64(static_cast<int64_t>(rt::Layout::ColumnMajor))),
                       B.getInt32(ColumnMajorCode), B.getInt32(RowMajorCode)));
  Argument *Given = Thunk.arg_begin();
  for (const auto &[P, S] : zip(R.Parameters, Layout.Slots)) {
    Value *Next = Given++;
    if (S.IsReturned)
      Returned = Next;
    if (!S.Operand)
      continue;
    if (P.Kind == Role::Flag && Layout.Passing == Interface::Cblas) {
      Value *Code = B.getInt32(0);
      for (const FlagValue &Known : P.Values)
        Code = B.CreateSelect(B.CreateICmpEQ(Next, B.getInt64(Known.Letter)),
                              B.getInt32(Known.CblasCode), Code);
      Next = Code;
    } else if (P.isSetting()) {
      Next = Integer(Next, S.ByAddress);
    } else if (P.isOperand() && !S.ByAddress) {
      Next = B.CreateLoad(R.realType(P, B.getContext()), Next);
    }
    Operands.push_back(Next);
    if (S.Stride)
      Operands.push_back(Integer(Given++, Target.IsFortran));
    if (P.Kind == Role::Flag && Target.IsFortran)
      Lengths.push_back(B.getInt64(1));
  }
  Operands.append(Lengths);
  auto *Signature =
      FunctionType::get(Returned ? B.getInt32Ty() : B.getVoidTy(), typesOf(Operands), false);
  Value *Result = B.CreateCall(Signature, Locate(Signature), Operands);
  if (Returned)
    B.CreateStore(Result, Returned);
  B.CreateRetVoid();
}

static Value *loadOrFold(IRBuilderBase &B, Type *Ty, Value *Address) {
  if (auto *Fixed = dyn_cast<Constant>(Address))
    if (Constant *Known =
            ConstantFoldLoadFromConstPtr(Fixed, Ty, B.GetInsertBlock()->getDataLayout()))
      return Known;
  return B.CreateAlignedLoad(Ty, Address, Align(1));
}

Value *IntegerReader::widen(IRBuilderBase &B, Value *Passed) const {
  if (!Passed->getType()->isPointerTy())
    return B.CreateSExtOrTrunc(Passed, B.getInt64Ty());
  if (const unsigned Bits = Decoded.Abi.IntegerBits)
    return widen(B, loadOrFold(B, B.getIntNTy(Bits), Passed));
  // The last four bytes are the high half of a wide integer, and all of a narrow one.
  Value *Offset = B.CreateSub(IntegerBytes, B.getInt64(4));
  Value *Last = widen(B, loadOrFold(B, B.getInt32Ty(), B.CreatePtrAdd(Passed, Offset)));
  Value *First = B.CreateZExt(loadOrFold(B, B.getInt32Ty(), Passed), B.getInt64Ty());
  return B.CreateOr(B.CreateShl(Last, B.CreateShl(Offset, 3)), First);
}

Value *IntegerReader::layout(IRBuilderBase &B) const {
  const auto Code = [&](rt::Layout Order) { return B.getInt64(static_cast<int64_t>(Order)); };
  if (!Decoded.hasLayout())
    return Code(rt::Layout::ColumnMajor);
  Value *Given = B.CreateSExtOrTrunc(Call.getArgOperand(0), B.getInt32Ty());
  const bool IsCblas = Decoded.Passing == Interface::Cblas;
  return B.CreateSelect(
      B.CreateICmpEQ(Given, B.getInt32(ColumnMajorCode)), Code(rt::Layout::ColumnMajor),
      B.CreateSelect(B.CreateICmpEQ(Given, B.getInt32(RowMajorCode)),
                     Code(IsCblas ? rt::Layout::RowMajor : rt::Layout::LapackeRowMajor),
                     Code(rt::Layout::Illegal)));
}

Value *IntegerReader::stride(IRBuilderBase &B, unsigned Position) const {
  const std::optional<unsigned> Stride = Decoded.Slots[Position].Stride;
  return Stride ? widen(B, Call.getArgOperand(*Stride)) : B.getInt64(1);
}

Value *IntegerReader::integer(IRBuilderBase &B, unsigned Position) const {
  const Slot &S = Decoded.Slots[Position];
  const Parameter &P = Decoded.Callee->Parameters[Position];
  if (P.Kind == Role::Pivots || P.Kind == Role::Callback)
    return IntegerBytes;
  if (!S.Operand && !S.IsReturned)
    return B.getInt64(0);
  Value *Passed = S.in(Call).front();
  if (P.Kind != Role::Flag)
    return widen(B, Passed);
  Value *Letter = B.getInt8(0);
  if (Decoded.Passing == Interface::Cblas) {
    Value *Code = B.CreateSExtOrTrunc(Passed, B.getInt32Ty());
    for (const FlagValue &Known : P.Values)
      Letter = B.CreateSelect(B.CreateICmpEQ(Code, B.getInt32(Known.CblasCode)),
                              B.getInt8(Known.Letter), Letter);
  } else {
    Letter =
        S.ByAddress ? loadOrFold(B, B.getInt8Ty(), Passed) : B.CreateTrunc(Passed, B.getInt8Ty());
    Letter = B.CreateSelect(B.CreateICmpUGE(Letter, B.getInt8('a')),
                            B.CreateSub(Letter, B.getInt8('a' - 'A')), Letter);
  }
  return B.CreateZExt(Letter, B.getInt64Ty());
}
