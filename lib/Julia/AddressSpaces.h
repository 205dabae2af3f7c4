// The address spaces by which Julia's collector finds its roots.
//
// The collector is paused while a derivative runs, so they can all become the plain one.
#ifndef LIGASE_JULIA_ADDRESSSPACES_H
#define LIGASE_JULIA_ADDRESSSPACES_H

#include "Support/LLVM.h"

namespace ligase::julia {

enum class AddressSpace : uint8_t {
  Tracked = 10, ///< A reference to an object.
  Derived,      ///< An address inside one.
  CalleeRooted,
  Loaded, ///< The address of an array's entry.
};

inline bool isIn(const Value &V, AddressSpace Space) {
  return V.getType()->isPointerTy() && V.getType()->getPointerAddressSpace() == unsigned(Space);
}

/// Functions and globals whose types change are replaced by others of the same names.
void removeAddressSpaces(Module &M);

} // namespace ligase::julia

#endif
