// The BLAS and LAPACK routines that have records, as the generator lists them.
#ifndef LIGASE_LIBRARY_ROUTINES_H
#define LIGASE_LIBRARY_ROUTINES_H

#include "Support/LLVM.h"

namespace ligase {

struct FlagValue {
  char Letter;
  int CblasCode;
};

/// An argument of a record. rules/Formula.td explains each field.
struct Parameter {
  enum class Role : uint8_t {
    Flag,
    Size,
    Integer,
    WorkSize,
    Count,
    Position,
    Info,
    Work,
    Callback,
    Pivots,
    Scalar,
    Array,
  };
  enum class Entry : uint8_t { Number, Real, Double, Integer };

  StringLiteral Name;
  Role Kind;
  Entry Holds;
  ArrayRef<FlagValue> Values;
  bool Reads, Writes, IsResult, HasStride, SharesAddress;
  bool InFortran, InManaged, InReal, InComplex;
  /// The rule has less to do if nothing reads this output.
  bool MayBeUnwanted;
  /// The routine solves by this triangle.
  bool IsDivisor;
  /// It may be overwritten by eigenvectors or singular vectors.
  bool HoldsVectors;
  /// The parameters, as bits, from which this one gets a derivative.
  uint32_t Sources;
  /// Those whose activity makes the rule read its value on entry, and on exit.
  uint32_t NeedsBefore, NeedsAfter;
  /// Its shape, for a remark.
  StringLiteral Shape;
  /// The routine changes nothing if all of its scalars have this value.
  std::optional<int> IdleAt;

  /// Whether it holds floats that have derivatives.
  bool isOperand() const { return Kind >= Role::Scalar; }
  bool isOutput() const { return isOperand() && Writes; }
  /// Whether it is an integer or a flag that the routine reads.
  bool isSetting() const { return Kind <= Role::WorkSize; }
  /// Whether it is an integer that the routine sets.
  bool isOutcome() const { return Kind == Role::Count || Kind == Role::Info; }
  /// Whether the routine stores anything there.
  bool isChanged() const { return Writes || isOutcome() || Kind == Role::Work; }
};

/// One record in one precision.
struct Routine {
  StringLiteral Name, Record;
  char Precision;
  bool IsLapack, MayOverlap, HasLayout, IsEstimate;
  /// Its rule can put off steps, to join them with those of other lanes or iterations.
  bool PutsOffSteps;
  /// The parameter that holds factors, if the routine makes or solves with ones that can be fused.
  std::optional<unsigned> Factors;
  /// The one that holds the tau of their reflectors.
  std::optional<unsigned> TausOfFactors;
  ArrayRef<Parameter> Parameters;

  static const Routine *find(StringRef Name);
  static ArrayRef<Routine> all();

  /// Whether a routine without a record only answers a question about the library.
  static bool isInquiry(StringRef Name);
  /// What rules/ suggests in the place of a routine without a record, if anything.
  static const Routine *nearestTo(StringRef Name);

  bool findsVectors() const {
    return any_of(Parameters, [](const Parameter &P) { return P.HoldsVectors; });
  }
  bool isComplex() const { return Precision == 'c' || Precision == 'z'; }
  bool isComplex(const Parameter &P) const {
    return P.Holds == Parameter::Entry::Number && isComplex();
  }

  /// `float` or `double`.
  Type *realType(const Parameter &P, LLVMContext &Ctx) const;
  /// One real, or a pair.
  Type *scalarType(const Parameter &P, LLVMContext &Ctx) const;
};

} // namespace ligase

#endif
