// A plan from another file stops a derivative, unless LTO shows Ligase where it was made.
// RUN: %clang -O2 -c -DPLANNER %s -o %t.planner.o
// RUN: %clang -O2 -g %s %t.planner.o -lfftw3 -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s
// The same goes for one that takes the address of a plan which Ligase did see.
// RUN: not --crash %t again 2>&1 | FileCheck %s
// That holds also if only their arrays differ.
// RUN: not --crash %t other arrays 2>&1 | FileCheck %s
// RUN: %clang -O2 -flto -c -DPLANNER %s -o %t.planner.o
// RUN: %clang -O2 -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin %s %t.planner.o -lfftw3 -o %t
// RUN: %t && %t again && %t other arrays
#include <fftw3.h>

extern double in[8], out[8];
fftw_plan make_plan(fftw_plan old);
#define PLAN(from, sign)                                                                           \
  fftw_plan_dft_1d(4, (fftw_complex *)(from), (fftw_complex *)out, sign, FFTW_ESTIMATE)

#ifdef PLANNER
double in[8], out[8];
fftw_plan make_plan(fftw_plan old) {
  fftw_destroy_plan(old);
  return PLAN(in, FFTW_FORWARD);
}
#else
double __enzyme_autodiff(void *, ...);
static fftw_plan plan;

static double value(double x) {
  in[0] = x, in[2] = 3 * x;
  // CHECK: unseen_plan.c:[[@LINE+2]]
  // CHECK: this handle of a library was made where Ligase could not see it
  fftw_execute(plan);
  return out[0] * out[3];
}

int main(int argc, char **argv) {
  static _Alignas(16) double other[8];
  fftw_plan old = argc > 2 ? PLAN(other, FFTW_FORWARD) : argc > 1 ? PLAN(in, FFTW_BACKWARD) : NULL;
  // The allocator need not give the new plan the old one's address at once.
  plan = make_plan(old);
  for (int tries = 0; old && plan != old && tries < 100; tries++)
    plan = make_plan(plan);
  return __enzyme_autodiff((void *)value, 1.0) != -24;
}
#endif
