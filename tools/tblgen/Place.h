// A field of a record: where the generator reports what is wrong with it.
#ifndef LIGASE_TBLGEN_PLACE_H
#define LIGASE_TBLGEN_PLACE_H

#include "llvm/TableGen/Error.h"
#include "llvm/TableGen/Record.h"

namespace ligase::tblgen {

using namespace llvm;

class Place {
public:
  /// The record's own line.
  explicit Place(const Record &Def) : Def(Def), Loc(Def.getLoc().front()) {}
  /// The line that sets `Field`.
  Place(const Record &Def, StringRef Field) : Def(Def), Loc(Def.getValue(Field)->getLoc()) {}

  [[noreturn]] void fail(const Twine &Message) const {
    PrintFatalError(Loc, "in '" + Def.getName() + "': " + Message);
  }

  void require(bool Condition, const Twine &Message) const {
    if (!Condition)
      fail(Message);
  }

  const Record &operatorOf(const DagInit &Dag) const {
    const auto *Operator = dyn_cast<DefInit>(Dag.getOperator());
    require(Operator, "unknown operator in " + Dag.getAsString());
    return *Operator->getDef();
  }

  void requireOperands(const DagInit &Dag, unsigned Count) const {
    require(Dag.getNumArgs() == Count, "'" + Dag.getOperator()->getAsString() + "' takes " +
                                           Twine(Count) + " operand(s), not " +
                                           Twine(Dag.getNumArgs()));
  }

  const DagInit &dagAt(const DagInit &Dag, unsigned Position) const {
    const auto *Inner = dyn_cast<DagInit>(Dag.getArg(Position));
    require(Inner, "expected parentheses at operand " + Twine(Position + 1) + " of '" +
                       Dag.getOperator()->getAsString() + "'");
    return *Inner;
  }

private:
  const Record &Def;
  SMLoc Loc;
};

} // namespace ligase::tblgen

#endif
