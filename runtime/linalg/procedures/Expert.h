// What the expert drivers need beside their factorisations.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_EXPERT_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_EXPERT_H

#include "linalg/procedures/Bands.h"

namespace ligase::rt {

/// The factors by which a driver equilibrates one side, or `N` ones.
template <class T>
LIGASE_OUTLINE View<T> equilibration(Scratch &Room, bool IsUsed, Index N, const View<T> &Factors) {
  const View<T> Result = Room.uninitialized<T>(N, 1);
  fill(Result, [&](Index I, Index) { return IsUsed ? Factors.get(I, 0) : T(1); });
  return Result;
}

/// X := inv(op(A)) X, for the band factors `F` of A.
template <class Way, class T>
void bandSolveBy(Way Do, Index Trans, const View<T> &F, const Pivots &P, const View<T> &X) {
  bandSolution(Do, Trans, F, P, X, View<T>(), X);
}

} // namespace ligase::rt

#endif
