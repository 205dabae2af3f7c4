// A record's formula as typed statements. Parsing checks that every name is known and
// that the formula is linear in the tangents; `checkShapes` does the rest.
#ifndef LIGASE_TBLGEN_FORMULA_H
#define LIGASE_TBLGEN_FORMULA_H

#include "Signature.h"

namespace ligase::tblgen {

struct Statement {
  enum class Op : uint8_t {
    Assign, ///< `Target` := `Value`. The target is a view of a tangent or of a temporary.
    Run,    ///< `Value` is a procedure and its operands.
    Branch, ///< `Value` is the condition.
  };

  Op Kind;
  ExprRef Target, Value;
  std::vector<Statement> Then, Else;
};

struct Formula {
  std::vector<Statement> Statements;
  /// The values that are computed at most once, each after those it uses.
  std::vector<ExprRef> Values;
  int64_t Temporaries = 0;
  /// The outputs that it gives a tangent.
  ArgumentSet Assigned = 0;
};

/// Reads and checks the list of statements in `Field`.
Formula parseFormula(const Signature &Sig, StringRef Field);

/// Reads one operand of `Parent`, or a whole dag, as an expression.
ExprRef parseOperand(const Signature &Sig, const DagInit &Parent, unsigned Position,
                     const Place &At);
ExprRef parseExpression(const Signature &Sig, const DagInit &Dag, const Place &At);

/// Checks that the sizes agree for every setting of the flags.
void checkShapes(const Signature &Sig, const Formula &Whole, const Place &At);

} // namespace ligase::tblgen

#endif
