// The derivatives of the Householder reflectors that Eigen skips.
//
// Eigen makes H = I - tau u u^H, with u = (1, v), to clear a column x below its first entry. Where
// that is clear already, it sets tau and v to zero. At every point nearby v is small, tau is near
// 2, and H changes the sign of the first row. So with D = diag(-1, 1, ..., 1), the matrix that is
// smooth and agrees with Eigen's identity is
//
//   G = D (I - (2 - tau) u u^H),   beta = |x| with the sign of Re x(0),
//   v = x(1:) / (x(0) + beta),     tau = 1 - conj(x(0)) / beta.
//
// These v and tau are zero at the point, and here they get their derivatives. G is not Hermitian,
// so whoever applies it must say on which side D stands.
#include "EigenOperands.h"

#include <limits>

namespace ligase::rt::eigen {

/// As in lib/Eigen/Reflectors.cpp.
enum Signs : Index { OnTheLeft, OnTheRight, Unknown };

template <class T> static LIGASE_INLINE bool isZero(T X) { return frozen(X) == T(0); }

template <class T> static LIGASE_INLINE View<T> asColumn(const View<T> &X) {
  return X.turned(X.Rows == 1, false);
}

/// Zero, as a function of `X` that has no derivative.
template <class R> static LIGASE_INLINE R undefinedZero(R X) {
  return withValue(X / frozen(std::numeric_limits<R>::quiet_NaN()), R(0));
}

template <class R> static LIGASE_INLINE Complex<R> undefinedZero(Complex<R> X) {
  const R Zero = undefinedZero(X.Re) + undefinedZero(X.Im);
  return {Zero, Zero};
}

/// If Eigen would skip the reflector of `X`, does what it would, and returns true.
template <class T>
static LIGASE_INLINE bool makeSkipped(const View<T> &X, T &Tau, RealOf<T> &Beta) {
  using R = RealOf<T>;
  constexpr R Smallest = std::numeric_limits<R>::min();
  const auto Square = [](T Entry) { return realPart(Entry * conj(Entry)); };
  const T Head = X.get(0, 0);
  const R Re = realPart(Head), Im = imaginaryPart(Head);
  const View<T> Tail = X.rows({1, X.Rows});
  R Below = 0;
  for (Index I = 0; I < Tail.Rows && Below <= Smallest; ++I)
    Below += Square(frozen(Tail.get(I, 0)));
  if ((!IsComplex<T> && X.Rows == 1) || !(Below <= Smallest && Square(frozen(Im)) <= Smallest))
    return false;
  // A column of zeros has no direction.
  if (isZero(Re)) {
    T Any = undefinedZero(Head);
    for (Index I = 0; I < Tail.Rows; ++I)
      Any += undefinedZero(Tail.get(I, 0));
    fill(Tail, [Any](Index, Index) { return withValue(Any, T(0)); });
    Tau = withValue(Any, T(0)), Beta = withValue(realPart(Any), Re);
    return true;
  }
  R Sum = 1 + (Im / Re) * (Im / Re);
  for (Index I = 0; I < Tail.Rows; ++I)
    Sum += Square(Tail.get(I, 0) * T(1 / Re));
  const R Length = Re * __builtin_elementwise_sqrt(Sum);
  const T Factor = T(1) / (Head + T(Length));
  update(Tail, [Factor](Index, Index, T Old) { return withValue(Factor * Old, T(0)); });
  Tau = withValue(-conj(Head) * T(1 / Length), T(0)), Beta = withValue(Length, Re);
  return true;
}

template <class T> static LIGASE_INLINE bool isSkipped(const View<T> &V, T Tau) {
  bool IsSkipped = isZero(Tau);
  for (Index I = 0; IsSkipped && I < V.Rows; ++I)
    IsSkipped = isZero(V.get(I, 0));
  return IsSkipped;
}

/// X := H X, or G X if the reflector was skipped. Where `Tau` is zero no value changes.
template <class T>
static LIGASE_INLINE void reflect(const View<T> &X, const View<T> &V, T Tau, Signs Order) {
  const bool IsHeld = isSkipped(V, Tau), KeepsValues = isZero(Tau);
  const T Weight = IsHeld ? T(2) - Tau : Tau;
  const auto Set = [&](Index I, Index J, T New) {
    put(X, I, J, KeepsValues ? withValue(New, X.get(I, J)) : New);
  };
  for (Index J = 0; J < X.Cols; ++J) {
    const T Head = IsHeld && Order == OnTheRight ? -X.get(0, J) : X.get(0, J);
    T Along = Head;
    for (Index I = 0; I < V.Rows; ++I)
      Along += conj(V.get(I, 0)) * X.get(I + 1, J);
    Along = Weight * Along;
    Set(0, J, IsHeld && Order == OnTheLeft ? Along - Head : Head - Along);
    for (Index I = 0; I < V.Rows; ++I)
      Set(I + 1, J, X.get(I + 1, J) - V.get(I, 0) * Along);
  }
}

/// `X` has no derivative by `V`.
template <class T> static LIGASE_INLINE void undefine(const View<T> &X, const View<T> &V) {
  T Any = 0;
  for (Index I = 0; I < V.Rows; ++I)
    Any += undefinedZero(V.get(I, 0));
  update(X, [Any](Index, Index, T Old) { return withValue(Old + Any, Old); });
}

/// Returns whether nothing is left for Eigen to do.
template <class T>
static LIGASE_INLINE bool applySkipped(const View<T> &X, const View<T> &V, T Tau, Signs Order) {
  if (X.Rows <= 1 || !isZero(Tau))
    return false;
  if (Order != Unknown)
    reflect(X, V, Tau, Order);
  else if (isSkipped(V, Tau))
    undefine(X, V);
  return Order != Unknown;
}

/// If any reflector of a panel was skipped, returns a copy of `X` to which they have been applied
/// one by one: the last first if they stand `InOrder`.
template <class T>
static LIGASE_INLINE T *reflectCopy(const View<T> &X, const View<T> &V, const View<T> &Tau,
                                    bool InOrder, bool AreSignsKnown) {
  const auto Vector = [&](Index J) { return V.block({J + 1, V.Rows}, {J, J + 1}); };
  bool HasSkipped = false;
  for (Index J = 0; J < least(V.Cols, V.Rows - 1); ++J)
    HasSkipped |= isSkipped(Vector(J), Tau.get(J, 0));
  if (!HasSkipped)
    return nullptr;
  const View<T> Copy = copyOf(X);
  for (Index Done = 0; Done < V.Cols; ++Done) {
    const Index J = InOrder ? V.Cols - 1 - Done : Done;
    reflect(Copy.rows({J, X.Rows}), Vector(J), Tau.get(J, 0), InOrder ? OnTheRight : OnTheLeft);
    if (!AreSignsKnown && isSkipped(Vector(J), Tau.get(J, 0)))
      undefine(Copy.rows({J, X.Rows}), Vector(J));
  }
  return Copy.Data;
}

#define LIGASE_REFLECTORS(Letter, T)                                                               \
  LIGASE_EIGEN_MODEL(Index, make_skipped, Letter)(const Operand<T> &X, T &Tau, RealOf<T> &Beta) {  \
    return makeSkipped(asColumn(X.view()), Tau, Beta);                                             \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(Index, apply_skipped, Letter)(const Operand<T> &X, const Operand<T> &V,       \
                                                   const T &Tau, Signs Order) {                    \
    return applySkipped(X.view(), asColumn(V.view()), Tau, Order);                                 \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void *, reflect_copy, Letter)(const Operand<T> &X, const Operand<T> &V,       \
                                                   const Operand<T> &Tau, Index InOrder,           \
                                                   Index AreSignsKnown) {                          \
    return reflectCopy(X.view(), V.view(), asColumn(Tau.view()), InOrder, AreSignsKnown);          \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, adopt_copy, Letter)(const Operand<T> &X, T *Copy) {                     \
    if (Copy)                                                                                      \
      adoptDerivatives(X.view(), packedAt(Copy, X.Rows, X.Cols));                                  \
    free(Copy);                                                                                    \
  }

LIGASE_REFLECTORS(s, float)
LIGASE_REFLECTORS(d, double)
LIGASE_REFLECTORS(e, Extended)
LIGASE_REFLECTORS(c, Complex<float>)
LIGASE_REFLECTORS(z, Complex<double>)

} // namespace ligase::rt::eigen
