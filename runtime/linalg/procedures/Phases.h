// The phases of complex eigenvectors and singular vectors, as the library gives them.
//
// LAPACK reduces a matrix to a real one by reflectors, whose product leaves the first or the last
// coordinate alone. So that entry of each vector is real, and stays real as the matrix moves. It is
// the vector's *anchor*. The tangent of a vector v gains the multiple of i v that keeps it so.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_PHASES_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_PHASES_H

#include "linalg/Steps.h"

namespace ligase::rt {

namespace detail {

/// Adds a multiple of i `V` to the column `DV`. The anchor is entry `Row` of the column `Holder`,
/// and `ChangeOfAnchor` gives the step that adds the tangent of that to a scalar.
///
/// An anchor that is nearly zero, or not real, does not fix the phase, and a result that depends on
/// the phase then has no derivative. Only reverse mode can tell: the seed has a part along i v.
template <class Way, class T, class Function>
void holdAnchor(Way Do, const View<T> &Holder, Index Row, const View<T> &V, const View<T> &DV,
                RealOf<T> LargestSeed, Function ChangeOfAnchor) {
  using R = RealOf<T>;
  const R Root = __builtin_elementwise_sqrt(Epsilon<T>), Size = largestMagnitude(Holder);
  const T Anchor = Holder.get(Row, 0);
  const bool IsFixed =
      magnitude(Anchor.Re) > Root * Size && magnitude(Anchor.Im) <= Root * magnitude(Anchor.Re);
  // A small anchor would magnify the rounding in a seed that has no such part.
  if (Way::IsReverse && !(IsFixed && Anchor.Re * Anchor.Re > Root * Size * Size)) {
    const R Noise = Root * LargestSeed * __builtin_elementwise_sqrt(R(V.Rows));
    if (!(magnitude(inner(V, DV).Im) > Noise * magnitude(V)))
      return;
    if (!IsFixed)
      return makeNotANumber(DV);
  }
  if (!IsFixed)
    return;
  Scratch Room(Do.Ctx);
  const View<T> Change = Room.zeros<T>(1, 1), Rate = Room.zeros<T>(1, 1);
  const T Half = T(R(0.5)) / Anchor;
  Do(ChangeOfAnchor(Change), step::addScalar(Rate, -Half, Change),
     step::addScalar(Rate, conj(Half), Change.conjugated()),
     step::addEach(
         DV, [V](Index I, Index) { return V.get(I, 0); }, subviews::broadcast(Rate, V.Rows, 1)));
}

} // namespace detail

/// Keeps row `Row` of the vectors `V` real.
template <class Way, class T>
LIGASE_OUTLINE void holdRow(Way Do, Index Row, const View<T> &V, const View<T> &DV) {
  if constexpr (IsComplex<T>) {
    const RealOf<T> LargestSeed = Way::IsReverse ? largestMagnitude(DV) : 0;
    for (Index J = 0; J < DV.Cols; ++J) {
      const View<T> Own = V.columns({J, J + 1}), DOwn = DV.columns({J, J + 1});
      detail::holdAnchor(Do, Own, Row, Own, DOwn, LargestSeed, [&](const View<T> &Change) {
        return step::addScalar(Change, 1, subviews::at(DOwn, Row, 0));
      });
    }
  }
}

/// The same where the tangent of the square `V` is V K, and the diagonal of `K` takes the turns.
template <class Way, class T>
LIGASE_OUTLINE void holdRowOfProduct(Way Do, Index Row, const View<T> &V, const View<T> &K) {
  if constexpr (IsComplex<T>) {
    Scratch Room(Do.Ctx);
    const RealOf<T> LargestSeed = Way::IsReverse ? largestMagnitude(K) : 0;
    const View<T> One = identity<T>(Room, 1, 1);
    for (Index J = 0; J < K.Cols; ++J) {
      const Range Own = {J, J + 1};
      detail::holdAnchor(Do, V.columns(Own), Row, One, subviews::at(K, J, J), LargestSeed,
                         [&](const View<T> &Change) {
                           return step::addProduct(Change, 1, V.rows({Row, Row + 1}),
                                                   K.columns(Own));
                         });
    }
  }
}

} // namespace ligase::rt

#endif
