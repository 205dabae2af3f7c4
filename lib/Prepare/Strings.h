// Keeps the characters of libstdc++'s strings apart from the floats and addresses beside them.
//
// A short string lies inside the string object. An index has no bounds that the analyses can see,
// so its characters would seem to cover all else in the block: the links of a node, say, and the
// float that its key names. The optimiser erases the types that say otherwise. So from the start of
// the pipeline the address of that buffer passes through a call that returns its operand, and that
// alias analysis looks through. The moves of `std::char_traits` are marked too.
#ifndef LIGASE_PREPARE_STRINGS_H
#define LIGASE_PREPARE_STRINGS_H

#include "Support/LLVM.h"

namespace ligase {

void markStrings(Function &F);

/// Whether `V` is the marked address of such a buffer.
bool isShortString(const Value &V);

/// If `Move` is marked, replaces it by a call that is known to move text, like those of the
/// library.
void outlineTextMove(MemTransferInst &Move);

/// Returns whether there were any.
bool unmarkStrings(Module &M);

} // namespace ligase

#endif
