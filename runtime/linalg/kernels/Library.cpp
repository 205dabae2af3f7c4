// What only the running program can tell about its BLAS.
#include "linalg/kernels/Library.h"

#include <dlfcn.h>
#include <link.h>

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

/// The file that defines a function, if that is loaded.
static void *fileOf(void *Address, const char *Symbol) {
  Dl_info Found = {};
  void *Entry = nullptr;
  dladdr1(Address, &Found, &Entry, RTLD_DL_SYMENT);
  // A program that is not position-independent knows a library's function by a stub of its own.
  if (Entry && static_cast<const ElfW(Sym) *>(Entry)->st_shndx == SHN_UNDEF &&
      !dladdr(dlsym(RTLD_NEXT, Symbol), &Found))
    return nullptr;
  return Found.dli_fbase;
}

/// A library is known by `lsame`, which BLAS and LAPACK both have.
static LIGASE_OUTLINE void checkRoutine(bool *IsChecked, void *Address, const char *Symbol) {
  const char *Witness = *Symbol < 'a' ? "LSAME" : "lsame";
  void *Library = fileOf(dlsym(RTLD_NEXT, Witness), Witness);
  if (!Library || Library != fileOf(Address, Symbol))
    stop(
        "cannot differentiate '%s', which has no body here and is not the routine of a shared BLAS "
        "or LAPACK; if it is the program's own, build with -flto or give it a rule, and if it is "
        "a static library's, build with LIGASE_BARE_SYMBOLS=1 in the environment",
        Symbol);
  __atomic_store_n(IsChecked, true, __ATOMIC_RELAXED);
}

/// Stops unless the function at `Address`, whose name is a routine's without a suffix, is that.
LIGASE_INLINE_ENTRY void __ligase_check_routine(bool *IsChecked, void *Address,
                                                const char *Symbol) {
  if (__builtin_expect(!__atomic_load_n(IsChecked, __ATOMIC_RELAXED), 0))
    checkRoutine(IsChecked, Address, Symbol);
}

} // namespace ligase::rt
