// The module alone gives the header, the macros, the passes and their options.
// RUN: clang++ %frontend -O2 -mllvm -ligase-strict %s -o %t && %t

// So it does under the name that a build script has for Enzyme's.
// RUN: rm -rf %t.dir && mkdir %t.dir && ln -s %build/lib/LigaseClang.so %t.dir/ClangEnzyme.so
// RUN: clang++ -Xclang -load -Xclang %t.dir/ClangEnzyme.so %s -o %t && %t

// RUN: clang++ %frontend -fpass-plugin=%plugin -O1 -Xclang -fdebug-pass-manager %s -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ONCE --implicit-check-not=LigasePass
// ONCE: Running pass: {{.*}}LigasePass

// RUN: cp %build/lib/LigaseClang.so %t.dir
// RUN: not clang++ -fplugin=%t.dir/LigaseClang.so -c %s 2>&1 | FileCheck %s --check-prefix=ALONE
// ALONE: error: LigaseClang.so needs Ligase.so in the same folder
#include <enzyme/enzyme>

#if !defined(ENZYME_VERSION_MAJOR) || !defined(ENZYME_VERSION_MINOR) || !ENZYME_VERSION_PATCH
#error The version is missing.
#endif

static double cube(double x) { return x * x * x; }

int main() { return __enzyme_autodiff<double>((void *)cube, enzyme_out, 2.0) != 12; }
