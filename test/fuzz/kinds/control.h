/* What the cases of `control` start with. */
#ifndef CONTROL_H
#define CONTROL_H

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N = 9 };
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);

struct record {
  int count;
  double value;
  const double *source;
  double pair[2];
};

/* The compiler cannot know these. */
extern int knobs[4];
#ifdef PART_FUNCTIONS
int knobs[4] = {3, 2, 5, 1};
#endif
static const double table[N] = {0.3, -0.8, 0.5, 0.9, -0.2, 0.4, -0.6, 0.1, 0.7};

#endif
