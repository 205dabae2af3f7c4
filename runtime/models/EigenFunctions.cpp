// Gives Eigen's functions of a matrix the derivatives of those in Matrix.h. Eigen's go through a
// Schur form, which has none where eigenvalues repeat, although the functions are smooth there.
#include "EigenOperands.h"
#include "Matrix.h"

namespace ligase::rt::eigen {

using dense::Matrix;

namespace {

/// As in lib/Eigen/Functions.cpp.
enum Stem : Index { Sine, Cosine, HyperbolicSine, HyperbolicCosine, UnknownStem };

} // namespace

/// A complex X + iY becomes the real matrix (X, -Y; Y, X). Frees `Input`.
template <class T> static LIGASE_INLINE Matrix asReal(T *Input, Index N) {
  Matrix Real(IsComplex<T> ? 2 * N : N, IsComplex<T> ? 2 * N : N);
  for (Index J = 0; J < N; ++J)
    for (Index I = 0; I < N; ++I) {
      const T Entry = Input[I + J * N];
      Real(I, J) = realPart(Entry);
      if constexpr (IsComplex<T>)
        Real(I + N, J + N) = Entry.Re, Real(I + N, J) = Entry.Im, Real(I, J + N) = -Entry.Im;
    }
  free(Input);
  return Real;
}

/// `Result` takes the derivatives of `Smooth` if that has the same values, to within what they
/// would lose if they were as large as `Floor`. Otherwise it has none by `A` or `Parameter`.
template <class T>
static LIGASE_OUTLINE void adopt(const View<T> &Result, const Matrix &Smooth, const Matrix &A,
                                 double Floor, double Parameter = 0) {
  using R = RealOf<T>;
  const Index N = Result.Rows;
  const auto Entry = [&](Index I, Index J) {
    if constexpr (IsComplex<T>)
      return T(R(Smooth(I, J)), R(Smooth(I + N, J)));
    else
      return R(Smooth(I, J));
  };
  const double Allowed = (sizeof(R) == sizeof(float) ? 1e-2 : 1e-7) * (largestOf(Result) + Floor);
  bool Agrees = bool(Smooth);
  for (Index J = 0; Agrees && J < N; ++J)
    for (Index I = 0; I < N; ++I)
      Agrees &= sizeOf(frozen(Entry(I, J)) - frozen(Result.get(I, J))) <= Allowed;
  if (Agrees)
    return update(Result, [&](Index I, Index J, T Old) { return withValue(Entry(I, J), Old); });
  const double Any = undefinedBy(packedAt(&A(0, 0), A.Rows, A.Columns)) + undefinedZero(Parameter);
  undefine(Result, undefinedZero(T(R(Any))));
}

/// The exponential of (0, A; -A, 0) is (cos A, sin A; -sin A, cos A), and likewise without signs.
static LIGASE_INLINE Matrix trigonometric(const Matrix &A, Stem Which) {
  const Index N = A.Rows;
  if (Which == UnknownStem)
    return {};
  Matrix Both(2 * N, 2 * N), Result(N, N);
  for (Index J = 0; J < N; ++J)
    for (Index I = 0; I < N; ++I)
      Both(I, J + N) = A(I, J), Both(I + N, J) = Which <= Cosine ? -A(I, J) : A(I, J);
  Both = dense::exponential(Both);
  if (!Both)
    return {};
  for (Index J = 0; J < N; ++J)
    for (Index I = 0; I < N; ++I)
      Result(I, J) = Both(I, Which == Sine || Which == HyperbolicSine ? J + N : J);
  return Result;
}

/// A whole power needs no logarithm, unless the exponent moves.
static LIGASE_INLINE Matrix power(const Matrix &A, double Exponent) {
  const double Whole = trunc(frozen(Exponent)), Rest = Exponent - Whole;
  Matrix Result = dense::affine(0, Matrix(A.Rows, A.Rows), 1);
  if (!isJust(Rest, 0)) {
    if (const Matrix Logarithm = dense::logarithm(A))
      Result = dense::exponential(dense::affine(Rest, Logarithm));
    else if (isZero(Rest))
      Result = dense::affine(1 + undefinedZero(Rest), Result);
    else
      return {};
  }
  Matrix Square = Whole < 0 ? dense::inverse(A) : dense::affine(1, A);
  if (!Square || !Result || !(fabs(Whole) < 0x1p62))
    return {};
  for (auto Left = Index(fabs(Whole)); Left > 0; Left /= 2) {
    if (Left % 2 != 0)
      Result = Result * Square;
    if (Left > 1)
      Square = Square * Square;
  }
  return Result;
}

#define LIGASE_FUNCTIONS(Letter, T)                                                                \
  LIGASE_EIGEN_MODEL(void, root, Letter)(T * Input, const Operand<T> &Result) {                    \
    const Matrix A = asReal(Input, Result.Rows);                                                   \
    adopt(Result.view(), dense::squareRoot(A), A, 0);                                              \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, logarithm, Letter)(T * Input, const Operand<T> &Result) {               \
    const Matrix A = asReal(Input, Result.Rows);                                                   \
    adopt(Result.view(), dense::logarithm(A), A, 1);                                               \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, trigonometric, Letter)(T * Input, const Operand<T> &Result,             \
                                                  Stem Which) {                                    \
    const Matrix A = asReal(Input, Result.Rows);                                                   \
    adopt(Result.view(), trigonometric(A, Which), A, 1);                                           \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(void, power, Letter)(T * Input, const Operand<T> &Result,                     \
                                          RealOf<T> Exponent) {                                    \
    const Matrix A = asReal(Input, Result.Rows);                                                   \
    adopt(Result.view(), power(A, Exponent), A, 0, Exponent);                                      \
  }

LIGASE_FUNCTIONS(s, float)
LIGASE_FUNCTIONS(d, double)
LIGASE_FUNCTIONS(c, Complex<float>)
LIGASE_FUNCTIONS(z, Complex<double>)

} // namespace ligase::rt::eigen
