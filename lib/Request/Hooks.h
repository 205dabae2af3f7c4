// Emits calls of the modelled functions that a library's code is given.
#ifndef LIGASE_REQUEST_HOOKS_H
#define LIGASE_REQUEST_HOOKS_H

#include "Support/LLVM.h"

#include "llvm/Support/ModRef.h"

namespace ligase {

/// Emits what the plain program gets from a hook, given its parameters. That is null for none.
using PlainResult = function_ref<Value *(IRBuilderBase &, ArrayRef<Value *>)>;

/// A request runs the model `Model` in the place of this call. The optimiser takes it
/// to have `Effects`.
Value *callHook(IRBuilderBase &B, StringRef Model, ArrayRef<Value *> Operands, Type *Result,
                MemoryEffects Effects, PlainResult Plain);

/// The same for a hook that gives the plain program a constant, or nothing if `Plain` is null.
Value *callHook(IRBuilderBase &B, StringRef Model, ArrayRef<Value *> Operands,
                MemoryEffects Effects, Constant *Plain);

} // namespace ligase

#endif
