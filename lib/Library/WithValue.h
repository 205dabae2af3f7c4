// Calls of the record `with_value`, which gives one number the derivative of another.
#ifndef LIGASE_LIBRARY_WITHVALUE_H
#define LIGASE_LIBRARY_WITHVALUE_H

#include "Library/MathFunctions.h"

namespace ligase {

/// A function of two values of type `Ty` that has this record, and as yet no body.
Function &declareWithValue(const Twine &Name, Type &Ty, Function &Caller);

/// Emits `Primal`, with the derivative of `Differentiated`. They are floats or vectors of them.
Value *createWithValue(IRBuilderBase &B, Value *Differentiated, Value *Primal);

/// `Result`, with the derivative that `Record` has at `Parameters`.
Value *createLike(IRBuilderBase &B, const MathFunction &Record, ArrayRef<Value *> Parameters,
                  Value *Result);

} // namespace ligase

#endif
