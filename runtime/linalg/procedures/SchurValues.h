// The eigenvalues that a routine returns beside a Schur form, from the tangent of that form.
//
// Inside a span of Clusters.h they do not follow the diagonal. Those of one matrix that are equal
// and not defective are given its tangent all the same, which is right for a symmetric function of
// them. Any others there have no derivative. Nor have these in code that is itself a derivative,
// where they become the seeds of single eigenvalues.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_SCHURVALUES_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_SCHURVALUES_H

#include "linalg/procedures/Schur.h"

namespace ligase::rt {

namespace detail {

/// Adds the tangent of an eigenvalue l of a pair of real blocks to the two entries of `Rate`. With
/// M = S - l T, that is tr(adj(M) (dS - l dT)) / tr(adj(M) T).
template <class Way, class R>
LIGASE_OUTLINE void addRateOfPair(Way Do, const Pencil<R> &Form, const Pencil<R> &D, Index First,
                                  Complex<R> Value, const View<R> &Rate) {
  using C = Complex<R>;
  const auto Second = [&](Index I, Index J) {
    return C(Form.Count == 2 ? Form[1].get(First + I, First + J) : R(I == J));
  };
  const auto Cofactor = [&](Index I, Index J) {
    const C Opposite = C(Form[0].get(First + 1 - I, First + 1 - J)) - Value * Second(1 - I, 1 - J);
    return I == J ? Opposite : -Opposite;
  };
  C Slope = 0;
  for (Index Place = 0; Place < 4; ++Place)
    Slope += Cofactor(Place % 2, Place / 2) * Second(Place % 2, Place / 2);
  Do.each({0, 4 * D.Count}, [&](Index Place) {
    const Index I = Place % 2, J = Place / 2 % 2, K = Place / 4;
    const C Weight = Cofactor(I, J) * (K == 0 ? C(1) : -Value) / Slope;
    const View<R> From = subviews::at(D[K], First + I, First + J);
    Do(step::addScalar(subviews::at(Rate, 0, 0), Weight.Re, From),
       step::addScalar(subviews::at(Rate, 1, 0), Weight.Im, From));
  });
}

/// The library chooses the scale of each (alpha, beta) of a pair. It is taken to follow the root of
/// the second block's determinant. Reverse mode can tell a result that depends on it.
template <class Way, class R>
LIGASE_OUTLINE void perturbScaledValue(Way Do, const Pencil<R> &Form, const Pencil<R> &D, Index I,
                                       const View<R> (&Values)[3], const View<R> (&DValues)[3]) {
  using namespace step;
  Scratch Room(Do.Ctx);
  const Index First = Form.blockAt(I).Begin;
  const R Beta = Values[2].get(I, 0);
  const View<R> Rate = Room.zeros<R>(3, 1), Growth = subviews::at(Rate, 2, 0);
  R Along = 0, Size = 0;
  for (Index Part = 0; Way::IsReverse && Part < 3; ++Part) {
    const R Term = Values[Part].get(I, 0) * DValues[Part].get(I, 0);
    Along += Term, Size += magnitude(Term);
  }
  const auto Grow = [&](Index J) {
    Do(addScalar(Growth, 1 / (2 * Form[1].get(J, J)), subviews::at(D[1], J, J)));
  };
  const auto Deliver = [&](Index Part) {
    const View<R> To = subviews::at(DValues[Part], I, 0);
    Do(addScalar(To, Part < 2 ? Beta : 0, subviews::at(Rate, Part, 0)),
       addScalar(To, Values[Part].get(I, 0), Growth));
  };
  if (magnitude(Along) > __builtin_elementwise_sqrt(Epsilon<R>) * Size)
    makeNotANumber(Rate);
  const Complex<R> Value = {Values[0].get(I, 0) / Beta, Values[1].get(I, 0) / Beta};
  Do([&] { addRateOfPair(Do, Form, D, First, Value, Rate); }, each({First, First + 2}, Grow),
     each({0, 3}, Deliver));
}

} // namespace detail

/// `WI` has the imaginary parts in a real routine, and is empty in a complex one.
template <class Way, class T>
LIGASE_OUTLINE void schurValues(Way Do, Index Use, const View<T> &Codes, const View<T> &Form,
                                const View<T> &WI, const View<T> &D, const View<T> &DW,
                                const View<T> &DWI) {
  using namespace step;
  if (Way::IsReverse && isZero(DW) && isZero(DWI))
    return;
  Scratch Room(Do.Ctx);
  const detail::Clusters<T> Held = {Codes};
  const detail::Pencil<T> Blocks = Form;
  const View<T> Any = Room.zeros<T>(1, 1);
  const auto Perturb = [&](Index I) {
    const View<T> Own = subviews::at(DW, I, 0);
    if constexpr (!IsComplex<T>)
      if (const Range Pair = Blocks.blockAt(I); Pair.size() == 2 && !Held.isInSpan(I)) {
        const View<T> Rate = Room.zeros<T>(2, 1);
        const Complex<T> Value = {
            (Form.get(Pair.Begin, Pair.Begin) + Form.get(Pair.End - 1, Pair.End - 1)) / 2,
            WI.get(I, 0)};
        return Do([&] { detail::addRateOfPair<Way, T>(Do, Form, D, Pair.Begin, Value, Rate); },
                  addScalar(Own, 1, subviews::at(Rate, 0, 0)),
                  addScalar(subviews::at(DWI, I, 0), 1, subviews::at(Rate, 1, 0)));
      }
    Do(addScalar(Own, 1, subviews::at(D, I, I)));
  };
  const auto Spoil = [&] {
    Held.forEachSpan([&](Range Span) {
      const bool IsSemisimple = detail::isSemisimple(Form, Span);
      const View<T> By = IsSemisimple ? D.block(Span, Span) : Any;
      if (!IsSemisimple || Use & IsInDerivative)
        Do(step::taint(DW.rows(Span), By), when(!IsComplex<T>, step::taint(DWI.rows(Span), By)));
    });
  };
  Do(step::clear(DW), step::clear(DWI), step::taint(Any, D), each(Blocks.rows(), Perturb), Spoil);
}

/// The eigenvalues of a pencil are (`Alpha` + i `AlphaI`) / `Beta`.
template <class Way, class T>
LIGASE_OUTLINE void pencilValues(Way Do, const View<T> &Codes, const View<T> &A, const View<T> &B,
                                 const View<T> &Alpha, const View<T> &AlphaI, const View<T> &Beta,
                                 const View<T> &DA, const View<T> &DB, const View<T> &DAlpha,
                                 const View<T> &DAlphaI, const View<T> &DBeta) {
  using namespace step;
  if (Way::IsReverse && isZero(DAlpha) && isZero(DAlphaI) && isZero(DBeta))
    return;
  Scratch Room(Do.Ctx);
  const detail::Pencil<T> Form(A, B), D(DA, DB);
  const View<T> Any = Room.zeros<T>(1, 1), DValues[] = {DAlpha, DAlphaI, DBeta};
  const auto Perturb = [&](Index I) {
    if (detail::Clusters<T>{Codes}.isInSpan(I))
      return Do.each({0, 3}, [&](Index Part) {
        Do(when(!DValues[Part].isEmpty(), step::taint(DValues[Part].rows({I, I + 1}), Any)));
      });
    if constexpr (!IsComplex<T>)
      if (Form.blockAt(I).size() == 2)
        return detail::perturbScaledValue<Way, T>(Do, Form, D, I, {Alpha, AlphaI, Beta}, DValues);
    Do(addScalar(subviews::at(DAlpha, I, 0), 1, subviews::at(DA, I, I)),
       addScalar(subviews::at(DBeta, I, 0), 1, subviews::at(DB, I, I)));
  };
  Do(step::clear(DAlpha), step::clear(DAlphaI), step::clear(DBeta), step::taint(Any, DA),
     step::taint(Any, DB), each(Form.rows(), Perturb));
}

} // namespace ligase::rt

#endif
