; What the lowering does to each of Julia's conventions. julia/test runs the results.
; RUN: %opt -passes='preserve-nvvm,verify' -S < %s | FileCheck %s --implicit-check-not=addrspace --implicit-check-not=jlplt
; RUN: sed 's/^!0 = !{ptr @root, i32 1,/!0 = !{ptr @root,/' %s > %t.ll
; RUN: not %opt -passes=preserve-nvvm %t.ll -disable-output 2>&1 | FileCheck %s --check-prefix=MALFORMED
; MALFORMED: error: the metadata 'ligase.julia' is malformed
; RUN: sed 's/i1 false, i1 false}$/i1 true, i1 false}/' %s | %opt -passes='preserve-nvvm,verify' -S | FileCheck %s --check-prefix=OPEN
; OPEN-NOT: ligase_inspect
; OPEN: call void @ligase_dispatch(ptr @ligase.builtin, ptr %{{.*}}, i64 2)
; OPEN: call void @ijl_throw(

target datalayout = "e-m:e-i64:64-S128-ni:10:11:12:13"

@library = private constant [5 x i8] c"libm\00"
@symbol = private constant [4 x i8] c"cos\00"
@jlplt_cos_1_got = global ptr @jlplt_cos_1

define private double @jlplt_cos_1(double %x) {
  %found = call ptr @ijl_load_and_lookup(ptr @library, ptr @symbol, ptr null)
  store atomic ptr %found, ptr @jlplt_cos_1_got release, align 8
  %result = musttail call double %found(double %x)
  ret double %result
}

; CHECK-LABEL: define internal double @root(ptr %{{.*}}, ptr %{{.*}}, double %{{.*}})
define double @root(ptr addrspace(10) %function, ptr addrspace(10) %object, double %x) {
  ; CHECK: alloca [8 x i8], align 16
  %kept = call token (...) @llvm.julia.gc_preserve_begin(ptr addrspace(10) %object)
  %cell = call ptr addrspace(10) @julia.gc_alloc_obj(ptr null, i64 8, ptr addrspace(10) null)
  store double %x, ptr addrspace(10) %cell

  ; CHECK-NOT: gc_alloc_obj
  ; CHECK: call double @cos(double
  ; CHECK-NEXT: call void @ligase_note_result(double
  %stub = load atomic ptr, ptr @jlplt_cos_1_got unordered, align 8
  %cosine = call double %stub(double %x) [ "jl_roots"(ptr addrspace(10) %object) ]

  ; CHECK: call void @ligase_check_write(ptr [[OBJECT:%.*]])
  ; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr [[OBJECT]],
  %inside = addrspacecast ptr addrspace(10) %object to ptr addrspace(11)
  call void @llvm.memset.p11.i64(ptr addrspace(11) %inside, i8 0, i64 8, i1 false)

  ; CHECK: call i64 @ligase_inspect(i32 0, ptr %{{.*}}, i32 2)
  ; CHECK: call void @ligase_admit(
  ; CHECK: [[BOX:%.*]] = call ptr @ijl_apply_generic(ptr %{{.*}}, ptr %{{.*}}, i32 1)
  ; CHECK-NEXT: call void @ligase_review(ptr [[BOX]])
  ; CHECK-NEXT: ret double
  %box = call ptr addrspace(10) (ptr, ptr addrspace(10), ...) @julia.call(ptr @ijl_apply_generic, ptr addrspace(10) %function, ptr addrspace(10) %object)
  call void @llvm.julia.gc_preserve_end(token %kept)
  ret double %cosine
}

; CHECK: define void @ligase_request()

declare ptr @ijl_load_and_lookup(ptr, ptr, ptr)
declare ptr addrspace(10) @ijl_apply_generic(ptr addrspace(10), ptr, i32)
declare ptr addrspace(10) @julia.call(ptr, ptr addrspace(10), ...)
declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare token @llvm.julia.gc_preserve_begin(...)
declare void @llvm.julia.gc_preserve_end(token)

!ligase.julia = !{!0}
!0 = !{ptr @root, i32 1, !"define void @ligase_request() { ret void }", !{!{!"libm", !"cos", i1 false}}, i1 false, i1 false}
