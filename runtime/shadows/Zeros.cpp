// Memory full of zeros, which a tangent rule is given as the shadow of a constant pointer.
//
// Nothing tells how far the block behind that pointer reaches, in either direction. But it is no
// larger than the machine's memory, and it ends where the pages around it cease to be mapped. The
// first bound costs address space and the second system calls, so the second serves only under a
// limit on address space.
#include "tape/Context.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

namespace ligase::rt {

/// The zeros that stand for the addresses from `Begin` to `End` during one call of a rule.
struct Zeros {
  Zeros *Next;
  uintptr_t Begin, End, Displacement;
  /// What is to be unmapped afterwards, if anything.
  char *Mapping;
  size_t Bytes;
  bool IsWritable;
};

/// Zeros that are only read serve all the threads and modules of a program.
inline char *SharedZeros __asm__("__ligase_zeros_v1");

namespace {

constexpr size_t Page = 4096;

/// The size that no block exceeds. It is one page if address space is limited.
size_t largestBlock() {
  static size_t Known;
  size_t Bytes = __atomic_load_n(&Known, __ATOMIC_RELAXED);
  if (Bytes != 0)
    return Bytes;
  rlimit Limit = {};
  struct sysinfo Machine = {};
  const bool IsVast = getrlimit(RLIMIT_AS, &Limit) == 0 && Limit.rlim_cur == RLIM_INFINITY &&
                      sysinfo(&Machine) == 0;
  for (Bytes = Page; IsVast && Bytes < (Machine.totalram + Machine.totalswap) * Machine.mem_unit;)
    Bytes *= 2;
  __atomic_store_n(&Known, Bytes, __ATOMIC_RELAXED);
  return Bytes;
}

char *mapZeros(size_t Bytes, int Access) {
  void *Made = mmap(nullptr, Bytes, Access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return Made == MAP_FAILED ? nullptr : static_cast<char *>(Made);
}

char *sharedZeros(size_t Bytes) {
  char *Known = __atomic_load_n(&SharedZeros, __ATOMIC_ACQUIRE);
  char *Made = Known ? nullptr : mapZeros(Bytes, PROT_READ);
  if (!Made)
    return Known;
  if (__atomic_compare_exchange_n(&SharedZeros, &Known, Made, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_ACQUIRE))
    return Made;
  munmap(Made, Bytes);
  return Known;
}

/// They reach twice as far as the addresses that they stand for, which leaves room for a block that
/// begins inside and ends outside.
bool makeVast(Zeros &Made, uintptr_t Centre) {
  const size_t Reach = largestBlock();
  if (Reach == Page)
    return false;
  char *Start =
      Made.IsWritable ? mapZeros(4 * Reach, PROT_READ | PROT_WRITE) : sharedZeros(4 * Reach);
  Made.Begin = Centre - Reach, Made.End = Centre + Reach;
  Made.Displacement = reinterpret_cast<uintptr_t>(Start) + 2 * Reach - Centre;
  Made.Mapping = Made.IsWritable ? Start : nullptr, Made.Bytes = 4 * Reach;
  return Start;
}

/// How many bytes are mapped without a gap from the page `Centre` on, or up to it.
size_t mappedBytes(uintptr_t Centre, bool IsUpwards) {
  const auto AreMapped = [&](size_t Bytes) {
    return (IsUpwards || Bytes <= Centre) &&
           msync(reinterpret_cast<void *>(IsUpwards ? Centre : Centre - Bytes), Bytes, MS_ASYNC) ==
               0;
  };
  size_t Step = Page, Found = 0;
  while (AreMapped(Step))
    Step *= 2;
  while ((Step /= 2) >= Page)
    Found += AreMapped(Found + Step) ? Step : 0;
  return Found;
}

/// The pages around a block may be mostly its neighbours'. So if there is no room for them all, it
/// takes as many as it can, and a page at each end faults if that was too few.
void makeFitted(Zeros &Made, uintptr_t Centre) {
  size_t Before = mappedBytes(Centre, false), After = mappedBytes(Centre, true) + Page;
  while (!(Made.Mapping = mapZeros(Made.Bytes = Before + After + 2 * Page, PROT_NONE))) {
    size_t &Larger = Before > After ? Before : After;
    if (Larger <= Page)
      break;
    Larger = Larger / 8 * 7 & -Page;
  }
  if (!Made.Mapping || mprotect(Made.Mapping + Page, Before + After,
                                Made.IsWritable ? PROT_READ | PROT_WRITE : PROT_READ) != 0)
    stop("no address space is left for the zeros that a tangent rule needs");
  Made.Begin = Centre - Before, Made.End = Centre + After;
  Made.Displacement = reinterpret_cast<uintptr_t>(Made.Mapping) + Page - Made.Begin;
}

LIGASE_OUTLINE uintptr_t displacementFor(Zeros *&List, uintptr_t Address, bool IsWritten) {
  for (const Zeros *Each = List; Each; Each = Each->Next)
    if (Each->IsWritable == IsWritten && Address - Each->Begin < Each->End - Each->Begin)
      return Each->Displacement;
  const int Errno = errno;
  auto *Made = static_cast<Zeros *>(malloc(sizeof(Zeros)));
  if (!Made)
    stop("out of memory for the zeros that a tangent rule needs");
  Made->Next = List, Made->IsWritable = IsWritten;
  if (!makeVast(*Made, Address & -Page))
    makeFitted(*Made, Address & -Page);
  List = Made;
  errno = Errno;
  return Made->Displacement;
}

LIGASE_OUTLINE void release(Zeros *List) {
  while (Zeros *Unused = List) {
    List = Unused->Next;
    if (Unused->Mapping)
      munmap(Unused->Mapping, Unused->Bytes);
    free(Unused);
  }
}

} // namespace

/// How far from `Shadow` its zeros lie, or 0 if it needs none. `List` starts as null in each call
/// of a rule. Addresses in one block keep their distances.
LIGASE_INLINE_ENTRY uintptr_t __ligase_find_zeros(Zeros **List, char *Shadow, bool IsConstant,
                                                  bool IsWritten) {
  return IsConstant && Shadow
             ? displacementFor(*List, reinterpret_cast<uintptr_t>(Shadow), IsWritten)
             : 0;
}

LIGASE_INLINE_ENTRY void __ligase_release_zeros(Zeros **List) {
  if (*List)
    release(*List);
}

} // namespace ligase::rt
