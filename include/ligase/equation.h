/* What the headers tell the runtime of an equation r(x) = 0 that has been solved. Nothing here is
   for users. */
#ifndef LIGASE_EQUATION_H
#define LIGASE_EQUATION_H

#include <stddef.h>

/* A is the Jacobian of the residual r by x, at the solution. This sets r, and dr = A dx. */
typedef void ligase_detail_product(void (*f)(void), void *data, const double *x, const double *dx,
                                   double *r, double *dr);
/* This sets r, and returns a tape that adds A' dr to dx. */
typedef void *ligase_detail_recorder(void (*f)(void), void *data, const double *x, double *dx,
                                     double *r, double *dr);

/* No derivative enters its functions. */
struct ligase_detail_equation {
  /* Starts a message. */
  const char *caller;
  size_t n;
  const double *x, *r;
  /* How far x may be from the solution, relative to its largest entry or to 1. */
  double tolerance;
  /* What the functions below are given. */
  void (*f)(void);
  void *data;
  ligase_detail_product *product;
  /* Null if n is known to be small. */
  ligase_detail_recorder *record;
  /* The user's solver, unless `factor` is null. `solve` returns 0 if it has replaced b. */
  void *(*factor)(void *data, const double *x);
  int (*solve)(void *factors, int is_transposed, size_t n, double *b);
  void (*release)(void *factors);
  /* A host that keeps the equation until the request ends gives this in the place of `record`. It
     sets dr = A' dx. */
  ligase_detail_product *transposed_product;
};

enum {
  /* Up to this order, A is formed and factored. */
  ligase_detail_largest_direct = 100,

  /* The flags of __ligase_implicit_solve. The first also tells __ligase_implicit_open that
     transposed solves may follow. */
  ligase_detail_transposed = 1,
  ligase_detail_derivative_only = 2
};

#endif
