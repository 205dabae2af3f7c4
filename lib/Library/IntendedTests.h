// The functions of supported libraries whose tests for equality need no note.
#ifndef LIGASE_LIBRARY_INTENDEDTESTS_H
#define LIGASE_LIBRARY_INTENDEDTESTS_H

#include "Support/LLVM.h"

namespace ligase {

/// On a function that has been changed so that its tests lose nothing.
constexpr StringLiteral IntendedTestsAttribute = "ligase-intended-tests";

/// Whether its tests are known to lose no derivative.
bool hasIntendedTests(const Function &F);
/// Whether the two sides of its tests are known to give the same, although no proof would find
/// that.
bool hasKnownShortcuts(const Function &F);

} // namespace ligase

#endif
