// The functions of supported libraries whose tests for equality are known to lose no derivative.
#ifndef LIGASE_LIBRARY_INTENDEDTESTS_H
#define LIGASE_LIBRARY_INTENDEDTESTS_H

#include "Support/LLVM.h"

namespace ligase {

bool hasIntendedTests(const Function &F);

} // namespace ligase

#endif
