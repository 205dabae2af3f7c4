// Models of GSL's vectors and matrices of doubles, and of its interface to BLAS.
//
// Each does in plain code what the library does. Where the operands do not fit, it leaves the call
// to the library, which raises the error and changes nothing.
#include "Model.h"

#include <stdlib.h>

namespace {

// The library's structures. A view is a structure with one such member.
struct Block {
  size_t Size;
  double *Data;
};

struct Vector {
  size_t Size, Stride;
  double *Data;
  Block *Storage;
  int IsOwner;

  double &operator[](size_t I) const { return Data[I * Stride]; }
};

/// It is stored row by row.
struct Matrix {
  size_t Rows, Columns, Stride;
  double *Data;
  Block *Storage;
  int IsOwner;

  double &at(size_t I, size_t J) const { return Data[I * Stride + J]; }
};

/// The constants of CBLAS.
enum : int { RowMajor = 101, Plain = 111, Left = 141 };

bool areAlike(const Vector &X, const Vector &Y) { return X.Size == Y.Size; }
bool areAlike(const Matrix &A, const Matrix &B) {
  return A.Rows == B.Rows && A.Columns == B.Columns;
}
bool hasOrder(const Matrix &A, size_t Order) { return A.Rows == Order && A.Columns == Order; }
size_t rowsOf(int Transposition, const Matrix &A) {
  return Transposition == Plain ? A.Rows : A.Columns;
}
size_t columnsOf(int Transposition, const Matrix &A) {
  return Transposition == Plain ? A.Columns : A.Rows;
}

template <class Visitor> int forEach(const Vector &X, const Vector &Y, Visitor Visit) {
  for (size_t I = 0; I < X.Size; ++I)
    Visit(X[I], Y[I]);
  return 0;
}

template <class Visitor> int forEach(const Matrix &A, const Matrix &B, Visitor Visit) {
  for (size_t I = 0; I < A.Rows; ++I)
    for (size_t J = 0; J < A.Columns; ++J)
      Visit(A.at(I, J), B.at(I, J));
  return 0;
}

/// The library can free what this makes. A derivative does not go on without memory.
template <class Array> Array *create(Array Shape, size_t Count, bool Clears) {
  auto *Made = static_cast<Array *>(malloc(sizeof(Array)));
  auto *Storage = static_cast<Block *>(malloc(sizeof(Block)));
  auto *Data = static_cast<double *>(Clears ? calloc(Count, sizeof(double))
                                            : malloc(Count * sizeof(double)));
  if (!Made || !Storage || (!Data && Count > 0))
    abort();
  Storage->Size = Count, Storage->Data = Shape.Data = Data;
  Shape.Storage = Storage, Shape.IsOwner = 1;
  *Made = Shape;
  return Made;
}

template <class Array> void destroy(Array *Of) {
  if (Of && Of->IsOwner && Of->Storage)
    free(Of->Storage->Data), free(Of->Storage);
  free(Of);
}

template <class Array> void fill(const Array &Of, double With) {
  forEach(Of, Of, [=](double &Entry, double) { Entry = With; });
}

void swapEntries(double &X, double &Y) {
  const double Old = X;
  X = Y, Y = Old;
}

double sumOf(const Vector &X) {
  double Sum = 0;
  forEach(X, X, [&](double Entry, double) { Sum += Entry; });
  return Sum;
}

void setIdentity(const Matrix &A) {
  fill(A, 0);
  for (size_t I = 0; I < A.Rows && I < A.Columns; ++I)
    A.at(I, I) = 1;
}

int copyTransposed(const Matrix &To, const Matrix &From) {
  for (size_t I = 0; I < To.Rows; ++I)
    for (size_t J = 0; J < To.Columns; ++J)
      To.at(I, J) = From.at(J, I);
  return 0;
}

Vector rowOf(const Matrix &A, size_t I) { return {A.Columns, 1, &A.at(I, 0), A.Storage, 0}; }
Vector columnOf(const Matrix &A, size_t J) { return {A.Rows, A.Stride, &A.at(0, J), A.Storage, 0}; }

template <class Array> int copy(const Array &To, const Array &From) {
  return forEach(To, From, [](double &Entry, double Given) { Entry = Given; });
}

} // namespace

/// `gsl_NAME` gives the expression at the end, if its operands fit.
#define LIGASE_GSL_CHECKED(Result, Name, Typed, Named, Fits, ...)                                  \
  extern "C" Result gsl_##Name Typed;                                                              \
  LIGASE_MODEL(Result, gsl_##Name) Typed { return (Fits) ? (__VA_ARGS__) : gsl_##Name Named; }
#define LIGASE_GSL_ALWAYS(Result, Name, Typed, ...)                                                \
  LIGASE_MODEL(Result, gsl_##Name) Typed { return __VA_ARGS__; }
/// A view, and the same of a constant.
#define LIGASE_GSL_VIEW(Result, Kind, Name, ...)                                                   \
  LIGASE_GSL_CHECKED(Result, Kind##_##Name, __VA_ARGS__)                                           \
  LIGASE_GSL_CHECKED(Result, Kind##_const_##Name, __VA_ARGS__)

#define LIGASE_GSL_UPDATE(Array, Name, Statement)                                                  \
  LIGASE_GSL_CHECKED(int, Name, (Array * X, Array * Y), (X, Y), areAlike(*X, *Y),                  \
                     forEach(*X, *Y, [](double &To, double &From) { Statement; }))
#define LIGASE_GSL_ENTRYWISE(Array, Kind, Suffix)                                                  \
  LIGASE_GSL_ALWAYS(void, Kind##_free, (Array * X), destroy(X))                                    \
  LIGASE_GSL_ALWAYS(void, Kind##_set_all, (Array * X, double With), fill(*X, With))                \
  LIGASE_GSL_ALWAYS(void, Kind##_set_zero, (Array * X), fill(*X, 0))                               \
  LIGASE_GSL_ALWAYS(int, Kind##_scale, (Array * X, double By),                                     \
                    forEach(*X, *X, [=](double &Entry, double) { Entry *= By; }))                  \
  LIGASE_GSL_ALWAYS(int, Kind##_add_constant, (Array * X, double Term),                            \
                    forEach(*X, *X, [=](double &Entry, double) { Entry += Term; }))                \
  LIGASE_GSL_UPDATE(Array, Kind##_memcpy, To = From)                                               \
  LIGASE_GSL_UPDATE(Array, Kind##_swap, swapEntries(To, From))                                     \
  LIGASE_GSL_UPDATE(Array, Kind##_add, To += From)                                                 \
  LIGASE_GSL_UPDATE(Array, Kind##_sub, To -= From)                                                 \
  LIGASE_GSL_UPDATE(Array, Kind##_mul##Suffix, To *= From)                                         \
  LIGASE_GSL_UPDATE(Array, Kind##_div##Suffix, To /= From)

// clang-format off
LIGASE_GSL_ENTRYWISE(Vector, vector, )
LIGASE_GSL_ALWAYS(Vector *, vector_alloc, (size_t N), create<Vector>({N, 1, {}, {}, 0}, N, false))
LIGASE_GSL_ALWAYS(Vector *, vector_calloc, (size_t N), create<Vector>({N, 1, {}, {}, 0}, N, true))
LIGASE_GSL_ALWAYS(double, vector_sum, (Vector *X), sumOf(*X))
LIGASE_GSL_CHECKED(double, vector_get, (Vector *X, size_t I), (X, I), I < X->Size, (*X)[I])
LIGASE_GSL_CHECKED(void, vector_set, (Vector *X, size_t I, double To), (X, I, To), I < X->Size,
           void((*X)[I] = To))
LIGASE_GSL_VIEW(double *, vector, ptr, (Vector *X, size_t I), (X, I), I < X->Size, &(*X)[I])
LIGASE_GSL_VIEW(Vector, vector, view_array, (double *Data, size_t N), (Data, N), N > 0,
                Vector{N, 1, Data, nullptr, 0})
LIGASE_GSL_VIEW(Vector, vector, subvector, (Vector *X, size_t I, size_t N), (X, I, N),
                I + (N > 0 ? N - 1 : 0) < X->Size, Vector{N, X->Stride, &(*X)[I], X->Storage, 0})

LIGASE_GSL_ENTRYWISE(Matrix, matrix, _elements)
LIGASE_GSL_ALWAYS(Matrix *, matrix_alloc, (size_t M, size_t N),
                  create<Matrix>({M, N, N, {}, {}, 0}, M * N, false))
LIGASE_GSL_ALWAYS(Matrix *, matrix_calloc, (size_t M, size_t N),
                  create<Matrix>({M, N, N, {}, {}, 0}, M * N, true))
LIGASE_GSL_ALWAYS(void, matrix_set_identity, (Matrix *A), setIdentity(*A))
LIGASE_GSL_CHECKED(double, matrix_get, (Matrix *A, size_t I, size_t J), (A, I, J),
           I < A->Rows && J < A->Columns, A->at(I, J))
LIGASE_GSL_CHECKED(void, matrix_set, (Matrix *A, size_t I, size_t J, double To), (A, I, J, To),
           I < A->Rows && J < A->Columns, void(A->at(I, J) = To))
LIGASE_GSL_CHECKED(int, matrix_transpose_memcpy, (Matrix *A, Matrix *B), (A, B),
           A->Rows == B->Columns && A->Columns == B->Rows, copyTransposed(*A, *B))
LIGASE_GSL_CHECKED(int, matrix_get_row, (Vector *X, Matrix *A, size_t I), (X, A, I),
           I < A->Rows && X->Size == A->Columns, copy(*X, rowOf(*A, I)))
LIGASE_GSL_CHECKED(int, matrix_get_col, (Vector *X, Matrix *A, size_t J), (X, A, J),
           J < A->Columns && X->Size == A->Rows, copy(*X, columnOf(*A, J)))
LIGASE_GSL_CHECKED(int, matrix_set_row, (Matrix *A, size_t I, Vector *X), (A, I, X),
           I < A->Rows && X->Size == A->Columns, copy(rowOf(*A, I), *X))
LIGASE_GSL_CHECKED(int, matrix_set_col, (Matrix *A, size_t J, Vector *X), (A, J, X),
           J < A->Columns && X->Size == A->Rows, copy(columnOf(*A, J), *X))
LIGASE_GSL_VIEW(double *, matrix, ptr, (Matrix *A, size_t I, size_t J), (A, I, J),
                I < A->Rows && J < A->Columns, &A->at(I, J))
LIGASE_GSL_VIEW(Matrix, matrix, view_array, (double *Data, size_t M, size_t N), (Data, M, N),
                M > 0 && N > 0, Matrix{M, N, N, Data, nullptr, 0})
LIGASE_GSL_VIEW(Matrix, matrix, submatrix, (Matrix *A, size_t I, size_t J, size_t M, size_t N),
                (A, I, J, M, N), I < A->Rows && J < A->Columns && I + M <= A->Rows && J + N <= A->Columns,
                Matrix{M, N, A->Stride, &A->at(I, J), A->Storage, 0})
LIGASE_GSL_VIEW(Vector, matrix, row, (Matrix *A, size_t I), (A, I), I < A->Rows, rowOf(*A, I))
LIGASE_GSL_VIEW(Vector, matrix, column, (Matrix *A, size_t J), (A, J), J < A->Columns, columnOf(*A, J))
LIGASE_GSL_VIEW(Vector, matrix, diagonal, (Matrix *A), (A), A->Rows > 0,
                Vector{A->Rows < A->Columns ? A->Rows : A->Columns, A->Stride + 1, A->Data, A->Storage, 0})

// A vector or a matrix as two operands of CBLAS, and their types.
#define LIGASE_OF(X) (X)->Data, int((X)->Stride)
#define LIGASE_ARRAY double *, int

// NOLINTBEGIN(readability-identifier-naming): the names are the library's.
extern "C" {
double cblas_ddot(int, LIGASE_ARRAY, LIGASE_ARRAY);
double cblas_dnrm2(int, LIGASE_ARRAY);
double cblas_dasum(int, LIGASE_ARRAY);
void cblas_dswap(int, LIGASE_ARRAY, LIGASE_ARRAY);
void cblas_dcopy(int, LIGASE_ARRAY, LIGASE_ARRAY);
void cblas_daxpy(int, double, LIGASE_ARRAY, LIGASE_ARRAY);
void cblas_dscal(int, double, LIGASE_ARRAY);
void cblas_dgemv(int, int, int, int, double, LIGASE_ARRAY, LIGASE_ARRAY, double, LIGASE_ARRAY);
void cblas_dsymv(int, int, int, double, LIGASE_ARRAY, LIGASE_ARRAY, double, LIGASE_ARRAY);
void cblas_dtrmv(int, int, int, int, int, LIGASE_ARRAY, LIGASE_ARRAY);
void cblas_dtrsv(int, int, int, int, int, LIGASE_ARRAY, LIGASE_ARRAY);
void cblas_dger(int, int, int, double, LIGASE_ARRAY, LIGASE_ARRAY, LIGASE_ARRAY);
void cblas_dsyr(int, int, int, double, LIGASE_ARRAY, LIGASE_ARRAY);
void cblas_dsyr2(int, int, int, double, LIGASE_ARRAY, LIGASE_ARRAY, LIGASE_ARRAY);
void cblas_dgemm(int, int, int, int, int, int, double, LIGASE_ARRAY, LIGASE_ARRAY, double, LIGASE_ARRAY);
void cblas_dsymm(int, int, int, int, int, double, LIGASE_ARRAY, LIGASE_ARRAY, double, LIGASE_ARRAY);
void cblas_dsyrk(int, int, int, int, int, double, LIGASE_ARRAY, double, LIGASE_ARRAY);
void cblas_dsyr2k(int, int, int, int, int, double, LIGASE_ARRAY, LIGASE_ARRAY, double, LIGASE_ARRAY);
void cblas_dtrmm(int, int, int, int, int, int, int, double, LIGASE_ARRAY, LIGASE_ARRAY);
void cblas_dtrsm(int, int, int, int, int, int, int, double, LIGASE_ARRAY, LIGASE_ARRAY);
}
// NOLINTEND(readability-identifier-naming)

#define LIGASE_GSL_BLAS(Name, Typed, Named, Fits, ...)                                             \
  LIGASE_GSL_CHECKED(int, blas_##Name, Typed, Named, Fits, cblas_##Name(__VA_ARGS__), 0)

LIGASE_GSL_CHECKED(int, blas_ddot, (Vector *X, Vector *Y, double *Result), (X, Y, Result), areAlike(*X, *Y),
           *Result = cblas_ddot(int(X->Size), LIGASE_OF(X), LIGASE_OF(Y)), 0)
LIGASE_GSL_ALWAYS(double, blas_dnrm2, (Vector *X), cblas_dnrm2(int(X->Size), LIGASE_OF(X)))
LIGASE_GSL_ALWAYS(double, blas_dasum, (Vector *X), cblas_dasum(int(X->Size), LIGASE_OF(X)))
LIGASE_GSL_ALWAYS(void, blas_dscal, (double Alpha, Vector *X),
                  cblas_dscal(int(X->Size), Alpha, LIGASE_OF(X)))
LIGASE_GSL_BLAS(dswap, (Vector *X, Vector *Y), (X, Y), areAlike(*X, *Y),
                int(X->Size), LIGASE_OF(X), LIGASE_OF(Y))
LIGASE_GSL_BLAS(dcopy, (Vector *X, Vector *Y), (X, Y), areAlike(*X, *Y),
                int(X->Size), LIGASE_OF(X), LIGASE_OF(Y))
LIGASE_GSL_BLAS(daxpy, (double Alpha, Vector *X, Vector *Y), (Alpha, X, Y), areAlike(*X, *Y),
                int(X->Size), Alpha, LIGASE_OF(X), LIGASE_OF(Y))

LIGASE_GSL_BLAS(dgemv, (int Trans, double Alpha, Matrix *A, Vector *X, double Beta, Vector *Y),
                (Trans, Alpha, A, X, Beta, Y),
                // The library takes no conjugate transposition here.
                Trans <= Plain + 1 && columnsOf(Trans, *A) == X->Size && rowsOf(Trans, *A) == Y->Size,
                RowMajor, Trans, int(A->Rows), int(A->Columns), Alpha, LIGASE_OF(A), LIGASE_OF(X), Beta,
                LIGASE_OF(Y))
LIGASE_GSL_BLAS(dsymv, (int Uplo, double Alpha, Matrix *A, Vector *X, double Beta, Vector *Y),
                (Uplo, Alpha, A, X, Beta, Y), hasOrder(*A, X->Size) && areAlike(*X, *Y),
                RowMajor, Uplo, int(A->Rows), Alpha, LIGASE_OF(A), LIGASE_OF(X), Beta, LIGASE_OF(Y))
LIGASE_GSL_BLAS(dger, (double Alpha, Vector *X, Vector *Y, Matrix *A), (Alpha, X, Y, A),
                X->Size == A->Rows && Y->Size == A->Columns,
                RowMajor, int(A->Rows), int(A->Columns), Alpha, LIGASE_OF(X), LIGASE_OF(Y), LIGASE_OF(A))
LIGASE_GSL_BLAS(dsyr, (int Uplo, double Alpha, Vector *X, Matrix *A), (Uplo, Alpha, X, A),
                hasOrder(*A, X->Size), RowMajor, Uplo, int(A->Rows), Alpha, LIGASE_OF(X), LIGASE_OF(A))
LIGASE_GSL_BLAS(dsyr2, (int Uplo, double Alpha, Vector *X, Vector *Y, Matrix *A), (Uplo, Alpha, X, Y, A),
                hasOrder(*A, X->Size) && areAlike(*X, *Y),
                RowMajor, Uplo, int(A->Rows), Alpha, LIGASE_OF(X), LIGASE_OF(Y), LIGASE_OF(A))

LIGASE_GSL_BLAS(dgemm, (int OfA, int OfB, double Alpha, Matrix *A, Matrix *B, double Beta, Matrix *C),
                (OfA, OfB, Alpha, A, B, Beta, C),
                rowsOf(OfA, *A) == C->Rows && columnsOf(OfB, *B) == C->Columns &&
                    columnsOf(OfA, *A) == rowsOf(OfB, *B),
                RowMajor, OfA, OfB, int(C->Rows), int(C->Columns), int(columnsOf(OfA, *A)), Alpha,
                LIGASE_OF(A), LIGASE_OF(B), Beta, LIGASE_OF(C))
LIGASE_GSL_BLAS(dsymm, (int Side, int Uplo, double Alpha, Matrix *A, Matrix *B, double Beta, Matrix *C),
                (Side, Uplo, Alpha, A, B, Beta, C),
                hasOrder(*A, Side == Left ? C->Rows : C->Columns) && areAlike(*B, *C),
                RowMajor, Side, Uplo, int(C->Rows), int(C->Columns), Alpha, LIGASE_OF(A), LIGASE_OF(B),
                Beta, LIGASE_OF(C))
LIGASE_GSL_BLAS(dsyrk, (int Uplo, int Trans, double Alpha, Matrix *A, double Beta, Matrix *C),
                (Uplo, Trans, Alpha, A, Beta, C), hasOrder(*C, rowsOf(Trans, *A)),
                RowMajor, Uplo, Trans, int(C->Rows), int(columnsOf(Trans, *A)), Alpha, LIGASE_OF(A), Beta,
                LIGASE_OF(C))
LIGASE_GSL_BLAS(dsyr2k, (int Uplo, int Trans, double Alpha, Matrix *A, Matrix *B, double Beta, Matrix *C),
                (Uplo, Trans, Alpha, A, B, Beta, C), hasOrder(*C, rowsOf(Trans, *A)) && areAlike(*A, *B),
                RowMajor, Uplo, Trans, int(C->Rows), int(columnsOf(Trans, *A)), Alpha, LIGASE_OF(A),
                LIGASE_OF(B), Beta, LIGASE_OF(C))

/// The product by a triangle where `Verb` is m, and the solve where it is s.
#define LIGASE_GSL_TRIANGULAR(Verb)                                                                \
  LIGASE_GSL_BLAS(dtr##Verb##v, (int Uplo, int Trans, int Diag, Matrix *A, Vector *X),             \
                  (Uplo, Trans, Diag, A, X), hasOrder(*A, X->Size),                                \
                  RowMajor, Uplo, Trans, Diag, int(A->Rows), LIGASE_OF(A), LIGASE_OF(X))           \
  LIGASE_GSL_BLAS(dtr##Verb##m,                                                                    \
                  (int Side, int Uplo, int Trans, int Diag, double Alpha, Matrix *A, Matrix *B),   \
                  (Side, Uplo, Trans, Diag, Alpha, A, B),                                          \
                  hasOrder(*A, Side == Left ? B->Rows : B->Columns),                               \
                  RowMajor, Side, Uplo, Trans, Diag, int(B->Rows), int(B->Columns), Alpha,         \
                  LIGASE_OF(A), LIGASE_OF(B))
LIGASE_GSL_TRIANGULAR(m)
LIGASE_GSL_TRIANGULAR(s)
// clang-format on
