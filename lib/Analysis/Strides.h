// Which offsets may an integer stand for?
//
// The optimiser indexes by bytes, so the size of an element survives only in how the index was
// computed: as a multiple, or as the distance between two elements. When unsure the stride is
// finer.
#ifndef LIGASE_ANALYSIS_STRIDES_H
#define LIGASE_ANALYSIS_STRIDES_H

#include "Analysis/Offset.h"
#include "Support/LLVM.h"

namespace ligase {

/// `PositionOf` tells where in its object a pointer may be.
Offset valuesOf(const Value &Integer, const DataLayout &Layout,
                function_ref<Offset(const Value &Pointer)> PositionOf);

} // namespace ligase

#endif
