// Protects requests from the simplifier, which runs before they are answered.
//
// The simplifier keeps values but not derivatives: under `x == 1` it puts 1 in the place of `x`,
// and it makes that test out of others, such as `x >= 1 && x <= 1`. So until then the operands of
// every comparison of floats, or of their bits, pass through a fence. The marks of short strings
// come and go with the fences.
#ifndef LIGASE_PREPARE_SHIELD_H
#define LIGASE_PREPARE_SHIELD_H

#include "Support/LLVM.h"

namespace ligase {

void addShields(Module &M);
/// Keeps the fences of a function up to date while it is simplified, and returns whether any
/// changed. Only then do the bits of floats show for what they are, and a constant needs no fence.
bool updateShields(Function &F);
/// Returns whether there were any.
bool removeShields(Module &M);

/// Keeps a block from being duplicated until then. Returns whether it was not pinned already.
bool pinBlock(BasicBlock &Block);

bool isShielded(const Function &F);
CallInst *createShield(IRBuilderBase &B, Value *Real);
bool isShield(const Value *V);
inline Value *behindShield(Value *V) { return isShield(V) ? cast<User>(V)->getOperand(0) : V; }

} // namespace ligase

#endif
