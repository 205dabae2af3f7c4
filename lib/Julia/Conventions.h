// Turns the conventions of Julia's IR into those of a C program.
//
// Julia's own passes would do much the same, but they also keep the collector informed, which no
// analysis could follow. Intrinsics that need only a body get it from the prelude.
#ifndef LIGASE_JULIA_CONVENTIONS_H
#define LIGASE_JULIA_CONVENTIONS_H

#include "Julia/ForeignCalls.h"

namespace ligase::julia {

/// Whether `Call` passes boxed arguments to the function that is its first operand.
bool isGenericCall(const CallBase &Call);

/// Calls a function that the package's prelude defines or declares.
Value *callPrelude(IRBuilderBase &B, const Twine &Name, Type *Result, ArrayRef<Value *> Operands);

/// Stores `Pointers` in a new stack slot.
Value *createArrayOnStack(IRBuilderBase &B, ArrayRef<Value *> Pointers);

/// `F` must have no address spaces left.
void lowerConventions(Function &F, const ForeignFunctions &Foreign);

/// Says, as clang's tags for members would, that each integer which Julia loads or stores is one.
/// Where objects of unknown type are not told apart, it would otherwise pass for a float's bits.
void tagIntegers(Function &F);

} // namespace ligase::julia

#endif
