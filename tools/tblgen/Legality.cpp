#include "Legality.h"
#include "Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ligase::tblgen;

namespace {

using Conditions = SmallVector<std::string>;

class LegalityPrinter {
public:
  LegalityPrinter(const Rule &R, raw_ostream &OS)
      : R(R), Sig(R.Sig), Spell(R.Sig), OS(OS), IsLapack(Sig.Def->getValueAsBit("isLapack")) {}

  void print();

private:
  Conditions hasWork() const;
  Conditions hasKnownFlags() const;
  Conditions hasKnownShapes() const;
  Conditions isDisputed() const;
  std::string isOfOtherPrecision(unsigned Flag) const;
  void printCondition(StringRef Name, const Conditions &All);
  std::string printProbe();
  void printVerdict();

  const Rule &R;
  const Signature &Sig;
  Spelling Spell;
  raw_ostream &OS;
  bool IsLapack;
};

} // namespace

/// A routine whose outputs are all empty need not read its inputs, which may be null.
Conditions LegalityPrinter::hasWork() const {
  Conditions All, Outputs;
  if (Sig.hasLayout())
    All.push_back("Lines != Layout::Illegal");
  for (const Argument &A : Sig.Arguments) {
    if (A.isOutput())
      Outputs.push_back(formatv(
          A.Role == "Array" ? "({0}.isActive() && !{0}.isEmpty())" : "{0}.isActive()", A.Name));
    if (A.Role == "WorkSize")
      All.push_back((A.Name + " != -1").str());
  }
  All.push_back(Outputs.empty() ? "false" : "(" + join(Outputs, " || ") + ")");
  if (R.ReturnsEarly)
    All.push_back("!" + Spell.term(*R.ReturnsEarly));
  return All;
}

/// Empty if every precision takes all of the flag's letters.
std::string LegalityPrinter::isOfOtherPrecision(unsigned Flag) const {
  const std::string Real = Spell.flagTest(Flag, "realOnly"),
                    Complex = Spell.flagTest(Flag, "complexOnly");
  return Real == Complex ? "" : formatv("(IsComplex<T> ? {0} : {1})", Real, Complex).str();
}

/// In row-major order, reference CBLAS takes either kind of transposition for the one that fits.
Conditions LegalityPrinter::hasKnownFlags() const {
  Conditions All;
  for (const auto [I, A] : enumerate(Sig.Arguments)) {
    if (!A.isFlag())
      continue;
    All.push_back(Spell.flagTest(I, "letters"));
    if (const std::string Other = isOfOtherPrecision(I); !Other.empty())
      All.push_back(formatv("(!{0} || Lines == Layout::RowMajor)", Other));
  }
  return All;
}

/// Routines on vectors alone take any size and increment. LAPACK's auxiliary routines take any
/// leading dimension, but the formula does not describe an output that overlaps itself.
Conditions LegalityPrinter::hasKnownShapes() const {
  Conditions All;
  for (const Argument &A : Sig.Arguments) {
    if (A.Role == "Size" && Sig.hasMatrix())
      All.push_back((A.Name + " >= 0").str());
    if (A.Role != "Array" || !Sig.hasMatrix())
      continue;
    if (!IsLapack)
      All.push_back((A.Name + ".isLegal()").str());
    else if (Sig.reportsErrors() || A.Writes)
      All.push_back(formatv("({0}.isSpreadOut() || {0}.isEmpty())", A.Name));
  }
  return All;
}

/// The known arguments that only some libraries accept. Any one of these may hold.
Conditions LegalityPrinter::isDisputed() const {
  Conditions Any;
  for (const auto [I, A] : enumerate(Sig.Arguments)) {
    if (!A.isFlag())
      continue;
    if (!A.Def->getValueAsString("extensions").empty())
      Any.push_back(Spell.flagTest(I, "extensions"));
    if (std::string Other = isOfOtherPrecision(I); !Other.empty())
      Any.push_back(std::move(Other));
  }
  // Only routines with such flags can have an empty input and an output that is not.
  for (const Argument &A : Sig.Arguments)
    if (!Any.empty() && A.hasStride() && !A.Writes)
      Any.push_back(formatv("({0}.isEmpty() && {0}.stride() == 0)", A.Name));
  return Any;
}

void LegalityPrinter::printCondition(StringRef Name, const Conditions &All) {
  OS << formatv("\n  LIGASE_INLINE bool {0}() const {{\n    return {1};\n  }\n", Name,
                All.empty() ? "true" : join(All, " && "));
}

/// Returns its call. It takes integers by value, so that the rule's own stay in registers.
std::string LegalityPrinter::printProbe() {
  SmallVector<std::string> Parameters = {"Layout Lines"}, Given = {"Lines"}, Passed;
  const auto Take = [&](const Twine &Name, const Twine &Value, StringRef Through) {
    Parameters.push_back(("Index " + Name).str());
    Given.push_back(Value.str());
    Passed.push_back(Through.empty() ? Name.str() : (Through + "(" + Name + ")").str());
  };
  for (const Argument &A : Sig.Arguments) {
    if (A.isSetting())
      Take(A.Name, A.Name, A.isFlag() ? "" : "Small.size");
    else
      Passed.push_back(A.Writes ? "Small.output()"
                                : "Small.template input<" + A.entryType("T") + ">()");
    if (A.hasStride())
      Take("StrideOf" + A.Name, A.Name + ".stride()", "Small.stride");
  }
  OS << formatv("\n  LIGASE_OUTLINE static bool isAccepted({0}) {{\n    Probe<T> Small;\n"
                "    library::{1}({2}, Lines);\n    return Small.hasChanged();\n  }\n",
                join(Parameters, ", "), Sig.Def->getName(), join(Passed, ", "));
  return "isAccepted(" + join(Given, ", ") + ")";
}

void LegalityPrinter::printVerdict() {
  const Conditions Disputed = IsLapack ? Conditions() : isDisputed();
  const std::string Probe = Disputed.empty() ? "" : printProbe();
  // When the library may have carried out a call that the formula does not describe.
  Conditions Suspect;
  if (Sig.reportsErrors())
    Suspect.push_back("true");
  else if (Sig.Def->getValueAsBit("hasDirectKernel"))
    Suspect.push_back("mayRunDirectly<T>(Lines) && hasKnownFlags()");
  else if (IsLapack)
    for (const Argument &A : Sig.Arguments)
      if (A.Role == "Array")
        Suspect.push_back(("!" + A.Name + ".isEmpty()").str());

  OS << "\n  LIGASE_INLINE bool wasCarriedOut() const {\n";
  if (const Argument *Info = Sig.info())
    OS << formatv("    if ({0} {1} 0) return false;\n", Info->Name,
                  R.TangentOnFailure ? "<" : "!=");
  if (!Suspect.empty())
    OS << formatv("    if (hasWork() && !applies() && ({0})) stopAtIllegalCall(\"{1}\");\n",
                  join(Suspect, " || "), Sig.Def->getName());
  if (!Disputed.empty())
    OS << formatv("    if (applies() && __builtin_expect({0}, 0)) return {1};\n",
                  join(Disputed, " || "), Probe);
  OS << "    return applies();\n  }\n";
}

void LegalityPrinter::print() {
  printCondition("hasWork", hasWork());
  printCondition("hasKnownFlags", hasKnownFlags());
  printCondition("hasKnownShapes", hasKnownShapes());
  printCondition("applies", {"hasWork()", "hasKnownFlags()", "hasKnownShapes()"});
  printVerdict();
}

void ligase::tblgen::printLegality(const Rule &R, raw_ostream &OS) {
  LegalityPrinter(R, OS).print();
}
