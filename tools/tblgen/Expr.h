// The typed tree of a formula, a shape or a condition.
#ifndef LIGASE_TBLGEN_EXPR_H
#define LIGASE_TBLGEN_EXPR_H

#include "Place.h"

#include <memory>

namespace ligase::tblgen {

/// A set of arguments, by position.
using ArgumentSet = uint32_t;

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
    Letters,      ///< `Text` itself.
    Integer,      ///< Argument `Index`, a flag or an integer.
    Before,       ///< The value of argument `Index` on entry,
    After,        ///< on exit,
    Tangent,      ///< its tangent on entry,
    TangentAfter, ///< and on exit, where the shape differs.
    Temporary,    ///< A tangent that was given a name.
    Named,        ///< A value that was given one, and is computed at most once.
    Turned,
    Sum,
    Scaled, ///< A scalar times anything.
    Product,
    Solve,
    Pick,       ///< The second operand if the first holds, and otherwise the third.
    Transposes, ///< Whether flag `Index` does.
    Wanted,     ///< Whether anything may read output `Index`.
    Hint,       ///< What the pass knows of array `Index`.
    // Operators that `Def` describes.
    Shape,
    Test,
    Subview,
    Derived,
    EntryMap,
    LinearMap,
  };

  Op Kind = Op::Number;
  int64_t Index = 0;
  StringRef Text;
  SmallVector<ExprRef, 2> Operands;
  Turn How;
  const Record *Def = nullptr;
  /// For a temporary, what it holds.
  ExprRef Definition;

  bool IsInteger = false, IsScalar = false, IsTriangular = false, IsStructured = false;
  /// The operands on whose tangents it depends. With none it is a value.
  ArgumentSet Tangents = 0;

  bool isLinear() const { return Tangents != 0; }
  bool isStorage() const {
    return Kind == Op::Tangent || Kind == Op::TangentAfter || Kind == Op::Temporary;
  }
  /// What is left without turns and subviews.
  const Expr &viewed() const;
  bool isSameAs(const Expr &Other) const;
  bool any(function_ref<bool(const Expr &)> Holds) const;
};

/// Where an operator's result gets its number of rows or of columns.
struct ExtentSource {
  enum class Kind : uint8_t { One, Unknown, Integer, Rows, Cols };

  ExtentSource(const Expr &Applied, bool OfRows);

  Kind Is;
  const Expr *Operand = nullptr;
};

std::shared_ptr<Expr> node(Expr::Op Kind, ArrayRef<ExprRef> Operands);
ExprRef number(int64_t Value);
ExprRef turned(Turn How, const ExprRef &X);
ExprRef scaled(const ExprRef &Factor, const ExprRef &X);
/// Storage of its own for the value of `Definition`.
ExprRef temporary(int64_t Index, const ExprRef &Definition);

} // namespace ligase::tblgen

#endif
