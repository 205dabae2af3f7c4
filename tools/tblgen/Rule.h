// All that one record says about a routine, checked and lowered.
#ifndef LIGASE_TBLGEN_RULE_H
#define LIGASE_TBLGEN_RULE_H

#include "Steps.h"

namespace ligase::tblgen {

struct Rule {
  explicit Rule(const Record &Def);

  static std::vector<Rule> readAll(const RecordKeeper &Records);

  Signature Sig;
  Program Tangent;
  std::optional<Program> TangentOnFailure;
  /// The runtime's class that replaces `Tangent`, if any, and its operands.
  StringRef Tuned;
  std::vector<ExprRef> TunedOperands;
  /// An operand without whose entries the routine does nothing.
  std::optional<unsigned> SkippedIfEmpty;
  /// For each argument, the operands whose activity makes a rule read its value
  /// on entry, and on exit.
  std::vector<ArgumentSet> NeedsBefore, NeedsAfter;

private:
  void need(const ExprRef &E, ArgumentSet Guard);
  void need(const Program &Steps);
};

// The backends.
void printRules(const RecordKeeper &Records, raw_ostream &OS);
void printEntries(const RecordKeeper &Records, raw_ostream &OS);
void printLibrary(const RecordKeeper &Records, raw_ostream &OS);
void printRoutineTable(const RecordKeeper &Records, raw_ostream &OS);
void printSignatures(const RecordKeeper &Records, raw_ostream &OS);
void printFunctionTable(const RecordKeeper &Records, raw_ostream &OS);

} // namespace ligase::tblgen

#endif
