// Which functions of C++ libraries compute what a record of rules/Special.td describes.
//
// Their bodies give the right values, but take shortcuts at whole numbers, medians and zeros, and
// end their iterations when the value alone has converged. So they serve only for the value.
#ifndef LIGASE_LIBRARY_BINDINGS_H
#define LIGASE_LIBRARY_BINDINGS_H

#include "Library/MathFunctions.h"

#include <optional>

namespace ligase {

/// On the body of a bound function that changes nothing of the program's but `errno`.
constexpr StringLiteral SelfContainedAttribute = "ligase-self-contained";

/// Whether a bound function in `M` may call a function of the program's to handle an error.
bool hasErrorHandlers(const Module &M);

struct Binding {
  /// Where a function finds one of the record's parameters.
  struct Source {
    unsigned Argument;
    Type *Number;
    bool IsUnsigned = false;
    /// The argument is an address. Each of these offsets leads to another, and the last to the
    /// number.
    SmallVector<uint64_t, 2> Path = {};
  };

  /// Nothing unless `F` has a body, a name that is listed, and numbers of the built-in types.
  static std::optional<Binding> of(const Function &F);

  /// Null if the function is constant between its jumps.
  const MathFunction *Record;
  SmallVector<Source, 4> Parameters;
  /// The record of a second result, which is stored at `Output` unless that is null.
  const MathFunction *OutputRecord = nullptr;
  Source Output = {};
  /// It stores that result, or a sign.
  bool Writes = false;
  /// A constant that the record takes ahead of `Parameters`.
  std::optional<int> Order = std::nullopt;
};

} // namespace ligase

#endif
