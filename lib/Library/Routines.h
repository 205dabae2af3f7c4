// The BLAS and LAPACK routines that have records, as the generator lists them.
#ifndef LIGASE_LIBRARY_ROUTINES_H
#define LIGASE_LIBRARY_ROUTINES_H

#include "Support/LLVM.h"

namespace ligase {

struct FlagValue {
  char Letter;
  int CblasCode;
};

struct Parameter {
  enum class Role : uint8_t { Flag, Size, Info, Scalar, Array };

  StringLiteral Name;
  Role Kind;
  ArrayRef<FlagValue> Values;
  bool Reads, Writes, IsResult, IsReal;
  /// The parameters, as bits, whose activity makes the rule read this one's value
  /// on entry, and on exit.
  uint32_t NeedsBefore, NeedsAfter;

  bool isOperand() const { return Kind == Role::Scalar || Kind == Role::Array; }
};

/// One record in one precision.
struct Routine {
  StringLiteral Name;
  char Precision;
  bool IsLapack, HasMatrix;
  ArrayRef<Parameter> Parameters;

  static const Routine *find(StringRef Name);

  bool isComplex(const Parameter &P) const {
    return !P.IsReal && (Precision == 'c' || Precision == 'z');
  }

  /// `float` or `double`.
  Type *realType(LLVMContext &Ctx) const;
  /// One real, or a pair.
  Type *scalarType(const Parameter &P, LLVMContext &Ctx) const;
};

} // namespace ligase

#endif
