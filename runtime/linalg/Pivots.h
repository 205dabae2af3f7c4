// Row interchanges, as LAPACK lists them. They are constants of a derivative.
#ifndef LIGASE_RUNTIME_LINALG_PIVOTS_H
#define LIGASE_RUNTIME_LINALG_PIVOTS_H

#include "linalg/Operand.h"

namespace ligase::rt {

struct Pivots {
  const void *Data;
  /// The rows that have an entry. With a negative step they are taken from last to first.
  Range Rows;
  Index Step, Bytes;

  Index place(Index Row) const { return Rows.Begin + (Row - Rows.Begin) * __builtin_llabs(Step); }

  /// The entry as it is, which counts from 1.
  Index stored(Index Row) const {
    return Bytes == 8 ? static_cast<const int64_t *>(Data)[place(Row)]
                      : static_cast<const int32_t *>(Data)[place(Row)];
  }
  /// The row that `Row` is exchanged with.
  Index operator[](Index Row) const { return stored(Row) - 1; }
};

class PivotOperand {
public:
  LIGASE_INLINE PivotOperand(Argument &Given, Shape S)
      : Given(Given), Rows{S.Above, S.Above + (Given.Shadow.Stride ? S.Rows : 0)} {}

  LIGASE_INLINE Pivots before() const { return at(Given.Before); }
  LIGASE_INLINE Pivots after() const { return at(Given.After); }

  LIGASE_INLINE void keep(Context &Ctx, bool IsAfter, bool MayRepeat) {
    Location &Value = IsAfter ? Given.After : Given.Before;
    const View<char> Bytes = {static_cast<char *>(Value.Data), count(Value), 1, 1, 1, {}, false};
    Value.Data = saveEntries(Ctx, Bytes, Given.Integer, MayRepeat);
  }

  LIGASE_INLINE Range span() const {
    const auto First = reinterpret_cast<Index>(Given.Before.Data);
    return {First, First + count(Given.Before) * Given.Integer};
  }

private:
  LIGASE_INLINE Index count(Location Where) const {
    return Rows.size() > 0 ? at(Where).place(Rows.End - 1) + 1 : 0;
  }

  LIGASE_INLINE Pivots at(Location Where) const {
    return {Where.Data, Rows, Where.Stride, Given.Integer};
  }

  Argument &Given;
  Range Rows;
};

/// The number of leading rows that take part.
inline Index rowsReached(const Pivots &P) {
  Index Rows = 0;
  for (Index I = P.Rows.Begin; I < P.Rows.End; ++I)
    Rows = greatest(Rows, greatest(I, P[I]) + 1);
  return Rows;
}

} // namespace ligase::rt

#endif
