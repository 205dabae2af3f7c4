// The scalar functions that have records, as the generator lists them.
#ifndef LIGASE_LIBRARY_MATHFUNCTIONS_H
#define LIGASE_LIBRARY_MATHFUNCTIONS_H

#include "Support/LLVM.h"

namespace ligase {

/// On a function that is like a record, and takes its own value after the record's parameters.
constexpr StringLiteral GivenValueAttribute = "ligase-given-value";

/// A node of a partial derivative. Its operands follow it.
struct Term {
  enum Op : uint8_t {
    Number,
    Parameter,
    Result,
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Conj,
    TimesI,
    PowerOfTwo,
    IfEqual,
    IfLess,
    Call,
    Special,
    /// A `Special` that the runtime has only in extended precision.
    Computed
  };

  Op Kind;
  /// The number of operands, or for a parameter its position.
  unsigned Count;
  StringLiteral Text;
};

/// Takes one whole expression off the front of `Terms`.
ArrayRef<Term> takeExpression(ArrayRef<Term> &Terms);

/// How a function behaves at infinity, as rules/Formula.td describes it. The slope of those after
/// `Product` may be infinite.
enum class Growth : uint8_t { Linear, Product, Power, Levelling, General };

struct MathFunction {
  StringLiteral Name;
  unsigned Arity;
  bool IsComplex;
  Growth Grows;
  /// One expression for each parameter; none if the function is a step function.
  ArrayRef<Term> Partials;
  /// The result and then each parameter: r is real, c complex, i an `int` and l a `long`.
  StringLiteral Signature;
  /// Its names in the library for `float`, `double` and `long double`, if it has any.
  StringRef Symbols[3];

  /// By the name of a record, or an alias.
  static const MathFunction *find(StringRef Name);
  /// A declaration must have both the name and the type of the library's function. An intrinsic,
  /// or a function that is said to be like another, may be of any precision.
  static const MathFunction *find(const CallBase &Call);

  /// Whether it passes some operands on and ignores others, like a `select`.
  bool chooses() const;
};

} // namespace ligase

#endif
