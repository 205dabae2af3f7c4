// Matrix norms, and scaling by a ratio.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_NORMS_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_NORMS_H

#include "linalg/Direction.h"

namespace ligase::rt {

namespace detail {

/// Calls `Visit(i, j, entry)` on each stored entry, column by column as LAPACK does.
template <class T, class Visitor> void forEachPlace(const View<T> &A, Visitor Visit) {
  for (Index J = 0; J < A.Cols; ++J)
    for (auto [I, End] = A.storedRows(J, true); I < End; ++I)
      Visit(I, J, I == J ? A.diagonal(I) : A.get(I, J));
}

/// The first row or column with the largest sum of magnitudes. A mirrored matrix stores each
/// of its lines partly as a row and partly as a column.
template <class T> struct LargestLine {
  bool IsRow, IsColumn;
  Index Position = 0;
  RealOf<T> Sum = 0;

  LargestLine(Context &Ctx, const View<T> &A, bool OfRows)
      : IsRow(OfRows || A.isMirrored()), IsColumn(!OfRows || A.isMirrored()) {
    Scratch Room(Ctx);
    const View<RealOf<T>> Sums = Room.zeros<RealOf<T>>(greatest(A.Rows, A.Cols), 1);
    forEachPlace(A, [&](Index I, Index J, T Entry) {
      if (IsRow)
        Sums.raw(I, 0) += magnitude(Entry);
      if (IsColumn && !(IsRow && I == J))
        Sums.raw(J, 0) += magnitude(Entry);
    });
    for (Index I = 0; I < Sums.Rows; ++I)
      if (!(Sums.raw(I, 0) <= Sum))
        Position = I, Sum = Sums.raw(I, 0);
  }
};

} // namespace detail

/// The tangent of the norm `Value` of A. A maximum follows the first entry or line that has it.
template <class Way, class T>
LIGASE_OUTLINE void matrixNorm(Way Do, Index Norm, const View<T> &A, const View<T> &Value,
                               const View<T> &DA, const View<T> &DValue) {
  using R = RealOf<T>;
  // LAPACKE reports an error as a negative norm.
  if (!DA.Data || A.isEmpty() || realPart(Value.get(0, 0)) < 0)
    return;
  const auto AddTerm = [&](Index I, Index J, T Entry, R Weight) {
    if (Weight != 0 && !isJust(Entry, 0))
      Do.add(DValue.raw(0, 0), conj(Entry) / T(Weight), DA.raw(I, J));
  };
  if (Norm == 'F' || Norm == 'E')
    return detail::forEachPlace(A, [&](Index I, Index J, T Entry) {
      AddTerm(I, J, Entry, realPart(Value.get(0, 0)) / (A.isMirrored() && I != J ? 2 : 1));
    });

  if (Norm == 'M') {
    Index Row = 0, Col = 0;
    T Largest = 0;
    detail::forEachPlace(A, [&](Index I, Index J, T Entry) {
      if (!(magnitude(Entry) <= magnitude(Largest)))
        Row = I, Col = J, Largest = Entry;
    });
    return AddTerm(Row, Col, Largest, magnitude(Largest));
  }

  // LAPACKE's row-major band norms confuse rows with columns, which the value gives away.
  const R Given = realPart(Value.get(0, 0));
  detail::LargestLine<T> Line(Do.Ctx, A, Norm == 'I');
  if (magnitude(Line.Sum - Given) > R(A.Rows + A.Cols) * Epsilon<T> * Given)
    if (const detail::LargestLine<T> Other(Do.Ctx, A, Norm != 'I');
        magnitude(Other.Sum - Given) < magnitude(Line.Sum - Given))
      Line = Other;
  detail::forEachPlace(A, [&](Index I, Index J, T Entry) {
    if ((Line.IsRow && I == Line.Position) || (Line.IsColumn && J == Line.Position))
      AddTerm(I, J, Entry, magnitude(Entry));
  });
}

/// The tangent of A := A To / From. Like the routine, it copes with a ratio that is out of range.
template <class Way, class T>
LIGASE_OUTLINE void rescale(Way Do, const View<T> &From, const View<T> &To, const View<T> &D) {
  const RealOf<T> Below = realPart(From.get(0, 0)), Above = realPart(To.get(0, 0));
  if (Above == 0 || __builtin_isnormal(Above / Below))
    return scale(D, T(Above / Below));
  const auto Root = [](RealOf<T> X) { return __builtin_elementwise_sqrt(magnitude(X)); };
  const RealOf<T> Half = Root(Above) / Root(Below);
  Do([&] { scale(D, T(Half)); }, [&] { scale(D, T((Above < 0) == (Below < 0) ? Half : -Half)); });
}

} // namespace ligase::rt

#endif
