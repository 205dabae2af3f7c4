// How libraries spell a routine's symbol.
#ifndef LIGASE_LIBRARY_SYMBOLS_H
#define LIGASE_LIBRARY_SYMBOLS_H

#include "Library/Routines.h"

namespace ligase {

/// How a routine's parameters are passed.
enum class Interface : uint8_t {
  Fortran,
  Cblas,
  Lapacke,     ///< Finds its own work space.
  LapackeWork, ///< Is given it.
};

/// A set of symbols that one library provides.
struct Family {
  bool IsFortran = true;
  std::string Prefix, Suffix;
  bool IsUpperCase = false;
  /// The program links only a wrapper around the library, so its symbols must be looked up.
  bool IsBehindWrapper = false;
  /// The width of the library's integers, or 0 if only the running library can tell.
  unsigned IntegerBits = 0;
  /// Its symbols are names that any program might use, such as `ddot`. So the program checks that a
  /// library defines the one that it calls, and looks up those that the rules call.
  bool IsUnproven = false;

  /// A name that differs between families whose routines are called differently.
  std::string tag() const;
  Interface interfaceOf(const Routine &R) const;
  std::string symbol(const Routine &R) const;
};

/// One way to read a symbol.
struct Reading {
  /// The routine's own name, in lower case.
  std::string Name;
  Interface Passing;
  /// CBLAS returns complex values through a last argument.
  bool IsSubroutine;
  /// Where rules find the routines that they call.
  Family Library;

  static SmallVector<Reading, 0> of(StringRef Symbol);
};

/// If `Symbol` looks like BLAS or LAPACK but is given no rule: why not, and what to do.
std::optional<std::string> explainMissingRule(StringRef Symbol);

} // namespace ligase

#endif
