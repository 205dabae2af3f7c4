// Lets a loop assume a condition, by keeping a copy of it for when that fails.
//
// LLVM's `LoopVersioning` tests only the pointers that its own analysis has grouped, and takes no
// other condition. So this calls the cloning that is beneath it.
#ifndef LIGASE_SUPPORT_VERSIONS_H
#define LIGASE_SUPPORT_VERSIONS_H

#include "Support/LLVM.h"

namespace llvm {
class DominatorTree;
class Loop;
class LoopInfo;
} // namespace llvm

namespace ligase {

/// Whether `L` is an innermost loop in simple form that may be duplicated.
bool canKeepCopy(const Loop &L);

/// Runs `L` if `Condition`, a value of its preheader, holds, and otherwise a copy of it, which is
/// returned.
Loop &splitOn(Loop &L, Value *Condition, DominatorTree &Dominators, LoopInfo &Loops);
/// The same where the copy is not expected to run.
Loop &keepCopy(Loop &L, Value *Condition, DominatorTree &Dominators, LoopInfo &Loops);

/// Whether `L` is such a copy.
bool isKeptCopy(const Loop &L);

/// The metadata of a loop that has these hints.
MDNode *createLoopID(LLVMContext &Ctx, ArrayRef<StringRef> Hints);

} // namespace ligase

#endif
