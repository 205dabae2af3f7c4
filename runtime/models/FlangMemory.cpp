// Models of Flang's runtime: allocation and assignment.
//
// A name that ends in `_plain` serves the calls whose arrays are known to be of an
// intrinsic type. It keeps the walk over components away from arrays of numbers,
// where the analyses would take it for a sign of pointers.
#include "Descriptor.h"

using namespace ligase::rt;
using namespace ligase::rt::flang;

/// The parameters of a call that may fail, and the same as a `Statement`.
#define LIGASE_STATEMENT bool HasStat, const Descriptor *Message, const char *File, int Line
#define LIGASE_THE_STATEMENT (Statement{HasStat, Message, File, Line})

extern "C" {
void _FortranAInitialize(const Descriptor &, const char *, int);
void _FortranAAssign(Descriptor &, const Descriptor &, const char *, int);
void _FortranAAssignTemporary(Descriptor &, const Descriptor &, const char *, int);
void _FortranAAssignExplicitLengthCharacter(Descriptor &, const Descriptor &, const char *, int);
void _FortranARandomNumber(const Descriptor &, const char *, int);

void _FortranAPointerAssociate(Descriptor &, const Descriptor &);
void _FortranAPointerAssociateLowerBounds(Descriptor &, const Descriptor &, const Descriptor &);
using Remapping = void(Descriptor &, const Descriptor &, const Descriptor &, const char *, int);
Remapping _FortranAPointerAssociateRemapping, _FortranAPointerAssociateRemappingMonomorphic;

int _FortranAAllocatableAllocate(Descriptor &, int64_t *, LIGASE_STATEMENT, void *Copier);
int _FortranAAllocatableDeallocate(Descriptor &, LIGASE_STATEMENT);
int _FortranAPointerDeallocate(Descriptor &, LIGASE_STATEMENT);
int _FortranAMoveAlloc(Descriptor &, Descriptor &, const DerivedType *, LIGASE_STATEMENT);
// NOLINTNEXTLINE(readability-identifier-naming): the name is the library's.
bool ValidatePointerPayload(const Descriptor &);

void _FortranAInitArrayConstructorVector(void *, Descriptor &, bool, const char *, int);
void _FortranAPushArrayConstructorValue(void *, const Descriptor &);
void _FortranAPushArrayConstructorSimpleScalar(void *, const void *);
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

/// Writes `Count` elements one after another. An object of an extended type may be cut down to one
/// of its parent type.
template <bool IsDerived>
LIGASE_INLINE char *copyTo(char *To, const Descriptor &From, Index Count, Index ElementBytes) {
  if constexpr (IsDerived) {
    for (Index I = 0; I < Count; ++I)
      memcpy(To + I * ElementBytes, From.at(I), size_t(ElementBytes));
  } else {
    gather(To, From, Count);
  }
  return To;
}

template <bool IsDerived>
LIGASE_INLINE char *copyOf(const Descriptor &From, Index Count, Index ElementBytes) {
  return copyTo<IsDerived>(allocateBytes(Count * ElementBytes), From, Count, ElementBytes);
}

/// The right side is copied first, since it may overlap the left. If the left must
/// be reallocated, that copy becomes its memory.
template <bool IsDerived>
LIGASE_INLINE void assign(Descriptor &To, const Descriptor &From, bool TakesType) {
  bool IsReplaced =
      !To.Base || (TakesType && (To.derived() != From.derived() || To.Type != From.Type ||
                                 To.ElementBytes != From.ElementBytes));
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
  To.takeBoundsOf(From);
  free(To.Base);
  To.adopt(Copy);
}

LIGASE_INLINE void clear(const Descriptor &Array) {
  for (Index I = 0, Count = Array.elements(); I < Count; ++I)
    memset(Array.at(I), 0, size_t(Array.ElementBytes));
}

constexpr int Success = 0;

/// A statement that may have STAT= and ERRMSG=. To report a failure, it has the library fail in the
/// same way on a scalar of its own. The library then gives its status and its message, or ends the
/// program.
struct Statement {
  bool HasStat;
  const Descriptor *Message;
  const char *File;
  int Line;

  LIGASE_INLINE int notAllocated() const {
    Descriptor None = scalar(nullptr, 1);
    return _FortranAAllocatableDeallocate(None, HasStat, Message, File, Line);
  }

  LIGASE_INLINE int alreadyAllocated() const {
    char Held = 0;
    return allocating(scalar(&Held, 1));
  }

  LIGASE_INLINE int outOfMemory() const { return allocating(scalar(nullptr, PTRDIFF_MAX)); }

  LIGASE_INLINE int movedToItself() const {
    char Held = 0;
    Descriptor Both = scalar(&Held, 1);
    return _FortranAMoveAlloc(Both, Both, nullptr, HasStat, Message, File, Line);
  }

  /// It is no failure if the environment has turned the library's check off.
  LIGASE_INLINE int notAWholeAllocation() const {
    Descriptor Unmarked = scalar(static_cast<char *>(calloc(2, sizeof(uintptr_t))), 1);
    Unmarked.Attribute = Descriptor::Pointer;
    const int Status = _FortranAPointerDeallocate(Unmarked, HasStat, Message, File, Line);
    free(Unmarked.Base);
    return Status;
  }

private:
  LIGASE_INLINE static Descriptor scalar(char *Base, Index Bytes) {
    constexpr int8_t Character = 40;
    return {Base, Bytes, 0, 0, Character, Descriptor::Allocatable, 0, {}};
  }

  LIGASE_INLINE int allocating(Descriptor Scalar) const {
    return _FortranAAllocatableAllocate(Scalar, nullptr, HasStat, Message, File, Line, nullptr);
  }
};

/// Flang checks a pointer's memory by its address, inverted, in the word after it.
template <bool IsPointer> LIGASE_INLINE int allocateOrFail(Descriptor &Array, const Statement &Of) {
  if (!IsPointer && Array.Base)
    return Of.alreadyAllocated();
  if (Array.ElementBytes < 0)
    Array.ElementBytes = 0;
  const Index Bytes = Array.elements() * Array.ElementBytes, Padded = (Bytes + 7) & -8;
  char *Block = tryToAllocate(IsPointer ? Padded + 8 : Bytes);
  if (!Block)
    return Of.outOfMemory();
  if (IsPointer)
    *reinterpret_cast<uintptr_t *>(Block + Padded) = ~reinterpret_cast<uintptr_t>(Block);
  Array.adopt(Block);
  return Success;
}

template <bool IsPointer>
LIGASE_INLINE int allocateAndInitialize(Descriptor &Array, const Statement &Of) {
  const int Status = allocateOrFail<IsPointer>(Array, Of);
  if (Status == Success && Array.derived())
    _FortranAInitialize(Array, Of.File, Of.Line);
  return Status;
}

/// The library pads and cuts characters.
template <bool IsDerived, bool IsPointer>
LIGASE_INLINE int allocateFrom(Descriptor &To, const Descriptor &From, const Statement &Of) {
  if (const int Status = allocateOrFail<IsPointer>(To, Of); Status != Success)
    return Status;
  if (To.isCharacter())
    _FortranAAssignExplicitLengthCharacter(To, From, Of.File, Of.Line);
  else
    copyTo<IsDerived>(To.Base, From, To.elements(), To.ElementBytes);
  if constexpr (IsDerived)
    unshareComponents(To.Base, To.elements(), To.derived());
  return Success;
}

template <bool IsDerived, bool IsPointer>
LIGASE_INLINE int deallocateOrFail(Descriptor &Array, const Statement &Of) {
  if (!Array.Base)
    return Of.notAllocated();
  if (IsPointer && !ValidatePointerPayload(Array))
    if (const int Status = Of.notAWholeAllocation(); Status != Success)
      return Status;
  deallocate<IsDerived>(Array);
  return Success;
}

/// A polymorphic object that is not allocated has its declared type.
template <bool IsPointer>
LIGASE_INLINE int deallocatePolymorphic(Descriptor &Array, const DerivedType *Declared,
                                        const Statement &Of) {
  constexpr int8_t Struct = 42, Other = -1;
  if (const int Status = deallocateOrFail<true, IsPointer>(Array, Of); Status != Success)
    return Status;
  if (Array.hasAddendum())
    *Array.addendum() = Declared;
  Array.Type = Declared ? Struct : Other;
  return Success;
}

template <bool IsDerived>
LIGASE_INLINE int moveAllocation(Descriptor &To, Descriptor &From, const DerivedType *Declared,
                                 const Statement &Of) {
  if (From.Base && From.Base == To.Base)
    return Of.movedToItself();
  deallocate<IsDerived>(To);
  if (!From.Base)
    return Success;
  To.takeTypeOf(From);
  To.takeBoundsOf(From);
  To.adopt(From.Base);
  From.Base = nullptr;
  if (Declared && From.hasAddendum())
    *From.addendum() = Declared;
  return Success;
}

/// The state of an array constructor, in the room that the caller gives it. For characters, which
/// may need padding, the state is the library's, and that too starts with the array.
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
      Descriptor & To, const Descriptor &From, LIGASE_STATEMENT) {                                 \
    return allocateFrom<IsDerived, false>(To, From, LIGASE_THE_STATEMENT);                         \
  }                                                                                                \
  LIGASE_MODEL(int, _FortranAPointerAllocateSource##Suffix)(                                       \
      Descriptor & To, const Descriptor &From, LIGASE_STATEMENT) {                                 \
    return allocateFrom<IsDerived, true>(To, From, LIGASE_THE_STATEMENT);                          \
  }                                                                                                \
  LIGASE_MODEL(int, _FortranAAllocatableDeallocate##Suffix)(Descriptor & Array,                    \
                                                            LIGASE_STATEMENT) {                    \
    return deallocateOrFail<IsDerived, false>(Array, LIGASE_THE_STATEMENT);                        \
  }                                                                                                \
  LIGASE_MODEL(int, _FortranAPointerDeallocate##Suffix)(Descriptor & Array, LIGASE_STATEMENT) {    \
    return deallocateOrFail<IsDerived, true>(Array, LIGASE_THE_STATEMENT);                         \
  }                                                                                                \
  LIGASE_MODEL(int, _FortranAMoveAlloc##Suffix)(Descriptor & To, Descriptor & From,                \
                                                const DerivedType *Declared, LIGASE_STATEMENT) {   \
    return moveAllocation<IsDerived>(To, From, Declared, LIGASE_THE_STATEMENT);                    \
  }                                                                                                \
  LIGASE_MODEL(void, _FortranAPushArrayConstructorValue##Suffix)(Constructor & State,              \
                                                                 const Descriptor &From) {         \
    if (From.isCharacter())                                                                        \
      return _FortranAPushArrayConstructorValue(&State, From);                                     \
    char *Place = State.append(From.elements());                                                   \
    copyTo<IsDerived>(Place, From, From.elements(), State.Array->ElementBytes);                    \
    if (IsDerived)                                                                                 \
      unshareComponents(Place, From.elements(), State.Array->derived());                           \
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

LIGASE_MODEL(int, _FortranAAllocatableAllocate)(Descriptor &Array, int64_t *, LIGASE_STATEMENT) {
  return allocateAndInitialize<false>(Array, LIGASE_THE_STATEMENT);
}

LIGASE_MODEL(int, _FortranAPointerAllocate)(Descriptor &Array, LIGASE_STATEMENT) {
  return allocateAndInitialize<true>(Array, LIGASE_THE_STATEMENT);
}

LIGASE_MODEL(int, _FortranAAllocatableDeallocatePolymorphic)(Descriptor &Array,
                                                             const DerivedType *Declared,
                                                             LIGASE_STATEMENT) {
  return deallocatePolymorphic<false>(Array, Declared, LIGASE_THE_STATEMENT);
}

LIGASE_MODEL(int, _FortranAPointerDeallocatePolymorphic)(Descriptor &Array,
                                                         const DerivedType *Declared,
                                                         LIGASE_STATEMENT) {
  return deallocatePolymorphic<true>(Array, Declared, LIGASE_THE_STATEMENT);
}

// The library finds a pointer's bounds. Its address is stored again, so that it gets its shadow.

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

#define LIGASE_REMAPPING(Name)                                                                     \
  LIGASE_MODEL(void, Name)(Descriptor & Pointer, const Descriptor &Target,                         \
                           const Descriptor &Bounds, const char *File, int Line) {                 \
    char *Base = Target.Base;                                                                      \
    Name(Pointer, Target, Bounds, File, Line);                                                     \
    Pointer.Base = Base;                                                                           \
  }
LIGASE_REMAPPING(_FortranAPointerAssociateRemapping)
LIGASE_REMAPPING(_FortranAPointerAssociateRemappingMonomorphic)

LIGASE_MODEL(void, _FortranAPointerAssociateScalar)(Descriptor &Pointer, char *Target) {
  Pointer.Base = Target;
}

/// A section that is not contiguous is passed as a shallow copy, and copied back.
LIGASE_MODEL(void, _FortranACopyInAssign)(Descriptor &Copy, const Descriptor &Section) {
  Copy.takeHeaderOf(Section);
  Copy.takeBoundsOf(Section);
  Copy.adopt(copyOf<false>(Section, Section.elements(), Section.ElementBytes));
}

LIGASE_MODEL(void, _FortranACopyOutAssign)(Descriptor *Section, Descriptor &Copy) {
  if (Section)
    scatter(*Section, Copy.Base);
  deallocate<false>(Copy);
}

LIGASE_MODEL(void, _FortranAInitArrayConstructorVector)(Constructor &State, Descriptor &Array,
                                                        bool TakesLength, const char *File,
                                                        int Line) {
  State = {&Array, 0, Array.Base ? Array.elements() : 0};
  if (Array.isCharacter())
    _FortranAInitArrayConstructorVector(&State, Array, TakesLength, File, Line);
  else if (!Array.Base)
    Array.setExtent(0, 0);
}

LIGASE_MODEL(void, _FortranAPushArrayConstructorSimpleScalar)(Constructor &State,
                                                              const void *Scalar) {
  if (State.Array->isCharacter())
    return _FortranAPushArrayConstructorSimpleScalar(&State, Scalar);
  memcpy(State.append(1), Scalar, size_t(State.Array->ElementBytes));
}
