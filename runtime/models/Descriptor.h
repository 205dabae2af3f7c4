// Flang's array descriptors, and its tables that describe derived types.
#ifndef LIGASE_RUNTIME_MODELS_DESCRIPTOR_H
#define LIGASE_RUNTIME_MODELS_DESCRIPTOR_H

#include "Model.h"
#include "tape/Context.h"

#include <stdlib.h>
#include <string.h>

namespace ligase::rt::flang {

struct DerivedType;

struct Dimension {
  Index Lower, Extent, Step;
};

/// Only `Rank` dimensions exist. The address of a derived type may follow them.
struct Descriptor {
  char *Base;
  Index ElementBytes;
  int32_t Version;
  uint8_t Rank;
  int8_t Type;
  uint8_t Attribute, Extra;
  Dimension Dims[15];

  static constexpr uint8_t Pointer = 1, Allocatable = 2;

  LIGASE_INLINE bool hasAddendum() const { return Extra & 1; }
  LIGASE_INLINE const DerivedType **addendum() const {
    return reinterpret_cast<const DerivedType **>(const_cast<Dimension *>(Dims + Rank));
  }
  LIGASE_INLINE const DerivedType *derived() const { return hasAddendum() ? *addendum() : nullptr; }
  LIGASE_INLINE bool isCharacter() const { return Type == 40 || Type == 43 || Type == 44; }

  LIGASE_INLINE Index extent(int Along) const {
    return Dims[Along].Extent > 0 ? Dims[Along].Extent : 0;
  }

  /// The number of elements in the first `Count` dimensions.
  LIGASE_INLINE Index elementsBelow(int Count) const {
    Index Product = 1;
    for (int Along = 0; Along < Count; ++Along)
      Product *= extent(Along);
    return Product;
  }
  LIGASE_INLINE Index elements() const { return elementsBelow(Rank); }

  LIGASE_INLINE bool isContiguous() const {
    for (int Along = 0; Along < Rank; ++Along)
      if (Dims[Along].Step != elementsBelow(Along) * ElementBytes && extent(Along) != 1)
        return false;
    return true;
  }

  /// The element at a position in array element order. A scalar is at every position.
  LIGASE_INLINE char *at(Index Position) const {
    Index Offset = 0;
    for (int Along = 0; Along < Rank; ++Along) {
      Offset += Position % Dims[Along].Extent * Dims[Along].Step;
      Position /= Dims[Along].Extent;
    }
    return Base + Offset;
  }

  template <class T> LIGASE_INLINE T &get(Index Position) const {
    return *reinterpret_cast<T *>(at(Position));
  }

  /// An element of an integer or a logical array of any kind.
  LIGASE_INLINE Index integer(Index Position) const {
    return ElementBytes >= 8   ? get<int64_t>(Position)
           : ElementBytes == 4 ? get<int32_t>(Position)
           : ElementBytes == 2 ? get<int16_t>(Position)
                               : get<int8_t>(Position);
  }

  LIGASE_INLINE void setExtent(int Along, Index Extent) {
    Dims[Along].Lower = 1, Dims[Along].Extent = Extent;
  }

  /// Makes it a contiguous array of its extents at `Block`.
  LIGASE_INLINE void adopt(char *Block) {
    Base = Block;
    for (int Along = 0; Along < Rank; ++Along)
      Dims[Along].Step = elementsBelow(Along) * ElementBytes;
  }

  LIGASE_INLINE void takeTypeOf(const Descriptor &Source) {
    ElementBytes = Source.ElementBytes;
    Type = Source.Type;
    if (hasAddendum())
      *addendum() = Source.derived();
  }

  /// Makes it an allocatable of the type and rank of `Source`.
  LIGASE_INLINE void takeHeaderOf(const Descriptor &Source) {
    Version = Source.Version, Rank = Source.Rank, Extra = Source.Extra;
    Attribute = Allocatable;
    takeTypeOf(Source);
  }

  /// An empty dimension starts at 1.
  LIGASE_INLINE void takeBoundsOf(const Descriptor &Source) {
    for (int Along = 0; Along < Source.Rank; ++Along) {
      Dims[Along].Lower = Source.extent(Along) > 0 ? Source.Dims[Along].Lower : 1;
      Dims[Along].Extent = Source.extent(Along);
    }
  }
};

/// Flang never allocates nothing, so that an empty array counts as allocated.
LIGASE_INLINE char *tryToAllocate(Index Bytes) {
  return static_cast<char *>(malloc(Bytes != 0 ? size_t(Bytes) : 1));
}

LIGASE_INLINE char *allocateBytes(Index Bytes) {
  char *Block = tryToAllocate(Bytes);
  if (!Block)
    stop("out of memory for a Fortran array of %zu bytes", size_t(Bytes));
  return Block;
}

LIGASE_INLINE void allocate(Descriptor &Array) {
  Array.adopt(allocateBytes(Array.elements() * Array.ElementBytes));
}

LIGASE_INLINE void moveElement(char *To, const Descriptor &From, Index Position) {
  memcpy(To, From.at(Position), size_t(From.ElementBytes));
}

/// Writes `Count` elements of `From` one after another.
LIGASE_INLINE void gather(char *To, const Descriptor &From, Index Count) {
  if (From.Rank > 0 && From.isContiguous())
    memcpy(To, From.Base, size_t(Count * From.ElementBytes));
  else
    for (Index I = 0; I < Count; ++I)
      moveElement(To + I * From.ElementBytes, From, I);
}

LIGASE_INLINE void scatter(const Descriptor &To, const char *From) {
  if (To.isContiguous())
    memcpy(To.Base, From, size_t(To.elements() * To.ElementBytes));
  else
    for (Index I = 0, Count = To.elements(); I < Count; ++I)
      memcpy(To.at(I), From + I * To.ElementBytes, size_t(To.ElementBytes));
}

// The layouts of the module __fortran_type_info. What the models do not read is padding.

struct Component {
  enum : uint8_t { Data = 1, Allocatable = 3 };

  struct Bound {
    Index Genre, Value;
  };

  char Name[24];
  uint8_t Genre, Category, Kind, Rank;
  Index Offset;
  char Length[16];
  const DerivedType *Derived;
  char RestOfDerived[96];
  /// A lower and an upper one for each dimension.
  const Bound *Bounds;
  char RestOfBounds[88];

  LIGASE_INLINE Index elements() const {
    Index Product = 1;
    for (int Along = 0; Along < Rank; ++Along) {
      const Index Extent = Bounds[2 * Along + 1].Value - Bounds[2 * Along].Value + 1;
      Product *= Extent > 0 ? Extent : 0;
    }
    return Product;
  }
};

struct DerivedType {
  char BindingsAndName[88];
  Index Bytes;
  char Parameters[136];
  const Component *Components;
  char ComponentHeader[24];
  Index ComponentCount;
  char Procedures[152];
  /// A bit for each kind of special procedure that the type itself has.
  uint32_t Specials;
  bool HasParent, NeedsNoInitialization, NeedsNoDestruction, NeedsNoFinalization,
      HasNoDefinedAssignment;

  static constexpr uint32_t DefinedAssignment = 3U << 1, Final = ~0U << 7;
};

static_assert(sizeof(Component) == 256 && offsetof(DerivedType, HasParent) == 428);

} // namespace ligase::rt::flang

#endif
