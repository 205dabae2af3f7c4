// A rule that the user gives for a function `g`, in Enzyme's convention:
//
//   tangent(each argument and its shadow)                  -> result, tangent
//   first(each argument, and its shadow unless a float)    -> tape, result, shadow
//   second(the same, seed, tape)                           -> adjoints of the floats
#ifndef LIGASE_LIBRARY_CUSTOMRULE_H
#define LIGASE_LIBRARY_CUSTOMRULE_H

#include "Library/Marks.h"

#include "llvm/Support/Error.h"

namespace ligase {

/// What the body of a function shows of one of its pointer parameters.
struct ParameterUse {
  explicit ParameterUse(const Argument &Parameter);

  /// Also of what it leads to.
  bool MayWrite = false;
  /// The type of all that is accessed there, if that is one type of float.
  Type *Reals = nullptr;
};

struct CustomRule {
  explicit CustomRule(const Function &Of);

  bool serves(bool IsReverse) const { return IsReverse ? First && Second : Tangent != nullptr; }
  /// Fails if a function of the rule does not have the parameters or the result that it should.
  Error check() const;
  /// Whether a second call with the same arguments would give the same results.
  bool isRepeatable() const;

  /// The parameters of `Second` that take the tape, and the tape as one value.
  ArrayRef<Argument> tapeParameters() const;
  Type *tapeType() const;
  /// What each function returns, as a structure of the members above that apply.
  StructType *tangentResult() const, *firstResult() const, *secondResult() const;

  const Function &Of;
  Function *Tangent, *First, *Second;
  /// If there is one, it releases the tape, whether `Second` runs or not.
  Function *Release;

private:
  SmallVector<Type *> parameters(bool IsReverse) const;
};

} // namespace ligase

#endif
