// The data that the pass and the runtime exchange. Both sides include this file.
#ifndef LIGASE_RUNTIME_INTERFACE_H
#define LIGASE_RUNTIME_INTERFACE_H

#include <stdint.h>

namespace ligase::rt {

using Index = int64_t;

/// Where an array lies: its address and its increment or leading dimension.
struct Location {
  void *Data;
  Index Stride;
};

/// How a call lays out its matrices. The two row-major layouts differ for bands.
enum class Layout : Index { ColumnMajor, RowMajor, LapackeRowMajor, Illegal };

/// One entry of a routine's signature, with the ABI decoded away.
struct Argument {
  /// An integer, a flag as an upper-case letter, the bytes of a pivot, the handle of fused
  /// factors, or a `Hint`. A rule that watches a Schur form leaves its number here.
  Index Integer;
  Index IsUnread;  ///< Nothing will read what the routine leaves in this operand.
  Location Before; ///< The operand's value on entry, if the rule needs it.
  Location After;  ///< Its value on exit, if the rule needs it.
  Location Shadow; ///< Null data if inactive. The stride is always the caller's.
};

// At any other size, an outer derivative's analysis mixes up the fields of an array of these.
static_assert(sizeof(Argument) == 64);

/// What an untyped move carries, as a string with one letter for each byte, repeated over the
/// length of the move.
enum class Granule : char {
  Float = 'f',
  Double = 'd',
  LongDouble = 'x',
  Mirrored = 'm',      ///< An integer or a pointer.
  Word = 'w',          ///< A double or a pointer: its shadow tells which.
  FloatOrHalf = 'h',   ///< A float or half of an address, in a shadow that holds no seed.
  FloatOrDouble = 'v', ///< A double, or a float and nothing beside it: its adjoint tells which.
  Unknown = 'u',       ///< An address, or floats whose adjoint can be moved but not added to.
  Rest = '.',          ///< The rest of the entry before it.
};

/// The exponent of a double, and the bits of a word that an address uses.
constexpr uint64_t ExponentBits = uint64_t(0x7FF) << 52, AddressBits = (uint64_t(1) << 48) - 1;

/// What one run of an OpenMP region leaves on the tape.
struct Team {
  Index Size;
  uint64_t Events;
  /// By the number of the thread.
  void **Frames;
};

/// A range of a shadow that a thread is about to add to, along with others.
struct Claim {
  /// Twice the type, as 0 for `float`, 1 for `double` and 2 for `long double`, and one more if the
  /// region may write the primal.
  Index Group;
  /// Tells apart the places in the code that make claims.
  Index Site;
  uintptr_t Begin, End;
};
constexpr unsigned ClaimGroups = 6;
constexpr uintptr_t bytesInGroup(Index Group) { return uintptr_t(4) << Group / 2; }
/// This many can hold at once.
constexpr unsigned MostClaims = 32;

/// What a note of a route says about its accesses. The lane stands above these bits.
constexpr unsigned RouteWrites = 1, RouteWritesShadow = 2;
/// The function may have found the memory through a global, or through a duplicated argument.
constexpr unsigned RouteIsImplicit = 4, RouteIsDuplicated = 8;
/// The memory may be the request's own, whose addresses are used again with other shadows.
constexpr unsigned RouteMayBeOwn = 16;
/// It is no access, but says that an argument begins there, or that a block was freed.
constexpr unsigned RouteIsArgument = 32, RouteIsFreed = 64;
/// The access ignores the shadow.
constexpr unsigned RouteIsBlind = 128;
constexpr unsigned RouteLaneShift = 8;

/// By how many units of its last place a factor jitters. See lib/Emit/Jitter.h.
constexpr Index unitsOfJitter(Index Turn) { return 2 + Turn % 7; }
/// Which part of the request's trace stands for a factor of zero.
constexpr double shareOfTrace(Index Turn) { return 1 - 1 / double(2 + Turn % 1024); }

/// The room that a request sets aside for its context, in pointers.
constexpr unsigned ContextWords = 21;

/// The same for what a checkpointed loop keeps on the tape, and for its state while it runs.
constexpr unsigned JournalWords = 10, ReplayWords = ContextWords + 11;

/// The room in which forward mode keeps what it knows of a factorisation, in pointers.
constexpr unsigned KnownFactorsWords = 32;

/// The same for how far one lane has come in a rule. See rules/Lanes.h.
constexpr unsigned LaneWords = 26;

/// Tells apart the operands, in all of a request's calls, whose adjoints may wait. See
/// rules/WaitingSums.h.
constexpr Index siteOfSum(Index Call, Index Operand) { return 32 * Call + Operand; }

/// How a loop that is cut into strips is run.
enum class StripMode : Index {
  /// In one piece.
  Taped,
  /// Strips beyond a budget drop their tapes, and the reverse sweep runs them again.
  Replayed,
  /// The reverse sweep alone runs the strips, and reverses each at once.
  Postponed,
};

/// Memory that a strip must find as it was, if it runs again.
struct SavedRange {
  char *Begin;
  Index Bytes;
};

/// What a sweep tells the runtime of such a loop.
struct StripSettings {
  StripMode Mode;
  /// The number of its iterations, or 0 if that is not known; and of those in the first strip.
  Index Iterations, FirstCount;
  /// The bytes of tape that it may keep, and whether it may look ahead to find that it will not.
  Index Budget, Predicts;
  Index FrameBytes, RangeCount;
  const SavedRange *Ranges;
};

/// What the runtime answers: the operands of the next strip's sweeps, and whether its forward one
/// is to run.
struct StripTurn {
  void *Context, *Frame;
  Index Count, RunsForward;
};

/// The room for the state of such a sweep, in pointers. It starts with those two.
constexpr unsigned StripWords = ContextWords + 18;

/// Every allocation on the tape is aligned to this, and a multiple of it.
constexpr unsigned TapeAlignment = 16;

/// The symbol of the table of handles. See handles/Handles.h.
#define LIGASE_HANDLE_TABLE "__ligase_handles_v1"

/// What a call does with a linear map M, from one array to another.
enum class MapUse : Index {
  /// The library's own work: on the arrays that the map was made for, or on others.
  OwnArrays,
  NewArrays,
  /// to = M from. A null `from` is zero.
  Tangent,
  /// to += M' from, unless `to` is null; from = 0.
  Adjoint,
  /// Nothing, but the library has left rubbish in both.
  Planned,
};

/// Which bytes such a use reaches, relative to its two addresses.
enum class MapReach : Index { FirstOfFrom, BytesOfFrom, WrittenOfFrom, FirstOfTo, BytesOfTo };

} // namespace ligase::rt

#endif
