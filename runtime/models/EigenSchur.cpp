// Gives Eigen's Schur forms, and its eigenvalues and vectors of general matrices, their
// derivatives.
//
// Eigen's iteration is differentiated for the sake of the gauge alone: see EigenSchur.h. Where the
// iteration turns a vector by an angle that rounding errors decide, the gauge has no derivative,
// and the huge number in its place would cost the digits of results that do not depend on it. So
// the iteration first runs on a disturbed matrix, and a gauge that jumps is held.
#include "EigenSchur.h"
#include "linalg/own/General.h"

namespace ligase::rt::eigen {

#define LIGASE_GEEV(R)                                                                             \
  __attribute__((weak)) void geev(const char *, const char *, const Index *N, Complex<R> *A,       \
                                  const Index *, Complex<R> *W, Complex<R> *, const Index *,       \
                                  Complex<R> *X, const Index *, Complex<R> *Work, const Index *,   \
                                  R *, Index *Info) {                                              \
    *Info = !own::generalEigensystem(packedAt(A, *N, *N), W, packedAt(X, *N, *N), Work);           \
  }

LIGASE_GEEV(float)
LIGASE_GEEV(double)

/// Copies H and U, one beside the other, and moves each entry of H that is not zero.
template <class T> static LIGASE_OUTLINE T *disturb(const View<T> &H, const View<T> &U) {
  using R = RealOf<T>;
  const Index N = U.Cols;
  const View<T> Saved = allocated<T>(N, 2 * N);
  fill(Saved, [&](Index I, Index J) { return J < N ? H.get(I, J) : U.get(I, J - N); });
  R Largest = 0;
  for (Index J = 0; J < N; ++J)
    Largest = greatest(Largest, largestOf(H.block({0, least(J + 2, N)}, {J, J + 1})));
  const R Step = Largest * rootOfEpsilon<T>() * __builtin_elementwise_sqrt(rootOfEpsilon<T>());
  update(H.columns({0, N}), [&](Index I, Index J, T Old) {
    const R Weight = R((I * I * 31 + J * J * 17 + I * 7) % 61 - R(30.5)) / 31;
    return frozen(Old) + T(isZero(Old) ? 0 : Weight * Step);
  });
  return Saved.Data;
}

/// Puts H and U back, and keeps the disturbed U in the place of the copy of H.
template <class T>
static LIGASE_OUTLINE void restore(T *Copies, const View<T> &H, const View<T> &U) {
  const Index N = U.Cols;
  const View<T> Saved = packedAt(Copies, N, 2 * N);
  for (Index J = 0; J < N; ++J)
    for (Index I = 0; I < N; ++I) {
      put(H, I, J, Saved.get(I, J));
      put(Saved, I, J, frozen(U.get(I, J)));
      put(U, I, J, Saved.get(I, J + N));
    }
}

/// Takes the derivatives from each block of `U` that the disturbance has moved far.
template <class T>
static LIGASE_OUTLINE void holdJumps(T *Disturbed, const View<T> &U, const View<T> &Form) {
  const View<T> Other = packedAt(Disturbed, U.Rows, U.Cols);
  for (Index J = 0; J < U.Cols; J = blockOf(Form, J).End) {
    const Range Block = blockOf(Form, J);
    RealOf<T> Moved = 0;
    for (Index K = Block.Begin; K < Block.End; ++K) {
      // A sign is a constant in any case.
      const T Sign = realPart(frozen(overlapOf(columnOf(Other, K), columnOf(U, K)))) < 0 ? -1 : 1;
      for (Index I = 0; I < U.Rows; ++I)
        Moved = greatest(Moved, sizeOf(frozen(U.get(I, K)) - Sign * frozen(Other.get(I, K))));
    }
    if (Moved * Moved > rootOfEpsilon<T>())
      freeze(U.columns(Block));
  }
  free(Disturbed);
}

/// `Input` is U `Form` U^H, if Eigen has `Succeeded`. `U` may have no columns, and then only
/// eigenvalues that stand alone on the diagonal have derivatives.
template <class T>
static LIGASE_OUTLINE void deriveSchur(T *Input, const View<T> &U, const View<T> &Form,
                                       bool Succeeded) {
  const Index N = Form.Rows;
  const View<T> A = packedAt(Input, N, N);
  if (N == 0 || !Succeeded || !isFinite(A)) {
    const T Any = undefinedBy(A);
    undefine(U, Any), undefine(Form, Any);
    return free(Input);
  }
  const auto Given = [&](Index J) { return valueOf(Form, blockOf(Form, J), J); };
  const Eigenpairs<RealOf<T>> Pairs(A, Given);
  if (U.Cols > 0) {
    followBasis(U, Form, Pairs.basis(Form));
    deriveForm(Form, Form, U, A, U);
    // The rule finds no fault with a repeated value's vector if the seeds of that cancel on the
    // way.
    const Index First =
        firstRepeated<RealOf<T>>(N, [&](Index J) { return std::pair(Given(J), RealOf<T>(1)); });
    if (First < N)
      undefine(U.columns({First, N}), undefinedBy(A)),
          undefine(Form.columns({First, N}), undefinedBy(A));
  } else {
    undefine(Form, undefinedBy(A));
  }
  for (Index J = 0; J < N; ++J) {
    if constexpr (IsComplex<T>)
      put(Form, J, J, withValue(Pairs.value(J), Form.get(J, J)));
    else if (blockOf(Form, J).size() == 1)
      put(Form, J, J, withValue(Pairs.value(J).Re, Form.get(J, J)));
  }
  free(Input);
}

/// Q H Q^H, or H if `Q` has no columns. Only Hessenberg's part of `H` counts. The result has no
/// derivative unless Q is unitary.
template <class T> static LIGASE_INLINE T *fromHessenberg(const View<T> &H, const View<T> &Q) {
  const View<T> A = allocated<T>(H.Rows, H.Rows);
  fill(A, [&](Index I, Index J) { return I <= J + 1 ? H.get(I, J) : T(0); });
  if (Q.Cols == 0)
    return A.Data;
  const View<T> Half = productOf(Q, A), Whole = productOf(Half, Q.adjoint());
  bool IsUnitary = true;
  for (Index J = 0; J < Q.Cols; ++J)
    for (Index I = 0; I <= J; ++I)
      IsUnitary &=
          sizeOf(overlapOf(columnOf(Q, I), columnOf(Q, J)) - T(I == J)) < rootOfEpsilon<T>();
  if (!IsUnitary)
    undefine(Whole, undefinedBy(Whole));
  free(A.Data), free(Half.Data);
  return Whole.Data;
}

template <class R> static LIGASE_INLINE bool hasRepeats(const View<Complex<R>> &Values) {
  const auto Pair = [&](Index J) { return std::pair(Values.get(J, 0), R(1)); };
  return firstRepeated<R>(Values.Rows, Pair) < Values.Rows;
}

/// `W` and `X` are the eigenvalues and vectors of `Scale` times `Input`, and `U` has the gauge. `X`
/// and `U` may have no columns. A vector's overlap with the last Schur vector of its block is
/// fixed, and then a complex solver scales it to length 1. A real one packs pairs as LAPACK does.
template <class T>
static LIGASE_OUTLINE void deriveGeneral(T *Input, RealOf<T> Scale, const View<ComplexOf<T>> &W,
                                         const View<T> &X, const View<T> &U, const View<T> &Form) {
  using C = ComplexOf<T>;
  const Index N = Form.Rows;
  const View<T> A = packedAt(Input, N, N);
  if (!isFinite(A))
    return free(Input);
  const Eigenpairs<RealOf<T>> Pairs(A, [&](Index J) { return frozen(W.get(J, 0)) * C(1 / Scale); });
  // With repeated values, Schur's vectors would take the derivatives from those of the others.
  if (!IsComplex<T> && X.Cols > 0 && !hasRepeats(W))
    followBasis(U, Form, Pairs.basis(Form));
  for (Index J = 0; J < N; ++J) {
    const Range Block = blockOf(Form, J);
    const C Value = C(Scale) * Pairs.value(J);
    put(W, J, 0, withValue(IsComplex<T> || Block.size() > 1 ? Value : C(Value.Re), W.get(J, 0)));
    if (X.Cols == 0 || J != Block.Begin)
      continue;
    // A complex solver has sorted its values.
    Index Last = Block.End - 1;
    for (Index I = 0; IsComplex<T> && I < N; ++I)
      Last = isZero(C(Form.get(I, I)) - W.get(J, 0)) ? I : Last;
    const View<C> Vector = Pairs.anchored(J, columnOf(U, Last), !IsComplex<T>, [&](Index I) {
      if constexpr (IsComplex<T>)
        return X.get(I, J);
      else
        return C(X.get(I, J), Block.size() > 1 ? X.get(I, J + 1) : 0);
    });
    fill(X.columns(Block), [&](Index I, Index Part) {
      if constexpr (IsComplex<T>)
        return Vector.get(I, 0);
      else
        return Part == 0 ? Vector.get(I, 0).Re : Vector.get(I, 0).Im;
    });
    free(Vector.Data);
  }
  free(Input);
}

#define LIGASE_SCHUR(Letter, T)                                                                    \
  LIGASE_EIGEN_MODEL(void *, disturb, Letter)(const Operand<T> &H, const Operand<T> &U) {          \
    return disturb(H.view(), U.view());                                                            \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, restore, Letter)(T * Copies, const Operand<T> &H,                       \
                                            const Operand<T> &U) {                                 \
    restore(Copies, H.view(), U.view());                                                           \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, hold_jumps, Letter)(T * Disturbed, const Operand<T> &U,                 \
                                               const Operand<T> &Form) {                           \
    holdJumps(Disturbed, U.view(), Form.view());                                                   \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void *, from_hessenberg, Letter)(const Operand<T> &H, const Operand<T> &Q) {  \
    return fromHessenberg(H.view(), Q.view());                                                     \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, schur, Letter)(T * Input, const Operand<T> &U, const Operand<T> &Form,  \
                                          Index Succeeded) {                                       \
    deriveSchur(Input, U.view(), Form.view(), Succeeded);                                          \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, general, Letter)(T * Input, RealOf<T> Scale, ComplexOf<T> * W,          \
                                            const Operand<T> &X, const Operand<T> &U,              \
                                            const Operand<T> &Form) {                              \
    deriveGeneral(Input, Scale, packedAt(W, Form.Rows, 1), X.view(), U.view(), Form.view());       \
  }

LIGASE_SCHUR(s, float)
LIGASE_SCHUR(d, double)
LIGASE_SCHUR(c, Complex<float>)
LIGASE_SCHUR(z, Complex<double>)

#define LIGASE_REAL_SCHUR(Letter, R)                                                               \
  LIGASE_EIGEN_MODEL(void *, complex_copy, Letter)(const Operand<R> &X) {                          \
    const View<Complex<R>> Copy = allocated<Complex<R>>(X.Rows, X.Cols);                           \
    fill(Copy, [&](Index I, Index J) { return X.view().get(I, J); });                              \
    return Copy.Data;                                                                              \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, unscaled_vectors, Letter)(const Operand<Complex<R>> &W,                 \
                                                     const Operand<R> &X) {                        \
    if (hasRepeats(W.view()))                                                                      \
      undefine(X.view(), undefinedBy(X.view()));                                                   \
  }

LIGASE_REAL_SCHUR(s, float)
LIGASE_REAL_SCHUR(d, double)

} // namespace ligase::rt::eigen
