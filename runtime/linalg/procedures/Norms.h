// Matrix norms, and scaling by a ratio.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_NORMS_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_NORMS_H

#include "linalg/Steps.h"
#include "linalg/kernels/Reductions.h"

namespace ligase::rt {

/// The tangent of the norm `Value` of A. A maximum follows the first entry or line that has it.
template <class Way, class T>
LIGASE_OUTLINE void matrixNorm(Way Do, Index Norm, const View<T> &A, const View<T> &Value,
                               const View<T> &DA, const View<T> &DValue) {
  using R = RealOf<T>;
  // LAPACKE reports an error as a negative norm.
  if (!DA.Data || A.isEmpty() || realPart(Value.get(0, 0)) < 0)
    return;
  const R Given = realPart(Value.get(0, 0));
  if (Norm == 'F' || Norm == 'E')
    return addWeightedInner(Do, DValue, A, DA, [&](Index I, Index J, T) {
      return Given / (A.isMirrored() && I != J ? 2 : 1);
    });

  if (Norm == 'M') {
    const LargestEntry<T> Largest(A);
    if (magnitude(Largest.Value) != 0)
      Do(step::addScalar(DValue, conj(Largest.Value) / T(magnitude(Largest.Value)),
                         subviews::at(DA, Largest.Row, Largest.Col)));
    return;
  }

  // LAPACKE's row-major band norms confuse rows with columns, which the value gives away.
  LargestLine<T> Line(Do.Ctx, A, Norm == 'I');
  if (magnitude(Line.Sum - Given) > R(A.Rows + A.Cols) * Epsilon<T> * Given)
    if (const LargestLine<T> Other(Do.Ctx, A, Norm != 'I');
        magnitude(Other.Sum - Given) < magnitude(Line.Sum - Given))
      Line = Other;
  addWeightedInner(Do, DValue, A, DA, [&](Index I, Index J, T Entry) {
    const bool IsOnLine =
        (Line.IsRow && I == Line.Position) || (Line.IsColumn && J == Line.Position);
    return IsOnLine ? magnitude(Entry) : 0;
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
