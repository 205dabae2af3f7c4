// The pattern of a sparse matrix as a list, whatever format a library keeps it in.
#ifndef LIGASE_RUNTIME_SPARSE_ENTRIES_H
#define LIGASE_RUNTIME_SPARSE_ENTRIES_H

#include "sparse/Storage.h"

namespace ligase::rt::sparse {

/// Entries in the same row and column add up. Two that mirror each other may share a slot.
struct Entry {
  /// The slot of an entry that is always 1.
  static constexpr Index One = -1;

  int Row, Column;
  /// Its place in the array of values.
  Index Slot;
};

using Entries = Array<Entry>;

/// Compressed columns. `Counts` is absent unless there are gaps between them.
inline Entries entriesOfColumns(Index Columns, Integers Starts, Integers Rows,
                                Integers Counts = {}) {
  Entries All;
  for (Index J = 0; J < Columns; ++J)
    for (Index At = Starts[J], End = Counts.First ? At + Counts[J] : Starts[J + 1]; At < End; ++At)
      All.append({int(Rows[At]), int(J), At});
  return All;
}

inline Entries entriesOfTriplets(Index Count, Integers Rows, Integers Columns) {
  Entries All(Count);
  for (Index At = 0; At < Count; ++At)
    All[At] = {int(Rows[At]), int(Columns[At]), At};
  return All;
}

/// Finds entries by their row and column.
class EntryIndex : public Handle {
public:
  struct Run {
    const Entry *First, *Last;

    const Entry *begin() const { return First; }
    const Entry *end() const { return Last; }
  };

  explicit EntryIndex(const Entries &All) : Handle(), Sorted(All.size()) {
    for (const Entry &Each : All)
      Columns = std::max<Index>(Columns, Each.Column + 1);
    // Counted two places ahead, each column's start is in its own place once all are filled.
    Starts = Array<Index>(Columns + 2);
    for (const Entry &Each : All)
      ++Starts[Each.Column + 2];
    for (Index J = 0; J < Columns; ++J)
      Starts[J + 2] += Starts[J + 1];
    for (const Entry &Each : All)
      Sorted[Starts[Each.Column + 1]++] = Each;
    for (Index J = 0; J < Columns; ++J)
      std::sort(&Sorted[Starts[J]], &Sorted[Starts[J + 1]], IsHigher);
  }

  /// A column outside the matrix is empty.
  Run column(Index J) const {
    return J < 0 || J >= Columns ? Run{} : Run{&Sorted[Starts[J]], &Sorted[Starts[J + 1]]};
  }
  Run at(Index I, Index J) const {
    const Run Whole = column(J);
    const auto [First, Last] =
        std::equal_range(Whole.First, Whole.Last, Entry{int(I), 0, 0}, IsHigher);
    return {First, Last};
  }
  const Entries &all() const { return Sorted; }

private:
  static constexpr auto IsHigher = [](const Entry &A, const Entry &B) { return A.Row < B.Row; };

  Index Columns = 0;
  Entries Sorted;
  Array<Index> Starts;
};

} // namespace ligase::rt::sparse

#endif
