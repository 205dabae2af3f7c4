// Norms, and scaling by a ratio.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_NORMS_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_NORMS_H

#include "linalg/Hints.h"
#include "linalg/Steps.h"
#include "linalg/kernels/Reductions.h"

namespace ligase::rt {

namespace detail {

/// The row or column whose sum is the norm `Given`.
template <class T> struct LineOfNorm {
  LargestLine<T> Line;

  /// LAPACKE's row-major band norms confuse rows with columns, which the value gives away.
  LineOfNorm(Context &Ctx, Index Norm, const View<T> &A, RealOf<T> Given)
      : Line(Ctx, A, Norm == 'I') {
    if (magnitude(Line.Sum - Given) > RealOf<T>(A.Rows + A.Cols) * Epsilon<T> * Given)
      if (const LargestLine<T> Other(Ctx, A, Norm != 'I');
          magnitude(Other.Sum - Given) < magnitude(Line.Sum - Given))
        Line = Other;
  }

  bool contains(Index I, Index J) const {
    return (Line.IsRow && I == Line.Position) || (Line.IsColumn && J == Line.Position);
  }
};

/// The `NormAspect::Motion` of those real and imaginary parts that are 0, in the entries that
/// count.
template <class Way, class T, class Predicate>
void addMotion(Way Do, const View<T> &A, const View<T> &DA, const View<T> &DValue,
               Predicate Counts) {
  using R = RealOf<T>;
  R Count = 0;
  const auto WeightOf = [&](R Part) {
    return Part == 0 ? 1 / __builtin_elementwise_sqrt(++Count + R(0.3)) : 0;
  };
  forEachPlace(A, [&](Index I, Index J, T Entry) {
    T Weight = WeightOf(realPart(Entry));
    if constexpr (IsComplex<T>)
      Weight.Im = I == J && A.Form.Diag == Diagonal::Real ? 0 : WeightOf(Entry.Im);
    if (Counts(I, J, Entry) && !(Weight == T(0)))
      Do(step::addScalar(DValue, Weight, subviews::at(DA, I, J)));
  });
}

} // namespace detail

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

  const detail::LineOfNorm<T> Line(Do.Ctx, Norm, A, Given);
  addWeightedInner(Do, DValue, A, DA, [&](Index I, Index J, T Entry) {
    return Line.contains(I, J) ? magnitude(Entry) : 0;
  });
}

// These three give the tangent of another `NormAspect` than the norm itself.

template <class Way, class T>
LIGASE_OUTLINE void lengthAtKink(Way Do, NormAspect Aspect, const View<T> &A, const View<T> &DA,
                                 const View<T> &DValue) {
  // Zeros may have jittered.
  const auto Trace =
      RealOf<T>(__ligase_trace_of_jitter(&Do.Ctx, sizeof(RealOf<T>) == sizeof(float)));
  if (!DA.Data || !(magnitude(LargestEntry<T>(A).Value) <= Trace))
    return;
  if (Aspect == NormAspect::Motion)
    return detail::addMotion(Do, A, DA, DValue, [](Index, Index, T) { return true; });
  addWeightedInner(Do, DValue, A, DA, [&](Index I, Index J, T) {
    return RealOf<T>(A.isMirrored() && I != J ? 0.25 : 0.5);
  });
}

template <class Way, class T>
LIGASE_OUTLINE void sumAtKink(Way Do, NormAspect, const View<T> &X, const View<T> &DX,
                              const View<T> &DValue) {
  if (DX.Data)
    detail::addMotion(Do, X, DX, DValue, [](Index, Index, T) { return true; });
}

template <class Way, class T>
LIGASE_OUTLINE void matrixNormAtKink(Way Do, NormAspect Aspect, Index Norm, const View<T> &A,
                                     const View<T> &Value, const View<T> &DA,
                                     const View<T> &DValue) {
  const RealOf<T> Given = realPart(Value.get(0, 0));
  if (Given == 0)
    return lengthAtKink(Do, Aspect, A, DA, DValue);
  if (!DA.Data || Given < 0 || Aspect == NormAspect::Square || Norm == 'F' || Norm == 'E' ||
      Norm == 'M')
    return;
  const detail::LineOfNorm<T> Line(Do.Ctx, Norm, A, Given);
  detail::addMotion(Do, A, DA, DValue, [&](Index I, Index J, T Entry) {
    return Entry == T(0) && Line.contains(I, J);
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
