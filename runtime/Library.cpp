// What only the running program can tell about its BLAS.
#include "Library.h"

#include <dlfcn.h>

namespace ligase::rt {

/// Each family of symbols gets its own copy.
static int KnownIntegerBytes;

/// The count is 1 to a library with 32-bit integers, and negative to one with 64.
static LIGASE_OUTLINE int probeIntegerBytes() {
  const double One = 1;
  double Copy = 0;
  library::copy(-(Index(1) << 32) + 1, &One, 1, &Copy, 1);
  const int Bytes = Copy == One ? 4 : 8;
  __atomic_store_n(&KnownIntegerBytes, Bytes, __ATOMIC_RELAXED);
  return Bytes;
}

/// The width of the integers that the library's Fortran interface takes.
LIGASE_INLINE_ENTRY Index __ligase_integer_bytes() {
  const int Known = __atomic_load_n(&KnownIntegerBytes, __ATOMIC_RELAXED);
  return __builtin_expect(Known != 0, 1) ? Known : probeIntegerBytes();
}

static LIGASE_OUTLINE void *lookUp(void **Known, const char *Symbol) {
  void *Address = dlsym(RTLD_NEXT, Symbol);
  if (!Address)
    stop("a derivative calls '%s', which is in no shared library of this program; link BLAS and "
         "LAPACK as shared libraries, or call them by their own names and give no other function "
         "those names",
         Symbol);
  __atomic_store_n(Known, Address, __ATOMIC_RELAXED);
  return Address;
}

/// The address of a routine that the linker cannot be asked for. `Known` remembers it.
LIGASE_INLINE_ENTRY void *__ligase_find_routine(void **Known, const char *Symbol) {
  void *Address = __atomic_load_n(Known, __ATOMIC_RELAXED);
  return __builtin_expect(Address != nullptr, 1) ? Address : lookUp(Known, Symbol);
}

} // namespace ligase::rt
