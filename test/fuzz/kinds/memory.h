/* What the cases of `memory` start with. */
#ifndef FUZZ_MEMORY_H
#define FUZZ_MEMORY_H

#include <alloca.h>
#include <endian.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

/* The length of every array. The compiler cannot know the two variables. */
enum { N = 8 };
extern int count, zero;
#ifdef PART_FUNCTIONS
int count = N, zero = 0;
#endif

double maximum(double a, double b);
#ifdef PART_FAR
double maximum(double a, double b) { return log(exp(a) + exp(b)); }
#endif

typedef double two_doubles __attribute__((vector_size(16)));
typedef int64_t two_longs __attribute__((vector_size(16)));
typedef float four_floats __attribute__((vector_size(16)));
typedef double four_doubles __attribute__((vector_size(32)));
typedef int64_t four_longs __attribute__((vector_size(32)));

static inline uint64_t bits_of(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline double double_of(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

#endif
