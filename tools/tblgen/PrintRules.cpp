// Prints each rule as a C++ class template over the runtime's views.
#include "Rule.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace ligase::tblgen;
using Op = Expr::Op;
using Role = Argument::Role;

namespace {

class RulePrinter {
public:
  RulePrinter(const Rule &R, raw_ostream &OS) : R(R), Sig(R.Sig), OS(OS) {}

  void print();

private:
  std::string flagTest(unsigned Flag, StringRef Field) const;
  std::string transposes(const Turn &How) const;
  std::string conjugates(const Turn &How) const;
  std::string shape(const OperandShape &Shape) const;
  std::string view(const Expr &E) const;
  std::string scalar(const Expr &E) const;
  std::string extent(const Expr &E, bool OfRows) const;
  std::string guard(ArgumentSet Operands) const;
  std::string call(const Step &S) const;

  void printMembers();
  void printLegality();
  void printKeep();
  void printMode(bool IsReverse);
  void printProgram(const Program &Steps, StringRef Indent);

  const Rule &R;
  const Signature &Sig;
  raw_ostream &OS;
};

} // namespace

std::string RulePrinter::flagTest(unsigned Flag, StringRef Field) const {
  const StringRef Letters = Sig[Flag].Flag->getValueAsString(Field);
  return Letters.empty() ? "false"
                         : formatv("isOneOf({0}, \"{1}\")", Sig[Flag].Name, Letters).str();
}

std::string RulePrinter::transposes(const Turn &How) const {
  return How.Flag ? flagTest(*How.Flag, "transposes") : How.Transposes ? "true" : "false";
}

std::string RulePrinter::conjugates(const Turn &How) const {
  return How.Flag ? flagTest(*How.Flag, "conjugates") : How.Conjugates ? "true" : "false";
}

std::string RulePrinter::shape(const OperandShape &Shape) const {
  SmallVector<std::string> Parts;
  for (const Extent &E : Shape.Extents)
    Parts.push_back(E.Flag ? formatv("{0} ? {1} : {2}", flagTest(*E.Flag, "transposes"),
                                     Sig[E.Turned].Name, Sig[E.Plain].Name)
                                 .str()
                           : Sig[E.Plain].Name.str());
  for (const unsigned Flag : Shape.Flags)
    Parts.push_back(Sig[Flag].Name.str());
  return formatv("shapes::{0}({1})", Shape.Def->getValueAsString("build"), join(Parts, ", "));
}

std::string RulePrinter::view(const Expr &E) const {
  const auto Operand = [&](unsigned I) { return view(*E.Operands[I]); };
  const auto Member = [&](StringRef Name) { return (Sig[E.Index].Name + "." + Name + "()").str(); };
  switch (E.Kind) {
  case Op::Number:
    return formatv("constant(Room, {0})", scalar(E));
  case Op::Before:
    return Member("before");
  case Op::After:
    return Member("after");
  case Op::Tangent:
    return Member("shadow");
  case Op::TangentAfter:
    return Member("shadowAfter");
  case Op::Temporary:
    return formatv("Temporary{0}", E.Index);
  case Op::Turned:
    return formatv("{0}.turned({1}, {2})", Operand(0), transposes(E.How), conjugates(E.How));
  case Op::Sum:
    return formatv("sum(Room, {0}, {1})", Operand(0), Operand(1));
  case Op::Scaled:
    return formatv("scaled(Room, {0}, {1})", scalar(*E.Operands[0]), Operand(1));
  case Op::Product:
    return formatv("product(Room, {0}, {1})", Operand(0), Operand(1));
  case Op::Solve:
    return formatv("solved(Room, {0}, {1})", Operand(0), Operand(1));
  case Op::EntryMap:
    return formatv("mapped(Room, {0}, [](T Entry) {{ return {1}(Entry); })", Operand(0),
                   E.Map->getValueAsString("function"));
  case Op::LinearMap:
    break;
  }
  llvm_unreachable("lowering turns every linear map into a step");
}

std::string RulePrinter::scalar(const Expr &E) const {
  const auto Operand = [&](unsigned I) { return scalar(*E.Operands[I]); };
  switch (E.Kind) {
  case Op::Number:
    return formatv("T({0})", E.Index);
  case Op::Turned:
    return formatv("conjIf({0}, {1})", conjugates(E.How), Operand(0));
  case Op::Sum:
    return formatv("({0} + {1})", Operand(0), Operand(1));
  case Op::Scaled:
    return formatv("{0} * {1}", Operand(0), Operand(1));
  case Op::EntryMap:
    return formatv("{0}({1})", E.Map->getValueAsString("function"), Operand(0));
  default:
    return view(E) + ".get(0, 0)";
  }
}

/// The number of rows or columns of `E`, without computing it.
std::string RulePrinter::extent(const Expr &E, bool OfRows) const {
  if (E.IsScalar)
    return "1";
  if (E.Kind == Op::Temporary)
    return extent(*E.Definition, OfRows);
  if (E.Operands.empty())
    return formatv("{0}.shadow().{1}", Sig[E.Index].Name, OfRows ? "Rows" : "Cols");
  const Expr &Inner = *(E.Kind == Op::Product && OfRows ? E.Operands.front() : E.Operands.back());
  if (E.Kind == Op::Turned && E.How.Flag)
    return formatv("({0} ? {1} : {2})", transposes(E.How), extent(Inner, !OfRows),
                   extent(Inner, OfRows));
  return extent(Inner, OfRows != (E.Kind == Op::Turned && E.How.Transposes));
}

/// Empty for a step that always runs: a rule runs only if its outputs are active.
std::string RulePrinter::guard(ArgumentSet Operands) const {
  SmallVector<std::string> Tests;
  for (const auto [I, A] : enumerate(Sig.Arguments)) {
    if (!(Operands >> I & 1))
      continue;
    if (A.Writes)
      return "";
    Tests.push_back((A.Name + ".isActive()").str());
  }
  return Tests.empty() ? "" : "if (" + join(Tests, " || ") + ") ";
}

std::string RulePrinter::call(const Step &S) const {
  static constexpr const char *Primitives[] = {
      "clear(", "scale(",           "multiply(",    "solve(",   "(",
      "add(",   "addProduct(Ctx, ", "addMultiple(", "addInner("};
  SmallVector<std::string> Operands = {view(*S.Target)};
  if (S.Factor)
    Operands.push_back(scalar(*S.Factor));
  for (const ExprRef &Operand : {S.Matrix, S.Source})
    if (Operand)
      Operands.push_back(view(*Operand));
  return S.Function.str() + Primitives[static_cast<unsigned>(S.Kind)] + join(Operands, ", ") + ");";
}

void RulePrinter::printProgram(const Program &Steps, StringRef Indent) {
  for (const ExprRef &T : Steps.Temporaries)
    OS << formatv("{0}View<T> {1};\n{0}{2}{1} = Room.zeros<T>({3}, {4});\n", Indent, view(*T),
                  guard(T->Tangents), extent(*T, true), extent(*T, false));
  for (const Step &S : Steps.Steps)
    OS << Indent << guard(S.Guard) << call(S) << "\n";
}

/// Integers come first, since the operands' shapes are made of them.
void RulePrinter::printMembers() {
  OS << "  Argument *Given;\n  bool RowMajor;\n";
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (!A.isOperand())
      OS << formatv("  Index {0} = Given[{1}].Integer;\n", A.Name, I);
  for (const auto [I, A] : enumerate(Sig.Arguments)) {
    if (A.Kind == Role::Scalar)
      OS << formatv("  ScalarOperand<T, {0}> {1}{{Given[{2}]};\n", A.isReal() ? "RealOf<T>" : "T",
                    A.Name, I);
    if (A.Kind == Role::Array)
      OS << formatv("  ArrayOperand<T> {0}{{Given[{1}], RowMajor, {2}, {3}};\n", A.Name, I,
                    shape(A.OnEntry), shape(A.OnExit));
  }
  OS << formatv("\n  LIGASE_INLINE {0}(Argument *Given, bool RowMajor)"
                " : Given(Given), RowMajor(RowMajor) {{}\n",
                Sig.Def->getName());
}

/// Routines that take a matrix check their arguments, and do nothing if one is illegal.
void RulePrinter::printLegality() {
  SmallVector<std::string> Tests;
  if (Sig.hasMatrix())
    for (const auto [I, A] : enumerate(Sig.Arguments)) {
      if (A.Kind == Role::Flag)
        Tests.push_back(flagTest(I, "letters"));
      if (A.Kind == Role::Flag && !A.Flag->getValueAsString("realOnly").empty())
        Tests.push_back("!(IsComplex<T> && " + flagTest(I, "realOnly") + ")");
      if (A.Kind == Role::Size)
        Tests.push_back((A.Name + " >= 0").str());
      if (A.Kind == Role::Array)
        Tests.push_back((A.Name + ".isLegal()").str());
    }
  if (R.SkippedIfEmpty)
    Tests.push_back(("!" + Sig[*R.SkippedIfEmpty].Name + ".shadow().isEmpty()").str());
  for (const Argument &A : Sig.Arguments)
    if (A.Writes)
      Tests.push_back((A.Name + ".isActive()").str());
  OS << formatv("\n  LIGASE_INLINE bool applies() const {{\n    return {0};\n  }\n",
                Tests.empty() ? "false" : join(Tests, " && "));
}

void RulePrinter::printKeep() {
  OS << "\n  LIGASE_INLINE void keep([[maybe_unused]] Context &Ctx, [[maybe_unused]] Index Which,\n"
        "                          [[maybe_unused]] bool IsAfter, [[maybe_unused]] bool MayRepeat) "
        "{\n";
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (A.Kind == Role::Array && (R.NeedsBefore[I] || R.NeedsAfter[I]))
      OS << formatv("    if (Which == {0} && applies()) {1}.keep(Ctx, IsAfter, MayRepeat);\n", I,
                    A.Name);
  OS << "  }\n";
}

void RulePrinter::printMode(bool IsReverse) {
  const StringRef Mode = IsReverse ? "adjoint" : "tangent";
  const auto PrintSteps = [&](const Program &Steps) {
    printProgram(IsReverse ? Steps.transposed() : Steps, "      ");
  };
  OS << formatv("\n  LIGASE_INLINE void {0}(Context &Ctx) {{\n"
                "    if (!applies()) return;\n    Scratch Room(Ctx);\n",
                Mode);
  for (const Argument &A : Sig.Arguments)
    if (A.Kind == Role::Scalar && (IsReverse ? A.Writes : A.Reads))
      OS << formatv("    {0}.loadShadow();\n", A.Name);

  // A call whose outputs go unused must not spread its NaNs.
  SmallVector<std::string> Unused;
  for (const Argument &A : Sig.Arguments)
    if (A.Writes && IsReverse)
      Unused.push_back(("isZero(" + A.Name + ".shadowAfter())").str());
  if (!Unused.empty())
    OS << formatv("    if ({0}) return;\n", join(Unused, " && "));

  OS << "    ";
  if (const Argument *Info = Sig.info()) {
    OS << formatv("if ({0} != 0) {{\n", Info->Name);
    if (R.TangentOnFailure) {
      OS << formatv("      if ({0} < 0) return;\n", Info->Name);
      PrintSteps(*R.TangentOnFailure);
    }
    OS << "    } else ";
  }
  if (!R.Tuned.empty())
    OS << formatv(
        "if (IsTuned) {{\n      {0}::{1}(Ctx, {2});\n    } else ", R.Tuned, Mode,
        join(map_range(R.TunedOperands, [&](const ExprRef &E) { return view(*E); }), ", "));
  OS << "{\n";
  PrintSteps(R.Tangent);
  OS << "    }\n";

  for (const Argument &A : Sig.Arguments)
    if (A.Kind == Role::Scalar && (A.Writes || IsReverse))
      OS << formatv("    {0}.{1}();\n", A.Name, A.Writes ? "storeShadow" : "addToShadow");
  OS << "  }\n";
}

void RulePrinter::print() {
  OS << formatv("/// {0}\ntemplate <class T, bool IsTuned = true> struct {1} {{\n",
                Sig.Def->getValueAsString("summary"), Sig.Def->getName());
  printMembers();
  printLegality();
  printKeep();
  printMode(/*IsReverse=*/false);
  printMode(/*IsReverse=*/true);
  OS << "};\n\n";
}

void ligase::tblgen::printRules(const RecordKeeper &Records, raw_ostream &OS) {
  const std::vector<Rule> Rules = Rule::readAll(Records);
  std::set<StringRef> Headers;
  for (const Rule &R : Rules)
    if (!R.Tuned.empty() && Headers.insert(R.Tuned).second)
      OS << "#include \"tuned/" << R.Tuned << ".h\"\n";
  OS << "\nnamespace ligase::rt::rules {\n\n";
  for (const Rule &R : Rules)
    RulePrinter(R, OS).print();
  OS << "} // namespace ligase::rt::rules\n";
}

void ligase::tblgen::printEntries(const RecordKeeper &Records, raw_ostream &OS) {
  for (const Rule &R : Rule::readAll(Records))
    for (const Signature::Precision &P : R.Sig.Precisions)
      OS << formatv("LIGASE_ROUTINE({0}, {1}, {2})\n", P.Name, R.Sig.Def->getName(), P.Type);
}

/// Functions are left out: ABIs disagree on how they return.
void ligase::tblgen::printLibrary(const RecordKeeper &Records, raw_ostream &OS) {
  for (const Rule &R : Rule::readAll(Records)) {
    if (R.Sig.Arguments.back().IsResult || R.Sig.Def->getValueAsBit("isLapack"))
      continue;
    for (const Signature::Precision &P : R.Sig.Precisions) {
      SmallVector<std::string> Parameters;
      for (const Argument &A : R.Sig.Arguments) {
        if (A.isOperand())
          Parameters.push_back(formatv(A.isReal() ? "{0}RealOf<{1}> *" : "{0}{1} *",
                                       A.Writes ? "" : "const ", P.Type));
        if (A.Kind != Role::Scalar)
          Parameters.push_back("Index");
      }
      OS << formatv("void {0}({1}) __asm__(\"__ligase_library_{2}\");\n", R.Sig.Def->getName(),
                    join(Parameters, ", "), P.Name);
    }
  }
}
