#include "Library/IntendedTests.h"
#include "Support/Names.h"

using namespace ligase;

static constexpr StringLiteral IntendedTests[] = {
    // These classify a number, and compute nothing from it.
    "_ZSt10fpclassify?",
};

bool ligase::hasIntendedTests(const Function &F) {
  return any_of(IntendedTests, [&](StringRef Names) { return matchesAny(Names, F.getName()); });
}
