// The rewrites that bring a clone into the form that Form.h describes.
#ifndef LIGASE_PREPARE_NORMALIZE_H
#define LIGASE_PREPARE_NORMALIZE_H

#include "Support/LLVM.h"

namespace ligase {

/// Promotes stack slots, folds what is constant, and spells each operation one way.
void simplifyValues(Function &F, FunctionAnalysisManager &Analyses);

/// Rewrites instructions that have a plainer equivalent.
void expandInstructions(Function &F);

/// The plain equivalent of an x86 intrinsic or of inline assembly, if it has one.
Value *expandX86(IRBuilderBase &B, CallInst &Call);

/// Makes each exception that one of `Functions` may catch an ordinary path to the
/// end of every function it passes through.
void routeCaughtExceptions(ArrayRef<Function *> Functions);

/// Runs last: nothing may simplify the function afterwards.
void normalizeControlFlow(Function &F, FunctionAnalysisManager &Analyses);

/// Gives the loops their form again, after edges have been added.
void simplifyLoops(Function &F, FunctionAnalysisManager &Analyses);

/// Has each value leave an outermost loop through a phi of an exit block.
void closeOutermostLoops(Function &F, FunctionAnalysisManager &Analyses);

/// Takes out of loops what does not change in them. An inner derivative gets that before it is
/// prepared again, which drops what it knows of aliasing.
void hoistInvariants(Function &F, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif
