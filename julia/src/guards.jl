# Calls into Julia's runtime, dynamic dispatch among them, whose bodies the plugin cannot see.
#
# It would have to refuse them all, since they can reach any global. So each is declared inactive,
# and unless it is known to be harmless, it gets a guard:
#
#     doubts = inspect(objects...)                    what can the call reach, this time?
#     if doubts has k:       assume_constant(objects[k])
#     if doubts has OUTSIDE: assume_constant(memory from outside the request)
#     if doubts has ALIAS:   throw
#     result = the call
#     review(result)
#
# `assume_constant` has no body either, so the plugin makes it a trap if its argument may be active.
# `inspect` and `review` are in `monitor.jl`.

"What a guarded function can reach."
@enum Sight::Int32 begin
    DYNAMIC  # Its arguments, and what their methods name.
    TASK     # The same, from a new task.
    DATA     # Its arguments.
    LOOKUP   # Its last argument. It only finds an entry of the table that is its first.
    ENTROPY  # Its arguments, which it fills with what cannot be drawn again.
    ANYTHING
end

"Julia's runtime, and the libraries of Base that keep no address that they are given."
const RUNTIME_CALLS = r"^@(i?jl_|tojlinvoke|ios_|uv_|utf8proc_|u8_|memhash|__gmp|mpfr_|pcre2_|dsfmt_)"

"""
The functions that write nothing that the program reads as a number, run none of its code, and return
nothing that has a derivative: at most a fact about their arguments, fresh memory or a global's value.
"""
const HARMLESS = r"""^@(
    i?jl_(box_(u?int(8|16)|char) | subtype | isa | types_equal | type_hash | object_id_? | egal__\w+ | eqtable_nextind |
          field_isdefined\w* | field_index | boundp | get_binding_value_seqcst | get_binding_or_error | copy_ast |
          (restore_)?excstack(_state)? | (lazy_)?load_and_lookup | (un)?lock_(value|field) | (set_)?errno |
          alloc_genericmemory(_unchecked)? | gc_(collect|safepoint|queue_root|is_in_finalizer|\w+_finalizers\w*) |
          (get|set)_task_(tid|threadpoolid) | threadpoolid) |
    lbt_\w+ | utf8proc_(category|charwidth|to\w+|is\w+) | u8_isvalid | memhash\w*)$"""x

"The first that matches decides, and the default is `ANYTHING`."
const SIGHTS = [
    r"^@(ijl_apply_generic|ijl_invoke|tojlinvoke\d*|jl_f_\w+|ijl_gc_add_finalizer_th)$" => DYNAMIC,
    r"^@ijl_new_task$" => TASK,
    r"^@ijl_eqtable_get$" => LOOKUP,
    r"^@uv_random$" => ENTROPY,
    r"""^@(i?jl_(new_struct\w* | [gs]et_nth_field\w* | checked_assignment | eqtable_\w+ | idtable_rehash | idset_\w+ |
                 alloc_string | \w+_to_string | \w*genericmemory\w* | ptr_to_array\w* | symbol_n | fs_\w+ | f?stat\w* |
                 readuntil | nb_available | ios_\w+)$ | ios_ | __gmp | mpfr_ | pcre2_ | dsfmt_ | utf8proc_)"""x => DATA,
]

function sight_of(name::String)
    found = findfirst(((pattern, _),) -> occursin(pattern, name), SIGHTS)
    return found === nothing ? ANYTHING : last(SIGHTS[found])
end

# The bits of what `inspect` returns. The objects from the last of their bits on share it.
const OUTSIDE, ALIAS = UInt64(1) << 62, UInt64(1) << 61
doubt_about(k::Int) = UInt64(1) << min(k - 1, 60)

"The name of `assume_constant` tells `reword_cause` what was refused."
assumption(sight::Sight) = sight == DYNAMIC ? "dynamic" : sight == TASK ? "task" : "runtime"

"The memory attribute of a function that touches only what it is given, and a state of its own."
const ARGUMENTS_ONLY = "memory(argmem: readwrite, inaccessiblemem: readwrite)"

function assumption_ir(name::String)
    return """
        declare void @ligase_assume_constant_$name(ptr, double) $ARGUMENTS_ONLY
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

"What the guards call. `host.c` has the other half."
guard_prelude() = """
    @ligase_some_memory = external global ptr
    @ligase_some_constants = internal global ptr null
    declare i64 @ligase_inspect(i32, ptr nocapture readonly, i32) "enzyme_inactive"
    declare void @ligase_admit(i1 zeroext) memory(inaccessiblemem: readwrite) "enzyme_inactive"
    declare void @ligase_refuse_opaque_closure() noreturn "enzyme_inactive"
    declare void @ligase_review(ptr) memory(read, inaccessiblemem: readwrite) "enzyme_inactive"
    declare void @ligase_note_result(double) memory(inaccessiblemem: readwrite) nounwind willreturn "enzyme_inactive"
    declare ptr @ligase_monitor() memory(inaccessiblemem: read) nounwind willreturn "enzyme_inactive"
    declare void @ligase_assume_symmetric(ptr) $ARGUMENTS_ONLY
    declare void @ligase_assume_narrow(double) memory(inaccessiblemem: readwrite)
    declare void @ligase_assume_whole(double) memory(inaccessiblemem: readwrite)
    $(join(assumption_ir.(unique(assumption.(instances(Sight))))))"""

is_object(operand::AbstractString) = startswith(operand, "ptr addrspace(10) ")

"The guard of the call in `line`, with that line. Its values are named after `tag`."
function guarded(line::String, sight::Sight, operands::Vector{String}, tag::String, slots::Vector{String})
    objects = map(value_of, filter(is_object, operands))
    name, place = assumption(sight), location_of(line)
    push!(slots, "  $tag = alloca [$(length(objects)) x ptr]")
    code = String[]
    for (k, object) in enumerate(objects)
        push!(code, "  $tag.$k = getelementptr ptr, ptr $tag, i64 $(k - 1)", "  store ptr $object, ptr $tag.$k")
    end
    push!(code, "  $tag.doubts = call i64 @ligase_inspect(i32 $(Int(sight)), ptr $tag, i32 $(length(objects)))$place")
    for (k, object) in enumerate(objects)
        push!(code, "  call void @ligase_doubt_$name(i64 $tag.doubts, i64 $(doubt_about(k)), ptr $object)$place")
    end
    for (k, operand) in enumerate(operands)
        if startswith(operand, "ptr ") && !is_object(operand)
            push!(code, "  call void @ligase_assume_constant_$name(ptr $(value_of(operand)), double 0.0)$place")
        elseif occursin(r"^(double|float) ", operand)
            push!(code, as_double("$tag.float$k", operand),
                  "  call void @ligase_assume_constant_$name(ptr null, double $tag.float$k)$place")
        end
    end
    result = occursin(r" = call [^@%(]*ptr addrspace\(10\) ", line) ? result_of(line) : "null"
    return push!(code, "  call void @ligase_doubt_outside_$name(i64 $tag.doubts)$place",
                 "  $tag.masked = and i64 $tag.doubts, $ALIAS", "  $tag.aliases = icmp ne i64 $tag.masked, 0",
                 "  call void @ligase_admit(i1 zeroext $tag.aliases)$place", line, "  call void @ligase_review(ptr $result)$place")
end

"An instruction that converts a number, given with its type."
function as_double(result::String, operand::AbstractString)
    type = first(split(operand))
    cast = type == "double" ? "bitcast" : type == "float" ? "fpext" : "sitofp"
    return "  $result = $cast $type $(value_of(operand)) to double"
end

"A call of C, which may have a state that cannot be restored. Sweeps are compared by the numbers that it returns."
function noted(line::String, tag::String)
    type = match(r" = call (?:\w+ )*?(double|float|i\d+) ", line)
    type === nothing && return [line]
    return [line, as_double(tag, "$(type[1]) $(result_of(line))"), "  call void @ligase_note_result(double $tag)" * location_of(line)]
end

"Guards the calls of `f` after which it can return, and returns the functions with a body that those reach."
function guard_calls!(f::IRFunction, defined::Dict{String,IRFunction}, foreign::Dict{String,String})
    body, slots, reached = String[], String[], String[]
    for (i, (line, returns)) in enumerate(zip(f.body, can_return(f)))
        callee = returns ? callee_of(line) : nothing
        callee === nothing && (push!(body, line); continue)
        operands = split_call(line, callee)[2]
        startswith(callee, "@julia.call") && (callee = value_of(popfirst!(operands)))
        is_indirect, tag = startswith(callee, '%'), "%guard.$i"
        if occursin(HARMLESS, callee)
            push!(body, line)
        elseif is_indirect && any(startswith("ptr addrspace(11) "), operands)
            push!(body, "  call void @ligase_refuse_opaque_closure()" * location_of(line), line)
        elseif occursin(RUNTIME_CALLS, callee) && !occursin(LOWERED, callee) || is_indirect && any(is_object, operands)
            append!(body, guarded(line, is_indirect ? DYNAMIC : sight_of(callee), operands, tag, slots))
        elseif is_indirect || haskey(foreign, callee) && !is_linear_algebra(foreign[callee])
            append!(body, noted(line, tag))
        else
            push!(body, line)
            haskey(defined, callee) && push!(reached, callee)
        end
    end
    f.body = body
    add_to_entry!(f, slots)
    return reached
end

"""
Guards the calls that can take part in a return from `root`, and tells the plugin what it may assume of
each function without a body. `foreign` has the library of each `ccall`. Any of those that is neither
Julia's nor linear algebra is left to the plugin, which assumes the worst.
"""
function guard_calls!(m::IRModule, root::String, foreign::Dict{String,String})
    defined = Dict(name_of(f) => f for f in m.functions if is_definition(f))
    pending = [root]
    while !isempty(pending)
        f = pop!(defined, pop!(pending), nothing)
        f === nothing || append!(pending, guard_calls!(f, defined, foreign))
    end
    for f in m.functions
        name = name_of(f)
        is_definition(f) && continue
        if occursin(HARMLESS, name) || occursin(RUNTIME_CALLS, name)
            f.header *= " \"enzyme_inactive\""
        elseif is_linear_algebra(get(foreign, name, ""))
            f.header *= " $ARGUMENTS_ONLY"
        end
    end
    return m
end
