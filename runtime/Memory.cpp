// Shadows of untyped moves, and shadows of memory that came without one.
#include "Context.h"

#include <string.h>
#include <sys/mman.h>

namespace ligase::rt {

/// The shadow that a context has made for the addresses from `Begin` to `End`.
struct MadeShadow {
  MadeShadow *Next;
  uintptr_t Begin, End, Displacement;
};

namespace {

template <class T> T load(const char *From) {
  T Value;
  memcpy(&Value, From, sizeof Value);
  return Value;
}

template <class T> void store(char *To, T Value) { memcpy(To, &Value, sizeof Value); }

/// No address has any of these bits, and every double has but the denormal ones.
bool isAddressOrZero(const char *Word) { return load<uint64_t>(Word) >> 52 == 0; }

/// Calls `Visit(kind, offset, bytes)` on the entries of a move from `From` to
/// `To`, in an order that is safe if they overlap, or in the opposite one.
template <class Visitor>
LIGASE_INLINE void forEachEntry(const char *To, const char *From, Index Bytes, const char *Layout,
                                Index Period, bool Backwards, Visitor Visit) {
  const Index Count = (Bytes + GranuleBytes - 1) / GranuleBytes;
  const bool Descends = (From && To > From) != Backwards;
  for (Index Done = 0; Done < Count; ++Done) {
    const Index At = Descends ? Count - 1 - Done : Done, Left = Bytes - At * GranuleBytes;
    const auto Kind = Granule(Layout[At % Period]);
    const Index Width = Kind == Granule::LongDouble                        ? 16
                        : Kind == Granule::Double || Kind == Granule::Word ? 8
                                                                           : GranuleBytes;
    if (Kind != Granule::Rest && (Width <= Left || Kind == Granule::Mirrored))
      Visit(Kind, At * GranuleBytes, size_t(Width < Left ? Width : Left));
  }
}

template <class T> LIGASE_INLINE void moveAdjoint(char *To, char *From) {
  const T Seed = load<T>(To);
  store(To, T(0));
  if (From)
    store(From, load<T>(From) + Seed);
}

template <class T> LIGASE_INLINE void moveAdjoints(char *To, char *From, Index Bytes) {
  const Index Size = sizeof(T), Count = Bytes / Size;
  if (!From) {
    memset(To, 0, size_t(Bytes));
  } else if (To >= From || To + Bytes <= From) {
    for (Index I = 0; I < Count; ++I)
      moveAdjoint<T>(To + I * Size, From + I * Size);
  } else {
#pragma clang loop vectorize(disable) unroll(disable)
    for (Index I = Count - 1; I >= 0; --I)
      moveAdjoint<T>(To + I * Size, From + I * Size);
  }
}

/// Windows of address space stand in for shadows of unknown size. Their pages
/// are zero, and cost nothing until they are touched.
constexpr uintptr_t WindowReach = uintptr_t(1) << 38;

void unmapWindow(void *Window) { munmap(Window, 4 * WindowReach); }

char *record(Context &Ctx, uintptr_t Begin, uintptr_t End, uintptr_t Displacement, char *Primal) {
  // Earlier entries take precedence, so that an address keeps its shadow.
  MadeShadow **Last = &Ctx.Shadows;
  while (*Last)
    Last = &(*Last)->Next;
  *(*Last = Ctx.allocateArray<MadeShadow>(1)) = {nullptr, Begin, End, Displacement};
  return Primal + Displacement;
}

} // namespace

// In the moves, `To` and `From` are shadows. `From` is null for an inactive source.

/// Forward mode, from an inactive source: floats get zeros, and the rest is mirrored.
LIGASE_ENTRY void __ligase_move_constant(char *To, const char *Primal, Index Bytes,
                                         const char *Layout, Index Period) {
  forEachEntry(To, nullptr, Bytes, Layout, Period, false, [=](Granule Kind, Index At, size_t Width) {
    if (Kind == Granule::Mirrored)
      memcpy(To + At, Primal + At, Width);
    else
      memset(To + At, 0, Width);
  });
}

/// The forward sweep of reverse mode: integers and pointers alone move.
LIGASE_ENTRY void __ligase_move_mirrored(char *To, const char *From, const char *Primal,
                                         Index Bytes, const char *Layout, Index Period) {
  forEachEntry(To, From, Bytes, Layout, Period, false, [=](Granule Kind, Index At, size_t Width) {
    if (Kind == Granule::Mirrored)
      memmove(To + At, (From ? From : Primal) + At, Width);
    else if (Kind == Granule::Word && isAddressOrZero(To + At))
      store(To + At, From && isAddressOrZero(From + At) ? load<uint64_t>(From + At) : 0);
  });
}

/// The reverse sweep: from += to, and to = 0.
LIGASE_ENTRY void __ligase_move_adjoints(char *To, char *From, Index Bytes, const char *Layout,
                                         Index Period) {
  forEachEntry(To, From, Bytes, Layout, Period, true, [=](Granule Kind, Index At, size_t) {
    char *Source = From ? From + At : nullptr;
    if (Kind == Granule::Float)
      moveAdjoint<float>(To + At, Source);
    else if (Kind == Granule::LongDouble)
      moveAdjoint<long double>(To + At, Source);
    else if (Kind == Granule::Double || (Kind == Granule::Word && !isAddressOrZero(To + At)))
      moveAdjoint<double>(To + At, Source);
  });
}

LIGASE_ENTRY void __ligase_move_float_adjoints(char *To, char *From, Index Bytes) {
  moveAdjoints<float>(To, From, Bytes);
}

LIGASE_ENTRY void __ligase_move_double_adjoints(char *To, char *From, Index Bytes) {
  moveAdjoints<double>(To, From, Bytes);
}

/// Gives a global a zeroed shadow for the rest of the request.
LIGASE_ENTRY char *__ligase_shadow_global(Context *Ctx, char *Global, size_t Bytes) {
  constexpr size_t Alignment = 64;
  const auto Begin = reinterpret_cast<uintptr_t>(Global);
  char *Block = static_cast<char *>(memset(Ctx->allocate(Bytes + Alignment), 0, Bytes + Alignment));
  const uintptr_t Distance = reinterpret_cast<uintptr_t>(Block) - Begin;
  return record(*Ctx, Begin, Begin + Bytes, (Distance + Alignment - 1) & -Alignment, Global);
}

/// The shadow of memory that the caller neither marked nor shadowed.
LIGASE_ENTRY char *__ligase_shadow_of(Context *Ctx, char *Primal) {
  const auto Address = reinterpret_cast<uintptr_t>(Primal);
  if (!Primal)
    return nullptr;
  for (const MadeShadow *Known = Ctx->Shadows; Known; Known = Known->Next)
    if (Address - Known->Begin < Known->End - Known->Begin)
      return Primal + Known->Displacement;
  // The window reaches twice as far as the addresses it answers for, which leaves
  // room for a block that begins inside and ends outside.
  void *Window = mmap(nullptr, 4 * WindowReach, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Window == MAP_FAILED)
    stop("no address space is left to shadow the memory at %p; pass that memory to the request "
         "with enzyme_dup and a shadow",
         static_cast<void *>(Primal));
  Ctx->defer(unmapWindow, Window);
  const uintptr_t Centre = Address & ~uintptr_t(0xFFF);
  return record(*Ctx, Centre - WindowReach, Centre + WindowReach,
                reinterpret_cast<uintptr_t>(Window) + 2 * WindowReach - Centre, Primal);
}

} // namespace ligase::rt
