// Arrays and shared objects on the heap. The runtime cannot use the C++ library's, since a C
// program does not link it.
#ifndef LIGASE_RUNTIME_SPARSE_STORAGE_H
#define LIGASE_RUNTIME_SPARSE_STORAGE_H

#include "handles/Handles.h"
#include "tape/Pages.h"

#include <algorithm>
#include <new>
#include <stdlib.h>
#include <utility>

namespace ligase::rt::sparse {

inline void *checked(void *Block) {
  if (!Block)
    stop("out of memory in the derivative of a sparse matrix");
  return Block;
}

inline void *allocateZeros(size_t Bytes) {
  void *Block = checked(calloc(Bytes + 1, 1));
  preferHugePages(Block, Bytes);
  return Block;
}

/// Its entries start as zeros.
template <class T> class Array {
public:
  Array() = default;
  explicit Array(Index Size)
      : First(static_cast<T *>(allocateZeros(size_t(Size) * sizeof(T)))), Size(Size), Room(Size) {}
  template <class Other> Array(const Other *From, Index Size) : Array(Size) {
    std::copy_n(From, Size, First);
  }
  Array(Array &&Other) noexcept { *this = std::move(Other); }
  Array &operator=(Array &&Other) noexcept {
    std::swap(First, Other.First), std::swap(Size, Other.Size), std::swap(Room, Other.Room);
    return *this;
  }
  ~Array() { free(static_cast<void *>(First)); }

  T *begin() const { return First; }
  T *end() const { return First + Size; }
  Index size() const { return Size; }
  bool empty() const { return Size == 0; }
  T &operator[](Index At) const { return First[At]; }

  void append(T Entry) {
    if (Size == Room) {
      Room = 2 * Room + 16;
      First = static_cast<T *>(checked(realloc(First, size_t(Room) * sizeof(T))));
    }
    First[Size++] = Entry;
  }

private:
  T *First = nullptr;
  Index Size = 0, Room = 0;
};

/// A handle with one user, who is the caller.
template <class T, class... Operands> T *create(Operands &&...Given) {
  T *Made = new (checked(malloc(sizeof(T)))) T(std::forward<Operands>(Given)...);
  Made->Users = 1;
  Made->Destroy = [](Handle *Self) { static_cast<T *>(Self)->~T(), free(Self); };
  return Made;
}

/// One more user of a handle, or of none.
template <class T> class Shared {
public:
  Shared(T *Of = nullptr) : Of(Of) {
    if (Of)
      __atomic_add_fetch(&Of->Users, 1, __ATOMIC_RELAXED);
  }
  Shared(const Shared &Other) : Shared(Other.Of) {}
  Shared &operator=(Shared Other) {
    std::swap(Of, Other.Of);
    return *this;
  }
  ~Shared() { release(Of); }

  T *operator->() const { return Of; }
  operator T *() const { return Of; }

private:
  T *Of;
};

/// A library's array of indices, of either width.
struct Integers {
  const void *First;
  bool AreLong;

  Index operator[](Index At) const {
    return AreLong ? static_cast<const int64_t *>(First)[At] : static_cast<const int *>(First)[At];
  }
  /// An absent permutation is the identity.
  Index orSame(Index At) const { return First ? (*this)[At] : At; }

  /// Rows and columns are numbered in 32 bits here. Only the places of entries need more.
  Array<int> narrowed(Index Count) const {
    return AreLong ? Array<int>(static_cast<const int64_t *>(First), Count)
                   : Array<int>(static_cast<const int *>(First), Count);
  }
};

template <class Int> Integers integers(const Int *First) {
  return {First, sizeof(Int) > sizeof(int)};
}

} // namespace ligase::rt::sparse

#endif
