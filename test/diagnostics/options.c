// Enzyme's options change the result, or are accepted and change nothing. Any other is refused.
// DEFINE: %{build} = %clang -O2 -fplugin=%plugin %s -o %t -lm
// DEFINE: %{run} = && %t | FileCheck %s --check-prefix

// RUN: %{build} %{run} PLAIN
// RUN: %{build} -mllvm -enzyme-loose-types -mllvm -enzyme-strict-aliasing=0 -mllvm -enzyme-inline=1 \
// RUN:   -mllvm -enzyme-max-type-offset=9 -mllvm -enzyme-runtime-activity -mllvm -enzyme-print \
// RUN:   %{run} PLAIN
// PLAIN: global 6, infinite {{-?}}nan
// RUN: %{build} -mllvm -enzyme-globals-default-inactive %{run} GLOBALS
// GLOBALS: global 3,
// RUN: %{build} -mllvm -enzyme-strong-zero %{run} ZERO
// ZERO: global 6, infinite 0

// RUN: not %{build} -DOPAQUE 2>&1 | FileCheck %s --check-prefix=OPAQUE
// OPAQUE: error: cannot differentiate 'opaque'
// RUN: %{build} -DOPAQUE -mllvm -enzyme-emptyfn-inactive %{run} EMPTY
// EMPTY: opaque 1.5
// RUN: %{build} -DOPAQUE -w -mllvm -enzyme-runtime-error && not --crash %t 2>&1 | FileCheck %s --check-prefix=LATE
// LATE: note: 'significand' has neither a body nor a rule

// RUN: %clang -O2 -fplugin=%plugin -mllvm -enzyme-enable=0 -S %s -o - | grep __enzyme_fwddiff
// RUN: %clang -O2 -fplugin=%plugin -mllvm -enzyme-fast-math=0 -S -emit-llvm %s -o - | not grep -w nsz
// RUN: %clang -O2 -S -emit-llvm %s -o - | grep -w nsz
// RUN: not %{build} -mllvm -enzyme-truncate-all=64to32 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: Unknown command line argument '-enzyme-truncate-all

#include <math.h>
#include <stdio.h>

double __enzyme_fwddiff(void *, ...);
double significand(double);

double kept;
__attribute__((noinline)) static void keep(double x) { kept = x; }
static double global(double x) { return keep(x), kept * x; }
static double product(double x, double y) { return x * y; }
#ifdef OPAQUE
static double opaque(double x) { return x * significand(x); }
#endif

int main(int argc, char **argv) {
  const double x = argc + 2, zero = argc - 1;
  printf("global %g, infinite %g\n", __enzyme_fwddiff((void *)global, x, 1.0),
         __enzyme_fwddiff((void *)product, x, zero, INFINITY, zero));
#ifdef OPAQUE
  printf("opaque %g\n", __enzyme_fwddiff((void *)opaque, x, 1.0));
#endif
  return 0;
}
