; Bodies for Julia's intrinsics, and what the overlays and the guards call. `runtime.c`, `heap.c` and
; `host.c` define the rest, which the plugin must not see into.

attributes #0 = { memory(inaccessiblemem: readwrite) nounwind willreturn "enzyme_allocator"="0" "ligase-collected" }
attributes #1 = { memory(inaccessiblemem: readwrite) nounwind willreturn "enzyme_inactive" "ligase-repeatable" }
; Those that may throw.
attributes #3 = { memory(inaccessiblemem: readwrite) "enzyme_inactive" "ligase-repeatable" }

declare ptr @ligase_task() memory(none) nounwind willreturn "enzyme_inactive"
declare ptr @ligase_outside(ptr) memory(none) nounwind willreturn "enzyme_inactive"
declare double @ligase_detach(double) memory(none) nounwind willreturn "enzyme_inactive"
declare ptr @ligase_type_tag(ptr) memory(none) nounwind willreturn "enzyme_inactive"
declare noalias nonnull ptr @ligase_new_object(i64, ptr) allockind("alloc,uninitialized") #0
declare void @ligase_reserve(ptr, i64, i64, i1 zeroext) #3
declare void @ligase_reserve_wrapper(ptr) #1
declare noalias nonnull ptr @ligase_take_header(i64) #0
declare noalias nonnull ptr @ligase_take_data(i64) #0 "ligase-offered"
declare void @ligase_remember(ptr nocapture) #1
declare void @ligase_enter_place(ptr nocapture readnone) #1
declare void @ligase_leave_place() #1
declare void @ligase_enter_try() #1
declare void @ligase_leave_try(i32) #1
declare ptr @ligase_observe(ptr, ptr) "enzyme_inactive"
declare ptr @ligase_consult(ptr, ptr) "enzyme_inactive"
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

; For `internals/temporaries.jl`, and for the steps of checkpointed loops.

declare i64 @ligase_mark() #1
declare void @ligase_pin(ptr nocapture readnone) #1
declare void @ligase_spare(ptr nocapture readnone, i64) #1
declare void @ligase_sweep(i64) #1
declare i64 @ligase_step_depth() #1
declare void @ligase_begin_step(i64, ptr, i32) #1
declare void @ligase_end_step(i32) #3
declare void @ligase_note_reference(ptr nocapture readnone, ptr nocapture readnone) #3

define ptr @ligase_new_memory(ptr %type, i64 %length, i64 %bytes) alwaysinline {
  call void @ligase_reserve(ptr %type, i64 %length, i64 %bytes, i1 zeroext false)
  %memory = call ptr @ligase_take_memory(i64 %length, i64 %bytes)
  ret ptr %memory
}

define ptr @ligase_new_temporary(ptr %type, i64 %length, i64 %bytes) alwaysinline {
  call void @ligase_reserve(ptr %type, i64 %length, i64 %bytes, i1 zeroext true)
  %memory = call ptr @ligase_take_memory(i64 %length, i64 %bytes)
  ret ptr %memory
}

define ptr @ligase_take_memory(i64 %length, i64 %bytes) alwaysinline {
  %memory = call ptr @ligase_take_header(i64 24)
  %data = call ptr @ligase_take_data(i64 %bytes)
  store i64 %length, ptr %memory
  %field = getelementptr inbounds i8, ptr %memory, i64 8
  store ptr %data, ptr %field
  ret ptr %memory
}

define ptr @ligase_wrap_memory(ptr %type, i64 %length, ptr %data) alwaysinline {
  call void @ligase_reserve_wrapper(ptr %type)
  %memory = call ptr @ligase_take_header(i64 24)
  store i64 %length, ptr %memory
  %field = getelementptr inbounds i8, ptr %memory, i64 8
  store ptr %data, ptr %field
  ret ptr %memory
}

define ptr @julia.gc_alloc_obj(ptr %task, i64 %bytes, ptr %type) alwaysinline {
  %object = call ptr @ligase_new_object(i64 %bytes, ptr %type)
  call void @ligase_hint(ptr %object, ptr %type)
  ret ptr %object
}

define ptr @julia.get_pgcstack() alwaysinline {
  %stack = call ptr @ligase_task()
  ret ptr %stack
}

define ptr @julia.typeof(ptr %object) alwaysinline {
  %tag = call ptr @ligase_type_tag(ptr %object)
  ret ptr %tag
}

define ptr @julia.gc_loaded(ptr %memory, ptr %data) alwaysinline speculatable {
  ret ptr %data
}

define ptr @julia.pointer_from_objref(ptr %object) alwaysinline speculatable {
  ret ptr %object
}

define i1 @julia.cpu.have_fma.f64() alwaysinline {
  ret i1 true
}

define i1 @julia.cpu.have_fma.f32() alwaysinline {
  ret i1 true
}

define { i32, ptr } @julia.except_enter(ptr %task) alwaysinline {
  call void @ligase_enter_try()
  ret { i32, ptr } zeroinitializer
}

define void @ijl_pop_handler(ptr %task, i32 %count) alwaysinline {
  call void @ligase_leave_try(i32 %count)
  ret void
}

define void @ijl_pop_handler_noexcept(ptr %task, i32 %count) alwaysinline {
  call void @ligase_leave_try(i32 %count)
  ret void
}

declare void @ligase_refuse_rethrow() noreturn "enzyme_inactive"

define ptr @ligase_caught() alwaysinline {
  call void @ligase_refuse_rethrow()
  unreachable
}

define void @ligase_check_caught(i1 %is_caught) alwaysinline {
  br i1 %is_caught, label %done, label %refuse
refuse:
  call void @ligase_refuse_rethrow()
  unreachable
done:
  ret void
}

; These tell the plugin what they carry, as clang's moves would.

!0 = !{!"Ligase"}
!1 = !{!"double", !0, i64 0}
!2 = !{!"float", !0, i64 0}

define void @ligase_move_double(ptr %to, ptr %from, i64 %bytes) alwaysinline {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false), !tbaa !{!1, !1, i64 0}
  ret void
}

define void @ligase_move_float(ptr %to, ptr %from, i64 %bytes) alwaysinline {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false), !tbaa !{!2, !2, i64 0}
  ret void
}

; Whether a number may depend on an active input. `ligase_probe` gives 0 and its rule gives 1, and the
; plugin calls a rule only for an active result. The store makes the result useful, so it is active if it is varied.

define i64 @ligase_is_varied(double %x) alwaysinline {
  %sink = alloca double
  %mark = call double @ligase_probe(double %x)
  store volatile double %mark, ptr %sink
  %is_marked = fcmp ogt double %mark, 0.5
  %answer = zext i1 %is_marked to i64
  ret i64 %answer
}

define double @ligase_probe(double %x) memory(inaccessiblemem: readwrite) nounwind willreturn {
  ret double 0.0
}

define { double, double } @ligase_probe_tangent(double %x, double %tangent) {
  ret { double, double } { double 1.0, double 0.0 }
}

define double @ligase_probe_first(double %x) {
  ret double 1.0
}

define double @ligase_probe_second(double %x, double %seed) {
  ret double 0.0
}

@__enzyme_register_derivative_probe = global [2 x ptr] [ptr @ligase_probe, ptr @ligase_probe_tangent]
@__enzyme_register_gradient_probe = global [3 x ptr] [ptr @ligase_probe, ptr @ligase_probe_first, ptr @ligase_probe_second]

; A call of a function with a rule, from the floats of its arguments to those of its outputs. `rules.jl` does
; the work, for the jobs that `RuleJob` lists. An outer forward mode has a rule for `ligase_map`, and an outer
; reverse mode refuses it for the floats that it passes on.

attributes #2 = { memory(argmem: readwrite, inaccessiblemem: readwrite) }
declare void @ligase_serve_rule(i64, i64, ptr nocapture, ptr nocapture, ptr nocapture, ptr nocapture) #2
declare noalias ptr @calloc(i64, i64)
declare void @free(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define void @ligase_link(i64 %call, ptr nocapture readonly %x, i64 %n, ptr nocapture %y, i64 %m) #2 {
  call void @ligase_serve_rule(i64 %call, i64 0, ptr %y, ptr null, ptr null, ptr null)
  ret void
}

define void @ligase_link_tangent(i64 %call, i64, ptr %x, ptr %dx, i64 %n, i64, ptr %y, ptr %dy, i64 %m, i64) {
  call void @ligase_link(i64 %call, ptr %x, i64 %n, ptr %y, i64 %m)
  call void @ligase_map(i64 %call, i64 1, ptr %x, ptr %dx, ptr %dy)
  ret void
}

define void @ligase_link_first(i64 %call, i64, ptr %x, ptr %dx, i64 %n, i64, ptr %y, ptr %dy, i64 %m, i64) {
  call void @ligase_link(i64 %call, ptr %x, i64 %n, ptr %y, i64 %m)
  ret void
}

define void @ligase_link_second(i64 %call, i64, ptr %x, ptr %dx, i64 %n, i64, ptr %y, ptr %dy, i64 %m, i64) {
entry:
  %has_seed = icmp ne ptr %y, %dy
  br i1 %has_seed, label %seeded, label %done
seeded:
  %has_shadow = icmp ne ptr %x, %dx
  %has_floats = icmp ne i64 %n, 0
  %is_wanted = and i1 %has_shadow, %has_floats
  br i1 %is_wanted, label %pull, label %clear
pull:
  %shares = call ptr @calloc(i64 %n, i64 8)
  call void @ligase_map(i64 %call, i64 2, ptr %x, ptr %dy, ptr %shares)
  br label %add
add:
  %i = phi i64 [ 0, %pull ], [ %next, %add ]
  %from = getelementptr inbounds double, ptr %shares, i64 %i
  %to = getelementptr inbounds double, ptr %dx, i64 %i
  %share = load double, ptr %from
  %old = load double, ptr %to
  %sum = fadd double %old, %share
  store double %sum, ptr %to
  %next = add i64 %i, 1
  %is_last = icmp eq i64 %next, %n
  br i1 %is_last, label %added, label %add
added:
  call void @free(ptr %shares)
  br label %clear
clear:
  %bytes = shl i64 %m, 3
  call void @llvm.memset.p0.i64(ptr %dy, i8 0, i64 %bytes, i1 false)
  br label %done
done:
  ret void
}

define void @ligase_map(i64 %call, i64 %job, ptr nocapture readonly %x, ptr nocapture readonly %from, ptr nocapture %to) #2 {
  call void @ligase_serve_rule(i64 %call, i64 %job, ptr %from, ptr %to, ptr %x, ptr null)
  ret void
}

define void @ligase_map_tangent(i64 %call, i64, i64 %job, i64, ptr %x, ptr %dx, ptr %from, ptr %dfrom, ptr %to, ptr %dto) {
  call void @ligase_serve_rule(i64 %call, i64 %job, ptr %from, ptr %to, ptr %x, ptr null)
  %next = add i64 %job, 2
  call void @ligase_serve_rule(i64 %call, i64 %next, ptr %dfrom, ptr %dto, ptr %dx, ptr %from)
  ret void
}

@ligase_repeatable = private constant [11 x i8] c"repeatable\00"
@__enzyme_register_derivative_link = global [3 x ptr] [ptr @ligase_link, ptr @ligase_link_tangent, ptr @ligase_repeatable]
@__enzyme_register_gradient_link = global [4 x ptr] [ptr @ligase_link, ptr @ligase_link_first, ptr @ligase_link_second, ptr @ligase_repeatable]
@__enzyme_register_derivative_map = global [3 x ptr] [ptr @ligase_map, ptr @ligase_map_tangent, ptr @ligase_repeatable]

; A dynamic call in an open derivative, and what its target does with the call's record. That has a 0, and then
; the three operands that `lib/Julia/DynamicCalls.h` describes. All calls share one function, which keeps their code short.

declare void @__ligase_host_dispatch(ptr, ptr)

define void @ligase_call_part(ptr %record) alwaysinline {
  %world = call ptr @ligase_outside(ptr null)
  call void @__ligase_host_dispatch(ptr %record, ptr %world)
  ret void
}

define void @ligase_dispatch(ptr %name, ptr %list, i64 %count) noinline {
  %record = alloca [4 x ptr]
  store i64 0, ptr %record
  %for_name = getelementptr inbounds ptr, ptr %record, i64 1
  store ptr %name, ptr %for_name
  %for_list = getelementptr inbounds ptr, ptr %record, i64 2
  store ptr %list, ptr %for_list
  %for_count = getelementptr inbounds ptr, ptr %record, i64 3
  store i64 %count, ptr %for_count
  call void @ligase_call_part(ptr %record)
  ret void
}

@ligase_generic = private constant [18 x i8] c"ijl_apply_generic\00"

define void @ligase_apply_list(ptr %list, i64 %count) alwaysinline {
  call void @ligase_dispatch(ptr @ligase_generic, ptr %list, i64 %count)
  ret void
}

define ptr @ligase_place_in_list(ptr %record, i64 %i) alwaysinline {
  %for_list = getelementptr inbounds ptr, ptr %record, i64 2
  %list = load ptr, ptr %for_list
  %place = getelementptr inbounds ptr, ptr %list, i64 %i
  ret ptr %place
}

define ptr @ligase_read_list(ptr %record, i64 %i) alwaysinline {
  %place = call ptr @ligase_place_in_list(ptr %record, i64 %i)
  %object = load ptr, ptr %place
  ret ptr %object
}

define void @ligase_write_list(ptr %record, i64 %i, ptr %object) alwaysinline {
  %place = call ptr @ligase_place_in_list(ptr %record, i64 %i)
  store ptr %object, ptr %place
  ret void
}

define void @ligase_hint_object(ptr %object, ptr %type) alwaysinline {
  call void @ligase_hint(ptr %object, ptr %type)
  ret void
}

; For the guards and the checks of accesses.

@ligase_some_memory = external global ptr
@ligase_some_constants = internal global ptr null
declare i64 @ligase_inspect(i32, ptr nocapture readonly, i32) "enzyme_inactive"
declare void @ligase_admit(i1 zeroext) memory(inaccessiblemem: readwrite) "enzyme_inactive"
declare void @ligase_refuse_opaque_closure() noreturn "enzyme_inactive"
declare void @ligase_review(ptr) memory(read, inaccessiblemem: readwrite) "enzyme_inactive"
declare void @ligase_note_result(double) memory(inaccessiblemem: readwrite) nounwind willreturn "enzyme_inactive"
declare ptr @ligase_monitor() memory(inaccessiblemem: read) nounwind willreturn "enzyme_inactive"
declare void @ligase_keep_zero() #1
declare i64 @ligase_kept_zeros() #1
declare void @ligase_assume_symmetric(ptr) memory(argmem: readwrite, inaccessiblemem: readwrite)
declare void @ligase_assume_narrow(double) memory(inaccessiblemem: readwrite)
declare void @ligase_assume_half(double) memory(inaccessiblemem: readwrite)
declare void @ligase_assume_whole(double) memory(inaccessiblemem: readwrite)
declare void @ligase_check_read(ptr nocapture readnone) #3
declare void @ligase_check_write(ptr nocapture readnone) #3
