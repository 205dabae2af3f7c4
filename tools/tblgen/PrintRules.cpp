// Prints each rule as a C++ class template over the runtime's views.
#include "Legality.h"
#include "PuttingOff.h"
#include "Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ligase::tblgen;

namespace {

class RulePrinter {
public:
  RulePrinter(const Rule &R, raw_ostream &OS) : R(R), Sig(R.Sig), Spell(R.Sig), OS(OS) {}

  void print();

private:
  std::string guard(ArgumentSet Operands) const;
  std::string call(const Step &S) const;
  std::string onPaths(const Need &When) const;
  std::string fusionHandle() const;
  std::string addTerms(bool IsReverse) const;
  std::string arrayClass(const Argument &A) const;

  void printMembers();
  void printKeep();
  void printSpan();
  void printFuse();
  void printOpeningOfLook(StringRef Name);
  void printSurvey();
  void printWatch();
  void printJitter();
  void printMode(bool IsReverse);
  void printOpening(bool IsReverse);
  void printCases(bool IsReverse);
  void printTies(bool IsReverse);
  void printClosing(bool IsReverse);
  void printProgram(const Program &Steps, const std::string &Indent);

  const Rule &R;
  const Signature &Sig;
  Spelling Spell;
  raw_ostream &OS;
  const bool PutsOff = putsOffSteps(R);
  /// That of the last step which was printed in this mode.
  unsigned StepNumber = 0;
  /// The factors' shadow is a stand-in.
  bool IsFusedSolve = false;
};

} // namespace

/// Empty for a step that always runs: while a rule runs, every output has a shadow.
std::string RulePrinter::guard(ArgumentSet Operands) const {
  SmallVector<std::string> Tests;
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (Operands >> I & 1)
      Tests.push_back((A.Name + ".isActive()").str());
  return Operands & Sig.outputs() ? "" : join(Tests, " || ");
}

std::string RulePrinter::call(const Step &S) const {
  static constexpr const char *Primitives[] = {"clear", "scale",      "multiply",    "solve",
                                               "add",   "addProduct", "addMultiple", "addInner"};
  if (S.Kind == Step::Op::Run)
    return Spell.term(*S.Call) + ";";
  StringRef Object;
  SmallVector<std::string> Operands;
  const std::optional<unsigned> Summed = operandSummedInto(S, Sig);
  if (PutsOff && Summed && Sig[*Summed].isMatrix() && !IsFusedSolve)
    Object = "Sums.", Operands.push_back(std::to_string(*Summed));
  else if (PutsOff && canJoinLanes(S) && !(Summed && IsFusedSolve))
    Object = "Turn.", Operands.push_back(std::to_string(StepNumber));
  if (S.Matrix)
    Operands.push_back("Ctx");
  Operands.push_back(Spell.view(*S.Target));
  if (S.Factor)
    Operands.push_back(Spell.scalar(*S.Factor));
  // A product beside a scalar tangent is handed over as its factors, and may never be formed.
  if (S.Kind >= Step::Op::AddMultiple && S.Matrix->Kind == Expr::Op::Product)
    for (const ExprRef &Factor : S.Matrix->Operands)
      Operands.push_back(Spell.view(*Factor));
  else if (S.Matrix)
    Operands.push_back(Spell.view(*S.Matrix));
  if (S.Source)
    Operands.push_back(Spell.view(*S.Source));
  return formatv("{0}{1}({2});", Object, Primitives[unsigned(S.Kind)], join(Operands, ", "));
}

void RulePrinter::printProgram(const Program &Steps, const std::string &Indent) {
  for (const ExprRef &V : Steps.Values)
    OS << formatv("{0}auto Value{1} = once<T>([&] {{ return {2}; });\n", Indent, V->Index,
                  Spell.view(*V->Operands[0]));
  for (const ExprRef &T : Steps.Temporaries) {
    const std::string Guard = guard(T->Tangents);
    OS << formatv("{0}const View<T> {1} = {2}Room.zeros<T>({3}, {4});\n", Indent, Spell.view(*T),
                  Guard.empty() ? "" : "!(" + Guard + ") ? View<T>() : ", Spell.extent(*T, true),
                  Spell.extent(*T, false));
  }
  for (const Step &S : Steps.Steps) {
    if (S.Kind != Step::Op::Branch) {
      const std::string Guard = guard(S.Guard);
      OS << Indent;
      if (PutsOff)
        OS << formatv("if (Turn.has({0})) ", ++StepNumber);
      OS << (Guard.empty() ? "" : "if (" + Guard + ") ") << call(S) << "\n";
      continue;
    }
    OS << formatv("{0}if ({1}) {{\n", Indent, Spell.term(*S.Call));
    printProgram(S.Branches[0], Indent + "  ");
    if (!S.Branches[1].Steps.empty()) {
      OS << Indent << "} else {\n";
      printProgram(S.Branches[1], Indent + "  ");
    }
    OS << Indent << "}\n";
  }
}

std::string RulePrinter::arrayClass(const Argument &A) const {
  return formatv(Sig.Def->getValueAsBit("isOutlined") ? "Outlined<{0}<T, {1}>>" : "{0}<T, {1}>",
                 A.stagedBy().empty() ? "ArrayOperand" : A.stagedBy(), A.entryType("Number"));
}

/// Integers come first and then pivots, since the operands' shapes are made of them.
void RulePrinter::printMembers() {
  OS << "  Argument *Given;\n  Layout Lines;\n";
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (A.isFlag() && A.Def->getValueAsBit("isOpen"))
      OS << formatv("  Index {0} = letterOrLast(Given[{1}].Integer, \"{2}\");\n", A.Name, I,
                    A.Def->getValueAsString("letters"));
    else if (!A.hasShape() && A.Role != "Work")
      OS << formatv("  Index {0} = Given[{1}].Integer;\n", A.Name, I);
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (A.Role == "Pivots")
      OS << formatv("  PivotOperand {0}{{Given[{1}], {2}};\n", A.Name, I, Spell.term(*A.OnEntry));
  for (const auto [I, A] : enumerate(Sig.Arguments)) {
    if (A.Role == "Scalar")
      OS << formatv("  ScalarOperand<T, {0}> {1}{{Given[{2}]};\n", A.entryType("Number"), A.Name,
                    I);
    if (A.Role == "Array")
      OS << formatv("  {0} {1}{{Given[{2}], Lines, {5}{3}, {5}{4}};\n", arrayClass(A), A.Name, I,
                    Spell.term(*A.OnEntry), Spell.term(*A.OnExit),
                    A.isPresent("inComplex") ? "" : "IsComplex<T> ? shapes::vector(0) : ");
  }
  OS << formatv("\n  LIGASE_INLINE {0}(Argument *Given, Layout Lines)"
                " : Given(Given), Lines(Lines) {{}\n",
                Sig.Def->getName());
}

std::string RulePrinter::onPaths(const Need &When) const {
  if (When.isOnEveryPath() || When.Paths.empty())
    return When.Paths.empty() ? "false" : "true";
  SmallVector<std::string> Paths;
  for (const Need::Path &Taken : When.Paths) {
    SmallVector<std::string> Tests;
    for (const auto &[Condition, Holds] : Taken)
      Tests.push_back((Holds ? "" : "!") + Spell.term(*Condition));
    Paths.push_back("(" + join(Tests, " && ") + ")");
  }
  return join(Paths, " || ");
}

void RulePrinter::printKeep() {
  OS << "\n  LIGASE_INLINE void keep([[maybe_unused]] Context &Ctx, [[maybe_unused]] Index Which,\n"
        "                          [[maybe_unused]] bool IsAfter, [[maybe_unused]] bool MayRepeat) "
        "{\n";
  const std::string Ran = Sig.info() ? " && " + Sig.info()->Name.str() + " >= 0" : "";
  for (const auto [I, A] : enumerate(Sig.Arguments)) {
    if (A.Role == "Scalar" || !(R.NeedsBefore[I].Guard || R.NeedsAfter[I].Guard))
      continue;
    const std::string Weighs =
        A.Weight ? (" && !" + Sig[*A.Weight].Name + ".cancelsTerms()").str() : "";
    const std::string Failed = R.Anchors >> I & 1 ? (Sig.info()->Name + " > 0 || ").str() : "";
    OS << formatv("    if (Which == {0} && applies(){1}{2} && (IsAfter ? {3}{4} : {5}))\n"
                  "      {6}.keep(Ctx, IsAfter, MayRepeat);\n",
                  I, Ran, Weighs, Failed, onPaths(R.NeedsAfter[I]), onPaths(R.NeedsBefore[I]),
                  A.Name);
  }
  OS << "  }\n";
}

/// A query of the work space accesses no other array.
void RulePrinter::printSpan() {
  OS << "\n  LIGASE_INLINE Range span([[maybe_unused]] Index Which) const {\n";
  for (const Argument &A : Sig.Arguments)
    if (A.Role == "WorkSize")
      OS << formatv("    if ({0} == -1) return {{};\n", A.Name);
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (A.Role == "Array" || A.Role == "Pivots")
      OS << formatv("    if (Which == {0}) return {1}.span();\n", I, A.Name);
  OS << "    return {};\n  }\n";
}

/// It is 0 for a call that is not fused.
std::string RulePrinter::fusionHandle() const {
  return formatv("Given[{0}].Integer", R.Factors->Matrix);
}

void RulePrinter::printFuse() {
  const FactorUse &Use = *R.Factors;
  const auto Exchanges = find_if(Sig.Arguments, [](const auto &A) { return A.Role == "Pivots"; });
  const std::string Known =
      formatv("FactorShadows<T>{{{0}.shadow(){1}, {2}, {3}}", Sig[Use.Matrix].Name,
              Use.IsTurned ? ".adjoint()" : "",
              Use.Taus ? Sig[*Use.Taus].Name.str() + ".shadow()" : "View<T>()",
              Exchanges == Sig.Arguments.end()
                  ? "Pivots()"
                  : Exchanges->Name.str() + (Use.IsMade ? ".after()" : ".before()"));
  OS << "\n  LIGASE_INLINE void fuse(Context &Ctx, Index Group) {\n";
  OS << formatv(Use.IsMade ? "    {0} = announceFactors(Ctx, Group,\n"
                             "        applies() && {1} == 0 && {3} ? {2} : FactorShadows<T>());\n"
                           : "    if (applies() && {1} == 0)\n"
                             "      {0} = joinFactors(Ctx, Group, {2}, {3});\n",
                fusionHandle(), Sig.info()->Name, Known, Spell.term(*Use.Detail));
  OS << "  }\n";
  OS << "\n  LIGASE_INLINE void match(KnownFactors *Known) {\n";
  OS << formatv(Use.IsMade
                    ? "    {0} = keepFactors(Known,\n"
                      "        applies() && {1} == 0 && {3} ? {2} : FactorShadows<T>());\n  }\n"
                    : "    {0} = applies() && {1} == 0 ? findFactors(Known, {2}) : 0;\n  }\n",
                fusionHandle(), Sig.info()->Name, Known, Spell.term(*Use.Detail));
  OS << "\n  LIGASE_INLINE void disturb(Context &Ctx, Index Group) {\n";
  for (const Argument &A : Sig.Arguments)
    if (A.isOutput())
      OS << formatv("    disturbFactors(Ctx, Group, spanOf({0}.shadowAfter()));\n", A.Name);
  OS << "  }\n";
}

/// Begins a method that looks at the outputs' values just after the call.
void RulePrinter::printOpeningOfLook(StringRef Name) {
  OS << formatv("\n  LIGASE_INLINE void {0}(Context &Ctx) {{\n", Name);
  for (const unsigned I : R.Forms)
    OS << formatv("    Given[{0}].Integer = 0;\n", I);
  OS << "    if (!wasCarriedOut()) return;\n    Scratch Room(Ctx);\n";
  for (const Argument &A : Sig.Arguments)
    if (A.isOutput() && isStaged(Sig, A))
      OS << formatv("    {0}.stage(Room, false);\n", A.Name);
}

/// Leaves the number of each member in its argument.
void RulePrinter::printWatch() {
  printOpeningOfLook("watch");
  OS << formatv("    const View<T> Codes = {0};\n", Spell.view(*R.Clusters));
  for (const auto [K, I] : enumerate(R.Forms))
    OS << formatv("    Given[{0}].Integer = watchClusters(Ctx, Codes, {1}, {2}.afterInPlace());\n",
                  I, K, Sig[I].Name);
  OS << "  }\n";
}

void RulePrinter::printSurvey() {
  printOpeningOfLook("survey");
  OS << formatv("    if ({0}) __ligase_start_jitter(&Ctx, sizeof(RealOf<T>));\n  }\n",
                Spell.term(*R.HasCloseValues));
}

/// An array that `keep` does not copy is not needed.
void RulePrinter::printJitter() {
  OS << "\n  LIGASE_INLINE void jitter(Context &Ctx, Index Which) {\n"
        "    const void *Original = Given[Which].Before.Data;\n"
        "    if (__ligase_trace_of_jitter(&Ctx, false) != 0) keep(Ctx, Which, false, false);\n"
        "    if (Given[Which].Before.Data == Original) return;\n";
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (A.Role == "Array" && R.NeedsBefore[I].Guard)
      OS << formatv("    if (Which == {0}) {1}.jitter(Ctx);\n", I, A.Name);
  OS << "  }\n";
}

static bool mayBeSetApart(const Signature &Sig, const Argument &A) {
  return Sig.mayOverlap() && A.Role == "Array" && !A.Writes;
}

/// A factorisation's adjoint ends with the terms of the solves that were fused with it, unless its
/// record says how to take them.
std::string RulePrinter::addTerms(bool IsReverse) const {
  if (!IsReverse || !R.Factors || R.Fused)
    return "";
  return formatv("addTerms(Ctx, {0}, {1}.shadow())", fusionHandle(), Sig[R.Factors->Matrix].Name);
}

/// Readies the operands' shadows, unless there is nothing to do.
void RulePrinter::printOpening(bool IsReverse) {
  OS << "    if (!wasCarriedOut()) return;\n";
  OS << formatv("    Scratch Room(Ctx);\n    [[maybe_unused]] const Direction<{0}> Do{{Ctx};\n",
                IsReverse);
  SmallVector<std::string> Unused;
  for (const Argument &A : Sig.Arguments) {
    // A shadow that is lent would not outlast a turn.
    if (A.Role == "Array" && A.Writes && !has_single_bit(Sig.outputs()))
      OS << formatv(PutsOff ? "    if (!{0}.isActive()) Turn = {{};\n    {0}.lendShadow(Room);\n"
                            : "    {0}.lendShadow(Room);\n",
                    A.Name);
    if (isStaged(Sig, A))
      OS << formatv("    {0}.stage(Room, {1});\n", A.Name, A.Writes || !IsReverse);
    if (A.Weight && !A.Writes)
      OS << formatv("    if ({0}.passesThroughZero()) {1}.standInIfNull(Room);\n",
                    Sig[*A.Weight].Name, A.Name);
    // Later outputs tend to be smaller, and to be the ones that are used.
    if (A.isOutput())
      Unused.insert(Unused.begin(), (A.Name + ".isUnused()").str());
  }
  if (R.Fused && R.Factors->IsMade)
    Unused.insert(Unused.begin(), "!" + fusionHandle());
  if (PutsOff)
    Unused.insert(Unused.begin(), "Turn.isFirst()");
  // A call whose outputs go unused must not spread its NaNs.
  if (IsReverse && !Unused.empty())
    OS << formatv("    if ({0}) return {1};\n", join(Unused, " && "), addTerms(IsReverse));
  for (const Argument &In : Sig.Arguments)
    for (const Argument &Out : Sig.Arguments)
      if (mayBeSetApart(Sig, In) && Out.Role == "Array" && Out.Writes)
        OS << formatv("    {0}.setApartFrom(Room, {1}.shadowAfter(), {2});\n", In.Name, Out.Name,
                      !IsReverse);
}

void RulePrinter::printCases(bool IsReverse) {
  const auto PrintCase = [&](const Twine &Head, const Program &Steps, StringRef End) {
    OS << Head << "\n";
    printProgram(IsReverse ? Steps.transposed() : Steps, "      ");
    OS << "    }" << End;
  };
  OS << "    ";
  if (IsReverse && R.Fused && R.Factors->IsMade)
    PrintCase("if (" + fusionHandle() + ") {", *R.Fused, " else ");
  else if (IsFusedSolve = R.Fused && (IsReverse || !R.Factors->Taus); IsFusedSolve)
    PrintCase(formatv("if ({1}) {{\n      const FusedOperand<T, {2}> {0}{{this->{0}, {1}};",
                      Sig[R.Factors->Matrix].Name, fusionHandle(), IsReverse),
              *R.Fused, " else ");
  IsFusedSolve = false;
  if (R.TangentOnFailure)
    PrintCase("if (" + Sig.info()->Name + " != 0) {", *R.TangentOnFailure, " else ");
  if (R.Tuned)
    PrintCase("if constexpr (IsTuned) {", *R.Tuned, " else ");
  PrintCase("{", R.Tangent, "\n");
}

void RulePrinter::printTies(bool IsReverse) {
  SmallVector<std::string> Values;
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (R.Anchors >> I & 1)
      Values.push_back(("firstEntry(" + A.Name + ".after())").str());
  OS << formatv("    if ({0}) {{\n      const T Anchor = {1};\n",
                Sig.Def->getValueAsBit("isEstimate") ? "true" : Sig.info()->Name.str() + " > 0",
                join(Values, " + "));
  for (const Argument &A : Sig.Arguments)
    if (A.isOutput() || (A.isOperand() && IsReverse))
      OS << formatv("      if ({0}.isActive()) tieNotANumbers({0}.shadowAfter(), Anchor);\n",
                    A.Name);
  OS << "    }\n";
}

void RulePrinter::printClosing(bool IsReverse) {
  const StringRef InLastTurn = PutsOff ? "    if (!Turn.isOver())\n" : "";
  if (R.Anchors) {
    OS << InLastTurn;
    printTies(IsReverse);
  }
  if (const std::string Terms = addTerms(IsReverse); !Terms.empty())
    OS << InLastTurn << "    " << Terms << ";\n";
  for (const Argument &A : Sig.Arguments)
    if (IsReverse && mayBeSetApart(Sig, A))
      OS << formatv("    {0}.rejoin();\n", A.Name);
  for (const Argument &A : Sig.Arguments)
    if (isStaged(Sig, A) && (A.Writes || IsReverse))
      OS << formatv("    {0}.{1}();\n", A.Name, A.Writes ? "storeShadow" : "addToShadow");
}

void RulePrinter::printMode(bool IsReverse) {
  StepNumber = 0;
  OS << formatv("\n  LIGASE_INLINE void {0}(Context &Ctx{1}{2}) {{\n",
                IsReverse ? "adjoint" : "tangent", PutsOff ? ", LaneTurn Turn = {}" : "",
                PutsOff && IsReverse ? ", [[maybe_unused]] Patience Sums = {}" : "");
  printOpening(IsReverse);
  printCases(IsReverse);
  printClosing(IsReverse);
  OS << "  }\n";
}

void RulePrinter::print() {
  OS << formatv("/// {0}\ntemplate <class Number, bool IsTuned = true> struct {1} {{\n"
                "  using T = {2};\n",
                Sig.Def->getValueAsString("summary"), Sig.Def->getName(),
                Sig.Def->getValueAsBit("isExtended") ? "double" : "Number");
  printMembers();
  printLegality(R, OS);
  printKeep();
  printSpan();
  if (R.Factors)
    printFuse();
  if (R.Vectors)
    printSurvey();
  if (R.Clusters)
    printWatch();
  if (!Sig.Def->getValueAsBit("isLapack"))
    printJitter();
  printMode(/*IsReverse=*/false);
  printMode(/*IsReverse=*/true);
  OS << "};\n\n";
}

/// A file that has not included runtime/rules/Entries.h gets the templates alone.
static void printEntries(ArrayRef<Rule> Rules, raw_ostream &OS) {
  OS << "#ifdef LIGASE_ENTRIES\nnamespace ligase::rt {\n";
  for (const Rule &R : Rules)
    for (const Signature::Precision &P : R.Sig.Precisions) {
      const std::string Operands = formatv("{0}, {1}, {2}", P.Name, R.Sig.Def->getName(), P.Type);
      OS << formatv("LIGASE_ENTRIES({0}, LIGASE_{1}_ENTRY)\n", Operands,
                    R.Sig.Def->getValueAsBit("isOutlined") ? "OUTLINED" : "INLINE");
      if (putsOffSteps(R))
        OS << formatv("LIGASE_PUTTING_OFF_ENTRIES({0})\n", Operands);
      if (R.Factors)
        OS << formatv("LIGASE_FUSION_ENTRIES({0})\n", Operands);
      if (R.Clusters)
        OS << formatv("LIGASE_WATCH_ENTRY({0})\n", Operands);
      if (R.Vectors)
        OS << formatv("LIGASE_SURVEY_ENTRY({0})\n", Operands);
      if (!R.Sig.Def->getValueAsBit("isLapack"))
        OS << formatv("LIGASE_JITTER_ENTRY({0})\n", Operands);
    }
  OS << "} // namespace ligase::rt\n#endif\n";
}

void ligase::tblgen::printRules(const RecordKeeper &Records, raw_ostream &OS) {
  const std::vector<Rule> Rules = Rule::readAll(Records);
  OS << "namespace ligase::rt::rules {\n\n";
  for (const Rule &R : Rules)
    RulePrinter(R, OS).print();
  OS << "} // namespace ligase::rt::rules\n\n";
  printEntries(Rules, OS);
}

/// Functions are left out: ABIs disagree on how they return.
void ligase::tblgen::printLibrary(const RecordKeeper &Records, raw_ostream &OS) {
  OS << "#pragma once\nnamespace ligase::rt::library {\n";
  for (const Rule &R : Rule::readAll(Records)) {
    if (R.Sig.Arguments.back().IsResult)
      continue;
    for (const Signature::Precision &P : R.Sig.Precisions) {
      SmallVector<std::string> Parameters;
      for (const Argument &A : R.Sig.Arguments) {
        if (A.isOperand() && !A.SharesAddress)
          Parameters.push_back((A.Writes ? "" : "const ") + A.entryType(P.Type) + " *");
        else if (A.Role == "Work" || A.Role == "Pivots" || A.Role == "Callback")
          Parameters.push_back(A.Role == "Work" || A.Writes ? "void *" : "const void *");
        else if (!A.isOperand())
          Parameters.push_back(A.Role == "Info" || A.Role == "Count" ? "Index *" : "Index");
        if (A.hasStride())
          Parameters.push_back("Index");
      }
      if (R.Sig.hasLayout())
        Parameters.push_back("Layout = Layout::ColumnMajor");
      OS << formatv("void {0}({1}) __asm__(\"__ligase_library_{2}\");\n", R.Sig.Def->getName(),
                    join(Parameters, ", "), P.Name);
    }
  }
  OS << "} // namespace ligase::rt::library\n";
}
