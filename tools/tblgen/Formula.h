// A record's formula as a typed tree. Parsing checks that every name is known and
// that the formula is linear in the tangents; `checkShapes` does the rest.
#ifndef LIGASE_TBLGEN_FORMULA_H
#define LIGASE_TBLGEN_FORMULA_H

#include "Signature.h"

#include <memory>

namespace ligase::tblgen {

/// Transposition or conjugation, fixed or as a flag says. Turns commute, and
/// each is its own inverse and its own transpose.
struct Turn {
  std::optional<unsigned> Flag;
  bool Transposes = false, Conjugates = false;

  bool operator==(const Turn &) const = default;
};

struct Expr;
using ExprRef = std::shared_ptr<const Expr>;

struct Expr {
  enum class Op : uint8_t {
    Number,       ///< `Index` itself.
    Before,       ///< The value of argument `Index` on entry,
    After,        ///< on exit,
    Tangent,      ///< its tangent on entry,
    TangentAfter, ///< and on exit, where the structure differs.
    Temporary,    ///< A tangent that was given a name.
    Turned,
    Sum,
    Scaled, ///< A scalar times anything.
    Product,
    Solve,
    EntryMap,
    LinearMap,
  };

  Op Kind = Op::Number;
  int64_t Index = 0;
  SmallVector<ExprRef, 2> Operands;
  Turn How;
  const Record *Map = nullptr;
  /// For a temporary, what it holds.
  ExprRef Definition;

  bool IsScalar = false, IsTriangular = false, IsStructured = false;
  /// The operands on whose tangents it depends. With none it is a value.
  ArgumentSet Tangents = 0;

  bool isLinear() const { return Tangents != 0; }
  bool isStorage() const {
    return Kind == Op::Tangent || Kind == Op::TangentAfter || Kind == Op::Temporary;
  }
};

ExprRef number(int64_t Value);
ExprRef turned(Turn How, const ExprRef &X);
ExprRef scaled(const ExprRef &Factor, const ExprRef &X);
/// Storage of its own for the value of `Definition`.
ExprRef temporary(int64_t Index, const ExprRef &Definition);

/// `Target` := `Value`. The target is a tangent or a temporary, perhaps turned.
struct Assignment {
  ExprRef Target, Value;
};

struct Formula {
  std::vector<Assignment> Assignments;
  int64_t Temporaries = 0;
};

/// Reads and checks the list of statements in `Field`.
Formula parseFormula(const Signature &Sig, StringRef Field);

/// Reads the operands of `Dag` as expressions.
std::vector<ExprRef> parseOperands(const Signature &Sig, const DagInit &Dag, const Place &At);

/// Checks that the sizes agree for every setting of the flags.
void checkShapes(const Signature &Sig, const Formula &Statements, const Place &At);

} // namespace ligase::tblgen

#endif
