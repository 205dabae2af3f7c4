// Evaluates the partial derivatives that rules/Math.td gives for a call.
#ifndef LIGASE_EMIT_PARTIALS_H
#define LIGASE_EMIT_PARTIALS_H

#include "Emit/ForwardSweep.h"

namespace ligase {

class Partials {
public:
  Partials(ForwardSweep &S, IRBuilderBase &B, CallBase &Call, const MathFunction &Rule);

  /// For a real function: `Seed` times the derivative by one parameter.
  Value *scale(unsigned Position, Value *Seed);

  // For a complex one, whose numbers the ABI may have split or packed.

  Value *complexTangent(bool IsStrongZero);
  void complexTranspose(Value *Seed, bool IsStrongZero,
                        function_ref<void(Value *Operand, Value *Share)> Give);

private:
  /// Real if `Im` is null.
  struct Number {
    Value *Re, *Im = nullptr;
  };

  ArrayRef<Term> partial(unsigned Position) const;
  Number evaluate(ArrayRef<Term> &Terms);
  Value *test(const Term &Choice, ArrayRef<Term> &Terms);
  Value *times(Value *Seed, ArrayRef<Term> &Terms);
  Number parameter(unsigned Position, function_ref<Value *(Value *)> Map);
  Value *timesPowerOfTwo(Value *X, ArrayRef<Term> &Terms);
  Value *callKeepingErrno(FunctionCallee Callee, ArrayRef<Value *> Operands);
  Value *callLibm(StringRef Name, Type *Result, ArrayRef<Value *> Operands);
  Value *callReal(StringRef Name, ArrayRef<Number> Operands);
  Value *callSpecial(const Term &Callee, ArrayRef<Number> Operands);
  Value *callByLanes(ArrayRef<Number> Operands, function_ref<Value *(ArrayRef<Value *>)> Scalar);
  Number callComplex(StringRef Name, ArrayRef<Number> Operands);
  bool isActive(unsigned Position) const;

  Value *imaginary(Number X) const { return X.Im ? X.Im : Constant::getNullValue(Real); }
  Number add(Number X, Number Y);
  Number negate(Number X);
  Number multiply(Number X, Number Y);
  Number divide(Number X, Number Y);
  Number conjugate(Number X);
  Number strongProduct(Number Seed, Number Factor, bool IsStrongZero);
  Number unpack(Value *V);
  Value *pack(Number X, Type *Ty);

  ForwardSweep &S;
  IRBuilderBase &B;
  CallBase &Call;
  const MathFunction &Rule;
  /// The type of a real number, or of a vector of them.
  Type *Real;
  /// Each complex parameter is passed as two reals.
  bool IsSplit;
  /// The program may read `errno`, so the calls that a derivative makes must leave it as it is.
  bool KeepsErrno;
};

} // namespace ligase

#endif
