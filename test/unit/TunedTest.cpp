// Holds each tuned rule against the one that the generator derives from the formula,
// natively and without the plugin.
#include "rules/Rules.h"

#include "linalg/procedures/Bands.h"
#include "linalg/procedures/Cholesky.h"
#include "linalg/procedures/Indefinite.h"
#include "linalg/procedures/Lu.h"

#include "LapackSystemsRules.inc"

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
#define BIND_SYMMETRIC(Name)                                                                       \
  BIND(Name,                                                                                       \
       (Index First, Index Second, Index M, Index N, void *Alpha, void *A, Index Lda, void *B,     \
        Index Ldb, void *Beta, void *C, Index Ldc),                                                \
       &First, &Second, &M, &N, Alpha, A, &Lda, B, &Ldb, Beta, C, &Ldc)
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
BIND_SYMMETRIC(dsymm)
BIND_SYMMETRIC(dsyr2k)
BIND_RANK_ONE(dger)
BIND_RANK_ONE(zgeru)

/// A factor with a strong real diagonal, in an array with the leading dimension `Stride`.
template <class T> struct Trial {
  std::vector<T> Factor, Seed;
  Index Stride;

  Trial(Index Stride, Index Lines) : Factor(Stride * Lines), Seed(Factor.size()), Stride(Stride) {
    std::mt19937 Random(Stride + Lines);
    std::uniform_real_distribution<double> Draw(-1, 1);
    auto *Entries = reinterpret_cast<double *>(Factor.data());
    auto *Seeds = reinterpret_cast<double *>(Seed.data());
    for (size_t I = 0; I < Factor.size() * sizeof(T) / sizeof(double); ++I)
      Entries[I] = Draw(Random) / std::sqrt(Stride + Lines), Seeds[I] = Draw(Random);
  }

  /// `Given[Position]` is the factor, which has `OnExit` as its shape.
  template <template <class, bool> class Rule>
  bool agrees(std::vector<Argument> Given, size_t Position, Shape OnExit, Layout Order,
              bool IsReverse) {
    forEachStored(OnExit.at(Factor.data(), Stride, Order).diagonalVector(),
                  [](T &Entry) { Entry = T(2 + realPart(Entry)); });
    const auto Apply = [&]<bool IsTuned> {
      std::vector<T> Shadow = Seed;
      Given[Position] = {0, 0, {}, {Factor.data(), Stride}, {Shadow.data(), Stride}};
      Context Ctx;
      Rule<T, IsTuned> Each(Given.data(), Order);
      IsReverse ? Each.adjoint(Ctx) : Each.tangent(Ctx);
      return Shadow;
    };
    const std::vector<T> Tuned = Apply.template operator()<true>();
    const std::vector<T> Derived = Apply.template operator()<false>();
    bool Agree = Tuned != Seed;
    for (size_t I = 0; I < Tuned.size(); ++I)
      Agree &= magnitude(Tuned[I] - Derived[I]) < 1e-11;
    return Agree;
  }
};

static Argument integer(Index Value) { return {Value, 0, {}, {}, {}}; }

template <class T> static int compare(Index N, int Setting) {
  const bool IsLower = Setting & 1, IsReverse = Setting & 4;
  const Layout Order = Setting & 2 ? Layout::LapackeRowMajor : Layout::ColumnMajor;
  const Index Uplo = IsLower ? 'L' : 'U', Width = N / 3, M = IsLower ? N + N / 2 : N - N / 3;
  const Shape Triangle = shapes::triangle(N, Uplo);
  std::vector<int32_t> Rows(N);
  for (Index I = 0; I < N; ++I)
    Rows[I] = int32_t(least(M, I + 1 + I % 5));
  const Argument Exchanges = {sizeof(int32_t), 0, {}, {Rows.data(), 1}, {nullptr, 1}}, None = {};

  const std::pair<const char *, bool> Outcomes[] = {
      {"potrf", Trial<T>(N + 1, N).template agrees<rules::potrf>(
                    {integer(Uplo), integer(N), None, None}, 2, Triangle, Order, IsReverse)},
      {"pbtrf", Trial<T>(N + 1, N).template agrees<rules::pbtrf>(
                    {integer(Uplo), integer(N), integer(Width), None, None}, 3,
                    shapes::band(Triangle, Width, Width), Order, IsReverse)},
      {"getrf", Trial<T>(2 * N, 2 * N)
                    .template agrees<rules::getrf>({integer(M), integer(N), None, Exchanges, None},
                                                   2, shapes::matrix(M, N), Order, IsReverse)}};
  int Failures = 0;
  for (const auto &[Name, Agrees] : Outcomes)
    if (!Agrees) {
      std::printf("%s: %zu bytes, n %ld, setting %d\n", Name, sizeof(T), N, Setting);
      ++Failures;
    }
  return Failures;
}

int main() {
  int Failures = 0;
  for (const Index N : {2, 7, 16, 17, 33, 50, 131})
    for (int Setting = 0; Setting < 8; ++Setting)
      Failures += compare<double>(N, Setting) + compare<Complex<double>>(N, Setting);
  return Failures != 0;
}
