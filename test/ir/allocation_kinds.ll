; An allocator without a body is known by LLVM's attributes, as Rust's is.
; RUN: echo 'void *take(long n, long a) { return __builtin_malloc(n); }' > %t.c
; RUN: echo 'void give_back(long n, void *p) { __builtin_free(p); }' >> %t.c
; RUN: %clang -O0 -Wno-override-module %s %t.c -o %t && %t | FileCheck %s
; RUN: %clang -O2 -Wno-override-module %s %t.c -o %t && %t | FileCheck %s
; CHECK: 6 6

@text = constant [7 x i8] c"%g %g\0A\00"

declare noalias ptr @take(i64, i64 allocalign) allockind("alloc,uninitialized,aligned") allocsize(0)
declare void @give_back(i64, ptr allocptr) allockind("free")
declare double @__enzyme_autodiff(...)
declare double @__enzyme_fwddiff(...)
declare i32 @printf(ptr, ...)

define double @square(double %x) {
  %block = call ptr @take(i64 8, i64 8)
  store volatile double %x, ptr %block
  %same = load volatile double, ptr %block
  call void @give_back(i64 8, ptr %block)
  %result = fmul double %x, %same
  ret double %result
}

define i32 @main() {
  %adjoint = call double (...) @__enzyme_autodiff(ptr @square, double 3.0)
  %tangent = call double (...) @__enzyme_fwddiff(ptr @square, double 3.0, double 1.0)
  call i32 (ptr, ...) @printf(ptr @text, double %adjoint, double %tangent)
  ret i32 0
}
