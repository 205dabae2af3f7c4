#include "Emit/Partials.h"
#include "Emit/Arithmetic.h"
#include "Prepare/Errno.h"

using namespace ligase;

Partials::Partials(ForwardSweep &S, IRBuilderBase &B, CallBase &Call, const MathFunction &Rule)
    : S(S), B(B), Call(Call), Rule(Rule), Real(Call.getType()),
      IsSplit(Rule.IsComplex && Call.arg_size() > Rule.Arity),
      KeepsErrno(preparedCodeMayUseErrno(*Call.getModule())) {
  if (Rule.IsComplex && !Real->isFloatingPointTy())
    Real = Real->getContainedType(0);
}

Partials::Number Partials::add(Number X, Number Y) {
  return {B.CreateFAdd(X.Re, Y.Re), X.Im && Y.Im ? B.CreateFAdd(X.Im, Y.Im) : X.Im ? X.Im : Y.Im};
}

Partials::Number Partials::negate(Number X) { return {B.CreateFNeg(X.Re), conjugate(X).Im}; }

Partials::Number Partials::conjugate(Number X) {
  return {X.Re, X.Im ? B.CreateFNeg(X.Im) : nullptr};
}

Partials::Number Partials::multiply(Number X, Number Y) {
  if (!X.Im)
    return {B.CreateFMul(X.Re, Y.Re), Y.Im ? B.CreateFMul(X.Re, Y.Im) : nullptr};
  if (!Y.Im)
    return multiply(Y, X);
  return {B.CreateFSub(B.CreateFMul(X.Re, Y.Re), B.CreateFMul(X.Im, Y.Im)),
          B.CreateFAdd(B.CreateFMul(X.Re, Y.Im), B.CreateFMul(X.Im, Y.Re))};
}

/// A complex divisor is scaled first, so that its square cannot overflow.
Partials::Number Partials::divide(Number X, Number Y) {
  if (!Y.Im)
    return {B.CreateFDiv(X.Re, Y.Re), X.Im ? B.CreateFDiv(X.Im, Y.Re) : nullptr};
  const Number Size = {B.CreateFAdd(B.CreateUnaryIntrinsic(Intrinsic::fabs, Y.Re),
                                    B.CreateUnaryIntrinsic(Intrinsic::fabs, Y.Im))};
  const Number Unit = conjugate(divide(Y, Size));
  return divide(multiply(X, Unit), {multiply(Y, Unit).Re});
}

Partials::Number Partials::unpack(Value *V) {
  if (V->getType()->isAggregateType())
    return {B.CreateExtractValue(V, 0), B.CreateExtractValue(V, 1)};
  if (Rule.IsComplex && V->getType()->isVectorTy())
    return {B.CreateExtractElement(V, uint64_t(0)), B.CreateExtractElement(V, 1)};
  return {V->getType()->isIntOrIntVectorTy()
              ? B.CreateSIToFP(V, V->getType()->getWithNewType(Real->getScalarType()))
              : V};
}

Value *Partials::pack(Number X, Type *Ty) {
  Value *Empty = PoisonValue::get(Ty);
  if (Ty->isAggregateType())
    return B.CreateInsertValue(B.CreateInsertValue(Empty, X.Re, 0), imaginary(X), 1);
  if (Ty->isVectorTy())
    return B.CreateInsertElement(B.CreateInsertElement(Empty, X.Re, uint64_t(0)), imaginary(X), 1);
  return X.Re;
}

Partials::Number Partials::parameter(unsigned Position, function_ref<Value *(Value *)> Map) {
  if (IsSplit)
    return {Map(Call.getArgOperand(2 * Position)), Map(Call.getArgOperand(2 * Position + 1))};
  Number X = unpack(Map(Call.getArgOperand(Position)));
  if (auto *Vector = dyn_cast<VectorType>(Real); Vector && X.Re->getType() != Real)
    X.Re = B.CreateVectorSplat(Vector->getElementCount(), X.Re);
  return X;
}

Value *Partials::callKeepingErrno(FunctionCallee Callee, ArrayRef<Value *> Operands) {
  Value *Errno = KeepsErrno ? B.CreateCall(Call.getModule()->getFunction(ErrnoFunction)) : nullptr;
  Value *Before = Errno ? B.CreateLoad(B.getInt32Ty(), Errno) : nullptr;
  CallInst *Made = B.CreateCall(Callee, Operands);
  Made->setDoesNotThrow();
  Made->addFnAttr(Attribute::WillReturn);
  if (Errno)
    B.CreateStore(Before, Errno);
  else
    Made->setDoesNotAccessMemory();
  return Made;
}

Value *Partials::callLibm(StringRef Name, Type *Result, ArrayRef<Value *> Operands) {
  Type *Scalar = Real->getScalarType();
  // The library has no precision below `float`.
  if (Result->is16bitFPTy()) {
    const auto Widened = [&](Value *V) {
      return V->getType() == Result ? B.CreateFPExt(V, B.getFloatTy()) : V;
    };
    return B.CreateFPTrunc(callLibm(Name, B.getFloatTy(), map_to_vector(Operands, Widened)),
                           Result);
  }
  const StringRef Suffix = Scalar->isDoubleTy()     ? ""
                           : Scalar->isX86_FP80Ty() ? "l"
                           : Scalar->isFP128Ty()    ? "f128"
                                                    : "f";
  const FunctionCallee Callee = Call.getModule()->getOrInsertFunction(
      (Name + Suffix).str(), FunctionType::get(Result, typesOf(Operands), false));
  return callKeepingErrno(Callee, Operands);
}

Value *Partials::callByLanes(ArrayRef<Number> Operands,
                             function_ref<Value *(ArrayRef<Value *>)> Scalar) {
  auto *Vector = dyn_cast<FixedVectorType>(Real);
  Value *Result = PoisonValue::get(Real);
  for (unsigned Lane = 0; Lane < (Vector ? Vector->getNumElements() : 1); ++Lane) {
    Value *One = Scalar(map_to_vector(Operands, [&](Number X) {
      return X.Re->getType()->isVectorTy() ? B.CreateExtractElement(X.Re, Lane) : X.Re;
    }));
    Result = Vector ? B.CreateInsertElement(Result, One, Lane) : One;
  }
  return Result;
}

/// The callee takes and gives complex numbers as the call that is differentiated does.
Partials::Number Partials::callComplex(StringRef Name, ArrayRef<Number> Operands) {
  SmallVector<Value *> Passed;
  for (const Number X : Operands)
    if (IsSplit)
      Passed.append({X.Re, imaginary(X)});
    else
      Passed.push_back(pack(X, Call.getArgOperand(0)->getType()));
  return unpack(callLibm(Name, Call.getType(), Passed));
}

Value *Partials::callReal(StringRef Name, ArrayRef<Number> Operands) {
  if (const Intrinsic::ID Id = intrinsicNamed(("llvm." + Name).str()); Id && !KeepsErrno)
    return B.CreateIntrinsic(Real, Id, map_to_vector(Operands, [](Number X) { return X.Re; }));
  return callByLanes(Operands, [&](ArrayRef<Value *> Lanes) {
    return callLibm(Name, Real->getScalarType(), Lanes);
  });
}

/// The runtime has a `Special` in `double` and `long double`. One that has a record stays a call
/// until the outermost request is answered, since its code has other derivatives at its shortcuts.
Value *Partials::callSpecial(const Term &Callee, ArrayRef<Number> Operands) {
  Type *Scalar = Real->getScalarType();
  const bool IsLong = Callee.Kind == Term::Computed || Scalar->getPrimitiveSizeInBits() > 64;
  Type *Working = IsLong ? Type::getX86_FP80Ty(B.getContext()) : B.getDoubleTy();
  const std::string Name =
      (Callee.Text + (IsLong && Callee.Kind == Term::Special ? "l" : "")).str();
  const bool HasRecord = MathFunction::find(Callee.Text);
  RuntimeLinker &Runtime = HasRecord ? S.Derivatives.Runtime.outermost() : S.Derivatives.Runtime;
  return callByLanes(Operands, [&](ArrayRef<Value *> Lanes) {
    const auto Passed = map_to_vector(Lanes, [&](Value *V) { return B.CreateFPCast(V, Working); });
    Function &Special =
        Runtime.declareRule(Name, *FunctionType::get(Working, typesOf(Passed), false));
    if (HasRecord)
      Special.addFnAttr(LikeAttribute, Callee.Text);
    return B.CreateFPCast(callKeepingErrno(&Special, Passed), Scalar);
  });
}

/// `X` 2^n, where n is the parameter that is next in `Terms`.
Value *Partials::timesPowerOfTwo(Value *X, ArrayRef<Term> &Terms) {
  Value *Exponent = S.primal(Call.getArgOperand(takeFirst(Terms).Count));
  Type *Ty = Exponent->getType();
  if (Ty->getScalarSizeInBits() > 32) {
    Exponent = B.CreateBinaryIntrinsic(Intrinsic::smin, Exponent, ConstantInt::get(Ty, INT32_MAX));
    Exponent =
        B.CreateBinaryIntrinsic(Intrinsic::smax, Exponent, ConstantInt::getSigned(Ty, INT32_MIN));
  }
  return callReal("ldexp", {{X}, {B.CreateSExtOrTrunc(Exponent, Ty->getWithNewBitWidth(32))}});
}

Value *Partials::test(const Term &Choice, ArrayRef<Term> &Terms) {
  const Number X = evaluate(Terms), Y = evaluate(Terms);
  if (Choice.Kind == Term::IfLess)
    return B.CreateFCmpOLT(X.Re, Y.Re);
  Value *IsEqual = B.CreateFCmpOEQ(X.Re, Y.Re);
  return X.Im || Y.Im ? B.CreateAnd(IsEqual, B.CreateFCmpOEQ(imaginary(X), imaginary(Y))) : IsEqual;
}

Partials::Number Partials::evaluate(ArrayRef<Term> &Terms) {
  const Term &Head = takeFirst(Terms);
  if (Head.Kind == Term::Number)
    return {ConstantFP::get(Real, Head.Text)};
  if (Head.Kind == Term::Parameter)
    return parameter(Head.Count, [this](Value *V) { return S.primal(V); });
  if (Head.Kind == Term::Result)
    return unpack(S.primal(&Call));
  if (Head.Kind == Term::PowerOfTwo)
    return {timesPowerOfTwo(ConstantFP::get(Real, 1), Terms)};
  if (Head.Kind == Term::IfEqual || Head.Kind == Term::IfLess) {
    Value *Holds = test(Head, Terms);
    const Number Then = evaluate(Terms), Else = evaluate(Terms);
    return {B.CreateSelect(Holds, Then.Re, Else.Re),
            Then.Im || Else.Im ? B.CreateSelect(Holds, imaginary(Then), imaginary(Else)) : nullptr};
  }
  SmallVector<Number> Operands;
  while (Operands.size() < Head.Count)
    Operands.push_back(evaluate(Terms));
  Number X = Operands.front();
  switch (Head.Kind) {
  case Term::Neg:
    return negate(X);
  case Term::Conj:
    return conjugate(X);
  case Term::TimesI:
    return {B.CreateFNeg(imaginary(X)), X.Re};
  case Term::Sub:
    return add(X, negate(Operands[1]));
  case Term::Div:
    return divide(X, Operands[1]);
  case Term::Add:
  case Term::Mul:
    for (const Number Next : drop_begin(Operands))
      X = Head.Kind == Term::Add ? add(X, Next) : multiply(X, Next);
    return X;
  case Term::Special:
  case Term::Computed:
    return {callSpecial(Head, Operands)};
  default:
    return MathFunction::find(Head.Text)->IsComplex ? callComplex(Head.Text, Operands)
                                                    : Number{callReal(Head.Text, Operands)};
  }
}

/// The product goes inside a choice, so that a derivative of 0 ignores a NaN seed,
/// inside a reciprocal, which saves a multiplication, and inside a power of two, which
/// alone might overflow.
Value *Partials::times(Value *Seed, ArrayRef<Term> &Terms) {
  const Term &Head = Terms.front();
  if (Head.Kind == Term::IfEqual || Head.Kind == Term::IfLess) {
    Value *Holds = test(takeFirst(Terms), Terms), *Then = times(Seed, Terms);
    return B.CreateSelect(Holds, Then, times(Seed, Terms));
  }
  if (Head.Kind == Term::PowerOfTwo)
    return timesPowerOfTwo(Seed, Terms = Terms.drop_front());
  const auto IsNumber = [](const Term &T, StringRef Text) {
    return T.Kind == Term::Number && T.Text == Text;
  };
  if (Head.Kind == Term::Div && IsNumber(Terms[1], "1")) {
    Terms = Terms.drop_front(2);
    return B.CreateFDiv(Seed, evaluate(Terms).Re);
  }
  Value *Factor = evaluate(Terms).Re;
  return IsNumber(Head, "0") ? Factor : IsNumber(Head, "1") ? Seed : B.CreateFMul(Seed, Factor);
}

ArrayRef<Term> Partials::partial(unsigned Position) const {
  ArrayRef<Term> Rest = Rule.Partials;
  for (unsigned Skipped = 0; Skipped < Position; ++Skipped)
    std::ignore = takeExpression(Rest);
  return takeExpression(Rest);
}

Value *Partials::scale(unsigned Position, Value *Seed) {
  if (Position >= Rule.Arity)
    return Constant::getNullValue(Seed->getType());
  if (Seed->getType() != Real)
    return nullptr;
  ArrayRef<Term> Terms = partial(Position);
  return times(Seed, Terms);
}

bool Partials::isActive(unsigned Position) const {
  const unsigned Width = IsSplit ? 2 : 1;
  return any_of(seq(Position * Width, (Position + 1) * Width),
                [this](unsigned I) { return S.Info.Activity.isActive(Call.getArgOperand(I)); });
}

Partials::Number Partials::strongProduct(Number Seed, Number Factor, bool IsStrongZero) {
  const Number Product = multiply(Seed, Factor);
  if (!IsStrongZero)
    return Product;
  Value *Either = Seed.Im ? B.CreateSelect(B.CreateFCmpOEQ(Seed.Re, Constant::getNullValue(Real)),
                                           Seed.Im, Seed.Re)
                          : Seed.Re;
  return {keepZero(S, B, Either, Product.Re), keepZero(S, B, Either, imaginary(Product))};
}

/// dr = the sum of p dz.
Value *Partials::complexTangent(bool IsStrongZero) {
  Number Sum = {Constant::getNullValue(Real)};
  for (unsigned Position = 0; Position < Rule.Arity; ++Position)
    if (ArrayRef<Term> Terms = partial(Position); isActive(Position)) {
      const Number Tangent = parameter(Position, [this](Value *V) { return S.tangent(V); });
      Sum = add(Sum, strongProduct(Tangent, evaluate(Terms), IsStrongZero));
    }
  return pack(Sum, Call.getType());
}

/// The adjoint of z gains conj(p) times that of r.
void Partials::complexTranspose(Value *Seed, bool IsStrongZero,
                                function_ref<void(Value *, Value *)> Give) {
  for (unsigned Position = 0; Position < Rule.Arity; ++Position) {
    if (!isActive(Position))
      continue;
    ArrayRef<Term> Terms = partial(Position);
    const Number Factor = conjugate(evaluate(Terms));
    const Number Share = strongProduct(unpack(Seed), Factor, IsStrongZero);
    if (IsSplit) {
      Give(Call.getArgOperand(2 * Position), Share.Re);
      Give(Call.getArgOperand(2 * Position + 1), imaginary(Share));
    } else {
      Give(Call.getArgOperand(Position), pack(Share, Call.getArgOperand(Position)->getType()));
    }
  }
}
