// The eigenproblem of a pencil, beta A x = alpha B x, in complex arithmetic whatever the routine's
// type.
//
// With a shift s for which C = B - s A is far from singular, it is that of the matrix inv(C) A,
// whose values are alpha / (beta - s alpha). So an infinite eigenvalue is like any other. Left
// vectors are the right ones of the adjoint pencil.
//
// The library chooses the scale of each (alpha, beta), and the phase of each complex vector. Both
// are held, and reverse mode can tell a result that depends on either.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_PENCILVECTORS_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_PENCILVECTORS_H

#include "linalg/procedures/Eigenvectors.h"

namespace ligase::rt {

namespace detail {

template <class R> Index largestRow(const View<Complex<R>> &X, bool ByParts) {
  const auto Size = [&](Index I) {
    const Complex<R> Entry = X.get(I, 0);
    return ByParts ? magnitude(Entry.Re) + magnitude(Entry.Im) : magnitude(Entry);
  };
  Index Largest = 0;
  for (Index I = 0; I < X.Rows; ++I)
    Largest = Size(I) > Size(Largest) ? I : Largest;
  return Largest;
}

/// Adds the multiple of `X` to `DX` that holds its phase, and keeps |Re| + |Im| of its largest
/// entry.
template <class Way, class R>
LIGASE_OUTLINE void keepLargestEntry(Way Do, const View<Complex<R>> &X, const View<Complex<R>> &DX,
                                     bool IsReal) {
  using T = Complex<R>;
  using namespace step;
  Scratch Room(Do.Ctx);
  const Index Row = largestRow(X, true);
  const T Top = X.get(Row, 0);
  const T Signs = {Top.Re < 0 ? R(-1) : R(Top.Re > 0), Top.Im < 0 ? R(-1) : R(Top.Im > 0)};
  const View<T> Along = Room.zeros<T>(1, 1), Stretch = Room.zeros<T>(1, 1);
  const R Noise =
      Way::IsReverse ? __builtin_elementwise_sqrt(Epsilon<T>) * largestMagnitude(DX) : 0;
  const auto Check = [&] {
    if (Way::IsReverse && !IsReal && magnitude(inner(X, DX).Im) > Noise * R(X.Rows))
      makeNotANumber(DX);
  };
  Do(
      step::addProduct(Along, -1 / inner(X, X).Re, X.adjoint(), DX),
      step::addProduct(DX, 1, X, Along), Check,
      addScalar(Stretch, -conj(Signs) / T((conj(Signs) * Top).Re), subviews::at(DX, Row, 0)),
      [&] { keepRealPart(Do, Stretch); }, step::addProduct(DX, 1, X, Stretch));
}

template <class R> struct ShiftedPencil {
  using T = Complex<R>;

  View<T> A, B, Alpha, Beta;
  /// Of A's entries over B's.
  R Unit = 1;
  T Shift = 0;

  LIGASE_OUTLINE void chooseShift() {
    if (const R First = largestMagnitude(A), Second = largestMagnitude(B); First > 0 && Second > 0)
      Unit = First / Second;
    R Margin = -1;
    for (Index Try = 0; Try < 7; ++Try) {
      const T Own = T(R(Try % 2 ? -0.3 : 0.2), R(Try % 3 ? 0.25 : -0.35)) * T(R(Try) / Unit);
      R Least = 1;
      for (Index J = 0; J < A.Rows; ++J) {
        const R Size = magnitude(Beta.get(J, 0)) + R(1 + Try) * magnitude(Alpha.get(J, 0)) / Unit;
        if (const R Gap = magnitude(Beta.get(J, 0) - Own * Alpha.get(J, 0)); Gap < Least * Size)
          Least = Gap / Size;
      }
      if (Least > Margin)
        Margin = Least, Shift = Own;
    }
  }

  ShiftedPencil adjoint() const {
    return {A.adjoint(), B.adjoint(), Alpha.conjugated(), Beta.conjugated(), Unit, conj(Shift)};
  }

  /// Adds beta dalpha - alpha dbeta to `Rates`, and to a zeroed `DX` the tangent of the vectors
  /// `Given` up to multiples of each. Either may be empty.
  template <class Way>
  LIGASE_OUTLINE void perturb(Way Do, const View<T> &Given, const View<T> &DA, const View<T> &DB,
                              const View<T> &Rates, const View<T> &DX) const {
    using namespace step;
    Scratch Room(Do.Ctx);
    const Index N = A.Rows;
    const View<T> C = sum(Room, B, scaled(Room, -Shift, A)), Inverse = identity<T>(Room, N, N);
    const View<T> Below = sum(Room, Beta, scaled(Room, -Shift, Alpha)), W = Room.zeros<T>(N, 1);
    Index Info = 0;
    library::gesv(N, N, C.Data, N, Room.uninitialized<Index>(N, 1).Data, Inverse.Data, N, &Info);
    for (Index J = 0; J < N; ++J)
      Info |= Below.get(J, 0) == T(0);
    if (Info != 0)
      return Do(step::taint(Rates, DA), step::taint(Rates, DB), step::taint(DX, DA),
                step::taint(DX, DB));
    fill(W, [&](Index J, Index) { return Alpha.get(J, 0) / Below.get(J, 0); });
    const View<T> M = product(Room, Inverse, A), Lengths = Room.zeros<T>(Given.Cols, 1);
    const View<T> X = Given.isEmpty() ? eigenvectorsFor(Room, M, W) : expanded(Room, Given);
    for (Index J = 0; J < Given.Cols; ++J) {
      const View<T> Own = X.columns({J, J + 1});
      const Index Row = largestRow(Own, false);
      const R Top = magnitude(Own.get(Row, 0)) / magnitude(Own);
      put(Lengths, J, 0, Own.get(Row, 0) / T(Top));
      scale(Own, T(1) / Lengths.get(J, 0)), put(Own, Row, 0, Top);
    }
    const View<T> Y = eigenvectorsFor(Room, M.adjoint(), W.conjugated());
    const View<T> DC = Room.zeros<T>(N, N), Change = Room.zeros<T>(N, N), DM = Room.zeros<T>(N, N);
    Do(
        addMatrix(DC, 1, DB), addMatrix(DC, -Shift, DA), addMatrix(Change, 1, DA),
        addProductOnRight(Change, -1, DC, M), step::addProduct(DM, 1, Inverse, Change),
        [&] { perturbEigenpairs(Do, M, W, X, Y, DM, Rates, DX); },
        scaleEach(Rates, [&](Index J, Index) { return Below.get(J, 0) * Below.get(J, 0); }),
        scaleEach(DX, [&](Index, Index J) { return Lengths.get(J, 0); }));
  }
};

/// A routine's eigenvectors and their tangents as complex ones. In a real routine the first of two
/// conjugate vectors has its real part in its own column and its imaginary part in the next.
template <class T> struct ComplexColumns {
  using R = RealOf<T>;
  using C = Complex<R>;

  View<T> AlphaI;

  bool isReal(Index J) const { return !IsComplex<T> && AlphaI.get(J, 0) == T(0); }

  static View<T> inType(const View<C> &X) {
    if constexpr (IsComplex<T>)
      return X;
    else
      return realParts(X);
  }

  static View<C> widened(Scratch &Room, const View<T> &X) {
    const View<C> Result = Room.zeros<C>(X.Rows, X.Cols);
    add(inType(Result), T(1), X);
    return Result;
  }

  View<C> unpacked(Scratch &Room, const View<T> &V) const {
    const View<C> X = widened(Room, V);
    if constexpr (!IsComplex<T>)
      fill(X, [&](Index I, Index J) {
        return AlphaI.get(J, 0) < 0   ? C(V.get(I, J - 1), -V.get(I, J))
               : AlphaI.get(J, 0) > 0 ? C(V.get(I, J), V.get(I, J + 1))
                                      : C(V.get(I, J));
      });
    return X;
  }

  template <class Way>
  LIGASE_OUTLINE void deliver(Way Do, const View<C> &X, const View<C> &DX,
                              const View<T> &DV) const {
    const auto Column = [&](Index J) {
      View<T> From = inType(DX.columns({J, J + 1}));
      if constexpr (!IsComplex<T>)
        From = AlphaI.get(J, 0) < 0 ? imaginaryParts(DX.columns({J - 1, J})) : From;
      Do([&] { keepLargestEntry(Do, X.columns({J, J + 1}), DX.columns({J, J + 1}), isReal(J)); },
         step::addMatrix(DV.columns({J, J + 1}), 1, From));
    };
    Do(step::clear(DV), step::each({0, DV.Cols}, Column));
  }
};

} // namespace detail

/// `hasCloseValues` for the eigenvalues of a pencil, by the chordal distance.
template <class T>
LIGASE_OUTLINE bool hasCloseRatios(const View<T> &Alpha, const View<T> &AlphaI,
                                   const View<T> &Beta) {
  using R = RealOf<T>;
  using C = Complex<R>;
  const R OfAlpha = largestMagnitude(Alpha) + largestMagnitude(AlphaI),
          OfBeta = largestMagnitude(Beta);
  const auto Above = [&](Index J) {
    return (C(Alpha.get(J, 0)) + C(0, AlphaI.isEmpty() ? 0 : realPart(AlphaI.get(J, 0)))) *
           C(1 / OfAlpha);
  };
  const auto Below = [&](Index J) { return C(Beta.get(J, 0)) * C(1 / OfBeta); };
  const auto Size = [&](Index J) { return magnitude(Above(J)) + magnitude(Below(J)); };
  for (Index I = 0; I < Alpha.Rows; ++I)
    for (Index J = 0; J < I; ++J)
      if (!(magnitude(Above(I) * Below(J) - Above(J) * Below(I)) >
            __builtin_elementwise_sqrt(Epsilon<T>) * Size(I) * Size(J)))
        return true;
  return false;
}

/// `AlphaI` has the imaginary parts in a real routine, and is empty in a complex one.
template <class Way, class T>
LIGASE_OUTLINE void pencilEigenpairs(Way Do, const View<T> &A, const View<T> &B,
                                     const View<T> &Alpha, const View<T> &AlphaI,
                                     const View<T> &Beta, const View<T> &VL, const View<T> &VR,
                                     const View<T> &DA, const View<T> &DB, const View<T> &DAlpha,
                                     const View<T> &DAlphaI, const View<T> &DBeta,
                                     const View<T> &DVL, const View<T> &DVR) {
  using R = RealOf<T>;
  using C = Complex<R>;
  using namespace step;
  Scratch Room(Do.Ctx);
  const detail::ComplexColumns<T> As = {AlphaI};
  const auto Zeros = [&](const View<T> &Like) { return Room.zeros<C>(Like.Rows, Like.Cols); };
  detail::ShiftedPencil<R> Pencil = {As.widened(Room, A), As.widened(Room, B),
                                     As.widened(Room, Alpha), As.widened(Room, Beta)};
  if constexpr (!IsComplex<T>)
    rt::add(imaginaryParts(Pencil.Alpha), R(1), AlphaI);
  Pencil.chooseShift();
  const View<C> Left = As.unpacked(Room, VL), Right = As.unpacked(Room, VR);
  const View<C> DFirst = Zeros(A), DSecond = Zeros(A), DLeft = Zeros(VL), DRight = Zeros(VR);
  const View<C> Rates = Zeros(Alpha), DAbove = Zeros(Alpha), DBelow = Zeros(Alpha);

  // Beta moves only if it stays real by that, or is zero.
  const auto Share = [&](Index J) {
    const C Above = Pencil.Alpha.get(J, 0), Below = Pencil.Beta.get(J, 0);
    const View<C> Rate = subviews::at(Rates, J, 0),
                  Own[] = {subviews::at(DAbove, J, 0), subviews::at(DBelow, J, 0)};
    const R Bound = As.isReal(J) ? 1 : IsComplex<T> ? 1024 * Epsilon<T> : 0;
    const bool IsLarge = magnitude(Below) * Pencil.Unit < Bound * magnitude(Above);
    const C First = conj(Own[0].get(0, 0)) * Above, Second = conj(Own[1].get(0, 0)) * Below;
    if (Way::IsReverse &&
        magnitude((First + Second).Re) >
            __builtin_elementwise_sqrt(Epsilon<T>) * (magnitude(First) + magnitude(Second)))
      makeNotANumber(Rate);
    Do(addScalar(Own[IsLarge], reciprocalOrZero(IsLarge ? -Above : Below), Rate));
  };
  const auto DeliverValues = [&] {
    Do(step::clear(DAlpha), step::clear(DAlphaI), step::clear(DBeta),
       addMatrix(DAlpha, 1, As.inType(DAbove)), addMatrix(DBeta, 1, As.inType(DBelow)));
  };
  const auto DeliverImaginary = [&] {
    if constexpr (!IsComplex<T>)
      Do(addMatrix(DAlphaI, 1, imaginaryParts(DAbove)));
  };
  const auto PerturbLeft = [&] {
    Pencil.adjoint().perturb(Do, Left, DFirst.adjoint(), DSecond.adjoint(), {}, DLeft);
  };
  Do(
      addMatrix(As.inType(DFirst), 1, DA), addMatrix(As.inType(DSecond), 1, DB),
      [&] { Pencil.perturb(Do, Right, DFirst, DSecond, Rates, DRight); },
      when(!VL.isEmpty(), PerturbLeft), each({0, A.Rows}, Share), DeliverValues, DeliverImaginary,
      [&] { As.deliver(Do, Left, DLeft, DVL); }, [&] { As.deliver(Do, Right, DRight, DVR); });
}

/// The eigenpairs of one matrix, in either kind of routine.
template <class Way, class T>
void generalEigenpairs(Way Do, const View<T> &A, const View<T> &W, const View<T> &WI,
                       const View<T> &VL, const View<T> &VR, const View<T> &DA, const View<T> &DW,
                       const View<T> &DWI, const View<T> &DVL, const View<T> &DVR) {
  if constexpr (IsComplex<T>)
    eigenpairs(Do, A, W, VL, VR, DA, DW, DVL, DVR);
  else
    realEigenpairs(Do, A, W, WI, VL, VR, DA, DW, DWI, DVL, DVR);
}

} // namespace ligase::rt

#endif
