// All that one record says about a routine, checked and lowered.
#ifndef LIGASE_TBLGEN_RULE_H
#define LIGASE_TBLGEN_RULE_H

#include "Steps.h"

namespace ligase::tblgen {

/// When a rule reads one value of an operand.
struct Need {
  /// Conditions on flags and sizes, and whether each holds.
  using Path = SmallVector<std::pair<ExprRef, bool>, 2>;

  /// One of these operands is active,
  ArgumentSet Guard = 0;
  /// and the rule takes one of these paths.
  std::vector<Path> Paths;

  bool isOnEveryPath() const {
    return any_of(Paths, [](const Path &P) { return P.empty(); });
  }
};

/// What a routine does with factors that can be fused.
struct FactorUse {
  /// The operand that holds them, and the one that holds the tau of their reflectors.
  unsigned Matrix;
  std::optional<unsigned> Taus;
  bool IsMade;
  /// Whether the factors are the adjoint of that matrix.
  bool IsTurned;
  /// The condition on which the routine makes them, or the number of columns that it solves for.
  ExprRef Detail;
};

struct Rule {
  explicit Rule(const Record &Def);

  /// In the order in which they are written. With `--family`, those of that file alone.
  static std::vector<Rule> readAll(const RecordKeeper &Records);

  Signature Sig;
  Program Tangent;
  std::optional<Program> Tuned, TangentOnFailure, Fused;
  std::optional<FactorUse> Factors;
  /// The condition on which the routine does nothing, if any.
  ExprRef ReturnsEarly;
  /// For each argument, when its value on entry is read, and that on exit.
  std::vector<Need> NeedsBefore, NeedsAfter;
  /// For each argument, the inputs on whose tangents its own depends on exit.
  std::vector<ArgumentSet> Sources;
  /// The outputs of which the rule asks whether they are wanted.
  ArgumentSet Optional = 0;
  /// Those that may hold eigenvectors, and when some of these may lack a derivative.
  ArgumentSet Vectors = 0;
  ExprRef HasCloseValues;
  /// Those that hold the members of a Schur form, and its clusters.
  SmallVector<unsigned, 2> Forms;
  ExprRef Clusters;
  /// The inputs by which it solves.
  ArgumentSet Divisors = 0;
  /// Where the routine has failed or only estimates, the rule's NaNs are made functions of these
  /// outputs' values, so that second derivatives are NaN too.
  ArgumentSet Anchors = 0;

private:
  void readFusion(const Record &Def);
  void readVectors(const Record &Def);
  void need(const ExprRef &E, ArgumentSet Guard, const Need::Path &Taken);
  void need(const Program &Steps, const Need::Path &Taken);
  Need::Path extended(Need::Path Taken, const ExprRef &Condition, bool Holds) const;
  void findSources(const Program &Steps, DenseMap<int64_t, ArgumentSet> &OfTemporary);
};

// The backends.
void printRules(const RecordKeeper &Records, raw_ostream &OS);
void printLibrary(const RecordKeeper &Records, raw_ostream &OS);
void printRoutineTable(const RecordKeeper &Records, raw_ostream &OS);
void printSignatures(const RecordKeeper &Records, raw_ostream &OS);
void printManual(const RecordKeeper &Records, raw_ostream &OS);
void printFunctionTable(const RecordKeeper &Records, raw_ostream &OS);

/// The records of a class, in the order in which they are written.
std::vector<const Record *> inSourceOrder(const RecordKeeper &Records, StringRef Class);

} // namespace ligase::tblgen

#endif
