// Where are the bits of a float taken for a number, or a number for the bits of a float?
//
// Fast logarithms and exponentials do that. Strictly they are constant between tiny jumps, but
// their users mean the slope, so the program is refused. The same instructions also come from a
// union that holds an integer at times. Then the bits tell: a float's have an exponent, and an
// ordinary integer's are all alike there.
#ifndef LIGASE_ANALYSIS_CONVERSIONS_H
#define LIGASE_ANALYSIS_CONVERSIONS_H

#include "Analysis/Activity.h"

namespace ligase {

struct BitConversion {
  /// The integer that must have an exponent for this to be one. Null if it surely is.
  Value *Tested = nullptr;
  /// The optimiser may compute it in any case. It then counts if the condition of a select is this.
  std::optional<bool> Arm = std::nullopt;

  static SmallVector<BitConversion, 1> takingEffectAt(const Instruction &I, const TypeInfo &Types,
                                                      const ActivityInfo &Activity);
};

Value *createExponentTest(IRBuilderBase &B, Value *Bits);

} // namespace ligase

#endif
