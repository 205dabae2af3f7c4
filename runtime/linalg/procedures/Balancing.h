// The similarity by which LAPACK balances a matrix: exchanges that isolate eigenvalues in the rows
// outside `First` to `Last`, counted from 1, and a scaling of the rows between. One vector lists
// both.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_BALANCING_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_BALANCING_H

#include "linalg/Steps.h"

namespace ligase::rt {

namespace detail {

template <class T> struct Balancing {
  Index Job, First, Last;
  View<T> List;

  bool scales(Index I) const {
    return (Job == 'S' || Job == 'B') && First < Last && I >= First - 1 && I < Last;
  }

  /// Takes the rows of `X` from the balanced basis to the original one, or with `Undoes` back.
  template <class Way>
  LIGASE_OUTLINE void restore(Way Do, bool IsLeft, bool Undoes, const View<T> &X) const {
    const auto Factor = [&](Index I, Index) {
      const RealOf<T> Own = scales(I) ? realPart(List.get(I, 0)) : 1;
      return IsLeft != Undoes ? 1 / Own : Own;
    };
    const auto Exchange = [&](Index Done) {
      const Index Step = Undoes ? X.Rows - 1 - Done : Done;
      const Index I = Step < First - 1 ? First - 2 - Step : Step;
      if (I < First - 1 || I >= Last)
        exchangeRows(X, I, Index(realPart(List.get(I, 0))) - 1);
    };
    Do(step::when(!Undoes, step::scaleEach(X, Factor)),
       step::each({0, Job == 'P' || Job == 'B' ? X.Rows : 0}, Exchange),
       step::when(Undoes, step::scaleEach(X, Factor)));
  }
};

} // namespace detail

template <class Way, class T>
void balance(Way Do, Index Job, Index First, Index Last, const View<T> &List, const View<T> &X) {
  const detail::Balancing<T> By = {Job, First, Last, List};
  Do([&] { By.restore(Do, false, true, X); }, [&] { By.restore(Do, true, true, X.transposed()); });
}

template <class Way, class T>
void unbalance(Way Do, Index Job, Index Side, Index First, Index Last, const View<T> &List,
               const View<T> &X) {
  detail::Balancing<T>{Job, First, Last, List}.restore(Do, Side == 'L', false, X);
}

/// From the tangent of the list to the relative change of each row's factor.
template <class Way, class T>
LIGASE_OUTLINE void ratesOfScaling(Way Do, Index Job, Index Side, Index First, Index Last,
                                   const View<T> &List, const View<T> &X) {
  const detail::Balancing<T> By = {Job, First, Last, List};
  Do.each({0, X.Rows}, [&](Index I) {
    const View<T> Own = subviews::at(X, I, 0);
    if (By.scales(I))
      Do(step::scaleScalar(Own, (Side == 'L' ? -1 : 1) / realPart(List.get(I, 0))));
    else
      clear(Own);
  });
}

} // namespace ligase::rt

#endif
