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

namespace ligase::rt::eigen {

/// As in lib/Eigen/Reflectors.cpp.
enum Signs : Index { OnTheLeft, OnTheRight, Unknown };

template <class T> static LIGASE_INLINE View<T> asColumn(const View<T> &X) {
  return X.turned(X.Rows == 1, false);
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
    const T Any = undefinedBy(X);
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

/// Returns whether nothing is left for Eigen to do.
template <class T>
static LIGASE_INLINE bool applySkipped(const View<T> &X, const View<T> &V, T Tau, Signs Order) {
  if (X.Rows <= 1 || !isZero(Tau))
    return false;
  if (Order == Unknown && isSkipped(V, Tau))
    undefine(X, undefinedBy(V));
  else
    reflect(X, V, Tau, Order);
  return true;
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
      undefine(Copy.rows({J, X.Rows}), undefinedBy(Vector(J)));
  }
  return Copy.Data;
}

/// The same for a column that is only read, whose reflector goes to `V`.
template <class T>
static LIGASE_INLINE bool makeSkippedApart(const View<T> &X, const View<T> &V, T &Tau,
                                           RealOf<T> &Beta) {
  const View<T> Copy = copyOf(X);
  const bool IsSkipped = makeSkipped(Copy, Tau, Beta);
  if (IsSkipped)
    fill(V, [&](Index I, Index) { return Copy.get(I + 1, 0); });
  free(Copy.Data);
  return IsSkipped;
}

/// Eigen has reduced `Input` to Hessenberg's form without derivatives, and left that and the
/// reflectors in `Packed`. This makes and applies the same reflectors again, with their signs.
/// A column of rounding errors has no direction. If such are to be `Held`, their reflectors are
/// constants, and so are those whose derivatives would cost half the digits of what they cancel in.
template <class T>
static LIGASE_OUTLINE void deriveReduction(T *Input, const View<T> &Packed, const View<T> &Taus,
                                           bool IsHermitian, bool AreHeld) {
  using R = RealOf<T>;
  const Index N = Packed.Rows;
  const View<T> A = packedAt(Input, N, N);
  for (Index J = 0; IsHermitian && J < N; ++J)
    for (Index I = J; I < N; ++I)
      put(A, J, I, I == J ? T(realPart(A.get(I, J))) : conj(A.get(I, J)));
  const R Negligible = (AreHeld ? rootOfEpsilon<T>() : 16 * Epsilon<T>)*largestOf(A);
  for (Index J = 0; J + 1 < N; ++J) {
    const View<T> X = A.block({J + 1, N}, {J, J + 1}), V = X.rows({1, X.Rows});
    const T Head = X.get(0, 0), Given = frozen(Taus.get(J, 0));
    const R Beta = frozen(realPart(Packed.get(J + 1, J)));
    if (!IsComplex<T> && X.Rows == 1) {
      put(Taus, J, 0, Given);
      break;
    }
    T Tau = 0;
    if (magnitude(Beta) > Negligible) {
      const R Length = Beta < 0 ? -lengthOf(X) : lengthOf(X);
      const T Factor = T(1) / (Head + T(isZero(Given) ? Length : -Length));
      update(X, [&](Index I, Index, T Old) { return I == 0 ? T(Length) : Factor * Old; });
      Tau = -conj(Head) * T(1 / Length);
    } else {
      Tau = AreHeld ? T(0) : undefinedBy(X);
      fill(X, [Tau](Index, Index) { return Tau; });
    }
    update(X, [&](Index I, Index, T Old) { return withValue(Old, Packed.get(J + 1 + I, J)); });
    put(Taus, J, 0, Tau = withValue(Tau, Given));
    reflect(A.block({J + 1, N}, {J + 1, N}), V, Tau, OnTheLeft);
    reflect(A.columns({J + 1, N}).transposed(), V.conjugated(), conj(Tau), OnTheLeft);
  }
  for (Index J = 0; J < N; ++J) {
    const Range Rows = {IsHermitian ? J : 0, N};
    adoptDerivatives(Packed.block(Rows, {J, J + 1}), A.block(Rows, {J, J + 1}));
  }
  free(Input);
}

#define LIGASE_REFLECTORS(Letter, T)                                                               \
  LIGASE_EIGEN_MODEL(Index, make_skipped, Letter)(const Operand<T> &X, T &Tau, RealOf<T> &Beta) {  \
    return makeSkipped(asColumn(X.view()), Tau, Beta);                                             \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(Index, make_skipped_apart, Letter)(const Operand<T> &X, const Operand<T> &V,  \
                                                        T &Tau, RealOf<T> &Beta) {                 \
    return makeSkippedApart(asColumn(X.view()), asColumn(V.view()), Tau, Beta);                    \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void *, copy, Letter)(const Operand<T> &X) { return copyOf(X.view()).Data; }  \
  LIGASE_EIGEN_MODEL(void, reduction, Letter)(T * Input, const Operand<T> &Packed,                 \
                                              const Operand<T> &Tau, Index IsHermitian,            \
                                              Index AreHeld) {                                     \
    deriveReduction(Input, Packed.view(), asColumn(Tau.view()), IsHermitian, AreHeld);             \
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
