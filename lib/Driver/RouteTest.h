// Settles before a request runs that its routes are apart, where the arguments alone tell.
//
// To note each range and compare them all would take a small function longer than its derivative.
// The test may fail for ranges that are never touched. The sweep then notes those that are.
#ifndef LIGASE_DRIVER_ROUTETEST_H
#define LIGASE_DRIVER_ROUTETEST_H

#include "Analysis/RequestInfo.h"

namespace ligase {

/// A function of the root's parameters that returns whether no note is needed, or null.
Function *buildRouteTest(const RequestInfo &Info, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif
