// The spectrum of a real symmetric tridiagonal matrix.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_TRIDIAGONAL_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_TRIDIAGONAL_H

#include "linalg/procedures/Spectrum.h"

#include "LapackTridiagonalLibrary.inc"

namespace ligase::rt {

/// The eigenvectors, and the ascending eigenvalues as one more column, in quadratic time.
template <class T>
LIGASE_OUTLINE View<T> tridiagonalEigensystem(Scratch &Room, const View<T> &D, const View<T> &E) {
  using R = RealOf<T>;
  const Index N = D.Rows, Length = 20 * N, Integers = 10 * N;
  const View<T> Result = Room.zeros<T>(N, N + 1);
  Scratch Work(Room.context());
  const View<R> Lists = Work.zeros<R>(N, 3);
  fill(Lists.columns({0, 2}), [&](Index I, Index J) {
    return J == 0 ? realPart(D.get(I, 0)) : I + 1 < N ? realPart(E.get(I, 0)) : 0;
  });
  const View<R> Values = Lists.columns({2, 3});
  const R Zero = 0;
  Index Found = 0, Info = 0;
  library::stegr('V', 'A', N, Lists.Data, Lists.columns({1, 2}).Data, &Zero, &Zero, 0, 0, &Zero,
                 &Found, Values.Data, Result.Data, Result.ColStep,
                 Work.uninitialized<Index>(N, 2).Data, Work.uninitialized<R>(Length, 1).Data,
                 Length, Work.uninitialized<Index>(Integers, 1).Data, Integers, &Info);
  fill(Result.columns({N, N + 1}), [Values](Index I, Index) { return Values.get(I, 0); });
  if (Info != 0)
    makeNotANumber(Result);
  return Result;
}

template <class T> bool isSame(const View<T> &X, const View<T> &Y) {
  bool IsSame = true;
  for (Index I = 0; I < X.Rows; ++I)
    IsSame &= X.get(I, 0) == Y.get(I, 0);
  return IsSame;
}

} // namespace ligase::rt

#endif
