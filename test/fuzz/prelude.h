/* What every random program starts with, and the judge of its derivatives. */
#ifndef PRELUDE_H
#define PRELUDE_H

#include "check.h"
#include <cblas.h>

enum { N = 9 };
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);

struct record {
  int count;
  double value;
  const double *source;
  double pair[2];
};

/* The compiler cannot know these. */
int knobs[4] = {3, 2, 5, 1};
const double table[N] = {0.3, -0.8, 0.5, 0.9, -0.2, 0.4, -0.6, 0.1, 0.7};

static int matches_differences(int n, double *x, value_fn value, const double *got) {
  double want[N];
  for (double step = 1e-3; step > 5e-8; step /= 10) {
    double scale = 1, worst = 0;
    check_differences(value, n, x, step, want);
    for (int i = 0; i < n; i++)
      scale = fmax(scale, fabs(want[i])), worst = fmax(worst, fabs(got[i] - want[i]));
    if (worst < 1e-6 * scale)
      return 1;
  }
  return 0;
}

/* Prints the seed, what is wrong or "ok", and the gradient. A branch or a kink may be
   near the point, so differences get several steps to agree at. */
static void judge(int seed, value_fn value, gradient_fn gradient, tangent_fn tangent) {
  double x[N], reverse[N] = {0}, again[N] = {0}, scale = 1;
  const char *verdict = "ok";
  for (int i = 0; i < N; i++)
    x[i] = sin(1 + seed + 2.3 * i * (i + 1));
  gradient(x, reverse), gradient(x, again);
  for (int i = 0; i < N; i++)
    scale = fmax(scale, fabs(reverse[i]));
  for (int i = 0; i < N; i++) {
    double v[N] = {0};
    v[i] = 1;
    if (!(fabs(tangent(x, v) - reverse[i]) < 1e-9 * scale))
      verdict = "the-modes-disagree";
    if (!(fabs(again[i] - reverse[i]) < 1e-9 * scale))
      verdict = "a-second-call-disagrees";
  }
  if (!matches_differences(N, x, value, reverse))
    verdict = "differences-disagree";
  printf("%d %s", seed, verdict);
  for (int i = 0; i < N; i++)
    printf(" %.17g", reverse[i]);
  printf("\n");
}

#endif
