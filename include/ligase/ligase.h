/* Ligase for C. docs/api.md is the manual. */
#ifndef LIGASE_LIGASE_H
#define LIGASE_LIGASE_H

#include "blocks.h"
#include "implicit.h"
#include "marks.h"
#include "plugin.h"

/* ---- Any function, with an activity for each argument ---- */

#define LIGASE_CONSTANT(value) &ligase_detail_const, (value)
#define LIGASE_ACTIVE(value) &ligase_detail_out, (value)
/* The comparison is never run. It makes the compiler object to a shadow of another type. */
#define LIGASE_DUPLICATED(value, shadow)                                                           \
  &ligase_detail_dup + 0 * sizeof((value) == (shadow)), (value), (shadow)
#define LIGASE_WITH_VALUE &ligase_detail_primal_return

#define LIGASE_DETAIL_REQUEST(entry, type, function, ...)                                          \
  ((type (*)(ligase_detail_function, ...))(ligase_detail_function)entry)(                          \
      (ligase_detail_function)(function), __VA_ARGS__)

/* `type` holds the function's value if LIGASE_WITH_VALUE asks for it, and then the derivatives of
   the active arguments, or in forward mode the value's tangent. It may be void. */
#define LIGASE_REVERSE(type, function, ...)                                                        \
  LIGASE_DETAIL_REQUEST(ligase_detail_reverse, type, function, __VA_ARGS__)
#define LIGASE_FORWARD(type, function, ...)                                                        \
  LIGASE_DETAIL_REQUEST(ligase_detail_forward, type, function, __VA_ARGS__)

/* ---- Functions of an array ---- */

/* Returns a function of the n entries of x. */
typedef double ligase_objective(size_t n, const double *x, void *data);
/* Sets the m entries of y from the n entries of x. */
typedef void ligase_map(size_t n, const double *x, size_t m, double *y, void *data);

static inline void ligase_detail_objective(ligase_objective *f, size_t n, const double *x,
                                           double *value, void *data) {
  *value = f(n, x, data);
}

static inline void ligase_detail_map(ligase_map *f, size_t n, const double *x, size_t m, double *y,
                                     void *data) {
  f(n, x, m, y, data);
}

/* Returns f(x), and sets its gradient. */
static LIGASE_DETAIL_INLINE double ligase_gradient(ligase_objective *f, size_t n, const double *x,
                                                   double *gradient, void *data) {
  double *at = ligase_detail_copy(n, x), *sum = ligase_detail_copy(n, NULL), value = 0, seed = 1;
  ligase_detail_reverse((ligase_detail_function)ligase_detail_objective, LIGASE_CONSTANT(f), n, at,
                        sum, &value, &seed, &ligase_detail_unmarked, data);
  free(at);
  ligase_detail_hand_over(n, sum, gradient);
  return value;
}

/* Sets y = f(x), unless y is null, and product = J v. */
static LIGASE_DETAIL_INLINE void ligase_jvp(ligase_map *f, size_t n, const double *x,
                                            const double *v, size_t m, double *y, double *product,
                                            void *data) {
  double *at = ligase_detail_copy(n, x), *along = ligase_detail_copy(n, v);
  double *value = ligase_detail_copy(m, NULL), *tangent = ligase_detail_copy(m, NULL);
  ligase_detail_forward((ligase_detail_function)ligase_detail_map, LIGASE_CONSTANT(f), n, at, along,
                        m, value, tangent, &ligase_detail_unmarked, data);
  free(at), free(along);
  ligase_detail_hand_over(m, value, y);
  ligase_detail_hand_over(m, tangent, product);
}

/* Sets y = f(x), unless y is null, and product = J' w. */
static LIGASE_DETAIL_INLINE void ligase_vjp(ligase_map *f, size_t n, const double *x,
                                            const double *w, size_t m, double *y, double *product,
                                            void *data) {
  double *at = ligase_detail_copy(n, x), *sum = ligase_detail_copy(n, NULL);
  double *value = ligase_detail_copy(m, NULL), *seed = ligase_detail_copy(m, w);
  ligase_detail_reverse((ligase_detail_function)ligase_detail_map, LIGASE_CONSTANT(f), n, at, sum,
                        m, value, seed, &ligase_detail_unmarked, data);
  free(at), free(seed);
  ligase_detail_hand_over(m, value, y);
  ligase_detail_hand_over(n, sum, product);
}

enum { ligase_detail_lanes = 4 };

/* Sets the m by n Jacobian of map(f, n, x, m, y, data), several columns to a sweep. */
static LIGASE_DETAIL_INLINE void ligase_detail_columns(ligase_detail_function map,
                                                       ligase_detail_function f, size_t n,
                                                       const double *x, size_t m, double *matrix,
                                                       void *data) {
  double *at = ligase_detail_copy(n, x), *value = ligase_detail_copy(m, NULL);
  LIGASE_DETAIL_ROLLED
  for (size_t first = 0; first < n; first += ligase_detail_lanes) {
    const size_t lanes = n - first < ligase_detail_lanes ? n - first : (size_t)ligase_detail_lanes;
    double *units = ligase_detail_copy(ligase_detail_lanes * n, NULL);
    double *columns = ligase_detail_copy(ligase_detail_lanes * m, NULL);
    for (size_t lane = 0; lane < lanes; lane++)
      units[lane * n + first + lane] = 1;
    for (size_t i = 0; i < m; i++)
      value[i] = 0;
    ligase_detail_forward(map, &ligase_detail_width, ligase_detail_lanes, LIGASE_CONSTANT(f), n,
                          &ligase_detail_dupv, n * sizeof(double), at, units, m,
                          &ligase_detail_dupv, m * sizeof(double), value, columns,
                          &ligase_detail_unmarked, data);
    free(units);
    ligase_detail_hand_over(lanes * m, columns, matrix + first * m);
  }
  free(at), free(value);
}

/* Sets the m by n Jacobian, column by column, in forward mode. */
static LIGASE_DETAIL_INLINE void ligase_jacobian(ligase_map *f, size_t n, const double *x, size_t m,
                                                 double *jacobian, void *data) {
  ligase_detail_columns((ligase_detail_function)ligase_detail_map, (ligase_detail_function)f, n, x,
                        m, jacobian, data);
}

/* The gradient of `f` as a map, for forward mode to differentiate. */
static inline void ligase_detail_gradient(ligase_objective *f, size_t n, const double *x, size_t m,
                                          double *gradient, void *data) {
  double value = 0, seed = 1;
  for (size_t i = 0; i < m; i++)
    gradient[i] = 0;
  ligase_detail_reverse((ligase_detail_function)ligase_detail_objective, LIGASE_CONSTANT(f), n, x,
                        gradient, &value, &seed, &ligase_detail_unmarked, data);
}

/* Sets product = H v. */
static LIGASE_DETAIL_INLINE void ligase_hvp(ligase_objective *f, size_t n, const double *x,
                                            const double *v, double *product, void *data) {
  double *gradient = ligase_detail_copy(n, NULL), *tangent = ligase_detail_copy(n, NULL);
  double *at = ligase_detail_copy(n, x), *along = ligase_detail_copy(n, v);
  ligase_detail_forward((ligase_detail_function)ligase_detail_gradient, LIGASE_CONSTANT(f), n, at,
                        along, n, gradient, tangent, &ligase_detail_unmarked, data);
  free(at), free(along), free(gradient);
  ligase_detail_hand_over(n, tangent, product);
}

/* Sets the n by n Hessian. */
static LIGASE_DETAIL_INLINE void ligase_hessian(ligase_objective *f, size_t n, const double *x,
                                                double *hessian, void *data) {
  ligase_detail_columns((ligase_detail_function)ligase_detail_gradient, (ligase_detail_function)f,
                        n, x, n, hessian, data);
}

/* ---- Constants ---- */

/* Returns x, without its derivative. A test of that for equality causes no note. */
static LIGASE_DETAIL_INLINE double ligase_ignore_derivatives(double x) {
  return ligase_detail_ignore(x);
}

/* ---- The tape ---- */

/* Calls step(i, data) for each i below `steps`. Reverse mode keeps at most `snapshots` copies of
   what the steps write, and the tape of one step, and runs steps again as it needs them. */
static LIGASE_DETAIL_INLINE void ligase_checkpointed(long steps, long snapshots,
                                                     void (*step)(long i, void *data), void *data) {
  __ligase_checkpoint(steps, snapshots < 0 ? 0 : snapshots, step, data);
}

/* The same with as many copies as fit, beside that tape, into so many bytes. */
static LIGASE_DETAIL_INLINE void
ligase_checkpointed_within(long steps, size_t bytes, void (*step)(long i, void *data), void *data) {
  __ligase_checkpoint(steps, ligase_detail_limit(bytes), step, data);
}

/* The bytes of the largest tape that a request on this thread has held since the last release. */
static LIGASE_DETAIL_INLINE size_t ligase_tape_peak(void) { return __ligase_tape_peak(); }

/* Frees the memory that this thread keeps for its next tape, and resets the peak. */
static LIGASE_DETAIL_INLINE void ligase_release_tape(void) { __ligase_release_tape(); }

#endif
