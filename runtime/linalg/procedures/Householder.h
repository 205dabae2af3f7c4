// Products of Householder reflectors I - tau v v^H, and the QR factorisation that makes them.
//
// A panel V of reflectors acts as X := X - V W. With S the strict triangle of V^H V in which
// the earlier reflectors act on the later ones, W = tau (V^H X - S W). No step divides by tau.
//
// A factorisation skips the reflector of a column that is already reduced, and leaves tau = 0. The
// reflectors of the matrices nearby do not tend to that identity, but to one that flips the sign of
// the column's row: v tends to the unit vector that it is, and tau to 2. So Q is the product of
// those limits times a constant matrix of signs, and has the derivative of that product. The
// factorisation gives v and the imaginary part of tau their derivatives, and the real part, which
// jumps, none. Whatever applies the reflectors must know that they are a factorisation's, since by
// its own inputs it does not depend on v where tau is 0.
#ifndef LIGASE_RUNTIME_LINALG_PROCEDURES_HOUSEHOLDER_H
#define LIGASE_RUNTIME_LINALG_PROCEDURES_HOUSEHOLDER_H

#include "linalg/Hints.h"
#include "linalg/procedures/Lu.h"

#include "LapackOrthogonalLibrary.inc"

namespace ligase::rt {

/// The vectors are below the diagonal of `V`. As tangents, either may have no data.
template <class T> struct Reflectors {
  View<T> V, Tau;
};

namespace detail {

template <class T> struct Panel {
  Range Rows, Cols;
  Part Acting;
  /// `N` is I + tau S.
  View<T> V, Tau, S, N;
  /// The X that it acts on, and W = tau G, if the reflectors have tangents.
  View<T> X, G, W;

  Panel(Scratch &Room, const Reflectors<T> &Q, Range Cols, bool IsAdjoint)
      : Rows{Cols.Begin, Q.V.Rows}, Cols(Cols), Acting(IsAdjoint ? Part::Lower : Part::Upper),
        V(expanded(Room, subviews::unitLower(Q.V.block(Rows, Cols)))),
        Tau(subviews::asDiagonal(Q.Tau.rows(Cols).turned(false, IsAdjoint))),
        S(Room.zeros<T>(Cols.size(), Cols.size()).half(Acting, Diagonal::Zero)) {
    addProduct(Room.context(), S, T(1), V.adjoint(), V);
    N = product(Room, Tau, S).half(Acting, Diagonal::Unit);
  }

  /// Acts on `Whole`, and remembers how.
  void actOn(Scratch &Room, const View<T> &Whole) {
    X = expanded(Room, Whole.rows(Rows));
    G = product(Room, V.adjoint(), X);
    W = solved(Room, N, product(Room, Tau, G));
    addProduct(Room.context(), G, T(-1), S, W);
    addProduct(Room.context(), Whole.rows(Rows), T(-1), V, W);
  }

  template <class Way>
  LIGASE_OUTLINE void differentiate(Way Do, const Reflectors<T> &DQ, const View<T> &Whole) const {
    using namespace step;
    Scratch Room(Do.Ctx);
    const bool HasV = DQ.V.Data, HasTau = DQ.Tau.Data;
    const View<T> DX = Whole.rows(Rows), DW = Room.zeros<T>(V.Cols, DX.Cols);
    const View<T> DV = Room.zeros<T>(V.Rows, HasV ? V.Cols : 0);
    const View<T> DS = Room.zeros<T>(DV.Cols, DV.Cols).half(Acting, Diagonal::Zero);
    const auto ByVectors = [&] {
      Do(addMatrix(DV, 1, subviews::strictLower(DQ.V.block(Rows, Cols))),
         addProductOnRight(DS, 1, DV.adjoint(), V), step::addProduct(DS, 1, V.adjoint(), DV),
         addProductOnRight(DW, 1, DV.adjoint(), X), addProductOnRight(DW, -1, DS, W));
    };
    const auto ByTau = [&] {
      const View<T> DTau = DQ.Tau.rows(Cols).turned(false, Acting == Part::Lower);
      Do(addProductOnRight(DW, 1, subviews::asDiagonal(DTau), G));
    };
    Do(step::addProduct(DW, 1, V.adjoint(), DX), when(HasV, ByVectors), step::multiply(DW, Tau),
       when(HasTau, ByTau), step::solve(DW, N), step::addProduct(DX, -1, V, DW),
       when(HasV, addProductOnRight(DX, -1, DV, W)));
  }
};

/// The tangent of Q X or Q^H X. `X` is read only if the reflectors have tangents.
template <class Way, class T>
LIGASE_OUTLINE void reflect(Way Do, const Reflectors<T> &Q, const Reflectors<T> &DQ, bool IsAdjoint,
                            const View<T> &X, const View<T> &DX) {
  const Index K = Q.Tau.Rows;
  if (K == 0 || DX.isEmpty() || (Way::IsReverse && isZero(DX)))
    return;
  Scratch Room(Do.Ctx);
  // A panel no wider than X costs no more to set up than to apply. If each must remember its
  // X, panels as wide as that take no more room than the reflectors do.
  const bool Remembers = DQ.V.Data || DQ.Tau.Data;
  const Index Width = least(DX.Cols, Remembers ? K : 64), Count = (K + Width - 1) / Width;
  auto *Panels = Do.Ctx.template allocateArray<Panel<T>>(Count);
  const View<T> Acted = Remembers ? expanded(Room, X) : X;
  for (Index I = 0; I < Count; ++I) {
    const Index First = (IsAdjoint ? I : Count - 1 - I) * Width;
    Panels[I] = Panel<T>(Room, Q, {First, least(First + Width, K)}, IsAdjoint);
    if (Remembers)
      Panels[I].actOn(Room, Acted);
  }
  Do.each({0, Count}, [&](Index I) { Panels[I].differentiate(Do, DQ, DX); });
}

template <class T> View<RealOf<T>> realPartOfEntry(const View<T> &X, Index Row) {
  if constexpr (IsComplex<T>)
    return realParts(subviews::at(X, Row, 0));
  else
    return subviews::at(X, Row, 0);
}

/// Reflectors in which each that was skipped is replaced by its limit. Those that were given are
/// their product, times -1 in the columns that are `Flipped`.
template <class T> struct Limits {
  using R = RealOf<T>;

  Reflectors<T> Q;
  /// A list of `Count` columns.
  Index *Flipped = nullptr, Count = 0;

  /// A tau that is no larger than `Noise` counts as 0. One that acts on a single row is smooth.
  LIGASE_OUTLINE Limits(Scratch &Room, const Reflectors<T> &Given, R Noise = 0) : Q(Given) {
    for (Index J = 0; J < least(Q.Tau.Rows, Q.V.Rows - 1); ++J) {
      if (!(magnitude(Given.Tau.get(J, 0)) <= Noise) || largestMagnitude(below(Q.V, J)) != 0)
        continue;
      if (Count == 0) {
        Flipped = Room.context().allocateArray<Index>(Q.Tau.Rows);
        Q.Tau = Room.zeros<T>(Q.Tau.Rows, 1);
        fill(Q.Tau, [&](Index I, Index) { return Given.Tau.get(I, 0); });
      }
      Flipped[Count++] = J;
      // This is 2. An outer derivative needs it as the root of 2 Re tau = |tau|^2 |v|^2.
      const R Square = squaredLength(J), Im = imaginaryPart(Given.Tau.get(J, 0));
      T Tau = (1 + __builtin_elementwise_sqrt(1 - Square * Square * Im * Im)) / Square;
      if constexpr (IsComplex<T>)
        Tau.Im = Im;
      put(Q.Tau, J, 0, Tau);
    }
  }

  static View<T> below(const View<T> &V, Index J) { return V.block({J + 1, V.Rows}, {J, J + 1}); }
  R squaredLength(Index J) const { return 1 + realPart(inner(below(Q.V, J), below(Q.V, J))); }

  /// Negates the flipped rows of `X`, or only their part of its upper triangle.
  void flip(const View<T> &X, bool IsUpper = false) const {
    for (Index I = 0; I < Count; ++I)
      scale(X.block({Flipped[I], Flipped[I] + 1}, {IsUpper ? Flipped[I] : 0, X.Cols}), T(-1));
  }

  /// The rows of R that go with the limits, if the vectors lie below R.
  View<T> triangle(Scratch &Room) const {
    const View<T> Given = Q.V.rows({0, Q.Tau.Rows}), Own = Count ? expanded(Room, Given) : Given;
    flip(Own, true);
    return subviews::upper(Own);
  }

  /// Adds the tangent of the limit of tau to `DTau`. That of its real part follows from the others,
  /// since the reflector stays unitary, and is 0 but for an outer derivative.
  template <class Way>
  LIGASE_OUTLINE void addTauTangent(Way Do, Index J, const Reflectors<T> &DQ,
                                    const View<T> &DTau) const {
    using namespace step;
    Scratch Room(Do.Ctx);
    const T Tau = Q.Tau.get(J, 0);
    const R Square = squaredLength(J), Slope = 1 / (1 - realPart(Tau) * Square);
    const View<T> Stretch = Room.zeros<T>(1, 1);
    const auto ByPhase = [&] {
      if constexpr (IsComplex<T>) {
        const View<R> Turn = imaginaryParts(subviews::at(DQ.Tau, J, 0));
        Do(addScalar(imaginaryParts(subviews::at(DTau, J, 0)), 1, Turn),
           addScalar(realPartOfEntry(DTau, J), Slope * Square * Tau.Im, Turn));
      }
    };
    Do(when(DQ.V.Data, step::addProduct(Stretch, 1, below(Q.V, J).adjoint(), below(DQ.V, J))),
       addScalar(realPartOfEntry(DTau, J), Slope * realPart(conj(Tau) * Tau),
                 realPartOfEntry(Stretch, 0)),
       ByPhase);
  }
};

/// `reflect`, for reflectors that a factorisation may have skipped. Unless it is known to have made
/// them, their tangents could mean either of two things, and whatever depends on them is undefined.
template <class Way, class T>
LIGASE_OUTLINE void reflectHoldingSigns(Way Do, Provenance From, const Reflectors<T> &Q,
                                        const Reflectors<T> &DQ, bool IsAdjoint, const View<T> &X,
                                        const View<T> &DX) {
  using namespace step;
  if (From == Provenance::Program || (DQ.V.Data && !DQ.Tau.Data))
    return reflect(Do, Q, DQ, IsAdjoint, X, DX);
  Scratch Room(Do.Ctx);
  const Limits<T> Near(Room, Q);
  if (Near.Count == 0)
    return reflect(Do, Q, DQ, IsAdjoint, X, DX);

  const Index K = Q.Tau.Rows;
  const bool IsKnown = From == Provenance::Factorisation, CopiesV = !IsKnown && DQ.V.Data;
  const Reflectors<T> DNear = {CopiesV ? Room.zeros<T>(Q.V.Rows, K) : DQ.V,
                               DQ.Tau.Data ? Room.zeros<T>(K, 1) : DQ.Tau};
  const auto ToLimit = [&](Index I) {
    const Index J = Near.Flipped[I];
    const View<T> Own = subviews::at(DNear.Tau, J, 0);
    if (IsKnown)
      return Do(step::clear(Own), [&] { Near.addTauTangent(Do, J, DQ, DNear.Tau); });
    undefine(Do, Own);
    if (CopiesV)
      undefine(Do, Near.below(DNear.V, J));
  };
  const auto ToLimits = [&] {
    Do(when(CopiesV, addMatrix(subviews::strictLower(DNear.V), 1, DQ.V.columns({0, K}))),
       addMatrix(DNear.Tau, 1, DQ.Tau), step::each({0, Near.Count}, ToLimit));
  };
  View<T> Signed = X;
  if (DQ.Tau.Data && !IsAdjoint)
    Near.flip(Signed = expanded(Room, X));
  const auto Flip = [&] { Near.flip(DX); };
  Do(
      when(DQ.Tau.Data, ToLimits), when(!IsAdjoint, Flip),
      [&] { reflect(Do, Near.Q, DNear, IsAdjoint, Signed, DX); }, when(IsAdjoint, Flip));
}

/// Keeps the part below the diagonal, and completes it to a skew-Hermitian matrix.
template <class Way, class T> void makeSkew(Way Do, const View<T> &X) {
  const auto KeepImaginary = [&] {
    update(X.diagonalVector(), [](Index, Index, T Old) { return Old - T(realPart(Old)); });
  };
  Do(step::clear(subviews::strictUpper(X)), KeepImaginary,
     step::addMatrix(subviews::strictUpper(X), -1, subviews::strictLower(X).adjoint()));
}

/// From the tangent of Q's leading columns to that of the reflectors, with dtau on the
/// diagonal. Those columns are I - V U for an upper triangle U with tau on its diagonal, which
/// is an LU factorisation (Ballard and others, "Reconstructing Householder vectors from
/// tall-skinny QR", 2014). No tau may be 0, unless it acts on a single row.
template <class Way, class T>
void reflectorsFromColumns(Way Do, const Reflectors<T> &Q, const View<T> &D) {
  Scratch Room(Do.Ctx);
  const Range Top = {0, D.Cols};
  const Panel<T> All(Room, Q, Top, false);
  const View<T> U = solved(Room, All.N, product(Room, All.Tau, All.V.rows(Top).adjoint()));
  clear(subviews::upper(All.V));
  add(subviews::upper(All.V.rows(Top)), T(1), U);
  Do([&] { scale(D, T(-1)); }, [&] { recursiveLu(Do, All.V, D); });
}

/// The tangent of A = Q R. The leading columns of Q^H dQ are those of Q^H dA inv(R) below the
/// diagonal, since dR inv(R) is upper triangular with a real diagonal.
template <class Way, class T>
LIGASE_OUTLINE void factorsFromLimits(Way Do, const Limits<T> &Near, const View<T> &D,
                                      const View<T> &DTau) {
  using namespace step;
  Scratch Room(Do.Ctx);
  const Reflectors<T> &Q = Near.Q;
  const Range Top = {0, Q.Tau.Rows};
  const View<T> Spin = Room.zeros<T>(D.Rows, Top.End), R = Near.triangle(Room);
  const auto ToReflectors = [&] {
    if (!isZero(Spin))
      Do([&] { reflect<Way, T>(Do, Q, {}, false, {}, Spin); },
         [&] { reflectorsFromColumns(Do, Q, Spin); });
  };
  // A skipped reflector comes back as soon as it or one before it turns.
  const auto Jump = [&](Index I) {
    const Index J = Near.Flipped[I];
    const View<T> Any = Room.zeros<T>(1, 1);
    Do(step::taint(Any, Spin.columns({0, J + 1})), step::clear(realPartOfEntry(DTau, J)),
       addScalar(realPartOfEntry(DTau, J), 1, realPartOfEntry(Any, 0)));
  };
  Do([&] { reflect<Way, T>(Do, Q, {}, true, {}, D); }, addMatrix(Spin, 1, D.columns(Top)),
     solveOnRight(Spin, R.diagonalBlock(Top)), [&] { makeSkew(Do, Spin.rows(Top)); },
     addProductOnRight(subviews::upper(D.rows(Top)), -1, Spin.rows(Top), R),
     [&] { Near.flip(D, true); }, ToReflectors, step::clear(subviews::strictLower(D)),
     addMatrix(subviews::strictLower(D.columns(Top)), 1, Spin), step::clear(DTau),
     addMatrix(DTau, 1, Spin.diagonalVector()), step::each({0, Near.Count}, Jump));
}

} // namespace detail

/// The tangent of op(Q) C or C op(Q).
template <class Way, class T>
void applyReflectors(Way Do, Provenance From, Index Side, Index Trans, const View<T> &V,
                     const View<T> &Tau, const View<T> &C, const View<T> &DV, const View<T> &DTau,
                     const View<T> &DC) {
  const bool IsRight = Side == 'R';
  detail::reflectHoldingSigns<Way, T>(Do, From, {V, Tau}, {DV, DTau}, (Trans != 'N') != IsRight,
                                      C.turned(IsRight, IsRight), DC.turned(IsRight, IsRight));
}

/// The tangent of Q's leading columns, which replace the vectors.
template <class Way, class T>
LIGASE_OUTLINE void formReflectors(Way Do, Provenance From, const View<T> &V, const View<T> &Tau,
                                   const View<T> &DTau, const View<T> &D) {
  Scratch Room(Do.Ctx);
  const View<T> DQ = Room.zeros<T>(D.Rows, D.Cols), Unit = identity<T>(Room, D.Rows, D.Cols);
  Do([&] { detail::reflectHoldingSigns<Way, T>(Do, From, {V, Tau}, {D, DTau}, false, Unit, DQ); },
     step::clear(D), step::addMatrix(D, 1, DQ));
}

/// The tangent of A = Q R, as `F` and `Tau` hold them.
template <class Way, class T>
LIGASE_OUTLINE void qrFactors(Way Do, const View<T> &F, const View<T> &Tau, const View<T> &D,
                              const View<T> &DTau) {
  if (isZero(D) && isZero(DTau))
    return;
  Scratch Room(Do.Ctx);
  detail::factorsFromLimits(Do, detail::Limits<T>(Room, {F, Tau}), D, DTau);
}

} // namespace ligase::rt

#endif
