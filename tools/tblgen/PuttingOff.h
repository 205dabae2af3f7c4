// Which steps of a rule can be put off, so that many become one call of the library?
//
// runtime/rules/Lanes.h joins the steps of different lanes, and runtime/rules/WaitingSums.h those
// of a loop's iterations.
#ifndef LIGASE_TBLGEN_PUTTINGOFF_H
#define LIGASE_TBLGEN_PUTTINGOFF_H

#include "Rule.h"

namespace ligase::tblgen {

/// Whether the rule has such steps, and can be left and entered again between any two.
bool putsOffSteps(const Rule &R);

/// Whether `S` applies an operand's value to a shadow, both as they lie in memory.
bool canJoinLanes(const Step &S);

/// The operand, if `S` adds a product to the shadow of one that the routine only reads.
std::optional<unsigned> operandSummedInto(const Step &S, const Signature &Sig);

/// Operands of another type than the rule's work on copies, as do those whose shape says so.
bool isStaged(const Signature &Sig, const Argument &A);

} // namespace ligase::tblgen

#endif
