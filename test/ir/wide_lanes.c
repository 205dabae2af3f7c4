// Beyond 16 lanes, more lanes take no more arithmetic.
// RUN: %clang -O2 -fno-vectorize -DWIDTH=32 -S -emit-llvm %s -o - | grep -cE 'fmul|fadd' > %t.few
// RUN: %clang -O2 -fno-vectorize -DWIDTH=256 -S -emit-llvm %s -o - | grep -cE 'fmul|fadd' > %t.many
// RUN: diff %t.few %t.many

#ifndef WIDTH
#define WIDTH 64
#endif

extern int enzyme_width, enzyme_dupv;
void __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);

__attribute__((noinline)) static double term(const double *x, int i) {
  return x[i] > 0 ? x[i] * x[i + 1] : x[i] / x[i - 1];
}

static void relax(double *x, int n) {
  for (int i = 1; i < n - 1; i++)
    x[i] *= term(x, i);
}

void derivatives(double *x, double *lanes, long bytes, int n) {
  __enzyme_fwddiff((void *)relax, enzyme_width, WIDTH, enzyme_dupv, bytes, x, lanes, n);
  __enzyme_autodiff((void *)relax, enzyme_width, WIDTH, enzyme_dupv, bytes, x, lanes, n);
}
