// Holds the tuned Cholesky rule against the one that the generator derives from the
// formula, natively and without the plugin.
#include "Rules.h"

#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

using namespace ligase::rt;

// The runtime's view of BLAS, bound to the Fortran interface. On a little-endian
// machine, a wide integer also serves as a narrow one and as a letter.
#define BIND(Name, Parameters, ...)                                                                \
  extern "C" void Name##_(...);                                                                    \
  extern "C" void __ligase_library_##Name Parameters { Name##_(__VA_ARGS__); }
#define BIND_RANK_ONE(Name)                                                                        \
  BIND(Name,                                                                                       \
       (Index M, Index N, void *Alpha, void *X, Index IncX, void *Y, Index IncY, void *A,          \
        Index Lda),                                                                                \
       &M, &N, Alpha, X, &IncX, Y, &IncY, A, &Lda)
#define BIND_TRIANGULAR(Vector, Matrix)                                                            \
  BIND(Vector,                                                                                     \
       (Index Uplo, Index Trans, Index Diag, Index N, void *A, Index Lda, void *X, Index IncX),    \
       &Uplo, &Trans, &Diag, &N, A, &Lda, X, &IncX)                                                \
  BIND(Matrix,                                                                                     \
       (Index Side, Index Uplo, Index Trans, Index Diag, Index M, Index N, void *Alpha, void *A,   \
        Index Lda, void *B, Index Ldb),                                                            \
       &Side, &Uplo, &Trans, &Diag, &M, &N, Alpha, A, &Lda, B, &Ldb)
#define BIND_PRECISION(P)                                                                          \
  BIND(P##axpy, (Index N, void *Alpha, void *X, Index IncX, void *Y, Index IncY), &N, Alpha, X,    \
       &IncX, Y, &IncY)                                                                            \
  BIND(P##gemv,                                                                                    \
       (Index Trans, Index M, Index N, void *Alpha, void *A, Index Lda, void *X, Index IncX,       \
        void *Beta, void *Y, Index IncY),                                                          \
       &Trans, &M, &N, Alpha, A, &Lda, X, &IncX, Beta, Y, &IncY)                                   \
  BIND(P##gemm,                                                                                    \
       (Index TransA, Index TransB, Index M, Index N, Index K, void *Alpha, void *A, Index Lda,    \
        void *B, Index Ldb, void *Beta, void *C, Index Ldc),                                       \
       &TransA, &TransB, &M, &N, &K, Alpha, A, &Lda, B, &Ldb, Beta, C, &Ldc)                       \
  BIND_TRIANGULAR(P##trsv, P##trsm)                                                                \
  BIND_TRIANGULAR(P##trmv, P##trmm)

BIND_PRECISION(d)
BIND_PRECISION(z)
BIND_RANK_ONE(dger)
BIND_RANK_ONE(zgeru)

template <class T, bool IsTuned>
static std::vector<double> apply(std::vector<double> Factor, std::vector<double> Shadow, Index N,
                                 char Uplo, bool RowMajor, bool IsReverse) {
  Argument Given[4] = {{Uplo, {}, {}, {}},
                       {N, {}, {}, {}},
                       {0, {}, {Factor.data(), N + 1}, {Shadow.data(), N + 1}},
                       {0, {}, {}, {}}};
  Context Ctx;
  rules::potrf<T, IsTuned> Rule(Given, RowMajor);
  IsReverse ? Rule.adjoint(Ctx) : Rule.tangent(Ctx);
  return Shadow;
}

template <class T> static int compare(Index N, char Uplo, bool RowMajor, bool IsReverse) {
  constexpr Index Parts = sizeof(T) / sizeof(double);
  std::mt19937 Random(N);
  std::uniform_real_distribution<double> Draw(-1, 1);
  std::vector<double> Factor(Parts * N * (N + 1)), Seed(Factor.size());
  for (size_t I = 0; I < Factor.size(); ++I)
    Factor[I] = Draw(Random) / std::sqrt(N), Seed[I] = Draw(Random);
  for (Index I = 0; I < N; ++I)
    reinterpret_cast<T *>(Factor.data())[I * (N + 2)] = T(2 + Draw(Random));

  const std::vector<double> Tuned = apply<T, true>(Factor, Seed, N, Uplo, RowMajor, IsReverse);
  const std::vector<double> Derived = apply<T, false>(Factor, Seed, N, Uplo, RowMajor, IsReverse);
  bool Agree = Tuned != Seed;
  for (size_t I = 0; I < Tuned.size(); ++I)
    Agree &= std::abs(Tuned[I] - Derived[I]) < 1e-11;
  if (!Agree)
    std::printf("parts %ld, n %ld, uplo %c, row-major %d, reverse %d\n", Parts, N, Uplo, RowMajor,
                IsReverse);
  return !Agree;
}

int main() {
  int Failures = 0;
  for (const Index N : {1, 2, 7, 16, 17, 33, 50, 131})
    for (int Setting = 0; Setting < 8; ++Setting)
      Failures += compare<double>(N, "LU"[Setting & 1], Setting & 2, Setting & 4) +
                  compare<Complex<double>>(N, "LU"[Setting & 1], Setting & 2, Setting & 4);
  return Failures != 0;
}
