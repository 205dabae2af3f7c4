// The tests of Number.h, where no derivative is left to take.
#include "linalg/Number.h"

namespace ligase::rt {

LIGASE_INLINE_ENTRY bool __ligase_is_just(double X, double Value, bool) { return X == Value; }

LIGASE_INLINE_ENTRY double __ligase_not_a_number() { return __builtin_nan(""); }

LIGASE_INLINE_ENTRY Index __ligase_order() { return 0; }

} // namespace ligase::rt
