// Where may the bits of an active float be put together again from their digits?
//
// `std::bitset::to_string` tests a number bit by bit, and writes one character or another. No data
// flows from the number to the characters, or from those to the number that a parser makes of them.
// So this analysis follows control dependence as well as data. It starts from tests of a few bits
// of an active float's fraction, or of one character of its text, and ends where digits are packed
// into the bits of a float. Comparing whole floats is ordinary control flow, which starts nothing.
#ifndef LIGASE_ANALYSIS_DIGITS_H
#define LIGASE_ANALYSIS_DIGITS_H

#include "Analysis/ActiveBytes.h"

namespace ligase {

struct DigitRoutes {
  /// The instructions that test a few bits of an active float.
  SmallVector<const Instruction *> Tests;
  /// Those that pack digits which such a test, or a character of the float's text, has chosen.
  SmallVector<const Instruction *> Packers;
};

/// `IsEncoded` says whether an integer holds the text or the bytes of an active value.
DigitRoutes findDigitRoutes(const BitGraph &Graph, const FloatBits &Bits, const ActiveBytes &Active,
                            function_ref<bool(const Value &)> IsEncoded);

} // namespace ligase

#endif
