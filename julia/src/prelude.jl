# The IR that is linked into every module: `prelude.ll`, and what is the same for several types or causes.

"Boxes a number in the plugin's sight. An integer may be a float's bits."
function boxing(T::Type)
    type = T === Float32 ? "float" : "i$(8sizeof(T))"
    return """
        define ptr @ijl_box_$(lowercase(string(T)))($type %x) alwaysinline {
          %box = call ptr @ligase_new_object(i64 $(sizeof(T)), ptr inttoptr (i64 $(type_tag(zero(T))) to ptr))
          store $type %x, ptr %box
          ret ptr %box
        }"""
end

# The bits of what `inspect` returns, as `lib/Julia/Guards.cpp` has them. The objects from the last of
# their bits on share it.
const OUTSIDE, ALIAS = UInt64(1) << 62, UInt64(1) << 61
doubt_about(k::Int) = UInt64(1) << min(k - 1, 60)

"What a guard calls for each doubt. The `name` tells `reword_cause` what was refused."
function assumption_ir(name::String)
    return """
        declare void @ligase_assume_constant_$name(ptr, double) memory(argmem: readwrite, inaccessiblemem: readwrite)
        define void @ligase_doubt_$name(i64 %doubts, i64 %bit, ptr %object) alwaysinline {
          %masked = and i64 %doubts, %bit
          %is_sure = icmp eq i64 %masked, 0
          br i1 %is_sure, label %done, label %ask
        ask:
          call void @ligase_assume_constant_$name(ptr %object, double 0.0)
          br label %done
        done:
          ret void
        }
        define void @ligase_doubt_outside_$name(i64 %doubts) alwaysinline {
          %masked = and i64 %doubts, $OUTSIDE
          %is_sure = icmp eq i64 %masked, 0
          br i1 %is_sure, label %done, label %ask
        ask:
          %outside = load ptr, ptr @ligase_some_memory
          %float = load double, ptr %outside
          call void @ligase_assume_constant_$name(ptr %outside, double %float)
          %constants = load ptr, ptr @ligase_some_constants
          call void @ligase_assume_constant_$name(ptr %constants, double 0.0)
          br label %done
        done:
          ret void
        }
        """
end

scope_ir() = """
    define ptr @ligase_scope_of(ptr %task) alwaysinline {
      %place = getelementptr inbounds i8, ptr %task, i64 $SCOPE_OFFSET
      ret ptr %place
    }"""

prelude() = join([read(joinpath(@__DIR__, "prelude.ll"), String); scope_ir(); map(boxing, [Float32, Int32, UInt32, Int64, UInt64]);
                  map(assumption_ir, ["dynamic", "task", "runtime"])], '\n')
