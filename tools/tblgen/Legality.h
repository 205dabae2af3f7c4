// Prints the members by which a rule decides whether the library carried out a call.
// runtime/rules/Legality.h gives the reasoning.
#ifndef LIGASE_TBLGEN_LEGALITY_H
#define LIGASE_TBLGEN_LEGALITY_H

#include "Rule.h"

namespace ligase::tblgen {

/// `applies()` says, from what is known before the call, whether the rule may have work to do.
/// `wasCarriedOut()` says afterwards whether it has, and stops the program if the library may have
/// done something that the formula does not describe.
void printLegality(const Rule &R, raw_ostream &OS);

} // namespace ligase::tblgen

#endif
