// The greater or the lesser of two floats, where a library chooses it by a comparison.
//
// Such a choice shares a tie as `fmax` does. Otherwise min(a, b) + max(a, b), whose parts both
// return a on a tie, would have no derivative by b.
#ifndef LIGASE_LIBRARY_EXTREMA_H
#define LIGASE_LIBRARY_EXTREMA_H

#include "Support/LLVM.h"

namespace ligase {

enum class Extremum : uint8_t { Least, Greatest };

/// `Chosen`, which is one of `X` and `Y`, with the derivative of `fmin` or `fmax`.
Value *createSharedChoice(IRBuilderBase &B, Extremum Kind, Value *X, Value *Y, Value *Chosen);

/// The same for the choice that takes `X` only if it is strictly beyond `Y`.
Value *createExtremum(IRBuilderBase &B, Extremum Kind, Value *X, Value *Y);

/// What `Call` chooses, if it is one of the above, or `fmax` or its kin.
std::optional<Extremum> extremumOf(const CallBase &Call);

/// The operand `Chosen` of one of the above. It is null for `fmax` and its kin.
Value *plainChoiceOf(const CallBase &Extreme);

} // namespace ligase

#endif
