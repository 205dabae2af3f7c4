// Models of Flang's runtime: allocation and assignment.
//
// A name that ends in `_plain` serves the calls whose arrays are known to be of an
// intrinsic type. It keeps the walk over components away from arrays of numbers,
// where the analyses would take it for a sign of pointers.
#include "Descriptor.h"

using namespace ligase::rt;
using namespace ligase::rt::flang;

extern "C" {
void _FortranAInitialize(const Descriptor &, const char *, int);
void _FortranAAssign(Descriptor &, const Descriptor &, const char *, int);
void _FortranAAssignTemporary(Descriptor &, const Descriptor &, const char *, int);
void _FortranARandomNumber(const Descriptor &, const char *, int);
void _FortranAPointerAssociate(Descriptor &, const Descriptor &);

void _FortranAPointerAssociateLowerBounds(Descriptor &, const Descriptor &, const Descriptor &);
}

namespace {

/// The models do not call the special procedures in `Mask`.
LIGASE_INLINE void requireNone(const DerivedType *Type, uint32_t Mask) {
  if (Type && Type->Specials & Mask)
    stop("%s cannot be called from a differentiated Fortran procedure; call it by name",
         Mask == DerivedType::Final ? "a FINAL procedure" : "a component's defined assignment");
}

/// Calls `Visit` on the descriptor of each allocatable component that `Count`
/// objects hold, but not on those that these in turn hold.
template <void Visit(Descriptor &), uint32_t Unsupported>
void forEachAllocatable(char *Objects, Index Count, const DerivedType *Type) {
  if (!Type || (Type->NeedsNoDestruction && Type->HasNoDefinedAssignment))
    return;
  for (char *Object = Objects; Object != Objects + Count * Type->Bytes; Object += Type->Bytes)
    for (const Component *Part = Type->Components; Part != Type->Components + Type->ComponentCount;
         ++Part) {
      char *Place = Object + Part->Offset;
      if (Part->Genre == Component::Data) {
        requireNone(Part->Derived, Unsupported);
        forEachAllocatable<Visit, Unsupported>(Place, Part->elements(), Part->Derived);
      } else if (Part->Genre == Component::Allocatable &&
                 reinterpret_cast<Descriptor *>(Place)->Base) {
        requireNone(reinterpret_cast<Descriptor *>(Place)->derived(), Unsupported);
        Visit(*reinterpret_cast<Descriptor *>(Place));
      }
    }
}

void unshare(Descriptor &Array);

LIGASE_INLINE void unshareComponents(char *Objects, Index Count, const DerivedType *Type) {
  forEachAllocatable<unshare, DerivedType::DefinedAssignment>(Objects, Count, Type);
}

/// Gives a descriptor that was copied memory of its own.
void unshare(Descriptor &Array) {
  const Index Bytes = Array.elements() * Array.ElementBytes;
  Array.Base = static_cast<char *>(memcpy(allocateBytes(Bytes), Array.Base, size_t(Bytes)));
  unshareComponents(Array.Base, Array.elements(), Array.derived());
}

void deallocateDeeply(Descriptor &Array);

LIGASE_INLINE void destroy(const Descriptor &Array, bool Finalizes) {
  const DerivedType *Type = Array.derived();
  if (!Type || !Array.Base)
    return;
  if (Finalizes)
    requireNone(Type, DerivedType::Final);
  for (Index I = 0, Count = Array.elements(); I < Count; ++I)
    forEachAllocatable<deallocateDeeply, DerivedType::Final>(Array.at(I), 1, Type);
}

template <bool IsDerived> LIGASE_INLINE void deallocate(Descriptor &Array) {
  if constexpr (IsDerived)
    destroy(Array, true);
  free(Array.Base);
  Array.Base = nullptr;
}

void deallocateDeeply(Descriptor &Array) { deallocate<true>(Array); }

/// A contiguous copy of `Count` elements, which shares no memory with them.
template <bool IsDerived>
LIGASE_INLINE char *copyOf(const Descriptor &From, Index Count, Index ElementBytes) {
  char *Copy = allocateBytes(Count * ElementBytes);
  if constexpr (IsDerived) {
    // An object of an extended type may be assigned to one of its parent type.
    for (Index I = 0; I < Count; ++I)
      memcpy(Copy + I * ElementBytes, From.at(I), size_t(ElementBytes));
  } else {
    gather(Copy, From, Count);
  }
  return Copy;
}

/// The right side is copied first, since it may overlap the left. If the left must
/// be reallocated, that copy becomes its memory.
template <bool IsDerived>
LIGASE_INLINE void assign(Descriptor &To, const Descriptor &From, bool TakesType) {
  bool IsReplaced =
      !To.Base || (TakesType && (To.derived() != From.derived() || To.Type != From.Type));
  for (int Along = 0; Along < From.Rank; ++Along)
    IsReplaced |= To.extent(Along) != From.extent(Along);
  IsReplaced &= To.Attribute == Descriptor::Allocatable;
  const Descriptor &Typed = IsReplaced && TakesType ? From : To;
  const Index Count = IsReplaced && From.Rank > 0 ? From.elements() : To.elements();
  char *Copy = copyOf<IsDerived>(From, Count, Typed.ElementBytes);
  if constexpr (IsDerived) {

    unshareComponents(Copy, Count, Typed.derived());
    destroy(To, true);
  }
  if (!IsReplaced) {
    scatter(To, Copy);
    return free(Copy);
  }
  if (TakesType)
    To.takeTypeOf(From);
  for (int Along = 0; Along < From.Rank; ++Along)
    To.Dims[Along].Lower = From.Dims[Along].Lower, To.Dims[Along].Extent = From.Dims[Along].Extent;
  free(To.Base);
  To.adopt(Copy);
}

LIGASE_INLINE void clear(const Descriptor &Array) {
  for (Index I = 0, Count = Array.elements(); I < Count; ++I)
    memset(Array.at(I), 0, size_t(Array.ElementBytes));
}

/// The values of STAT=.
constexpr int Success = 0, NotAllocated = 11, AlreadyAllocated = 12;

LIGASE_INLINE int failure(int Status, bool HasStat) {
  if (!HasStat)
    stop(Status == NotAllocated ? "DEALLOCATE of an array that is not allocated"
                                : "ALLOCATE of an array that is already allocated");
  return Status;
}

template <bool IsDerived>
LIGASE_INLINE int allocateFrom(Descriptor &To, const Descriptor &From, bool HasStat) {
  if (To.Base)
    return failure(AlreadyAllocated, HasStat);
  To.adopt(copyOf<IsDerived>(From, To.elements(), To.ElementBytes));
  if constexpr (IsDerived)
    unshareComponents(To.Base, To.elements(), To.derived());
  return Success;
}

template <bool IsDerived> LIGASE_INLINE int deallocateOrFail(Descriptor &Array, bool HasStat) {
  if (!Array.Base)
    return failure(NotAllocated, HasStat);
  deallocate<IsDerived>(Array);
  return Success;
}

/// A polymorphic object that is not allocated has its declared type.
LIGASE_INLINE void resetType(Descriptor &Array, const DerivedType *Declared) {
  constexpr int8_t Struct = 42, Other = -1;
  if (Array.hasAddendum()) {
    *Array.addendum() = Declared;
    Array.Type = Declared ? Struct : Other;
  }
}

template <bool IsDerived>
LIGASE_INLINE int moveAllocation(Descriptor &To, Descriptor &From, const DerivedType *Declared) {
  if (&To == &From)
    return Success;
  deallocate<IsDerived>(To);
  To.takeTypeOf(From);
  for (int Along = 0; Along < From.Rank; ++Along)
    To.Dims[Along].Lower = From.Dims[Along].Lower, To.Dims[Along].Extent = From.Dims[Along].Extent;
  To.adopt(From.Base);
  From.Base = nullptr;
  if (Declared)
    resetType(From, Declared);
  return Success;
}

/// Flang checks a pointer's memory by its address, inverted, in the word after it.
LIGASE_INLINE int allocatePointer(Descriptor &Array) {
  const Index Bytes = (Array.elements() * Array.ElementBytes + 7) & -8;
  Array.adopt(allocateBytes(Bytes + 8));
  *reinterpret_cast<uintptr_t *>(Array.Base + Bytes) = ~reinterpret_cast<uintptr_t>(Array.Base);
  return Success;
}

/// The state of an array constructor, in the room that the caller gives it.
struct Constructor {
  Descriptor *Array;
  Index Filled, Capacity;

  /// The place for `Count` more elements. An array of unknown length grows.
  LIGASE_INLINE char *append(Index Count) {
    const Index Bytes = Array->ElementBytes;
    if (Filled + Count > Capacity || !Array->Base) {
      Capacity = 2 * (Filled + Count);
      char *Larger = allocateBytes(Capacity * Bytes);
      memcpy(Larger, Array->Base ? Array->Base : Larger, size_t(Filled * Bytes));
      free(Array->Base);
      Array->adopt(Larger);
    }
    Filled += Count;
    if (Array->Dims[0].Extent < Filled)
      Array->setExtent(0, Filled);
    return Array->Base + (Filled - Count) * Bytes;
  }
};

} // namespace

#define LIGASE_FLANG_MEMORY(Suffix, IsDerived)                                                     \
  LIGASE_MODEL(void, _FortranAAssign##Suffix)(Descriptor & To, const Descriptor &From,             \
                                              const char *File, int Line) {                        \
    To.isCharacter() ? _FortranAAssign(To, From, File, Line) : assign<IsDerived>(To, From, false); \
  }                                                                                                \
  LIGASE_MODEL(void, _FortranAAssignTemporary##Suffix)(Descriptor & To, const Descriptor &From,    \
                                                       const char *File, int Line) {               \
    if (To.isCharacter())                                                                          \
      return _FortranAAssignTemporary(To, From, File, Line);                                       \
    if (!To.Base)                                                                                  \
      return assign<IsDerived>(To, From, true);                                                    \
    char *Copy = copyOf<IsDerived>(From, To.elements(), To.ElementBytes);                          \
    if (IsDerived)                                                                                 \
      unshareComponents(Copy, To.elements(), To.derived());                                        \
    scatter(To, Copy);                                                                             \
    free(Copy);                                                                                    \
  }                                                                                                \
  LIGASE_MODEL(int, _FortranAAllocatableAllocateSource##Suffix)(                                   \
      Descriptor & To, const Descriptor &From, bool HasStat) {                                     \
    return allocateFrom<IsDerived>(To, From, HasStat);                                             \
  }                                                                                                \
  LIGASE_MODEL(int, _FortranAAllocatableDeallocate##Suffix)(Descriptor & Array, bool HasStat) {    \
    return deallocateOrFail<IsDerived>(Array, HasStat);                                            \
  }                                                                                                \
  LIGASE_MODEL(int, _FortranAPointerDeallocate##Suffix)(Descriptor & Array, bool HasStat) {        \
    return deallocateOrFail<IsDerived>(Array, HasStat);                                            \
  }                                                                                                \
  LIGASE_MODEL(int, _FortranAMoveAlloc##Suffix)(Descriptor & To, Descriptor & From,                \
                                                const DerivedType *Declared) {                     \
    return moveAllocation<IsDerived>(To, From, Declared);                                          \
  }                                                                                                \
  LIGASE_MODEL(void, _FortranAPushArrayConstructorValue##Suffix)(Constructor & State,              \
                                                                 const Descriptor &From) {         \
    if (From.isCharacter())                                                                        \
      State.Array->ElementBytes = From.ElementBytes;                                               \
    char *Place = State.append(From.elements());                                                   \
    gather(Place, From, From.elements());                                                          \
    if (IsDerived)                                                                                 \
      unshareComponents(Place, From.elements(), From.derived());                                   \
  }

LIGASE_FLANG_MEMORY(, true)
LIGASE_FLANG_MEMORY(_plain, false)

LIGASE_MODEL(void, _FortranAAssignPolymorphic)(Descriptor &To, const Descriptor &From) {
  assign<true>(To, From, true);
}

// What the library writes is constant, so the old derivatives are cleared first.
LIGASE_MODEL(void, _FortranAInitialize)(const Descriptor &Array, const char *File, int Line) {
  clear(Array);
  _FortranAInitialize(Array, File, Line);
}

LIGASE_MODEL(void, _FortranARandomNumber)(const Descriptor &Array, const char *File, int Line) {
  clear(Array);
  _FortranARandomNumber(Array, File, Line);
}

LIGASE_MODEL(void, _FortranADestroy)(const Descriptor &Array) { destroy(Array, true); }
LIGASE_MODEL(void, _FortranADestroyWithoutFinalization)(const Descriptor &Array) {
  destroy(Array, false);
}

LIGASE_MODEL(int, _FortranAAllocatableAllocate)(Descriptor &Array, int64_t *, bool HasStat) {
  if (Array.Base)
    return failure(AlreadyAllocated, HasStat);
  allocate(Array);
  if (Array.derived())
    _FortranAInitialize(Array, nullptr, 0);
  return Success;
}

LIGASE_MODEL(int, _FortranAPointerAllocate)(Descriptor &Array) {
  allocatePointer(Array);
  if (Array.derived())
    _FortranAInitialize(Array, nullptr, 0);
  return Success;
}

LIGASE_MODEL(int, _FortranAAllocatableDeallocatePolymorphic)(Descriptor &Array,
                                                             const DerivedType *Declared,
                                                             bool HasStat) {
  const int Status = deallocateOrFail<true>(Array, HasStat);
  resetType(Array, Declared);
  return Status;
}

LIGASE_MODEL(int, _FortranAPointerDeallocatePolymorphic)(Descriptor &Array,
                                                         const DerivedType *Declared,
                                                         bool HasStat) {
  return __ligase_model__FortranAAllocatableDeallocatePolymorphic(Array, Declared, HasStat);
}

LIGASE_MODEL(void, _FortranAPointerAssociate)(Descriptor &Pointer, const Descriptor &Target) {
  char *Base = Target.Base;
  _FortranAPointerAssociate(Pointer, Target);
  Pointer.Base = Base;
}

LIGASE_MODEL(void, _FortranAPointerAssociateLowerBounds)(Descriptor &Pointer,
                                                         const Descriptor &Target,
                                                         const Descriptor &Bounds) {
  char *Base = Target.Base;
  _FortranAPointerAssociateLowerBounds(Pointer, Target, Bounds);
  Pointer.Base = Base;
}

LIGASE_MODEL(void, _FortranAPointerAssociateScalar)(Descriptor &Pointer, char *Target) {
  Pointer.Base = Target;
}

/// A section that is not contiguous is passed as a shallow copy, and copied back.
LIGASE_MODEL(void, _FortranACopyInAssign)(Descriptor &Copy, const Descriptor &Section) {
  Copy.Version = Section.Version, Copy.Rank = Section.Rank, Copy.Extra = Section.Extra;
  Copy.Attribute = Descriptor::Allocatable;
  Copy.takeTypeOf(Section);
  for (int Along = 0; Along < Section.Rank; ++Along)
    Copy.setExtent(Along, Section.extent(Along));
  Copy.adopt(copyOf<false>(Section, Section.elements(), Section.ElementBytes));
}

LIGASE_MODEL(void, _FortranACopyOutAssign)(Descriptor *Section, Descriptor &Copy) {
  if (Section)
    scatter(*Section, Copy.Base);
  deallocate<false>(Copy);
}

LIGASE_MODEL(void, _FortranAInitArrayConstructorVector)(Constructor &State, Descriptor &Array) {
  State = {&Array, 0, Array.Base ? Array.elements() : 0};
  if (!Array.Base)
    Array.setExtent(0, 0);
}

LIGASE_MODEL(void, _FortranAPushArrayConstructorSimpleScalar)(Constructor &State,
                                                              const void *Scalar) {
  memcpy(State.append(1), Scalar, size_t(State.Array->ElementBytes));
}
