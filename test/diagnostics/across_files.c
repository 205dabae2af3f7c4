// Without full LTO a body in another file is missing, and the error gives the flags to add.
// RUN: not %clang -O2 -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang -O2 -flto=thin -c %s -o %t.o 2>&1 | FileCheck %s
// With it, the request waits for the linker, which has the last word.
// RUN: %clang -O2 -flto -c %s -o %t.o
// RUN: not clang -flto -fuse-ld=lld -Wl,--load-pass-plugin=%plugin %t.o -o %t 2>&1 | FileCheck %s

double __enzyme_autodiff(void *, ...);
double elsewhere(double);

// CHECK: error: {{.*}}cannot differentiate 'elsewhere' in reverse mode
// CHECK-NEXT: 'elsewhere' has neither a body nor a rule{{.*}} -flto -fuse-ld=lld -Wl,--load-pass-plugin=Ligase.so
int main(int argc, char **argv) {
  return __enzyme_autodiff((void *)elsewhere, (double)argc) > **argv;
}
