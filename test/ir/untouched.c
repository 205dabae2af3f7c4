// A module without a request is left as it is.
// RUN: clang -O2 -S -emit-llvm %s -o %t.plain.ll
// RUN: %clang -O2 -S -emit-llvm %s -o %t.plugin.ll
// RUN: diff %t.plain.ll %t.plugin.ll

double cblas_ddot(int, const double *, int, const double *, int);

double f(const double *x) { return x[0] == 1 ? x[0] : cblas_ddot(3, x, 1, x, 1); }
