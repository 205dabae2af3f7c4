// Prints the prepared functions of a request, with what an analysis has found beside each
// instruction.
#ifndef LIGASE_ANALYSIS_PRINTERS_H
#define LIGASE_ANALYSIS_PRINTERS_H

#include "Analysis/RequestInfo.h"

namespace ligase {

void printPrepared(raw_ostream &OS, const PreparedProgram &Program);
void printEffects(raw_ostream &OS, const PreparedProgram &Program);
void printPointsTo(raw_ostream &OS, const RequestInfo &Info);
void printTypes(raw_ostream &OS, const RequestInfo &Info);
void printActivity(raw_ostream &OS, const RequestInfo &Info);
void printOverwrites(raw_ostream &OS, const RequestInfo &Info);

} // namespace ligase

#endif
