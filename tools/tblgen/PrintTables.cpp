// Prints the signatures: as a table for the pass, and as JSON for the tests.
#include "PuttingOff.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace ligase::tblgen;
using Op = Expr::Op;

static void printFlagValues(const RecordKeeper &Records, raw_ostream &OS) {
  for (const Record *Flag : Records.getAllDerivedDefinitions("Flag")) {
    const std::vector<int64_t> Codes = Flag->getValueAsListOfInts("codes");
    if (Codes.empty())
      continue;
    OS << formatv("constexpr FlagValue ValuesOf{0}[] = {{", Flag->getName());
    Place(*Flag).require(Codes.size() <= Flag->getValueAsString("letters").size(),
                         "give at most one code for each letter");
    for (const auto [Letter, Code] : zip(Flag->getValueAsString("letters"), Codes))
      OS << formatv("{{'{0}', {1}}, ", Letter, Code);
    OS << "};\n";
  }
}

/// A shape or a size in a few words, with its flags left out.
static std::string summarize(const Signature &Sig, const Expr &E) {
  if (E.Kind == Op::Number)
    return std::to_string(E.Index);
  if (E.Kind == Op::Integer || E.Kind == Op::Before)
    return Sig[E.Index].isFlag() ? "" : Sig[E.Index].Name.str();
  const bool IsChoice = E.Kind == Op::Pick;
  SmallVector<std::string> Parts;
  for (const ExprRef &Operand : drop_begin(E.Operands, IsChoice))
    if (std::string Part = summarize(Sig, *Operand); !Part.empty())
      Parts.push_back(std::move(Part));
  if (IsChoice || !E.Def)
    return join(Parts, " or ");
  return (E.Def->getName() + "(" + join(Parts, ", ") + ")").str();
}

static void printParameters(const Rule &R, raw_ostream &OS) {
  OS << formatv("\nconstexpr Parameter ParametersOf_{0}[] = {{\n", R.Sig.Def->getName());
  const std::vector<int64_t> IdleAt = R.Sig.Def->getValueAsListOfInts("idleAt");
  size_t Scalars = 0;
  for (const auto [I, A] : enumerate(R.Sig.Arguments)) {
    const bool HasCodes = A.isFlag() && !A.Def->getValueAsListOfInts("codes").empty();
    OS << formatv("    {{\"{0}\", Role::{1}, Entry::{2}, {3}, ", A.Name, A.Role, A.holds(),
                  HasCodes ? "ValuesOf" + A.Def->getName().str() : "{}");
    for (const bool Bit :
         {A.Reads, A.Writes, A.IsResult, A.hasStride(), A.SharesAddress, A.isPresent("inFortran"),
          A.isPresent("inManaged"), A.isPresent("inReal"), A.isPresent("inComplex"),
          bool(R.Optional >> I & 1), bool(R.Divisors >> I & 1), bool(R.Vectors >> I & 1)})
      OS << formatv("{0}, ", Bit);
    OS << formatv("{0:x}, {1:x}, {2:x}, \"{3}\", {4}},\n", R.Sources[I], R.NeedsBefore[I].Guard,
                  R.NeedsAfter[I].Guard, A.hasShape() ? summarize(R.Sig, *A.OnEntry) : "",
                  A.Role == "Scalar" && Scalars < IdleAt.size() ? std::to_string(IdleAt[Scalars++])
                                                                : "std::nullopt");
  }
  OS << "};\n";
}

void ligase::tblgen::printRoutineTable(const RecordKeeper &Records, raw_ostream &OS) {
  printFlagValues(Records, OS);
  const std::vector<Rule> Rules = Rule::readAll(Records);
  for (const Rule &R : Rules)
    printParameters(R, OS);
  OS << "\nconstexpr Routine Routines[] = {\n";
  for (const Rule &R : Rules)
    for (const Signature::Precision &P : R.Sig.Precisions)
      OS << formatv(
          "    {{\"{0}\", \"{1}\", '{2}', {3}, {4}, {5}, {6}, {9}, {7}, {8}, ParametersOf_{1}},\n",
          P.Name, R.Sig.Def->getName(), P.Letter, R.Sig.Def->getValueAsBit("isLapack"),
          R.Sig.mayOverlap(), R.Sig.hasLayout(), R.Sig.Def->getValueAsBit("isEstimate"),
          R.Factors ? std::to_string(R.Factors->Matrix) : "std::nullopt",
          R.Factors && R.Factors->Taus ? std::to_string(*R.Factors->Taus) : "std::nullopt",
          putsOffSteps(R));
  OS << "};\n\nconstexpr OtherRoutines Others[] = {\n";
  for (const Record *Def : inSourceOrder(Records, "Others"))
    OS << formatv("    {{\"{0}\", \"{1}\"},\n", Def->getValueAsString("names"),
                  Def->isSubClassOf("Nearest") ? Def->getValueAsDef("routine")->getName() : "");
  OS << "};\n";
}

/// A shape or a size: a number, a name, or a list of an operator and its operands.
static json::Value describe(const Signature &Sig, const Expr &E) {
  if (E.Kind == Op::Number)
    return E.Index;
  if (E.Kind == Op::Letters)
    return json::Array{"Letters", E.Text};
  if (E.Kind == Op::Integer || E.Kind == Op::Before)
    return Sig[E.Index].Name;
  json::Array Applied;
  if (E.Kind == Op::Transposes || E.Kind == Op::Turned)
    Applied = json::Array{E.Kind == Op::Turned ? "Op" : "Transposes",
                          Sig[E.How.Flag.value_or(E.Index)].Name};
  else
    Applied.push_back(E.Def ? E.Def->getName() : "Pick");
  for (const ExprRef &Operand : E.Operands)
    Applied.push_back(describe(Sig, *Operand));
  return Applied;
}

static json::Object describe(const Signature &Sig, const Argument &A) {
  json::Object Result{{"name", A.Name},
                      {"role", A.Role.lower()},
                      {"holds", A.holds().lower()},
                      {"reads", A.Reads},
                      {"writes", A.Writes},
                      {"result", A.IsResult},
                      {"sharesAddress", A.SharesAddress},
                      {"hasStride", A.hasStride()}};
  for (const StringRef Field : {"inFortran", "inManaged", "inReal", "inComplex"})
    Result[Field] = A.isPresent(Field);
  if (A.isFlag()) {
    for (const StringRef Field : {"letters", "transposes", "realOnly", "complexOnly", "extensions"})
      Result[Field] = A.Def->getValueAsString(Field);
    Result["isOpen"] = A.Def->getValueAsBit("isOpen");
    Result["codes"] = A.Def->getValueAsListOfInts("codes");
  }
  if (A.hasShape()) {
    Result["weight"] = A.Weight ? Sig[*A.Weight].Name : "";
    Result["shape"] = describe(Sig, *A.OnEntry);
    Result["shapeAfter"] = describe(Sig, *A.OnExit);
  }
  return Result;
}

void ligase::tblgen::printSignatures(const RecordKeeper &Records, raw_ostream &OS) {
  json::Array All;
  for (const Rule &R : Rule::readAll(Records)) {
    json::Array Arguments;
    for (const Argument &A : R.Sig.Arguments)
      Arguments.push_back(describe(R.Sig, A));
    json::Object Names;
    for (const Signature::Precision &P : R.Sig.Precisions)
      Names[std::string(1, P.Letter)] = P.Name;
    All.push_back(json::Object{{"record", R.Sig.Def->getName()},
                               {"lapack", R.Sig.Def->getValueAsBit("isLapack")},
                               {"estimate", R.Sig.Def->getValueAsBit("isEstimate")},
                               {"outlined", R.Sig.Def->getValueAsBit("isOutlined")},
                               {"writesOnFailure", R.TangentOnFailure.has_value()},
                               {"layout", R.Sig.hasLayout()},
                               {"names", std::move(Names)},
                               {"arguments", std::move(Arguments)}});
  }
  OS << formatv("{0}\n", json::Value(std::move(All)));
}
