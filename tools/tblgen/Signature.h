// The arguments of a routine, read from its record and checked.
#ifndef LIGASE_TBLGEN_SIGNATURE_H
#define LIGASE_TBLGEN_SIGNATURE_H

#include "Place.h"

#include <vector>

namespace ligase::tblgen {

/// A set of arguments, by position.
using ArgumentSet = uint32_t;

/// The size argument `Plain`, or `Turned` where `Flag` transposes.
struct Extent {
  unsigned Plain = 0, Turned = 0;
  std::optional<unsigned> Flag;
};

struct OperandShape {
  const Record *Def = nullptr;
  SmallVector<Extent, 2> Extents;
  SmallVector<unsigned, 2> Flags;

  int64_t rank() const { return Def->getValueAsInt("rank"); }
  bool isStructured() const { return !Flags.empty(); }
};

struct Argument {
  enum class Role : uint8_t { Flag, Size, Info, Scalar, Array };

  StringRef Name;
  Role Kind = Role::Size;
  const Record *Flag = nullptr;
  bool Reads = false, Writes = false, IsResult = false;
  OperandShape OnEntry, OnExit;

  bool isOperand() const { return Kind == Role::Scalar || Kind == Role::Array; }
  bool isReal() const { return isOperand() && OnEntry.Def->getValueAsBit("isReal"); }
  StringRef roleName() const;
};

struct Signature {
  explicit Signature(const Record &Def);

  /// The argument that operand `Position` of `Dag` names, as in `$x`.
  unsigned named(const DagInit &Dag, unsigned Position, const Place &At) const;
  unsigned named(const DagInit &Dag, unsigned Position, Argument::Role Kind, const Place &At) const;

  const Argument &operator[](unsigned Position) const { return Arguments[Position]; }
  const Argument *info() const;
  bool hasMatrix() const;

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
