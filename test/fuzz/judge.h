/* What the generated cases and their judge share. */
#ifndef JUDGE_H
#define JUDGE_H

#ifdef __cplusplus
extern "C" {
#endif

struct fuzz_pair {
  double first, second;
};
struct fuzz_lanes {
  double of[4];
};

#ifdef FUZZ_PLAIN
#define __enzyme_autodiff(...) (void)0
#define __enzyme_autodiff_primal(...) 0
#define __enzyme_fwddiff(...) 0
#define __enzyme_fwddiff_pair(...) {0, 0}
#define __enzyme_fwddiff_lanes(...) {{0}}
#else
extern int enzyme_const, enzyme_dup, enzyme_dupv, enzyme_primal_return, enzyme_width;
void __enzyme_autodiff(void *, ...);
double __enzyme_autodiff_primal(void *, ...);
double __enzyme_fwddiff(void *, ...);
struct fuzz_pair __enzyme_fwddiff_pair(void *, ...);
struct fuzz_lanes __enzyme_fwddiff_lanes(void *, ...);
#endif

/* One of the two requests stores the function's value in `primal`. */
struct fuzz_case {
  long seed;
  int inputs, is_single;
  /* For each square matrix among the inputs, its first index and its order. */
  const char *squares;
  double (*value)(const double *x);
  void (*gradient)(const double *x, double *adjoints, double *primal);
  double (*tangent)(const double *x, double *direction, double *primal);
};

/* It ends with a negative seed. */
extern const struct fuzz_case fuzz_cases[];

/* The first input always has this value, so that a test for equality can succeed. */
#define FUZZ_FIRST 0.8125

/* A copy of the point at which derivatives are taken, which differences do not move. */
extern double *fuzz_point;
/* Room for the gradients of the lanes that are not judged. */
extern double *fuzz_unjudged[3];

/* Reports memory that outlives the call. A request must leave there what a plain call does. */
void fuzz_leave(const double *values, int count);

#ifdef __cplusplus
}
#endif

#endif
