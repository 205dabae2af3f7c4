// Prints the scalar functions: each partial derivative as its terms in prefix order.
#include "Rule.h"

#include "llvm/Support/FormatVariadic.h"

using namespace ligase::tblgen;

namespace {

/// The runtime's entries for a `Computed` record are named by the order of the derivative. They
/// take the parameters to differentiate by, as the digits of one number; so many parameters; and
/// the value.
constexpr unsigned HighestOrder = 3, MostParameters = 4, EntryArity = MostParameters + 2;

std::string termOf(StringRef Kind, unsigned Count, StringRef Text = "") {
  return formatv("{{Term::{0}, {1}, \"{2}\"}, ", Kind, Count, Text);
}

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
    if (Name == "Slope")
      return printSlope(Dag);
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
    OS << termOf(Kind, Count, Text);
  }

  void printSlope(const DagInit &Dag) {
    const std::string Callee = Dag.getNumArgs() > 0 ? Dag.getArg(0)->getAsUnquotedString() : "";
    const Record *Known = Records.getDef(Callee);
    At.require(Known && Known->isSubClassOf("Computed"), "'" + Callee + "' is not computed");
    const unsigned Arity = Known->getValueAsDag("parameters")->getNumArgs();
    At.require(Arity <= MostParameters, "'" + Callee + "' has too many parameters");
    At.requireOperands(Dag, Arity + 2);
    term("Computed", EntryArity, Callee + "_1");
    operands(Dag, 1);
    for (unsigned I = Arity; I < MostParameters; ++I)
      term("Number", 0, "0");
    term("Result", 0);
  }

  void operands(const DagInit &Dag, unsigned First = 0) {
    for (unsigned I = First; I < Dag.getNumArgs(); ++I) {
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

/// The record of the runtime's entry for one derivative of a `Computed` function, by which an outer
/// request finds the next. The value is not a parameter of its own: the entry accounts for it.
/// Prints the terms, and returns the row.
std::string printEntry(const Record &Def, unsigned Order, raw_ostream &OS) {
  const unsigned Arity = Def.getValueAsDag("parameters")->getNumArgs();
  const auto NameOf = [&](unsigned Of) { return (Def.getName() + "_" + Twine(Of)).str(); };
  OS << "constexpr Term Terms_" << NameOf(Order) << "[] = {";
  for (unsigned Position = 0; Position < EntryArity; ++Position) {
    const bool IsParameter = Position > 0 && Position <= Arity;
    if (!IsParameter || Order == HighestOrder) {
      OS << termOf("Number", 0, IsParameter ? "nan" : "0");
      continue;
    }
    OS << termOf("Computed", EntryArity, NameOf(Order + 1)) << termOf("Add", 2) << termOf("Mul", 2)
       << termOf("Number", 0, std::to_string(MostParameters)) << termOf("Parameter", 0)
       << termOf("Number", 0, std::to_string(Position - 1));
    for (unsigned Passed = 1; Passed < EntryArity; ++Passed)
      OS << termOf("Parameter", Passed);
  }
  OS << "};\n";
  return formatv("    {{\"{0}\", {1}, 0, Growth::General, Terms_{0}, \"{2}\", {{}},\n",
                 NameOf(Order), EntryArity, std::string(EntryArity + 1, 'r'));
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
    for (unsigned Order = 1; Def->isSubClassOf("Computed") && Order <= HighestOrder; ++Order)
      Rows += printEntry(*Def, Order, OS);
  }
  OS << "\nconstexpr MathFunction MathFunctions[] = {\n" << Rows << "};\n";
}
