// Prints docs/routines.md: each record's names, formula and saved values.
#include "Rule.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ligase::tblgen;

static std::string notation(const DagInit &Dag);

static StringRef operatorName(const DagInit &Dag) {
  return cast<DefInit>(Dag.getOperator())->getDef()->getName();
}

/// With `IsFactor`, a sum or a product is put in parentheses.
static std::string operandNotation(const DagInit &Parent, unsigned Position, bool IsFactor) {
  const Init *Given = Parent.getArg(Position);
  const auto *Dag = dyn_cast<DagInit>(Given);
  if (!Dag)
    return isa<UnsetInit>(Given) ? Parent.getArgNameStr(Position).str()
                                 : Given->getAsUnquotedString();
  const bool IsLoose =
      is_contained({"Add", "Sub", "Neg", "Mul", "Solve", "And", "Or"}, operatorName(*Dag));
  return IsFactor && IsLoose ? "(" + notation(*Dag) + ")" : notation(*Dag);
}

static std::string notation(const DagInit &Dag) {
  struct Form {
    StringLiteral Operator, Before, Between, After;
    bool BindsTightly;
  };
  static constexpr Form Forms[] = {
      {"Add", "", " + ", "", false},    {"Mul", "", " ", "", true},
      {"Neg", "-", "", "", false},      {"Solve", "", " \\ ", "", true},
      {"D", "d", "", "", true},         {"After", "", "", "'", true},
      {"T", "", "", "^T", true},        {"H", "", "", "^H", true},
      {"set", "", " := ", "", false},   {"define", "", " = ", "", false},
      {"Is", "", " is in ", "", true},  {"Equal", "", " = ", "", true},
      {"Less", "", " < ", "", true},    {"And", "", " and ", "", true},
      {"Or", "", " or ", "", true},     {"Not", "not ", "", "", true},
      {"Plus", "(", " + ", ")", false}, {"Minus", "(", " - ", ")", false}};
  const StringRef Name = operatorName(Dag);
  if (Name == "Sub") {
    const auto *Taken = dyn_cast<DagInit>(Dag.getArg(1));
    return operandNotation(Dag, 0, false) + " - " +
           operandNotation(Dag, 1, Taken && operatorName(*Taken) != "Mul");
  }
  const Form *Known = find_if(Forms, [&](const Form &F) { return F.Operator == Name; });
  const bool IsKnown = Known != std::end(Forms);
  SmallVector<std::string> Operands;
  for (unsigned I = 0; I < Dag.getNumArgs(); ++I)
    Operands.push_back(operandNotation(Dag, I, IsKnown && Known->BindsTightly));
  return IsKnown ? (Known->Before + join(Operands, Known->Between) + Known->After).str()
                 : (Name + "(" + join(Operands, ", ") + ")").str();
}

static void printStatement(const Init &Given, const std::string &Indent, raw_ostream &OS) {
  if (const auto *Several = dyn_cast<ListInit>(&Given)) {
    for (const Init *Each : *Several)
      printStatement(*Each, Indent, OS);
    return;
  }
  const auto &Dag = cast<DagInit>(Given);
  const StringRef Name = operatorName(Dag);
  if (Name != "If" && Name != "Sided") {
    OS << Indent << notation(Dag) << "\n";
    return;
  }
  OS << Indent << (Name == "If" ? "if " : "mirrored by ") << operandNotation(Dag, 0, false)
     << ":\n";
  printStatement(*Dag.getArg(1), Indent + "  ", OS);
  if (Dag.getNumArgs() == 3) {
    OS << Indent << "else:\n";
    printStatement(*Dag.getArg(2), Indent + "  ", OS);
  }
}

static std::string savedValues(const Rule &R) {
  SmallVector<std::string> Saved;
  for (const auto [I, A] : enumerate(R.Sig.Arguments))
    for (const bool IsAfter : {false, true}) {
      const Need &When = (IsAfter ? R.NeedsAfter : R.NeedsBefore)[I];
      if (!When.Guard || A.Role == "Scalar")
        continue;
      SmallVector<StringRef> Causes;
      for (const auto [J, Cause] : enumerate(R.Sig.Arguments))
        if (When.Guard >> J & 1 && !(When.Guard & R.Sig.outputs()))
          Causes.push_back(Cause.Name);
      Saved.push_back(formatv("{0}`{1}{2}`{3}{4}", A.Writes && !IsAfter ? "a copy of " : "", A.Name,
                              IsAfter ? "'" : "",
                              Causes.empty() ? "" : " (for " + join(Causes, ", ") + ")",
                              When.isOnEveryPath() ? "" : " (in some cases)"));
    }
  return Saved.empty() ? "no array" : join(Saved, ", ");
}

static constexpr StringLiteral Introduction = R"(# Routines

<!-- Generated from rules/ by `ninja -C build routines-page`. -->

Every routine here works in both modes and through each [interface](libraries.md).
[What a derivative means](derivatives.md) covers the cases in which one does not exist.

In a formula, `x` is a value on entry, `x'` on exit, and `dx` its tangent. `A \ X` is a triangular
solve. Reverse mode is the same formula transposed. A capitalised operator is defined in `rules/`.

"Needs" lists the arrays that reverse mode reads, and in parentheses the operands whose derivatives
ask for each. An array is saved on the tape only if the program may overwrite it first. "A copy" is
of one that the routine itself overwrites, and is always made.
)";

void ligase::tblgen::printManual(const RecordKeeper &Records, raw_ostream &OS) {
  OS << Introduction;
  std::optional<bool> IsInLapack;
  for (const Rule &R : Rule::readAll(Records)) {
    const Record &Def = *R.Sig.Def;
    if (const bool IsLapack = Def.getValueAsBit("isLapack"); IsInLapack != IsLapack) {
      OS << (IsLapack ? "\n## LAPACK\n" : "\n## BLAS\n");
      IsInLapack = IsLapack;
    }
    const auto Names = map_range(R.Sig.Precisions, [](const auto &P) { return P.Name; });
    OS << formatv("\n### {0}\n\n`{1}`. Needs {2}.\n", join(Names, " "),
                  Def.getValueAsString("summary"), savedValues(R));
    if (R.Tangent.Steps.empty())
      continue;
    OS << "\n```text\n";
    printStatement(*Def.getValueAsListInit("tangent"), "", OS);
    if (R.TangentOnFailure) {
      OS << "but if info > 0:\n";
      printStatement(*Def.getValueAsListInit("tangentOnFailure"), "  ", OS);
    }
    OS << "```\n";
  }
}
