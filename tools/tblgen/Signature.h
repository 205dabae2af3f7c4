// The arguments of a routine, read from its record and checked.
#ifndef LIGASE_TBLGEN_SIGNATURE_H
#define LIGASE_TBLGEN_SIGNATURE_H

#include "Expr.h"

#include <vector>

namespace ligase::tblgen {

struct Argument {
  StringRef Name;
  /// As the pass names it: that of a `Plain`, or Scalar, Array or Pivots.
  StringRef Role;
  /// The `Plain` that it is, or the outermost `Shape` of an operand.
  const Record *Def = nullptr;
  bool Reads = false, Writes = false, IsResult = false, SharesAddress = false;
  ExprRef OnEntry, OnExit;
  /// For an array, the scalar at whose zero the routine does not read it.
  std::optional<unsigned> Weight;

  bool isFlag() const { return Role == "Flag"; }
  bool hasShape() const { return isOperand() || Role == "Pivots"; }
  /// Whether it holds floats that have derivatives.
  bool isOperand() const { return Role == "Scalar" || Role == "Array"; }
  bool isMatrix() const { return Role == "Array" && Def->getValueAsString("cols") != "1"; }
  bool isOutput() const { return isOperand() && Writes; }
  /// Whether it is an integer that is known before the call.
  bool isSetting() const { return isFlag() || Role == "Size" || Role == "Integer"; }
  StringRef holds() const { return hasShape() ? Def->getValueAsString("holds") : "Integer"; }
  bool hasStride() const {
    return hasShape() && Role != "Scalar" && Def->getValueAsBit("hasStride");
  }
  /// The C++ type of an operand's entries, in a routine whose numbers are `Number`.
  std::string entryType(StringRef Number) const;
  /// One of the fields of `Plain` that say which interfaces have it.
  bool isPresent(StringRef Field) const {
    return !Def->getValue(Field) || Def->getValueAsBit(Field);
  }
  StringRef stagedBy() const { return hasShape() ? Def->getValueAsString("stagedBy") : ""; }
};

struct Signature {
  explicit Signature(const Record &Def);

  /// The argument that operand `Position` of `Dag` names, as in `$x`.
  unsigned named(const DagInit &Dag, unsigned Position, const Place &At) const;
  unsigned namedFlag(const DagInit &Dag, unsigned Position, const Place &At) const;

  const Argument &operator[](unsigned Position) const { return Arguments[Position]; }
  const Argument *info() const;
  bool hasMatrix() const;
  /// Whether the Fortran routine says in `info` that it has rejected its arguments.
  bool reportsErrors() const { return info() && info()->isPresent("inFortran"); }
  bool mayOverlap() const { return !hasMatrix() || Def->getValueAsBit("isCopy"); }
  /// Whether the C interfaces put a layout in front.
  bool hasLayout() const;
  ArgumentSet outputs() const;

  struct Precision {
    char Letter;
    std::string Name; ///< The routine's name in this precision.
    StringRef Type;   ///< The runtime's type for its numbers.
  };

  const Record *Def;
  std::vector<Argument> Arguments;
  std::vector<Precision> Precisions;
};

} // namespace ligase::tblgen

#endif
