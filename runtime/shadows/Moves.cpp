// What memcpy, memmove and memset do to shadows.
//
// Each rule is written once, for one entry. The loops here apply them by reading a layout, which
// may have thousands of entries. An outer derivative could not tell the types in such a loop apart,
// so for it lib/Emit/TypedMoves.cpp unrolls the layout into calls of the same rules.
#include "checkpoints/Replay.h"
#include "linalg/Number.h"
#include "shadows/ShadowWindows.h"

#include <malloc.h>
#include <string.h>

namespace ligase::rt {

namespace {

constexpr char Zeros[8] = {};

template <class T> T load(const char *From) {
  T Value;
  memcpy(&Value, From, sizeof Value);
  return Value;
}

template <class T> void store(char *To, T Value) { memcpy(To, &Value, sizeof Value); }

/// As a double, an address is denormal, or else the payload of a NaN.
bool isAddressOrZero(const char *Word) {
  const auto Bits = load<uint64_t>(Word);
  return Bits >> 52 == 0 || ((Bits & ExponentBits) == ExponentBits && (Bits & AddressBits) != 0);
}

/// Whether `Width` bytes are an address rather than floats of any width, which would be denormal.
bool isSureAddress(const char *Word, size_t Width) {
  return Width == 8 && load<uint64_t>(Word) >> 48 == 0 && load<uint64_t>(Word) >> 32 != 0;
}

/// Calls `Visit(kind, offset, bytes)` on the entries of a move from `From` to
/// `To`, in an order that is safe if they overlap, or in the opposite one.
template <class Visitor>
LIGASE_INLINE void forEachEntry(const char *To, const char *From, Index Bytes, const char *Layout,
                                Index Period, bool Backwards, Visitor Visit) {
  const bool Descends = (From && To > From) != Backwards;
  const Index Periods = (Bytes + Period - 1) / Period;
  for (Index Done = 0; Done < Periods; ++Done) {
    const Index Start = (Descends ? Periods - 1 - Done : Done) * Period;
    for (Index Edge = Descends ? Period : 0; Edge != (Descends ? 0 : Period);) {
      Index First = Edge - Descends, End = First + 1;
      while (Granule(Layout[First]) == Granule::Rest)
        --First;
      while (End < Period && Granule(Layout[End]) == Granule::Rest)
        ++End;
      Edge = Descends ? First : End;
      const auto Kind = Granule(Layout[First]);
      const Index Width = End - First, Left = Bytes - Start - First;
      if (Left > 0)
        Visit(Width <= Left || Kind == Granule::Mirrored ? Kind : Granule::Unknown, Start + First,
              size_t(Width < Left ? Width : Left));
    }
  }
}

template <class T> LIGASE_INLINE void moveAdjoint(char *To, char *From) {
  const T Seed = load<T>(To);
  store(To, T(0));
  if (From)
    store(From, load<T>(From) + Seed);
}

bool isZero(const char *Bytes, size_t Count) {
  return Count == 0 || (Bytes[0] == 0 && memcmp(Bytes, Bytes + 1, Count - 1) == 0);
}

/// An address stays where it is. Adding a zero to one could flush it, since it is denormal.
LIGASE_INLINE void moveWordAdjoint(char *To, char *From) {
  const double Seed = load<double>(To);
  if (load<uint64_t>(To) == 0 ? !isJust(Seed, 0) : !isAddressOrZero(To))
    moveAdjoint<double>(To, From);
}

/// What the shadow of an entry that may be an address is to become in the forward sweep of reverse
/// mode, or null if it holds a seed and stays.
LIGASE_INLINE const char *mirroredEntry(Granule Kind, const char *To, const char *From) {
  if (Kind == Granule::Word && !isAddressOrZero(To))
    return nullptr;
  return From && (Kind != Granule::Word || isAddressOrZero(From)) ? From : Zeros;
}

/// A sum with zero needs no type. Returns whether this was one.
bool moveUntypedAdjoints(char *To, char *From, size_t Bytes) {
  if (To == From || isZero(To, Bytes))
    return true;
  if (From && (!isZero(From, Bytes) || (From < To + Bytes && To < From + Bytes)))
    return false;
  if (From)
    memcpy(From, To, Bytes);
  memset(To, 0, Bytes);
  return true;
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

} // namespace

// In the moves, `To` and `From` are shadows. `From` is null for an inactive source.

/// Forward mode, from an inactive source: floats get zeros, and the rest is mirrored.
LIGASE_ENTRY void __ligase_move_constant(char *To, const char *Primal, Index Bytes,
                                         const char *Layout, Index Period) {
  forEachEntry(To, nullptr, Bytes, Layout, Period, false,
               [=](Granule Kind, Index At, size_t Width) {
                 if (Kind == Granule::Mirrored)
                   memcpy(To + At, Primal + At, Width);
                 else
                   memset(To + At, 0, Width);
               });
}

/// The forward sweep of reverse mode: integers and pointers alone move. A step that may be
/// replayed gives the primal of each end whose shadow is to be noted.
LIGASE_ENTRY void __ligase_move_mirrored(char *To, const char *From, const char *Primal,
                                         Index Bytes, const char *Layout, Index Period,
                                         Context *Step, const char *Written, const char *Read,
                                         const char *Refusal) {
  forEachEntry(To, From, Bytes, Layout, Period, false, [=](Granule Kind, Index At, size_t Width) {
    const char *Source = Kind == Granule::Mirrored ? (From ? From : Primal) + At
                         : From                    ? From + At
                                                   : Zeros;
    if (Kind == Granule::Unknown &&
        (isSureAddress(Source, Width) || (isSureAddress(To + At, Width) && isZero(Source, Width))))
      Kind = Granule::Mirrored;
    // What is neither zero nor a mirrored integer may be a piece of an address.
    if (Kind == Granule::Unknown && !isZero(Source, Width) &&
        memcmp(Source, Primal + At, Width) != 0)
      stop("%s", Refusal);
    if (Kind == Granule::Word || Kind == Granule::FloatOrHalf)
      Source = mirroredEntry(Kind, To + At, From ? From + At : nullptr);
    else if (Kind != Granule::Mirrored)
      return;
    if (!Source)
      return;
    if (Read && From && Source == From + At &&
        (Kind == Granule::Mirrored || memcmp(Source, Zeros, Width) != 0))
      __ligase_note_shadow(Step, const_cast<char *>(Source), Read + At, Index(Width));
    if (Written && memcmp(To + At, Source, Width) != 0)
      __ligase_note_shadow(Step, To + At, Written + At, Index(Width));
    if (Width == 8)
      store(To + At, load<uint64_t>(Source));
    else
      memmove(To + At, Source, Width);
  });
}

/// The reverse sweep: from += to, and to = 0. If the move `MayCut` a float, its entries begin where
/// both addresses are aligned.
LIGASE_ENTRY void __ligase_move_adjoints(char *To, char *From, Index Bytes, const char *Layout,
                                         Index Period, bool MayCut, const char *Refusal) {
  const auto MoveUntyped = [&](Index At, size_t Width) {
    if (!moveUntypedAdjoints(To + At, From ? From + At : nullptr, Width))
      stop("%s", Refusal);
  };
  const auto Beyond = [=](const char *Address) {
    return Index(-reinterpret_cast<uintptr_t>(Address) % (Period % 8 == 0 ? 8 : 4));
  };
  if (MayCut && From && Beyond(To) != Beyond(From))
    return MoveUntyped(0, size_t(Bytes));
  if (const Index Head = Beyond(To) < Bytes ? Beyond(To) : Bytes; MayCut && Head > 0) {
    MoveUntyped(0, size_t(Head));
    To += Head, From = From ? From + Head : nullptr, Bytes -= Head;
  }
  const Granule Only = Period == 4 || Period == 8 ? Granule(Layout[0]) : Granule::Rest;
  if (Only == Granule::Double && Bytes % 8 == 0)
    return moveAdjoints<double>(To, From, Bytes);
  if (Only == Granule::Float && Period == 4 && Bytes % 4 == 0)
    return moveAdjoints<float>(To, From, Bytes);
  forEachEntry(To, From, Bytes, Layout, Period, true, [&](Granule Kind, Index At, size_t Width) {
    char *Source = From ? From + At : nullptr;
    // The adjoint of a double has bits in its high half, or is too small to matter.
    if (Kind == Granule::FloatOrDouble)
      Kind = (load<uint64_t>(To + At) | (From ? load<uint64_t>(Source) : 0)) >> 32 ? Granule::Double
                                                                                   : Granule::Float;
    if (Kind == Granule::Float || Kind == Granule::FloatOrHalf)
      moveAdjoint<float>(To + At, Source);
    else if (Kind == Granule::LongDouble)
      moveAdjoint<long double>(To + At, Source);
    else if (Kind == Granule::Double)
      moveAdjoint<double>(To + At, Source);
    else if (Kind == Granule::Word)
      moveWordAdjoint(To + At, Source);
    else if (Kind == Granule::Unknown && !isSureAddress(To + At, Width))
      MoveUntyped(At, Width);
  });
}

// The same for single entries, in code that is differentiated again.

LIGASE_INLINE_ENTRY void __ligase_move_entry_float_adjoint(char *To, char *From) {
  moveAdjoint<float>(To, From);
}

LIGASE_INLINE_ENTRY void __ligase_move_entry_double_adjoint(char *To, char *From) {
  moveAdjoint<double>(To, From);
}

LIGASE_INLINE_ENTRY void __ligase_move_entry_long_double_adjoint(char *To, char *From) {
  moveAdjoint<long double>(To, From);
}

LIGASE_INLINE_ENTRY void __ligase_move_entry_word_adjoint(char *To, char *From) {
  moveWordAdjoint(To, From);
}

/// A zero that stays one is not written, since it may be a seed that has a tangent.
LIGASE_INLINE_ENTRY void __ligase_move_entry_word_mirrored(char *To, char *From) {
  if (const char *Source = mirroredEntry(Granule::Word, To, From))
    if (const auto Word = load<double>(Source);
        load<uint64_t>(To) != __builtin_bit_cast(uint64_t, Word))
      store(To, Word);
}

LIGASE_INLINE_ENTRY void __ligase_move_entry_half_mirrored(char *To, char *From) {
  store(To, load<float>(mirroredEntry(Granule::FloatOrHalf, To, From)));
}

/// Clears the word of a shadow that `Byte` lies in, if that holds an address.
LIGASE_ENTRY void __ligase_forget_address(char *Byte) {
  char *Word = Byte - reinterpret_cast<uintptr_t>(Byte) % 8;
  if (isSureAddress(Word, 8))
    store(Word, uint64_t(0));
}

LIGASE_ENTRY void __ligase_move_float_adjoints(char *To, char *From, Index Bytes) {
  moveAdjoints<float>(To, From, Bytes);
}

LIGASE_ENTRY void __ligase_move_double_adjoints(char *To, char *From, Index Bytes) {
  moveAdjoints<double>(To, From, Bytes);
}

/// Stops if the shadow of a caller's block that is being freed holds any float. A
/// negative size is unknown; malloc rounds sizes up by less than 24 bytes.
LIGASE_ENTRY void __ligase_check_seedless(char *Shadow, Index Bytes, const char *Message) {
  if (Bytes < 0)
    Bytes = Index(malloc_usable_size(Shadow)) - 16;
  for (Index At = 0; At + 8 <= Bytes; At += 8)
    if (!isAddressOrZero(Shadow + At))
      stop("%s", Message);
}

} // namespace ligase::rt
