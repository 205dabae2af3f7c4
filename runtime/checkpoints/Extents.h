// A set of bytes in memory, perhaps with a copy of what they held when they were added.
#ifndef LIGASE_RUNTIME_CHECKPOINTS_EXTENTS_H
#define LIGASE_RUNTIME_CHECKPOINTS_EXTENTS_H

#include "tape/Context.h"

#include <string.h>

namespace ligase::rt {

/// A treap of extents that do not overlap. Each lies in an arena, followed by its copy.
class Extents {
public:
  /// Adds the bytes that are new, and returns whether there were any.
  bool add(Context &Arena, char *Begin, char *End, bool Copies) {
    bool IsNew = false;
    while (Begin < End) {
      const Extent *Next = firstEndingAfter(Begin);
      char *Known = Next && Next->Begin < End ? Next->Begin : End;
      if (Begin < Known)
        addNew(Arena, Begin, Known, Copies), IsNew = true;
      Begin = Known == End ? End : Next->End;
    }
    return IsNew;
  }

  bool contains(const char *Address) const {
    const Extent *Next = firstEndingAfter(Address);
    return Next && Next->Begin <= Address;
  }

  /// Calls `Visit(memory, copy, bytes)` on each extent.
  template <class Visitor> void forEach(Visitor Visit) const { forEach(Root, Visit); }

private:
  struct Extent {
    Extent *Children[2];
    char *Begin, *End;

    char *copy() { return reinterpret_cast<char *>(this + 1); }
    uint64_t priority() const {
      const uint64_t Mixed = reinterpret_cast<uintptr_t>(Begin) * 0x9E3779B97F4A7C15U;
      return (Mixed ^ Mixed >> 32) * 0x9E3779B97F4A7C15U;
    }
  };

  template <class Visitor> static void forEach(Extent *At, Visitor &Visit) {
    for (; At; At = At->Children[1]) {
      forEach(At->Children[0], Visit);
      Visit(At->Begin, At->copy(), size_t(At->End - At->Begin));
    }
  }

  const Extent *firstEndingAfter(const char *Address) const {
    const Extent *Found = nullptr;
    for (const Extent *At = Root; At; At = At->Children[At->End <= Address])
      Found = At->End > Address ? At : Found;
    return Found;
  }

  static Extent *insert(Extent *At, Extent *New) {
    if (!At)
      return New;
    const bool Side = New->Begin > At->Begin;
    Extent *Child = At->Children[Side] = insert(At->Children[Side], New);
    if (Child->priority() <= At->priority())
      return At;
    At->Children[Side] = Child->Children[!Side];
    Child->Children[!Side] = At;
    return Child;
  }

  /// Entries that are written one after another make one extent, while it is the arena's last.
  bool extendLatest(Context &Arena, char *Begin, char *End) {
    if (!Latest || Latest->End != Begin)
      return false;
    char *Free = Latest->copy() + (Begin - Latest->Begin);
    const Index Slack = Arena.Cursor - Free, Bytes = End - Begin;
    if (Slack < 0 || Slack >= TapeAlignment || Bytes > Arena.Limit - Free)
      return false;
    Arena.allocate(size_t(Bytes > Slack ? Bytes - Slack : 0));
    memcpy(Free, Begin, size_t(Bytes));
    Latest->End = End;
    return true;
  }

  void addNew(Context &Arena, char *Begin, char *End, bool Copies) {
    if (Copies && extendLatest(Arena, Begin, End))
      return;
    const size_t Bytes = Copies ? size_t(End - Begin) : 0;
    Latest = static_cast<Extent *>(Arena.allocate(sizeof(Extent) + Bytes));
    *Latest = {{}, Begin, End};
    memcpy(Latest->copy(), Begin, Bytes);
    Root = insert(Root, Latest);
  }

  Extent *Root = nullptr, *Latest = nullptr;
};

} // namespace ligase::rt

#endif
