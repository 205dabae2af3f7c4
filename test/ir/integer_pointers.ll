; Addresses that travel as i64, as older Julia emits them.
; REQUIRES: ilp64
; RUN: %opt -passes='ligase,verify' %s -S | FileCheck %s
; RUN: %clang -O0 -Wno-override-module %s %ilp64 -o %t && %t | FileCheck %s --check-prefix=OUTPUT
; RUN: %clang -O2 -Wno-override-module %s %ilp64 -o %t && %t | FileCheck %s --check-prefix=OUTPUT

; Attributes go on the parameters that are pointers, and on no others.
; CHECK: declare void @dtrsv_64_(ptr {{readonly captures\(none\)|nocapture readonly}}, ptr {{readonly captures\(none\)|nocapture readonly}}, ptr {{readonly captures\(none\)|nocapture readonly}}, ptr {{readonly captures\(none\)|nocapture readonly}}, i64, ptr {{readonly captures\(none\)|nocapture readonly}}, i64, ptr {{readonly captures\(none\)|nocapture readonly}}, i64, i64, i64)
; CHECK: declare void @cblas_zdotc_sub64_(i64, i64, i64, i64, i64, i64)

; With A = (2, 0; 1, 4) and b = (2, 9), x = (1, 2), and the result is x[1].
; OUTPUT: solve 0.125 -0.25 0 -0.5 -0.125 0.25
; OUTPUT-NEXT: slope -0.5
; Im(conj(u) v) = Re u Im v - Im u Re v, for u = 1 + 2i and v = 3 + 4i.
; OUTPUT-NEXT: dot 4 -3 -2 1

@enzyme_dup = external global i32
@flags = constant [2 x i8] c"LN"
@sizes = constant [2 x i64] [i64 2, i64 1]
@matrix = constant [4 x double] [double 2.0, double 1.0, double 0.0, double 4.0]
@numbers = constant [4 x double] [double 1.0, double 2.0, double 3.0, double 4.0]
@direction = global [4 x double] [double 0.0, double 0.0, double 0.0, double 1.0]
@solve_text = constant [25 x i8] c"solve %g %g %g %g %g %g\0A\00"
@slope_text = constant [10 x i8] c"slope %g\0A\00"
@dot_text = constant [17 x i8] c"dot %g %g %g %g\0A\00"

declare void @dtrsv_64_(ptr, ptr, ptr, ptr, i64, ptr, i64, ptr, i64, i64, i64)
declare void @cblas_zdotc_sub64_(i64, i64, i64, i64, i64, i64)
declare void @__enzyme_autodiff(...)
declare double @__enzyme_fwddiff(...)
declare i32 @printf(ptr, ...)

; The matrix comes as a pointer, and the vector through a field that holds an integer.
define double @solve(ptr %a, ptr %box) noinline {
  %a.address = ptrtoint ptr %a to i64
  %b.address = load i64, ptr %box
  %no = getelementptr i8, ptr @flags, i64 1
  %one = getelementptr i64, ptr @sizes, i64 1
  call void @dtrsv_64_(ptr @flags, ptr %no, ptr %no, ptr @sizes, i64 %a.address, ptr @sizes, i64 %b.address, ptr %one, i64 1, i64 1, i64 1)
  %second.address = add i64 %b.address, 8
  %second = inttoptr i64 %second.address to ptr
  %result = load double, ptr %second
  ret double %result
}

; The argument itself is an integer.
define double @dot(i64 %u) noinline {
  %v = add i64 %u, 16
  %sum = alloca [2 x double]
  %sum.address = ptrtoint ptr %sum to i64
  call void @cblas_zdotc_sub64_(i64 1, i64 %u, i64 1, i64 %v, i64 1, i64 %sum.address)
  %imaginary = getelementptr double, ptr %sum, i64 1
  %result = load double, ptr %imaginary
  ret double %result
}

define double @at(ptr %array, i64 %i) {
  %entry = getelementptr double, ptr %array, i64 %i
  %value = load double, ptr %entry
  ret double %value
}

define i32 @main() {
  %da = alloca [4 x double]
  %b = alloca [2 x double]
  %db = alloca [2 x double]
  %box = alloca ptr
  %dbox = alloca ptr
  store [4 x double] zeroinitializer, ptr %da
  store [2 x double] [double 2.0, double 9.0], ptr %b
  store [2 x double] zeroinitializer, ptr %db
  store ptr %b, ptr %box
  store ptr %db, ptr %dbox
  call void (...) @__enzyme_autodiff(ptr @solve, ptr @enzyme_dup, ptr @matrix, ptr %da, ptr %box, ptr %dbox)
  %a0 = call double @at(ptr %da, i64 0)
  %a1 = call double @at(ptr %da, i64 1)
  %a2 = call double @at(ptr %da, i64 2)
  %a3 = call double @at(ptr %da, i64 3)
  %b0 = call double @at(ptr %db, i64 0)
  %b1 = call double @at(ptr %db, i64 1)
  call i32 (ptr, ...) @printf(ptr @solve_text, double %a0, double %a1, double %a2, double %a3, double %b0, double %b1)

  store [2 x double] [double 2.0, double 9.0], ptr %b
  store [2 x double] zeroinitializer, ptr %db
  %slope = call double (...) @__enzyme_fwddiff(ptr @solve, ptr @matrix, ptr @direction, ptr %box, ptr %dbox)
  call i32 (ptr, ...) @printf(ptr @slope_text, double %slope)

  store [4 x double] zeroinitializer, ptr %da
  %da.address = ptrtoint ptr %da to i64
  call void (...) @__enzyme_autodiff(ptr @dot, ptr @enzyme_dup, i64 ptrtoint (ptr @numbers to i64), i64 %da.address)
  %u0 = call double @at(ptr %da, i64 0)
  %u1 = call double @at(ptr %da, i64 1)
  %v0 = call double @at(ptr %da, i64 2)
  %v1 = call double @at(ptr %da, i64 3)
  call i32 (ptr, ...) @printf(ptr @dot_text, double %u0, double %u1, double %v0, double %v1)
  ret i32 0
}
