// Values seen as 64-bit words, each of which may be a double or an address.
#ifndef LIGASE_EMIT_WORDS_H
#define LIGASE_EMIT_WORDS_H

#include "Analysis/Types.h"

namespace ligase {

/// A value whose size is a multiple of eight bytes, as 64-bit words. `fromWords` is the opposite.
Value *toWords(IRBuilderBase &B, Value *V);
Value *fromWords(IRBuilderBase &B, Value *Words, Type *Ty);

/// Word by word, whether the prepared `V` holds an address. `Test` decides where the types do not.
Value *holdsAddress(const TypeInfo &Types, IRBuilderBase &B, const Value &V, Value *Test);

/// Lane by lane, whether a 64-bit word may be an address: as a double, it is denormal or zero, or a
/// NaN with an address for its payload.
Value *isAddressOrZero(IRBuilderBase &B, Value *Word);
/// The same, but not zero.
Value *isAddress(IRBuilderBase &B, Value *Word);

} // namespace ligase

#endif
