// Prints the scalar functions: each partial derivative as its terms in prefix order.
#include "Rule.h"

#include "llvm/Support/FormatVariadic.h"

using namespace ligase::tblgen;

namespace {

class PartialPrinter {
public:
  PartialPrinter(const RecordKeeper &Records, const Record &Def, raw_ostream &OS)
      : Records(Records), Parameters(*Def.getValueAsDag("parameters")), At(Def), OS(OS) {}

  void print(const DagInit &Dag) {
    const Record &Operator = At.operatorOf(Dag);
    const StringRef Name = Operator.getName();
    if (Operator.isSubClassOf("Call") || Operator.isSubClassOf("Special")) {
      const StringRef Callee = Operator.getValueAsString("callee");
      const bool IsCall = Operator.isSubClassOf("Call");
      if (IsCall) {
        const Record *Known = Records.getDef(Callee);
        At.require(Known && Known->isSubClassOf("Function"), "'" + Callee + "' has no record");
        At.requireOperands(Dag, Known->getValueAsDag("parameters")->getNumArgs());
      }
      term(IsCall ? "Call" : "Special", Dag.getNumArgs(), Callee);
      return operands(Dag);
    }
    if (Name == "PowerOfTwo") {
      At.requireOperands(Dag, 1);
      const std::optional<unsigned> Position = Parameters.getArgNo(Dag.getArgNameStr(0));
      At.require(Position && isa<DefInit>(Parameters.getArg(*Position)),
                 "'PowerOfTwo' takes an integer parameter");
      term(Name, 1);
      return operands(Dag);
    }
    const int Count = Name == "Integer"                                       ? 0
                      : is_contained({"Just", "Neg", "Conj", "TimesI"}, Name) ? 1
                      : is_contained({"Sub", "Div"}, Name)                    ? 2
                      : is_contained({"Add", "Mul"}, Name) ? std::max<int>(2, int(Dag.getNumArgs()))
                      : is_contained({"IfEqual", "IfLess"}, Name) ? 4
                                                                  : -1;
    At.require(Count >= 0, "'" + Name + "' is not an operator on numbers");
    At.requireOperands(Dag, Count);
    if (Name == "Integer")
      term("Number", 0, "0");
    else if (Name != "Just")
      term(Name, Count);
    operands(Dag);
  }

private:
  void term(StringRef Kind, unsigned Count, StringRef Text = "") {
    OS << formatv("{{Term::{0}, {1}, \"{2}\"}, ", Kind, Count, Text);
  }

  void operands(const DagInit &Dag) {
    for (unsigned I = 0; I < Dag.getNumArgs(); ++I) {
      const Init *Given = Dag.getArg(I);
      const StringRef Name = Dag.getArgNameStr(I);
      if (const auto *Inner = dyn_cast<DagInit>(Given))
        print(*Inner);
      else if (isa<IntInit, StringInit>(Given))
        term("Number", 0, Given->getAsUnquotedString());
      else if (Name == "r")
        term("Result", 0);
      else if (const std::optional<unsigned> Position = Parameters.getArgNo(Name))
        term("Parameter", *Position);
      else
        At.fail("unknown operand '$" + Name + "'");
    }
  }

  const RecordKeeper &Records;
  const DagInit &Parameters;
  Place At;
  raw_ostream &OS;
};

/// A letter for the result, and one for each parameter.
std::string signatureOf(const Record &Def) {
  std::string Letters = Def.getValueAsDef("returns")->getValueAsString("letter").str();
  for (const Init *Type : Def.getValueAsDag("parameters")->getArgs())
    Letters += isa<DefInit>(Type) ? cast<DefInit>(Type)->getDef()->getValueAsString("letter")
               : Def.getValueAsBit("isComplex") ? "c"
                                                : "r";
  return Letters;
}

/// Those for `float`, `double` and `long double`, as the members of an initialiser.
std::string symbolsOf(const Record &Def, StringRef Name) {
  const std::vector<StringRef> Given = Def.getValueAsListOfStrings("symbols");
  Place(Def).require(Given.empty() || Given.size() == 3, "give a symbol for each precision");
  if (!Given.empty())
    return formatv(R"("{0}", "{1}", "{2}")", Given[0], Given[1], Given[2]);
  return Def.getValueAsBit("isInLibm") ? formatv(R"("{0}f", "{0}", "{0}l")", Name).str() : "";
}

} // namespace

void ligase::tblgen::printFunctionTable(const RecordKeeper &Records, raw_ostream &OS) {
  std::string Rows;
  for (const auto [I, Def] : enumerate(Records.getAllDerivedDefinitions("Function"))) {
    const ListInit &Partials = *Def->getValueAsListInit("partials");
    const unsigned Arity = Def->getValueAsDag("parameters")->getNumArgs();
    Place(*Def).require(Partials.size() == Arity || Def->isSubClassOf("Step"),
                        "give one derivative for each parameter");
    std::string Terms = "{}";
    if (!Partials.empty()) {
      Terms = formatv("Terms{0}", I);
      OS << "constexpr Term " << Terms << "[] = {";
      for (const Init *Partial : Partials)
        PartialPrinter(Records, *Def, OS).print(*cast<DagInit>(Partial));
      OS << "};\n";
    }
    std::vector<StringRef> Names = Def->getValueAsListOfStrings("aliases");
    Names.push_back(Def->getName());
    for (const StringRef Name : Names)
      Rows += formatv("    {{\"{0}\", {1}, {2}, Growth::{3}, {4}, \"{5}\", {{{6}}},\n", Name, Arity,
                      Def->getValueAsBit("isComplex"), Def->getValueAsDef("growth")->getName(),
                      Terms, signatureOf(*Def), symbolsOf(*Def, Name));
  }
  OS << "\nconstexpr MathFunction MathFunctions[] = {\n" << Rows << "};\n";
}
