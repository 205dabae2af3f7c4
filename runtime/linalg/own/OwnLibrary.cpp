// The runtime's own BLAS and LAPACK, which rules call in a program that may link neither. It has
// the routines that the rules of Eigen's functions reach, with the flags that rules pass.
//
// An entry takes the addresses of its routine's Fortran arguments, as one array. Work arrays and
// `info` are used as LAPACK does, and trailing arguments that are not needed are left out.
#include "linalg/own/General.h"

#include <utility>

namespace ligase::rt::own {

static bool transposes(char Trans) { return Trans == 'T' || Trans == 'C'; }

/// op(A), which has `Rows` and `Cols`. R conjugates and does not transpose.
template <class T> static View<T> matrix(char Trans, Index Rows, Index Cols, T *A, Index Stride) {
  if (transposes(Trans))
    return {A, Rows, Cols, Stride, 1, {}, Trans == 'C'};
  return {A, Rows, Cols, 1, Stride, {}, Trans == 'R'};
}

template <class T> static View<T> vector(Index N, T *X, Index Step) {
  return {Step < 0 ? X - (N - 1) * Step : X, N, 1, Step, 1, {}, false};
}

template <class T>
static View<T> triangle(char Uplo, char Trans, char Diag, Index N, T *A, Index Stride) {
  return matrix(Trans, N, N, A, Stride)
      .half((Uplo == 'L') != transposes(Trans) ? Part::Lower : Part::Upper,
            Diag == 'U' ? Diagonal::Unit : Diagonal::Stored);
}

template <class T> static void axpy(Index N, T Alpha, T *X, Index IncX, T *Y, Index IncY) {
  addColumn(vector(N, Y, IncY), Alpha, vector(N, X, IncX));
}

template <class T>
static void gemv(char Trans, Index M, Index N, T Alpha, T *A, Index Stride, T *X, Index IncX,
                 T Beta, T *Y, Index IncY) {
  const View<T> Matrix =
      matrix('N', M, N, A, Stride).turned(transposes(Trans), Trans == 'C' || Trans == 'R');
  const View<T> Sum = vector(Matrix.Rows, Y, IncY);
  scale(Sum, Beta);
  addMatrixVector(Sum, Alpha, Matrix, vector(Matrix.Cols, X, IncX));
}

template <class T>
static void ger(Index M, Index N, T Alpha, T *X, Index IncX, T *Y, Index IncY, T *A, Index Stride) {
  for (Index J = 0; J < N; ++J)
    addColumn(vector(M, A + J * Stride, 1), Alpha * vector(N, Y, IncY).get(J, 0),
              vector(M, X, IncX));
}

template <class T>
static void gemm(char TransA, char TransB, Index M, Index N, Index K, T Alpha, T *A, Index StrideA,
                 T *B, Index StrideB, T Beta, T *C, Index StrideC) {
  const View<T> Sum = matrix('N', M, N, C, StrideC);
  scale(Sum, Beta);
  own::addProduct(Sum, Alpha, matrix(TransA, M, K, A, StrideA), matrix(TransB, K, N, B, StrideB));
}

template <class T>
static void symm(char Side, char Uplo, Index M, Index N, T Alpha, T *A, Index StrideA, T *B,
                 Index StrideB, T Beta, T *C, Index StrideC) {
  const bool IsRight = Side == 'R';
  const View<T> Sum = matrix('N', M, N, C, StrideC).turned(IsRight, false);
  scale(Sum, Beta);
  addSymmetricProduct(Sum, Alpha, matrix(Uplo == 'L' ? 'N' : 'T', Sum.Rows, Sum.Rows, A, StrideA),
                      matrix('N', M, N, B, StrideB).turned(IsRight, false));
}

template <class T>
static void syr2k(char Uplo, char Trans, Index N, Index K, T Alpha, T *A, Index StrideA, T *B,
                  Index StrideB, T Beta, T *C, Index StrideC) {
  const View<T> Sum = matrix(Uplo == 'L' ? 'N' : 'T', N, N, C, StrideC);
  const View<T> X = matrix(Trans, N, K, A, StrideA), Y = matrix(Trans, N, K, B, StrideB);
  scale(Sum.half(Part::Lower, Diagonal::Stored), Beta);
  addProductToLower(Sum, Alpha, X, Y.transposed());
  addProductToLower(Sum, Alpha, Y, X.transposed());
}

template <bool Inverse, class T>
static void trv(char Uplo, char Trans, char Diag, Index N, T *A, Index Stride, T *X, Index IncX) {
  applyTriangleToVector(Inverse, vector(N, X, IncX), triangle(Uplo, Trans, Diag, N, A, Stride));
}

template <bool Inverse, class T>
static void trm(char Side, char Uplo, char Trans, char Diag, Index M, Index N, T Alpha, T *A,
                Index StrideA, T *B, Index StrideB) {
  const bool IsRight = Side == 'R';
  const View<T> X = matrix('N', M, N, B, StrideB).turned(IsRight, false);
  scale(X, Alpha);
  applyTriangle(Inverse, X, triangle(Uplo, Trans, Diag, X.Rows, A, StrideA).turned(IsRight, false));
}

/// It always computes the vectors.
template <class T>
static void heevd(char, char Uplo, Index N, T *A, Index Stride, RealOf<T> *W, T *Work,
                  Index &Info) {
  const View<T> Matrix = matrix('N', N, N, A, Stride);
  Info = !eigensystem(Matrix.turned(Uplo == 'U', Uplo == 'U'), W, Matrix, Work);
}

/// It always computes the first min(m, n) pairs of vectors.
template <class T>
static void gesdd(char, Index M, Index N, T *A, Index Stride, RealOf<T> *S, T *U, Index StrideU,
                  T *VT, Index StrideVT, T *Work, Index Length, Index &Info) {
  const Index K = least(M, N);
  const View<T> Matrix = matrix('N', M, N, A, Stride), Left = matrix('N', M, K, U, StrideU),
                Right = matrix('C', N, K, VT, StrideVT);
  Info = 0;
  if (Length == -1)
    *Work = T(RealOf<T>((M + N) * K));
  else
    Info = M < N ? !singularSystem(Matrix.adjoint(), Right, S, Left, Work)
                 : !singularSystem(Matrix, Left, S, Right, Work);
}

/// It always computes the right vectors, and never the left.
template <class T>
static void geev(char, char, Index N, T *A, Index Stride, T *W, T *, Index, T *VR, Index StrideVR,
                 T *Work, Index Length, Index &Info) {
  Info = 0;
  if (Length == -1)
    *Work = T(RealOf<T>(2 * N));
  else
    Info =
        !generalEigensystem(matrix('N', N, N, A, Stride), W, matrix('N', N, N, VR, StrideVR), Work);
}

template <class T>
static void gesv(Index N, Index Count, T *A, Index StrideA, Index *Pivots, T *B, Index StrideB,
                 Index &Info) {
  Info = solveInPlace(matrix('N', N, N, A, StrideA), Pivots, matrix('N', N, Count, B, StrideB));
}

template <class Parameter> static Parameter argumentAt(void *Address) {
  if constexpr (std::is_pointer_v<Parameter>)
    return static_cast<Parameter>(Address);
  else
    return *static_cast<std::remove_reference_t<Parameter> *>(Address);
}

/// A last parameter that is a reference takes the argument at `Info`.
template <class... Parameters>
static LIGASE_INLINE void callWith(void (*Routine)(Parameters...), void **Arguments, size_t Info) {
  [&]<size_t... Positions>(std::index_sequence<Positions...>) {
    Routine(
        argumentAt<Parameters>(Arguments[std::is_reference_v<Parameters> ? Info : Positions])...);
  }(std::index_sequence_for<Parameters...>());
}

#define LIGASE_OWN(Name, ...)                                                                      \
  LIGASE_ENTRY void __ligase_own_##Name(void **Arguments, size_t Count) {                          \
    callWith(__VA_ARGS__, Arguments, Count - 1);                                                   \
  }

#define LIGASE_OWN_ROUTINES(Letter, T, RankOne, Spectrum)                                          \
  LIGASE_OWN(Letter##axpy, axpy<T>)                                                                \
  LIGASE_OWN(Letter##gemv, gemv<T>)                                                                \
  LIGASE_OWN(Letter##RankOne, ger<T>)                                                              \
  LIGASE_OWN(Letter##gemm, gemm<T>)                                                                \
  LIGASE_OWN(Letter##trmv, trv<false, T>)                                                          \
  LIGASE_OWN(Letter##trsv, trv<true, T>)                                                           \
  LIGASE_OWN(Letter##trmm, trm<false, T>)                                                          \
  LIGASE_OWN(Letter##trsm, trm<true, T>)                                                           \
  LIGASE_OWN(Letter##Spectrum, heevd<T>)                                                           \
  LIGASE_OWN(Letter##gesdd, gesdd<T>)

LIGASE_OWN(ssymm, symm<float>)
LIGASE_OWN(dsymm, symm<double>)
LIGASE_OWN(ssyr2k, syr2k<float>)
LIGASE_OWN(dsyr2k, syr2k<double>)
LIGASE_OWN(cgeev, geev<Complex<float>>)
LIGASE_OWN(zgeev, geev<Complex<double>>)
LIGASE_OWN(cgesv, gesv<Complex<float>>)
LIGASE_OWN(zgesv, gesv<Complex<double>>)
LIGASE_OWN_ROUTINES(s, float, ger, syevd)
LIGASE_OWN_ROUTINES(d, double, ger, syevd)
LIGASE_OWN_ROUTINES(c, Complex<float>, geru, heevd)
LIGASE_OWN_ROUTINES(z, Complex<double>, geru, heevd)

} // namespace ligase::rt::own
