// Gives Eigen's eigenvalues, singular values and vectors the derivatives of LAPACK's records.
//
// Eigen has computed them without derivatives. A *stand-in* is a function that the engine takes for
// `heev` or `gesvd`, and that hands back those results. So the record's rule finds the input and
// the outputs as it would around LAPACK, and so does the rule of an outer derivative.
#include "EigenOperands.h"

namespace ligase::rt::eigen {

// The outputs hold their values already, but for the vectors of `heev`, which are in its work
// array.

#define LIGASE_STAND_INS(T, Heev, Gesvd, ...)                                                      \
  LIGASE_STAND_IN(heev, Heev, const char *, const char *, const Index *, T *A, const Index *,      \
                  RealOf<T> *, T *Work, const Index *Length, __VA_ARGS__ Index *Info) {            \
    memcpy(A, Work, size_t(*Length - 1) * sizeof(T));                                              \
    *Info = 0;                                                                                     \
  }                                                                                                \
  LIGASE_STAND_IN(gesvd, Gesvd, const char *, const char *, const Index *, const Index *, T *,     \
                  const Index *, RealOf<T> *, T *, const Index *, T *, const Index *, T *,         \
                  const Index *, __VA_ARGS__ Index *Info) {                                        \
    *Info = 0;                                                                                     \
  }

LIGASE_STAND_INS(float, ssyev, sgesvd, )
LIGASE_STAND_INS(double, dsyev, dgesvd, )
LIGASE_STAND_INS(Complex<float>, cheev, cgesvd, float *, )
LIGASE_STAND_INS(Complex<double>, zheev, zgesvd, double *, )

/// Calls a stand-in with the arguments that follow its work space.
template <class T, class Function> static LIGASE_INLINE void withEnding(Function Call) {
  Index Info = 0;
  if constexpr (IsComplex<T>)
    Call(static_cast<RealOf<T> *>(nullptr), &Info);
  else
    Call(&Info);
}

/// `W` and `V` are the eigenvalues and vectors of the lower triangle of `A`. `V` may have no
/// columns. Gives `W` its derivatives, and makes `A` the vectors with theirs.
template <class T>
static LIGASE_INLINE void diagonalise(const View<T> &A, const View<RealOf<T>> &W,
                                      const View<T> &V) {
  const Index N = A.Rows, Length = N * V.Cols + 1;
  const char Job = V.Cols > 0 ? 'V' : 'N';
  const View<T> Work = allocated<T>(Length, 1);
  fill(packedAt(Work.Data, N, V.Cols), [&](Index I, Index J) { return frozen(V.get(I, J)); });
  withEnding<T>([&](auto... Ending) {
    heev(&Job, "L", &N, A.Data, &N, W.Data, Work.Data, &Length, Ending...);
  });
  free(Work.Data);
}

/// The closed formulas lose half the digits of a repeated eigenvalue, which would then not be known
/// for one. So where the values are `Rough`, the rule gets Rayleigh's quotients.
template <class T>
static LIGASE_INLINE void deriveSpectrum(T *Input, const View<RealOf<T>> &W, const View<T> &V,
                                         bool AreRough) {
  const Index N = W.Rows;
  const View<T> A = packedAt(Input, N, N);
  const View<RealOf<T>> Values = frozenCopyOf(W);
  for (Index K = 0; AreRough && K < V.Cols; ++K) {
    T Sum = 0;
    for (Index J = 0; J < N; ++J)
      for (Index I = J; I < N; ++I)
        Sum += T(I == J ? 1 : 2) * conj(frozen(V.get(I, K))) * frozen(A.get(I, J)) *
               frozen(V.get(J, K));
    put(Values, K, 0, realPart(Sum));
  }
  if (N > 0)
    diagonalise(A, Values, V);
  adoptDerivatives(W, Values);
  adoptDerivatives(V, A);
  free(Values.Data), free(Input);
}

template <class T>
static LIGASE_INLINE T *tridiagonal(const View<RealOf<T>> &Main, const View<RealOf<T>> &Below) {
  const View<T> A = allocated<T>(Main.Rows, Main.Rows);
  fill(A, [&](Index I, Index J) {
    return I == J ? Main.get(I, 0) : I == J + 1 ? Below.get(J, 0) : 0;
  });
  return A.Data;
}

/// The vectors of one side of a singular value decomposition.
template <class T> struct Side {
  /// Eigen's, the rule's, and the last of a square set if its value is zero.
  View<T> Given, Derived, OfZero = {};

  char job(Index K) const { return Given.Cols == 0 ? 'N' : Given.Cols == K ? 'S' : 'A'; }
  bool isOfZero(Index J) const { return OfZero.Data && J + 1 == Given.Rows; }
  View<T> derived(Index J) const { return (isOfZero(J) ? OfZero : Derived).columns({J, J + 1}); }

  /// LAPACK's rule has no derivative for a pair whose value is zero. But its vector in a square set
  /// is the eigenvector of A^H A for 0, which has one if that is simple. Kabsch's rotation of a
  /// plane figure needs it, and so does a null vector.
  LIGASE_INLINE void findNullVector(const View<T> &A, const View<RealOf<T>> &S) {
    using R = RealOf<T>;
    const Index N = A.Cols;
    const R Scale = frozen(S.get(0, 0)) > 0 ? 1 / frozen(S.get(0, 0)) : 1;
    const View<R> Squares = allocated<R>(N, 1);
    fill(Squares, [&](Index I, Index) {
      const R Value = Scale * frozen(S.get(I, 0));
      return -Value * Value;
    });
    OfZero = allocated<T>(N, N);
    fill(OfZero, [&](Index I, Index J) {
      T Sum = 0;
      for (Index K = 0; K < A.Rows; ++K)
        Sum -= conj(T(Scale) * A.get(K, I)) * (T(Scale) * A.get(K, J));
      return Sum;
    });
    diagonalise(OfZero, Squares, Given);
    free(Squares.Data);
  }

  /// The factor by which Eigen's vector `J` is turned against the rule's. Its value is 1.
  LIGASE_INLINE T phase(Index J) const {
    T Sum = 0;
    for (Index I = 0; I < Given.Rows; ++I)
      Sum += conj(derived(J).get(I, 0)) * Given.get(I, J);
    return Sum * T(1 / __builtin_elementwise_sqrt(realPart(Sum * conj(Sum))));
  }
};

/// `U` and `V` may have no columns. If Eigen's code was differentiated, complex vectors take
/// their phases from that, and the vectors after the first min(m, n) keep what they have.
template <class T>
static LIGASE_INLINE void deriveSingular(T *Input, View<T> U, RealOf<T> *Values, View<T> V,
                                         bool WasDifferentiated) {
  using R = RealOf<T>;
  const Index M = U.Rows, N = V.Rows, K = least(M, N), Length = 1;
  const View<T> A = packedAt(Input, M, N);
  // Eigen has then written nothing.
  if (K == 0 || !isFinite(A))
    return free(Input);
  if (WasDifferentiated)
    U.Cols = least(U.Cols, K), V.Cols = least(V.Cols, K);
  const View<R> S = packedAt(Values, K, 1), Own = frozenCopyOf(S);
  const View<T> VT = frozenCopyOf(V.adjoint());
  Side<T> Sides[] = {{U, frozenCopyOf(U)}, {V, VT.adjoint()}};
  const R Rounding = 16 * __builtin_elementwise_sqrt(R(greatest(M, N))) * Epsilon<T>;
  if (!(frozen(S.get(K - 1, 0)) > Rounding * frozen(S.get(0, 0))))
#pragma clang loop unroll(full)
    for (int Each = 0; Each < 2; ++Each)
      if (Sides[Each].Given.Rows == K && Sides[Each].Given.Cols > 0)
        Sides[Each].findNullVector(Each == 0 ? A.adjoint() : A, S);

  const char JobU = Sides[0].job(K), JobV = Sides[1].job(K);
  const Index Stride = VT.ColStep;
  T Unused = 0;
  withEnding<T>([&](auto... Ending) {
    gesvd(&JobU, &JobV, &M, &N, Input, &M, Own.Data, Sides[0].Derived.Data, &M, VT.Data, &Stride,
          &Unused, &Length, Ending...);
  });
  adoptDerivatives(S, Own);
  for (Index J = 0; J < greatest(U.Cols, V.Cols); ++J) {
    T Phase = 1;
#pragma clang loop unroll(full)
    for (int Each = 1; Each >= 0; --Each) {
      const Side<T> &Of = Sides[Each];
      if (J >= Of.Given.Cols)
        continue;
      // The vectors of a pair share their phase, unless their value is zero.
      if (IsComplex<T> && WasDifferentiated && (Each == 1 || V.Cols == 0 || Of.isOfZero(J)))
        Phase = Of.phase(J);
      const View<T> From = Of.derived(J);
      update(Of.Given.columns({J, J + 1}), [&](Index I, Index, T Old) {
        return withValue(IsComplex<T> ? Phase * From.get(I, 0) : From.get(I, 0), Old);
      });
    }
  }
  free(Sides[0].OfZero.Data), free(Sides[1].OfZero.Data), free(Sides[0].Derived.Data);
  free(VT.Data), free(Own.Data), free(Input);
}

/// Whether two of the first `Count` values are so close that the derivatives of their vectors, if
/// they have any, would cancel in a solve.
template <class R> static LIGASE_INLINE bool hasCloseValues(const R *S, Index Count) {
  constexpr R Close = sizeof(R) == sizeof(float) ? 1e-2 : 1e-5;
  bool Found = false;
  for (Index I = 1; I < Count; ++I)
    Found |= frozen(S[I - 1]) - frozen(S[I]) <= Close * frozen(S[0]);
  return Found;
}

/// Gives U, S and V other derivatives, by which V inv(S) U^H is the pseudo-inverse of the tall `A`,
/// whether values are repeated or not. S and V become constants. With K = A V inv(S), whose value
/// is U, that takes K inv(K^H K) for U. Operations on columns find it as they reduce K^H K to I.
/// Only the derivatives of `A` are used.
template <class T>
static LIGASE_INLINE void derivePseudoInverse(const View<T> &A, const View<T> &U,
                                              const View<RealOf<T>> &S, const View<T> &V) {
  const Index M = A.Rows, N = A.Cols;
  const View<T> Both = allocated<T>(N + M, N), Gram = Both.rows({0, N}), K = Both.rows({N, N + M});
  update(S, [](Index, Index, RealOf<T> Old) { return frozen(Old); });
  update(V, [](Index, Index, T Old) { return frozen(Old); });
  fill(K, [&](Index I, Index J) {
    T Sum = 0;
    for (Index L = 0; L < N; ++L)
      Sum += A.get(I, L) * frozen(V.get(L, J));
    return withValue(Sum * T(1 / frozen(S.get(J, 0))), U.get(I, J));
  });
  fill(Gram, [&](Index I, Index J) {
    T Sum = 0;
    for (Index L = 0; L < M; ++L)
      Sum += conj(K.get(L, I)) * K.get(L, J);
    return Sum;
  });
  for (Index J = 0; J < N; ++J) {
    const T Inverse = T(1) / Gram.get(J, J);
    update(Both.columns({J, J + 1}), [Inverse](Index, Index, T Old) { return Old * Inverse; });
    for (Index L = 0; L < N; ++L)
      if (const T Factor = Gram.get(J, L); L != J)
        update(Both.columns({L, L + 1}),
               [&](Index I, Index, T Old) { return Old - Factor * Both.get(I, J); });
  }
  adoptDerivatives(U.columns({0, N}), K);
  free(Both.Data);
}

/// A copy of a member of a decomposition, as well aligned as Eigen may assume.
template <class T> static LIGASE_INLINE T *alignedCopy(const T *From, Index Count) {
  auto *Copy = static_cast<T *>(aligned_alloc(64, (size_t(Count) * sizeof(T) + 64) / 64 * 64));
  if (!Copy)
    abort();
  for (Index I = 0; I < Count; ++I)
    Copy[I] = From[I];
  return Copy;
}

#define LIGASE_SPECTRA(Letter, T)                                                                  \
  LIGASE_EIGEN_MODEL(void, release, Letter)(T * Copy) { free(Copy); }                              \
  LIGASE_EIGEN_MODEL(void *, aligned_copy, Letter)(const T *From, Index Count) {                   \
    return alignedCopy(From, Count);                                                               \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, remember, Letter)(T * To, const T *Input, Index Count) {                \
    for (Index I = 0; I < Count; ++I)                                                              \
      To[I] = Input[I];                                                                            \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(Index, has_close_values, Letter)(const RealOf<T> *S, Index Count) {           \
    return hasCloseValues(S, Count);                                                               \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, pseudo_inverse, Letter)(T * Input, const Operand<T> &U, RealOf<T> *S,   \
                                                   const Operand<T> &V) {                          \
    const bool IsWide = U.Rows < V.Rows;                                                           \
    derivePseudoInverse(packedAt(Input, U.Rows, V.Rows).turned(IsWide, IsWide),                    \
                        (IsWide ? V : U).view(), packedAt(S, least(U.Rows, V.Rows), 1),            \
                        (IsWide ? U : V).view());                                                  \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void *, tridiagonal, Letter)(const Operand<RealOf<T>> &Main,                  \
                                                  const Operand<RealOf<T>> &Below) {               \
    return tridiagonal<T>(Main.view(), Below.view());                                              \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, spectrum, Letter)(T * Input, const Operand<RealOf<T>> &W,               \
                                             const Operand<T> &V, Index AreRough) {                \
    deriveSpectrum(Input, W.view(), V.view(), AreRough);                                           \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, singular, Letter)(T * Input, const Operand<T> &U, RealOf<T> *S,         \
                                             const Operand<T> &V, Index WasDifferentiated) {       \
    deriveSingular(Input, U.view(), S, V.view(), WasDifferentiated);                               \
  }

LIGASE_SPECTRA(s, float)
LIGASE_SPECTRA(d, double)
LIGASE_SPECTRA(c, Complex<float>)
LIGASE_SPECTRA(z, Complex<double>)

} // namespace ligase::rt::eigen
