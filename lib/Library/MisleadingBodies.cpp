#include "Library/MisleadingBodies.h"
#include "Support/Names.h"

using namespace ligase;

/// Eigen's function is far too large to have been inlined.
StringRef ligase::whyBodyMisleads(const Function &F) {
  return matchesAny("_ZN5Eigen6BDCSVD*15computeSingVals*", F.getName())
             ? "finds roots by bisection, whose steps do not have the derivative of the root "
               "(JacobiSVD needs none)"
             : "";
}
