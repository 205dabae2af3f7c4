// The derivatives on the special side of Eigen's guards against a division by zero: those of the
// general side where that has a limit, and none where it has not.
#include "EigenOperands.h"

#include <initializer_list>
#include <math.h>

extern "C" void __ligase_trap(const char *Message);

namespace ligase::rt::eigen {

/// The members of a `JacobiRotation`.
template <class T> struct Rotation {
  T Cosine, Sine;
};

/// With u = |(p, q)|, a real rotation has c = p / u, s = -q / u and r = u. A complex one has the
/// phase of p in s and r instead, and the sign of its real part in u.
template <class T> static LIGASE_INLINE void deriveGivens(Rotation<T> &G, T P, T Q, T *Length) {
  using R = RealOf<T>;
  if (!isZero(P) && !isZero(Q))
    return;
  const auto Square = [](T X) { return realPart(X * conj(X)); };
  T Cosine = undefinedZero(P) + undefinedZero(Q), Sine = Cosine, Norm = Cosine;
  if (!isZero(P)) {
    const T Ratio = withValue(Q / P, T(0));
    const R Stretch = __builtin_elementwise_sqrt(1 + Square(Ratio));
    const R Signed = frozen(realPart(P)) < 0 ? -Stretch : Stretch;
    Cosine = 1 / Signed, Sine = -Ratio * Cosine, Norm = P * T(Signed);
  } else if constexpr (!IsComplex<T>) {
    if (isZero(Q)) {
      Norm = hypot(P, Q);
    } else {
      const R Ratio = P / Q, Stretch = __builtin_elementwise_sqrt(1 + Square(Ratio));
      const R Signed = frozen(Q) < 0 ? -Stretch : Stretch;
      Sine = -1 / Signed, Cosine = Ratio / Signed, Norm = Q * Signed;
    }
  }
  G = {withValue(Cosine, G.Cosine), withValue(Sine, G.Sine)};
  if (Length)
    *Length = withValue(Norm, *Length);
}

/// The rotation that makes (x, y; conj y, z) diagonal, where Eigen has found y to be zero. With
/// w = conj(y) / (x - z), its tangent is 2 w / (1 + sqrt(1 + 4 |w|^2)).
template <class T>
static LIGASE_INLINE void deriveJacobi(Rotation<T> &G, RealOf<T> X, T Y, RealOf<T> Z) {
  const auto Square = [](T W) { return realPart(W * conj(W)); };
  T Cosine = undefinedZero(Y), Sine = Cosine;
  if (!isZero(X - Z)) {
    const T W = conj(Y) * T(1 / (X - Z));
    const T Tangent = W * T(2 / (1 + __builtin_elementwise_sqrt(1 + 4 * Square(W))));
    Cosine = 1 / __builtin_elementwise_sqrt(1 + Square(Tangent)), Sine = -Tangent * Cosine;
  }
  G = {withValue(Cosine, G.Cosine), withValue(Sine, G.Sine)};
}

/// An elimination has divided by no pivot that was zero. What it has made from there on has no
/// derivative by the entries that should have been divided. `Factors` may be `Lower` alone.
template <class T>
static LIGASE_OUTLINE void undefineAfterPivots(const View<T> &Factors, bool IsLower) {
  T Any = 0;
  bool HasMet = false;
  for (Index J = 0; J < Factors.Cols; ++J) {
    if (J < Factors.Rows && isZero(Factors.get(J, J))) {
      Any += undefinedBy(Factors.block({J + 1, Factors.Rows}, {J, J + 1}));
      HasMet = true;
    }
    if (!HasMet || J >= Factors.Rows)
      continue;
    undefine(Factors.block({J, Factors.Rows}, {J, J + 1}), Any);
    if (!IsLower)
      undefine(Factors.block({J, J + 1}, {J + 1, Factors.Cols}), Any);
  }
}

/// The members of a compressed `SparseMatrix`.
template <class T, class Place> struct Sparse {
  bool IsTemporary;
  Index Outer, Inner;
  const Place *Starts, *Counts;
  T *Values;

  LIGASE_INLINE View<T> columns(Range Which) const {
    return packedAt(Values + Starts[Which.Begin], Starts[Which.End] - Starts[Which.Begin], 1);
  }
};

/// A sparse QR decomposition has skipped the reflectors whose `Taus` are zero. It has no derivative
/// by the zeros that they store, nor by `Dropped`.
template <class T, class Place>
static LIGASE_INLINE void undefineSkipped(const Sparse<T, Place> &Upper,
                                          const Sparse<T, Place> &Vectors, const View<T> &Taus,
                                          T Dropped) {
  T Any = Dropped;
  for (Index J = 0; J < least(Taus.Rows, Vectors.Outer); ++J)
    if (isZero(Taus.get(J, 0)))
      Any += undefinedBy(Vectors.columns({J, J + 1}));
  undefine(Upper.columns({0, Upper.Outer}), Any), undefine(Taus, Any);
}

/// A sparse matrix is about to leave out `X`, if that is within `Threshold` of zero. Where that is
/// none, it would keep the entry at any point nearby, and nothing is left to hold its derivative.
/// Forward mode sees whether there is one. Reverse mode makes the entry's adjoint NaN.
template <class R> static LIGASE_INLINE void loseEntry(R X, R Threshold) {
  if (!isZero(Threshold) || isJust(X, 0))
    return;
  if (!isJust(X, 0, /*IsLenient=*/true))
    __ligase_trap("cannot differentiate: Eigen's 'sparseView' or 'prune' drops an entry that is 0 "
                  "and has a derivative; build the matrix from triplets, which keep their zeros");
  spoilAdjoint(X);
}

/// sin(s t) / sin(t), where cos(t) is `Cosine`. Eigen has `Share` in its place from just below a
/// cosine of 1. The series is that of s F(1 - s, 1 + s; 3/2; (1 - cos t) / 2).
template <class R> static LIGASE_INLINE R weightOfArc(R Share, R Cosine) {
  if (frozen(Cosine) > 1 + 16 * Epsilon<R>)
    return Share;
  R Sum = 1;
  for (int K = 4; K > 0; --K)
    Sum = 1 + Sum * (R(K * K) - Share * Share) * (1 - Cosine) / R(K * (2 * K + 1));
  return withValue(Share * Sum, Share);
}

#define LIGASE_GUARDS(Letter, T)                                                                   \
  LIGASE_EIGEN_MODEL(void, lose_entry, Letter)(const T &X, const T &Reference,                     \
                                               const RealOf<T> &Precision) {                       \
    if (isZero(X))                                                                                 \
      for (const RealOf<T> Part : {realPart(X), imaginaryPart(X)})                                 \
        loseEntry(Part, sizeOf(Reference) * Precision);                                            \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, givens, Letter)(Rotation<T> & G, const T &P, const T &Q, T *Length) {   \
    deriveGivens(G, P, Q, Length);                                                                 \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, jacobi, Letter)(Rotation<T> & G, const RealOf<T> &X, const T &Y,        \
                                           const RealOf<T> &Z) {                                   \
    deriveJacobi(G, X, Y, Z);                                                                      \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, pivots, Letter)(const Operand<T> &Factors, Index IsLower) {             \
    undefineAfterPivots(Factors.view(), IsLower);                                                  \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, undefine, Letter)(const Operand<T> &X, const Operand<T> &By) {          \
    undefine(X.view(), undefinedBy(By.view()));                                                    \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, lose_component, Letter)(T & X) { X = lostComponent(X); }                \
  LIGASE_EIGEN_MODEL(void, lose_direction, Letter)(const Operand<T> &X) {                          \
    update(X.view(), [](Index, Index, T Old) { return lostComponent(Old); });                      \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, drop_imaginary, Letter)(T & Dropped, const T &Head) {                   \
    if (IsComplex<T> && isZero(imaginaryPart(Head)))                                               \
      Dropped += undefinedZero(T(imaginaryPart(Head)));                                            \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, sparse_qr_32, Letter)(const Sparse<T, int32_t> &Upper,                  \
                                                 const Sparse<T, int32_t> &Vectors,                \
                                                 const Operand<T> &Taus, const T &Dropped) {       \
    undefineSkipped(Upper, Vectors, Taus.view(), Dropped);                                         \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, sparse_qr_64, Letter)(const Sparse<T, int64_t> &Upper,                  \
                                                 const Sparse<T, int64_t> &Vectors,                \
                                                 const Operand<T> &Taus, const T &Dropped) {       \
    undefineSkipped(Upper, Vectors, Taus.view(), Dropped);                                         \
  }

LIGASE_GUARDS(s, float)
LIGASE_GUARDS(d, double)
LIGASE_GUARDS(c, Complex<float>)
LIGASE_GUARDS(z, Complex<double>)

#define LIGASE_REAL_GUARDS(Letter, R, Hypot, Root)                                                 \
  LIGASE_EIGEN_MODEL(R, hypot, Letter)(R X, R Y, R Value) {                                        \
    return withValue(Hypot(X, Y), Value);                                                          \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(R, weight_of_arc, Letter)(R Share, R Cosine) {                                \
    return weightOfArc(Share, Cosine);                                                             \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, complex_roots, Letter)(Complex<R> * Roots, const Complex<R> *Squares,   \
                                                  Index Count) {                                   \
    for (Index I = 0; I < Count; ++I) {                                                            \
      const auto Own = Root(__builtin_complex(Squares[I].Re, Squares[I].Im));                      \
      Roots[I] = withValue(Complex<R>(__real__ Own, __imag__ Own), Roots[I]);                      \
    }                                                                                              \
  }

LIGASE_REAL_GUARDS(s, float, hypotf, __builtin_csqrtf)
LIGASE_REAL_GUARDS(d, double, hypot, __builtin_csqrt)

} // namespace ligase::rt::eigen
