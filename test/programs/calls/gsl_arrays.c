// GSL's vectors and matrices are memory, and gsl_blas is BLAS. Their errors stay the library's.
// flags: -lgsl -lgslcblas -Werror
#include "derive.h"
#include <gsl/gsl_blas.h>
#include <gsl/gsl_errno.h>

enum { N = 3, SIZE = N * N + N };

static double weighed(const gsl_matrix *a) {
  double sum = 0;
  for (size_t i = 0; i < a->size1; i++)
    for (size_t j = 0; j < a->size2; j++)
      sum += gsl_matrix_get(a, i, j) * cos(i + 3.0 * j);
  return sum;
}

static double entrywise(const double *x) {
  const gsl_matrix_const_view given = gsl_matrix_const_view_array(x, N, N);
  const gsl_vector_const_view last = gsl_vector_const_view_array(x + N * N, N);
  gsl_matrix *a = gsl_matrix_alloc(N, N), *b = gsl_matrix_calloc(N, N);
  gsl_vector *u = gsl_vector_alloc(N), *v = gsl_vector_calloc(N);
  gsl_matrix_transpose_memcpy(a, &given.matrix), gsl_matrix_set_identity(b);
  gsl_matrix_add(b, a), gsl_matrix_mul_elements(b, a), gsl_matrix_add_constant(a, 3 + x[0]);
  gsl_matrix_div_elements(b, a), gsl_matrix_swap(a, b), gsl_matrix_scale(b, x[1]);
  gsl_matrix_sub(a, b), gsl_matrix_set(a, 2, 1, x[2] * *gsl_matrix_ptr(b, 0, 1));
  gsl_vector_memcpy(u, &last.vector), gsl_matrix_get_col(v, a, 1), gsl_vector_mul(u, v);
  gsl_matrix_set_row(a, 0, u), gsl_matrix_get_row(v, a, 2), gsl_matrix_set_col(a, 2, v);
  gsl_vector_view column = gsl_matrix_column(a, 0), diagonal = gsl_matrix_diagonal(b);
  gsl_vector_view end = gsl_vector_subvector(&column.vector, 1, 2);
  gsl_matrix_view corner = gsl_matrix_submatrix(b, 1, 1, 2, 2);
  gsl_vector_scale(&end.vector, x[3]), gsl_matrix_set_all(&corner.matrix, x[4]);
  gsl_vector_set(u, 1, gsl_vector_get(&diagonal.vector, 0)), gsl_vector_sub(u, &diagonal.vector);
  const gsl_vector_const_view row = gsl_matrix_const_row(b, 1);
  const double result = weighed(a) * gsl_vector_sum(u) + *gsl_vector_const_ptr(&row.vector, 2);
  gsl_matrix_free(a), gsl_matrix_free(b), gsl_vector_free(u), gsl_vector_free(v);
  return result;
}

static double products(const double *x) {
  double copy[SIZE], dot;
  memcpy(copy, x, sizeof copy);
  gsl_matrix_view whole = gsl_matrix_view_array(copy, N + 1, N);
  gsl_matrix_view square = gsl_matrix_submatrix(&whole.matrix, 0, 0, N, N);
  gsl_vector_view row = gsl_matrix_row(&whole.matrix, N);
  gsl_matrix *a = &square.matrix, *c = gsl_matrix_calloc(N, N), *tall = gsl_matrix_calloc(N + 1, N);
  gsl_vector *u = &row.vector, *v = gsl_vector_calloc(N), *w = gsl_vector_calloc(N + 1);
  gsl_blas_dgemv(CblasNoTrans, x[0], &whole.matrix, u, 0, w);
  gsl_blas_dgemv(CblasTrans, 1, &whole.matrix, w, 0, v);
  gsl_blas_dsymv(CblasUpper, 0.5, a, u, x[1], v), gsl_blas_daxpy(x[2], v, u);
  gsl_blas_dtrsv(CblasLower, CblasTrans, CblasUnit, a, v), gsl_blas_dswap(u, v);
  gsl_blas_dtrmv(CblasUpper, CblasNoTrans, CblasNonUnit, a, v), gsl_blas_dscal(0.3, v);
  gsl_blas_dger(1, w, v, tall), gsl_blas_dsyr(CblasLower, x[3], u, c);
  gsl_blas_dsyr2(CblasUpper, 1, u, v, c), gsl_blas_dcopy(v, u);
  gsl_blas_dgemm(CblasTrans, CblasNoTrans, 1, tall, &whole.matrix, x[4], c);
  gsl_blas_dsyrk(CblasLower, CblasTrans, 0.2, tall, 1, c);
  gsl_blas_dsyr2k(CblasUpper, CblasTrans, 0.2, tall, &whole.matrix, 1, c);
  gsl_blas_dsymm(CblasRight, CblasLower, 1, c, &whole.matrix, 1, tall);
  gsl_blas_dtrmm(CblasRight, CblasUpper, CblasTrans, CblasNonUnit, 1, c, tall);
  gsl_blas_dtrsm(CblasLeft, CblasLower, CblasNoTrans, CblasUnit, x[5], a, c);
  gsl_blas_ddot(u, v, &dot);
  const double result = weighed(tall) + weighed(c) + dot + gsl_blas_dnrm2(w) * gsl_blas_dasum(v);
  gsl_matrix_free(c), gsl_matrix_free(tall), gsl_vector_free(v), gsl_vector_free(w);
  return result;
}

static double mistaken(const double *x) {
  const gsl_vector_const_view three = gsl_vector_const_view_array(x, 3);
  gsl_vector *two = gsl_vector_alloc(2);
  gsl_vector_set_all(two, x[0]);
  const int status = gsl_blas_daxpy(1, &three.vector, two) + gsl_vector_add(two, &three.vector);
  const double result = status * gsl_vector_get(two, 1) + gsl_vector_get(&three.vector, 3);
  gsl_vector_free(two);
  return result;
}

DERIVE(entrywise)
DERIVE(products)
DERIVE(mistaken)

static double squared(const gsl_vector *x) { return pow(gsl_blas_dnrm2(x), 2); }

/* A vector and its shadow that the library has made. */
static int misses_gradient(void) {
  gsl_vector *x = gsl_vector_alloc(2), *gradient = gsl_vector_calloc(2);
  gsl_vector_set(x, 0, 3), gsl_vector_set(x, 1, 4);
  __enzyme_autodiff((void *)squared, x, gradient);
  const int misses = !(fabs(gradient->data[0] - 6) + fabs(gradient->data[1] - 8) < 1e-14);
  gsl_vector_free(x), gsl_vector_free(gradient);
  return misses;
}

int main(void) {
  double x[SIZE];
  check_fill(SIZE, x);
  gsl_set_error_handler_off();
  return CHECK(entrywise, SIZE, x) + CHECK(products, SIZE, x) + CHECK(mistaken, SIZE, x) +
             misses_gradient() !=
         0;
}
