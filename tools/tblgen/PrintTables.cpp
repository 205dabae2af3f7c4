// Prints the signatures: as a table for the pass, and as JSON for the tests.
#include "Rule.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace ligase::tblgen;

void ligase::tblgen::printRoutineTable(const RecordKeeper &Records, raw_ostream &OS) {
  for (const Record *Flag : Records.getAllDerivedDefinitions("Flag")) {
    const std::vector<int64_t> Codes = Flag->getValueAsListOfInts("codes");
    OS << formatv("constexpr FlagValue ValuesOf{0}[] = {{", Flag->getName());
    Place(*Flag).require(Codes.size() == Flag->getValueAsString("letters").size(),
                         "give one code for each letter");
    for (const auto [Letter, Code] : zip(Flag->getValueAsString("letters"), Codes))
      OS << formatv("{{'{0}', {1}}, ", Letter, Code);
    OS << "};\n";
  }
  const std::vector<Rule> Rules = Rule::readAll(Records);
  for (const Rule &R : Rules) {
    OS << formatv("\nconstexpr Parameter ParametersOf_{0}[] = {{\n", R.Sig.Def->getName());
    for (const auto [I, A] : enumerate(R.Sig.Arguments))
      OS << formatv("    {{\"{0}\", Role::{1}, {2}, {3}, {4}, {5}, {6}, {7:x}, {8:x}},\n", A.Name,
                    A.roleName(), A.Flag ? "ValuesOf" + A.Flag->getName().str() : "{}", A.Reads,
                    A.Writes, A.IsResult, A.isReal(), R.NeedsBefore[I], R.NeedsAfter[I]);
    OS << "};\n";
  }
  OS << "\nconstexpr Routine Routines[] = {\n";
  for (const Rule &R : Rules) {
    for (const Signature::Precision &P : R.Sig.Precisions)
      OS << formatv("    {{\"{0}\", '{1}', {2}, {3}, ParametersOf_{4}},\n", P.Name, P.Letter,
                    R.Sig.Def->getValueAsBit("isLapack"), R.Sig.hasMatrix(), R.Sig.Def->getName());
  }
  OS << "};\n";
}

static json::Object describe(const Signature &Sig, const Argument &A) {
  json::Object Result{{"name", A.Name}, {"role", A.roleName().lower()}};
  if (A.Flag) {
    for (const StringRef Field : {"letters", "transposes", "realOnly", "extensions"})
      Result[Field] = A.Flag->getValueAsString(Field);
    Result["codes"] = A.Flag->getValueAsListOfInts("codes");
  }
  if (!A.isOperand())
    return Result;
  json::Array Extents, Flags;
  for (const Extent &E : A.OnEntry.Extents)
    Extents.push_back(json::Object{{"plain", Sig[E.Plain].Name},
                                   {"turned", Sig[E.Turned].Name},
                                   {"flag", E.Flag ? Sig[*E.Flag].Name : ""}});
  for (const unsigned Flag : A.OnEntry.Flags)
    Flags.push_back(Sig[Flag].Name);
  Result["reads"] = A.Reads;
  Result["writes"] = A.Writes;
  Result["result"] = A.IsResult;
  Result["real"] = A.isReal();
  Result["shape"] = A.OnEntry.Def->getName();
  Result["rank"] = A.OnEntry.rank();
  Result["extents"] = std::move(Extents);
  Result["flags"] = std::move(Flags);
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
                               {"names", std::move(Names)},
                               {"arguments", std::move(Arguments)}});
  }
  OS << formatv("{0:2}\n", json::Value(std::move(All)));
}
