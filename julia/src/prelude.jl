# The IR that is linked into every module: `prelude.ll`, and what is the same for several types or causes.

"Boxes a number in the plugin's sight, and takes it out again. An integer may be a float's bits."
function boxing!(objects::Objects, T::Type)
    type, address, tag = T === Float32 ? "float" : T === Float64 ? "double" : "i$(8sizeof(T))", address_ir!(objects, T), type_tag(zero(T))
    # The commonest types have a small number for their tag.
    tag_ir = tag == UInt(address_of(T)) ? address : "inttoptr (i64 $tag to ptr)"
    return """
        define ptr @ijl_box_$(lowercase(string(T)))($type %x) alwaysinline {
          %box = call ptr @ligase_new_object(i64 $(sizeof(T)), ptr $tag_ir)
          call void @ligase_hint(ptr %box, ptr $address)
          store $type %x, ptr %box
          ret ptr %box
        }
        define $type @ijl_unbox_$(lowercase(string(T)))(ptr %box) alwaysinline {
          %x = load $type, ptr %box
          ret $type %x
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

"""
Reads a global variable in the plugin's sight, so that it finds the shadow of what differentiated code has stored there.
An imported name has its value in another binding, and a constant in none.
"""
function global_ir!(objects::Objects)
    owners = Pair{Core.Binding,Any}[x => resolve(x.globalref) for x in objects.list if x isa Core.Binding]
    filter!(((binding, owner),) -> owner isa Core.Binding && owner !== binding, owners)
    choices = ("""
          %is_import$k = icmp eq ptr %binding, $(address_ir!(objects, binding))
          %imported$k = call ptr @ligase_outside(ptr $(address_ir!(objects, owner)))
          %owner$k = select i1 %is_import$k, ptr %imported$k, ptr %$(k == 1 ? "binding" : "owner$(k - 1)")
        """ for (k, (binding, owner)) in enumerate(owners))
    return """
        declare ptr @ligase_look_up(ptr) memory(inaccessiblemem: read) nounwind willreturn "enzyme_inactive"
        define ptr @jl_get_binding_value_seqcst(ptr %binding) alwaysinline {
        start:
        $(join(choices))  %place = getelementptr inbounds i8, ptr %$(isempty(owners) ? "binding" : "owner$(length(owners))"), i64 $BINDING_VALUE_OFFSET
          %stored = load atomic ptr, ptr %place acquire, align 8
          %is_empty = icmp eq ptr %stored, null
          br i1 %is_empty, label %ask, label %done
        ask:
          %found = call ptr @ligase_look_up(ptr %binding)
          br label %done
        done:
          %value = phi ptr [ %stored, %start ], [ %found, %ask ]
          ret ptr %value
        }"""
end

"A hint for some bytes, under a name that the checks of accesses do not take for a write."
run_hint_ir(kind::String) = """
    define void @ligase_hint_$kind(ptr %address, i64 %bytes) alwaysinline {
      call void @__enzyme_$kind(ptr %address, i64 %bytes)
      ret void
    }"""

const BOXED = (Float32, Float64, Int32, UInt32, Int64, UInt64)

"It adds to the objects of the module."
function prelude!((; ir, is_open, casts_bits)::Emitted)
    (; objects) = ir
    hinted = is_open ? unique!(objectid, Any[BOXED..., filter(has_layout, objects.list)...]) : Any[]
    parts = String[read(joinpath(@__DIR__, "prelude.ll"), String), scope_ir(), hints_ir!(objects, hinted), global_ir!(objects),
                   "define i64 @ligase_is_open() alwaysinline {\n  ret i64 $(Int(is_open))\n}", byte_hint_ir(is_open && !casts_bits)]
    append!(parts, (boxing!(objects, T) for T in BOXED), map(run_hint_ir, ["float", "double", "integer", "pointer"]),
            map(assumption_ir, ["dynamic", "rule", "task", "table", "runtime"]))
    return join(push!(parts, declarations_ir(objects)), '\n')
end
