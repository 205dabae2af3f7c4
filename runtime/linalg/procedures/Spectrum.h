// Hermitian eigenproblems, and what all spectra share: repeated values.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_SPECTRUM_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_SPECTRUM_H

#include "linalg/Steps.h"

#include "LapackSpectraLibrary.inc"

namespace ligase::rt {

namespace detail {

/// Two of `N` values are repeated if they are no further apart than this times the largest.
template <class T> RealOf<T> roundingOfSpectrum(Index N) {
  return 16 * __builtin_elementwise_sqrt(RealOf<T>(N)) * Epsilon<T>;
}

/// A number that stands for "some tangent is not zero", and so lets a tangent taint another
/// after it has been overwritten.
template <class T> View<T> witness(Scratch &Room) { return Room.zeros<T>(1, 1); }

} // namespace detail

/// The eigenvectors of a Hermitian matrix, and its ascending eigenvalues as one more column.
template <class T> LIGASE_OUTLINE View<T> eigensystem(Scratch &Room, const View<T> &A) {
  using R = RealOf<T>;
  const Index N = A.Rows, Length = 1 + 70 * N + 2 * N * N, Integers = 3 + 5 * N;
  const View<T> Result = Room.zeros<T>(N, N + 1);
  add(Result.columns({0, N}), T(1), A);
  Scratch Work(Room.context());
  const View<R> Values = Work.uninitialized<R>(N, 1);
  Index Info = 0;
  library::heevd('V', 'L', N, Result.Data, Result.ColStep, Values.Data,
                 Work.uninitialized<T>(Length, 1).Data, Length,
                 Work.uninitialized<R>(IsComplex<T> ? Length : 0, 1).Data, Length,
                 Work.uninitialized<Index>(Integers, 1).Data, Integers, &Info);
  fill(Result.columns({N, N + 1}), [Values](Index I, Index) { return Values.get(I, 0); });
  if (Info != 0)
    makeNotANumber(Result);
  return Result;
}

/// Where in `All` the consecutive values `Some` fit best.
template <class T> Index offsetAmong(const View<T> &All, const View<T> &Some) {
  const auto Miss = [&](Index First) {
    RealOf<T> Sum = 0;
    for (Index I = 0; I < Some.Rows; ++I)
      Sum += magnitude(All.get(First + I, 0) - Some.get(I, 0));
    return Sum;
  };
  Index Best = 0;
  for (Index First = 1; First + Some.Rows <= All.Rows; ++First)
    Best = Miss(First) < Miss(Best) ? First : Best;
  return Best;
}

/// F(i, j) := F(i, j) / (Own(j) - All(i)), and 0 where that is the same eigenvalue. This takes
/// V^H dA V to V^H dV. `All` ascends. The column of a repeated eigenvalue has no derivative.
template <class Way, class T>
LIGASE_OUTLINE void overGaps(Way Do, const View<T> &All, const View<T> &Own, const View<T> &F) {
  using R = RealOf<T>;
  Scratch Room(Do.Ctx);
  const R Rounding = detail::roundingOfSpectrum<T>(All.Rows) * largestMagnitude(All);
  const View<T> Any = detail::witness<T>(Room);
  Do(step::taint(Any, F), step::each({0, F.Cols}, [&](Index J) {
       const auto Gap = [&](Index I) { return realPart(Own.get(J, 0)) - realPart(All.get(I, 0)); };
       Index Nearest = 0;
       for (Index End = F.Rows - 1; Nearest < End;) {
         const Index Middle = (Nearest + End) / 2;
         if (Gap(Middle) > -Gap(Middle + 1))
           Nearest = Middle + 1;
         else
           End = Middle;
       }
       const auto IsTwin = [&](Index I) {
         return I >= 0 && I < F.Rows && magnitude(Gap(I) - Gap(Nearest)) <= Rounding;
       };
       const View<T> Column = F.columns({J, J + 1});
       if (IsTwin(Nearest - 1) || IsTwin(Nearest + 1))
         return Do(step::clear(Column), step::taint(Column, Any));
       const R Value = realPart(Own.get(J, 0));
       // An outer reverse sweep would make a NaN of a division by zero, although it goes unused.
       const auto Inverse = [All, Value, Nearest](Index I, Index) {
         return 1 / (I == Nearest ? 1 : Value - realPart(All.get(I, 0)));
       };
       Do(step::scaleEach(Column, Inverse));
       put(F, Nearest, J, 0);
     }));
}

/// Keeps half of the diagonal, and nothing else.
template <class Way, class T> void halfDiagonal(Way Do, const View<T> &X) {
  halfLower(Do, X);
  clear(subviews::strictLower(X));
}

} // namespace ligase::rt

#endif
