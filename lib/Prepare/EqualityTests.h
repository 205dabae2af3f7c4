// The comparisons by which a program asks whether a float has one exact value.
//
// A comparison is the program's if an operand has passed a fence of Shield.h, which those of rules
// and of the runtime have not. The fence also remembers where the test was written, and whether it
// is closed. An open test is one that lib/Shortcuts has yet to settle, or to tell the user of.
#ifndef LIGASE_PREPARE_EQUALITYTESTS_H
#define LIGASE_PREPARE_EQUALITYTESTS_H

#include "Support/LLVM.h"

namespace ligase {

struct EqualityTest {
  /// Nothing unless `V` is an open test. One for an infinity or a NaN is no test of this kind.
  static std::optional<EqualityTest> decode(Value &V);

  /// Its line, or else the function that it was written in.
  std::string place() const;
  /// Whether it was written in a function that `hasKnownShortcuts`.
  bool isKnownShortcut() const;
  /// Emits the same comparison, closed.
  Value *createClosed(IRBuilderBase &B) const;
  /// Closes this one, and any that shares a fence with it.
  void close() const;

  FCmpInst *Compare;
  bool IsTrueIfEqual;
  /// The values that are equal where it holds. For a test of `fabs(x)` against 0 they are x and 0.
  Value *Left, *Right;
};

bool hasOpenTests(Function &F);

/// Marks the fences of the tests in `F`, before the optimiser can move them.
void markEqualityTests(Function &F);

} // namespace ligase

#endif
