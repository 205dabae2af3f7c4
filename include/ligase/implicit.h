/* Implicit solutions in C. This is a part of <ligase/ligase.h>, and the counterpart of
   implicit.hpp. */
#ifndef LIGASE_IMPLICIT_H
#define LIGASE_IMPLICIT_H

#include "blocks.h"
#include "convergence.h"
#include "equation.h"
#include "plugin.h"

/* Sets the n entries of y from the n unknowns x and the m parameters p. */
typedef void ligase_equation(size_t n, const double *x, size_t m, const double *p, double *y,
                             void *data);
/* Sets x to the solution. It may start from what x holds. */
typedef void ligase_solver(size_t n, double *x, size_t m, const double *p, void *data);

/* Zero leaves each to Ligase. */
typedef struct {
  double tolerance;
  long most_steps;
  /* A solver by the residual's Jacobian by x. What `factor` returns owns all that `solve` needs to
     replace b, after which that returns 0. */
  void *(*factor)(size_t n, const double *x, size_t m, const double *p, void *data);
  int (*solve)(void *factors, int is_transposed, size_t n, double *b);
  void (*release)(void *factors);
} ligase_implicit_options;

typedef struct {
  ligase_equation *f;
  /* Null if f is a step. */
  ligase_solver *solve;
  size_t n, m;
  const double *p;
  void *data;
  ligase_implicit_options options;
} ligase_detail_problem;

/* `f` is that of the problem, where the plugin can see it. */
static LIGASE_DETAIL_INLINE void ligase_detail_residual(ligase_detail_function f,
                                                        const ligase_detail_problem *of,
                                                        const double *x, double *r) {
  ((ligase_equation *)f)(of->n, x, of->m, of->p, r, of->data);
  for (size_t i = 0; !of->solve && i < of->n; i++)
    r[i] = x[i] - r[i];
}

static inline void ligase_detail_multiply(ligase_detail_function f, void *problem, const double *x,
                                          const double *dx, double *r, double *dr) {
  ligase_detail_forward((ligase_detail_function)ligase_detail_residual, &ligase_detail_const, f,
                        &ligase_detail_unmarked, problem, x, dx, r, dr);
}

static inline void *ligase_detail_tape_of(ligase_detail_function f, void *problem, const double *x,
                                          double *dx, double *r, double *dr) {
  void *tape = NULL;
  ligase_detail_record((ligase_detail_function)ligase_detail_residual, &ligase_detail_tape, &tape,
                       &ligase_detail_const, f, &ligase_detail_unmarked, problem,
                       &ligase_detail_not_overwritten, x, dx, r, dr);
  return tape;
}

static inline void *ligase_detail_factor(void *problem, const double *x) {
  const ligase_detail_problem *of = (const ligase_detail_problem *)problem;
  return of->options.factor(of->n, x, of->m, of->p, of->data);
}

static inline void ligase_detail_run_solver(const ligase_detail_problem *of, const double *start,
                                            double *x) {
  double *p = ligase_detail_copy(of->m, of->p);
  for (size_t i = 0; i < of->n; i++)
    x[i] = start[i];
  of->solve(of->n, x, of->m, p, of->data);
  free(p);
}

static inline void ligase_detail_iterate(const ligase_detail_problem *of, const double *start,
                                         double *x) {
  double *before = ligase_detail_copy(of->n, NULL);
  struct ligase_detail_iteration progress =
      ligase_detail_begin_iteration(of->options.tolerance, of->options.most_steps, DBL_EPSILON);
  for (size_t i = 0; i < of->n; i++)
    x[i] = start[i];
  do {
    for (size_t i = 0; i < of->n; i++)
      before[i] = x[i];
    of->f(of->n, before, of->m, of->p, x, of->data);
  } while (ligase_detail_goes_on(&progress, of->n, before, x));
  free(before);
  if (!progress.has_converged) {
    fprintf(stderr, "ligase: ligase_fixed_point: the iteration has not converged after %ld steps\n",
            progress.steps);
    abort();
  }
}

/* Sets x to `solution`, with the derivatives that the equation gives it. */
static LIGASE_DETAIL_INLINE void ligase_detail_give_derivatives(ligase_detail_function f,
                                                                ligase_detail_problem *of,
                                                                double tolerance,
                                                                const double *solution, double *x) {
  double *at = ligase_detail_copy(of->n, solution), *r = ligase_detail_copy(of->n, NULL);
  const struct ligase_detail_equation equation = {
      of->solve ? "ligase_root" : "ligase_fixed_point",
      of->n,
      at,
      r,
      tolerance,
      f,
      of,
      (ligase_detail_product *)__ligase_bind((ligase_detail_function)ligase_detail_multiply, f),
      (ligase_detail_recorder *)__ligase_bind((ligase_detail_function)ligase_detail_tape_of, f),
      of->options.factor ? ligase_detail_factor : NULL,
      of->options.solve,
      of->options.release,
      NULL};
  const long order = __ligase_implicit_order();
  void *system = NULL;
  LIGASE_DETAIL_ROLLED
  for (long step = 0; step < order; step++) {
    ligase_detail_residual(f, of, at, r);
    if (step == 0)
      system = __ligase_implicit_open(&equation, 0);
    __ligase_implicit_solve(system, ligase_detail_derivative_only, of->n, r, at);
  }
  if (order > 0)
    __ligase_implicit_close(system);
  free(r);
  ligase_detail_hand_over(of->n, at, x);
}

static inline ligase_implicit_options ligase_detail_options(const ligase_implicit_options *given) {
  const ligase_implicit_options usual = {0, 0, NULL, NULL, NULL};
  if (given && given->factor && (!given->solve || !given->release)) {
    fprintf(stderr, "ligase: options that have `factor` also need `solve` and `release`\n");
    abort();
  }
  return given ? *given : usual;
}

/* Sets x by `solve`, which is not differentiated. It gets the derivatives of the x for which the
   residual is zero. `options` may be null. */
static LIGASE_DETAIL_INLINE void ligase_root(ligase_equation *residual, ligase_solver *solve,
                                             size_t n, double *x, size_t m, const double *p,
                                             void *data, const ligase_implicit_options *options) {
  ligase_detail_problem problem = {residual, solve, n, m, p, data, ligase_detail_options(options)};
  const double tolerance = problem.options.tolerance;
  double *solution = ligase_detail_copy(n, NULL);
  ligase_detail_call_inactive((ligase_detail_function)ligase_detail_run_solver, &problem, x,
                              solution);
  ligase_detail_give_derivatives((ligase_detail_function)residual, &problem,
                                 tolerance > 0 ? tolerance : LIGASE_DETAIL_ROOT_TOLERANCE, solution,
                                 x);
  free(solution);
}

/* Repeats `step` on x until that no longer changes, and gives x the derivatives of the fixed point.
   It stops the program if there is no end. */
static LIGASE_DETAIL_INLINE void ligase_fixed_point(ligase_equation *step, size_t n, double *x,
                                                    size_t m, const double *p, void *data,
                                                    const ligase_implicit_options *options) {
  ligase_detail_problem problem = {step, NULL, n, m, p, data, ligase_detail_options(options)};
  double *solution = ligase_detail_copy(n, NULL);
  ligase_detail_call_inactive((ligase_detail_function)ligase_detail_iterate, &problem, x, solution);
  ligase_detail_give_derivatives((ligase_detail_function)step, &problem, __builtin_inf(), solution,
                                 x);
  free(solution);
}

#endif
