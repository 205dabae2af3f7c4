// The C library's conversions between numbers and text, and the formats of printf and scanf.
#ifndef LIGASE_LIBRARY_FORMATS_H
#define LIGASE_LIBRARY_FORMATS_H

#include "Support/LLVM.h"

namespace ligase {

/// One directive of a format, other than `%%`.
struct FormatConversion {
  enum class Dialect : uint8_t { Printing, Scanning };

  /// The flags, the width, the precision and the length.
  StringRef Modifiers;
  char Letter;
};

/// Nothing unless `Format` is a literal string.
std::optional<SmallVector<FormatConversion>> conversionsIn(const Value &Format,
                                                           FormatConversion::Dialect Dialect);

/// Whether a format of printf has a conversion by one of `Letters`. Nothing if it is no literal.
std::optional<bool> printsBy(const Value &Format, StringRef Letters);

/// The format of a call of printf or one of its relatives. Null for any other call.
const Value *printedFormatOf(const CallBase &Call);

/// Whether a call of a known function returns the integer that it reads from a string.
bool parsesInteger(const CallBase &Call);

} // namespace ligase

#endif
