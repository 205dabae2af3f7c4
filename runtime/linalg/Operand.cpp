// Copies of operands on the tape. An operand that the compiler cannot prove
// unchanged is compared with its last copy, which costs no more than the routine
// that reads it, so an iteration tapes its matrix once.
#include "linalg/Operand.h"

namespace ligase::rt {

/// The last copy from each address, in a table that is never more than half full.
struct SavedOperands {
  struct Entry {
    View<char> Source;
    Index Width;
    char *Copy;
  };
  Entry *Entries;
  size_t Capacity, Count;
};

namespace {

/// Copying fewer bytes than this is cheaper than looking for an earlier copy.
constexpr Index SmallestCompared = 1024;

using Entry = SavedOperands::Entry;

bool isSameSource(const Entry &Known, const View<char> &B, Index Width) {
  const View<char> &A = Known.Source;
  return A.Data == B.Data && A.Rows == B.Rows && A.Cols == B.Cols && A.RowStep == B.RowStep &&
         A.ColStep == B.ColStep && A.Form == B.Form && Known.Width == Width;
}

Entry &slotFor(const SavedOperands &Table, const View<char> &Source, Index Width) {
  size_t At = (reinterpret_cast<uintptr_t>(Source.Data) + size_t(Source.Rows * 31 + Source.Cols)) *
                  0x9E3779B97F4A7C15U >>
              32;
  for (;; ++At)
    if (Entry &Slot = Table.Entries[At & (Table.Capacity - 1)];
        !Slot.Copy || isSameSource(Slot, Source, Width))
      return Slot;
}

SavedOperands &tableWithRoom(Context &Ctx) {
  if (!Ctx.Saved)
    *(Ctx.Saved = Ctx.allocateArray<SavedOperands>(1)) = {};
  SavedOperands &Table = *Ctx.Saved;
  if (2 * Table.Count < Table.Capacity)
    return Table;
  const SavedOperands Old = Table;
  Table.Capacity = greatest<size_t>(16, 2 * Old.Capacity);
  Table.Entries = Ctx.allocateArray<Entry>(Index(Table.Capacity));
  memset(static_cast<void *>(Table.Entries), 0, Table.Capacity * sizeof(Entry));
  for (size_t I = 0; I < Old.Capacity; ++I)
    if (const Entry &Known = Old.Entries[I]; Known.Copy)
      slotFor(Table, Known.Source, Known.Width) = Known;
  return Table;
}

/// Calls `Visit(source, offset in the copy, bytes)` on each contiguous run of
/// stored entries for as long as it returns true.
template <class Visitor> bool forEachRun(const View<char> &V, Index Width, Visitor Visit) {
  if (V.isContiguous())
    return Visit(V.Data, 0, V.Rows * V.Cols * Width);
  for (Index J = 0; J < V.Cols; ++J) {
    const auto [Begin, End] = V.storedRows(J, V.storesDiagonal());
    const Index Run = V.RowStep == 1 ? End - Begin : 1;
    for (Index I = Begin; I < End; I += Run)
      if (!Visit(V.Data + (I * V.RowStep + J * V.ColStep) * Width, (I + J * V.Rows) * Width,
                 Run * Width))
        return false;
  }
  return true;
}

} // namespace

LIGASE_OUTLINE void *freshCopy(Context &Ctx, const View<char> &Entries, Index Width) {
  if (Entries.isEmpty())
    return Entries.Data;
  char *Copy = Ctx.allocateArray<char>(Entries.Rows * Entries.Cols * Width);
  forEachRun(Entries, Width, [Copy](const char *From, Index At, Index Bytes) {
    memcpy(Copy + At, From, size_t(Bytes));
    return true;
  });
  return Copy;
}

LIGASE_OUTLINE void *sharedCopy(Context &Ctx, const View<char> &Entries, Index Width) {
  if (Entries.isEmpty() || Entries.Rows * Entries.Cols * Width < SmallestCompared)
    return freshCopy(Ctx, Entries, Width);
  SavedOperands &Table = tableWithRoom(Ctx);
  Entry &Last = slotFor(Table, Entries, Width);
  const auto IsUnchanged = [&Last](const char *From, Index At, Index Bytes) {
    return memcmp(Last.Copy + At, From, size_t(Bytes)) == 0;
  };
  if (!Last.Copy || !forEachRun(Entries, Width, IsUnchanged)) {
    Table.Count += !Last.Copy;
    Last = {Entries, Width, static_cast<char *>(freshCopy(Ctx, Entries, Width))};
  }
  return Last.Copy;
}

} // namespace ligase::rt
