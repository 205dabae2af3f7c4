// Says where a prepared instruction stands in the user's source.
#ifndef LIGASE_PREPARE_PLACES_H
#define LIGASE_PREPARE_PLACES_H

#include "Prepare/Program.h"

namespace ligase {

std::string lineOf(const DILocation &Where);
/// A line if there is one, and otherwise the function that `I` was written in.
std::string placeOf(const Instruction &I);
/// Says that an instruction may overwrite something, and where it is.
std::string describeWrite(const PreparedProgram &Program, const Instruction &I);

} // namespace ligase

#endif
