#include "Rule.h"

using namespace ligase::tblgen;

void Rule::need(const ExprRef &E, ArgumentSet Guard) {
  if (!E)
    return;
  if (E->Kind == Expr::Op::Before)
    NeedsBefore[E->Index] |= Guard;
  if (E->Kind == Expr::Op::After)
    NeedsAfter[E->Index] |= Guard;
  for (const ExprRef &Operand : E->Operands)
    need(Operand, Guard);
}

void Rule::need(const Program &Steps) {
  for (const Step &S : Steps.Steps) {
    need(S.Factor, S.Guard);
    need(S.Matrix, S.Guard);
  }
}

Rule::Rule(const Record &Def)
    : Sig(Def), Tangent(Program::lower(parseFormula(Sig, "tangent"))),
      NeedsBefore(Sig.Arguments.size()), NeedsAfter(Sig.Arguments.size()) {
  Place(Def).require(!Def.isValueUnset("summary"), "the record has no 'summary'");
  if (Def.isValueUnset("tuned")) {
    need(Tangent);
  } else {
    const Place At(Def, "tuned");
    const DagInit &Call = *Def.getValueAsDag("tuned");
    At.require(At.operatorOf(Call).isSubClassOf("Tuned"), "'tuned' is (Tuned<\"Name\"> ...)");
    Tuned = At.operatorOf(Call).getValueAsString("name");
    TunedOperands = parseOperands(Sig, Call, At);
    for (const ExprRef &Operand : TunedOperands)
      need(Operand, ~ArgumentSet(0));
  }
  if (!Def.getValueAsListInit("tangentOnFailure")->empty()) {
    Place(Def, "tangentOnFailure").require(Sig.info(), "a routine without Info cannot fail");
    need(TangentOnFailure.emplace(Program::lower(parseFormula(Sig, "tangentOnFailure"))));
  }
  if (!Def.isValueUnset("returnsEarly")) {
    const Place At(Def, "returnsEarly");
    const DagInit &Condition = *Def.getValueAsDag("returnsEarly");
    At.require(At.operatorOf(Condition).getName() == "IsEmpty", "the condition is (IsEmpty $A)");
    At.requireOperands(Condition, 1);
    const unsigned Operand = Sig.named(Condition, 0, At);
    At.require(Sig[Operand].Kind == Argument::Role::Array, "only an array can be empty");
    SkippedIfEmpty = Operand;
  }
}

std::vector<Rule> Rule::readAll(const RecordKeeper &Records) {
  std::vector<Rule> Rules;
  for (const Record *Def : Records.getAllDerivedDefinitions("Routine"))
    Rules.emplace_back(*Def);
  return Rules;
}
