# All that depends on the internals of Julia 1.12: its compiler, the IR that this emits, its
# runtime, the layout of its objects, and private names of its standard library.

const Compiler = Base.Compiler
using Core: CodeInfo, CodeInstance, MethodInstance

## Inference

Base.Experimental.@MethodTable OVERLAYS

"Defines a method that only differentiated code sees, and that computes what the original does."
macro overlay(definition::Expr)
    return esc(:(Base.Experimental.@overlay OVERLAYS $definition))
end

"Julia's own inference, but for the overlays and `REDIRECTS`. It has a cache of its own."
struct Interpreter <: Compiler.AbstractInterpreter
    world::UInt
    results::Vector{Compiler.InferenceResult}
end

Compiler.InferenceParams(::Interpreter) = Compiler.InferenceParams()
# Julia would otherwise call some methods through a widened signature, by dynamic dispatch.
Compiler.OptimizationParams(::Interpreter) = Compiler.OptimizationParams(; compilesig_invokes=false)
Compiler.get_inference_world(interp::Interpreter) = interp.world
Compiler.get_inference_cache(interp::Interpreter) = interp.results
Compiler.cache_owner(::Interpreter) = :Ligase
Compiler.method_table(interp::Interpreter) = Compiler.OverlayMethodTable(interp.world, OVERLAYS)
Compiler.may_discard_trees(::Interpreter) = false
# The original methods may evaluate whatever is constant.
Compiler.is_nonoverlayed(::Interpreter) = true

"""
In the methods of LinearAlgebra whose names match, a call `f(x...)` of one of these functions
becomes `g(f, x...)`, with a `g` of `shortcuts.jl`.
"""
const REDIRECTS = [
    r"^(\\|\^|inv|det|logabsdet|pinv|_?eigen!?|eigvals!?|_factorize|exp!|cis|log|sqrt|cbrt|a?(sin|cos|tan)h?|sincos)$" =>
        Dict(:isdiag => :by_structure, :istriu => :by_structure, :istril => :by_structure,
             :issymmetric => :by_symmetry, :ishermitian => :by_symmetry, :isinteger => :by_exponent),
    r"^(dot|axpb?y!|_triscale!|_[lr]scale_add!|MulAddMul|(?!mul!$).*mul.*)$" =>
        Dict(:iszero => :if_exact, :isone => :if_exact),
    r"^mul!$" => Dict(:_mul! => :accumulate!, :_lscale_add! => :accumulate!, :_rscale_add! => :accumulate!),
    r"^_syrk_herk_gemm_wrapper!$" => Dict(:(===) => :never, :gemm_wrapper! => :general_product!),
    r"^_factorize$" => Dict(:bunchkaufman => :by_lu),
    r"^\\$" => Dict(:qr => :by_singular_values),
    r"^det$" => Dict(:issuccess => :always),
]

function redirect(@nospecialize(code), targets::Dict{Symbol,Symbol})
    if code isa GlobalRef && haskey(targets, code.name)
        return QuoteNode(Base.Fix1(getglobal(Ligase, targets[code.name]), getglobal(code.mod, code.name)))
    end
    code isa Expr && map!(part -> redirect(part, targets), code.args, code.args)
    return code
end

function Compiler.InferenceState(result::Compiler.InferenceResult, mode::UInt8, interp::Interpreter)
    source = Compiler.retrieve_code_info(result.linfo, interp.world)
    source === nothing && return nothing
    method = result.linfo.def
    if method isa Method && method.module === LinearAlgebra
        # The body of a method with keywords is called #name#number.
        name = replace(String(method.name), r"^#|#\d+$" => "")
        for (pattern, targets) in REDIRECTS
            occursin(pattern, name) && map!(code -> redirect(code, targets), source.code, source.code)
        end
    end
    return Compiler.InferenceState(result, source, mode, interp)
end

"What Julia infers for the result of `f` on arguments of these types."
result_type(f::F, types::Vararg{Type,N}) where {F,N} = Base.promote_op(f, types...)

## Code generation

"The IR of a function and of what it calls."
struct Emitted
    text::String
    "Julia ends its validity when any of that code is redefined."
    root::CodeInstance
    "The objects whose addresses are in the text."
    constants::Dict{UInt,Any}
end

is_current(code::CodeInstance) = code.min_world <= Base.tls_world_age() <= code.max_world

is_precompiling() = Base.generating_output()

"""
Julia saves its compiler's methods twice: for the present, and for the world that it infers in,
where there is no `Interpreter`. This makes them one, in the process that precompiles.
"""
infer_in_this_world() = @ccall jl_set_typeinf_func(Compiler.typeinf_ext_toplevel::Any)::Cvoid

"Whether the function can return after each statement."
function can_return(code::Vector{Any})
    returns = falses(length(code))
    changed = true
    while changed
        changed = false
        for (i, statement) in Iterators.reverse(enumerate(code))
            next = i < length(code) && returns[i+1]
            found = statement isa Core.ReturnNode ? isdefined(statement, :val) :
                    statement isa Core.GotoNode ? returns[statement.label] :
                    statement isa Core.GotoIfNot ? next || returns[statement.dest] : next
            changed |= found != returns[i]
            returns[i] = found
        end
    end
    return returns
end

"""
Whether Julia's own code for `method` can stand in for a call that is taken to give a `type`. An
overlay may have another type, or throw where the original returns.
"""
is_replaceable(method::MethodInstance, @nospecialize(type)) =
    method.def.module !== Ligase && Compiler.return_type(method.specTypes) <: Compiler.widenconst(type)

"""
The code that `root` reaches, each instance followed by its source. A call that only leads to an
exception is left to Julia's own compiler, which keeps the printing of messages out.
"""
function reachable_code(interp::Interpreter, root::CodeInstance)
    found, queue = Any[], [root]
    inferred = IdDict{MethodInstance,Union{CodeInstance,Nothing}}()
    infer(method::MethodInstance) = get!(inferred, method) do
        instance = Compiler.typeinf_ext(interp, method, Compiler.SOURCE_MODE_GET_SOURCE)
        instance === nothing || push!(queue, instance)
        instance
    end
    for instance in queue
        source = instance.inferred
        source = source isa CodeInfo ? copy(source) : Base._uncompressed_ir(instance, source::String)
        for (statement, type, returns) in zip(source.code, source.ssavaluetypes::Vector{Any}, can_return(source.code))
            Meta.isexpr(statement, :invoke) || continue
            edge = statement.args[1]
            method = edge isa CodeInstance ? Compiler.get_ci_mi(edge) : edge::MethodInstance
            callee = returns || !is_replaceable(method, type) ? infer(method) : nothing
            statement.args[1] = something(callee, method)
        end
        push!(found, instance, source)
    end
    return found
end

function print_module(text::Ptr{Cstring}, llvm_module::Ptr{Cvoid})
    unsafe_store!(text, @ccall "libLLVM-18jl".LLVMPrintModuleToString(llvm_module::Ptr{Cvoid})::Cstring)
    return C_NULL
end

const CONSTANT = r"^(@.*) = internal global ptr (inttoptr \(i64 (\d+) to ptr\)), !julia\.constgv"m

function emit(@nospecialize(signature::Type{<:Tuple}))
    interp = Interpreter(Base.tls_world_age(), [])
    method = Compiler.specialize_method(Base._which(signature; interp.world))
    root = Compiler.typeinf_ext(interp, method, Compiler.SOURCE_MODE_GET_SOURCE)::CodeInstance
    code = reachable_code(interp, root)
    line_tables_only = Cint(2)
    options = Base.CodegenParams(; prefer_specsig=true, gcstack_arg=false, safepoint_on_entry=false,
                                 track_allocations=false, code_coverage=false,
                                 debug_info_kind=line_tables_only, debug_info_level=Cint(1))
    # Nothing roots the constants that code generation makes until they are in the table.
    return without_collector() do
        native = @ccall jl_emit_native(code::Any, C_NULL::Ptr{Cvoid}, options::Ref{Base.CodegenParams},
                                       0::Cint)::Ptr{Cvoid}
        llvm_module = @ccall jl_get_llvm_module(native::Ptr{Cvoid})::Ptr{Cvoid}
        printer = @cfunction(print_module, Ptr{Cvoid}, (Ptr{Cstring}, Ptr{Cvoid}))
        printed = Ref{Cstring}()
        @ccall "libLLVM-18jl".LLVMOrcThreadSafeModuleWithModuleDo(
            llvm_module::Ptr{Cvoid}, printer::Ptr{Cvoid}, printed::Ptr{Cstring})::Ptr{Cvoid}
        text = unsafe_string(printed[])
        @ccall "libLLVM-18jl".LLVMDisposeMessage(printed[]::Cstring)::Cvoid
        addresses = [parse(UInt, found[3]) for found in eachmatch(CONSTANT, text)]
        Emitted(text, root, Dict{UInt,Any}(a => unsafe_pointer_to_objref(Ptr{Cvoid}(a)) for a in addresses))
    end
end

## From Julia's IR to that of a C program

"The name of the method that a symbol stands for."
method_name(symbol::AbstractString) = replace(symbol, r"^(?:julia|japi\d)_(.*)_\d+$" => s"\1", r";$" => "")

"Calling one of these is dynamic dispatch."
const DYNAMIC_CALLS = r"ijl_apply_generic|ijl_invoke|tojlinvoke\d*|jl_f_\w+|ijl_new_structv?|ijl_[gs]et_nth_field\w*|jl_field_isdefined\w*|ijl_checked_assign\w+"

"What makes a task."
const NEW_TASK = "ijl_new_task"

"The functions of the runtime that take no derivative and write no floats."
const OBSERVERS = r"^@(ijl_(box_u?int\d+|box_char|subtype|isa|types_equal|object_id_?|hrtime|excstack_state|get_binding_value_seqcst|gc_collect)|jl_egal__unboxed|lbt_\w+)$"

"A `memmove` that tells the plugin what it carries, as clang's would."
function typed_move(type::String)
    node = """!{!"$type", !{!"Ligase"}, i64 0}"""
    return """
        define void @ligase_move_$type(ptr %to, ptr %from, i64 %bytes) alwaysinline {
          call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false), !tbaa !{$node, $node, i64 0}
          ret void
        }"""
end

"What Julia's own passes would have lowered, and what the overlays below call."
prelude() = """
attributes #9001 = { memory(inaccessiblemem: readwrite) nounwind willreturn "enzyme_allocator"="0" }
attributes #9002 = { memory(inaccessiblemem: readwrite) nounwind willreturn "enzyme_inactive" }
declare ptr @ligase_task() memory(none) nounwind willreturn "enzyme_inactive"
declare ptr @ligase_type_tag(ptr) memory(none) nounwind willreturn "enzyme_inactive"
declare noalias nonnull ptr @ligase_new_object(i64, ptr) allockind("alloc,uninitialized") #9001
declare void @ligase_reserve(ptr, i64) memory(inaccessiblemem: readwrite) "enzyme_inactive"
declare noalias nonnull ptr @ligase_take_header(i64) #9001
declare noalias nonnull ptr @ligase_take_data(i64) #9001
declare void @ligase_remember(ptr nocapture) #9002
declare void @ligase_enter_try() #9002
declare void @ligase_leave_try(i32) #9002
declare ptr @ligase_observe(ptr, ptr) "enzyme_inactive"
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare double @llvm.arithmetic.fence.f64(double)
declare float @llvm.arithmetic.fence.f32(float)
$(typed_move("double"))
$(typed_move("float"))
define ptr @ligase_new_memory(ptr %type, i64 %length, i64 %bytes) alwaysinline {
  call void @ligase_reserve(ptr %type, i64 %length)
  %memory = call ptr @ligase_take_header(i64 24)
  %data = call ptr @ligase_take_data(i64 %bytes)
  store i64 %length, ptr %memory
  %field = getelementptr inbounds i8, ptr %memory, i64 8
  store ptr %data, ptr %field
  ret ptr %memory
}
define ptr @julia.gc_alloc_obj(ptr %task, i64 %bytes, ptr %type) alwaysinline {
  %object = call ptr @ligase_new_object(i64 %bytes, ptr %type)
  ret ptr %object
}
define ptr @ijl_box_float32(float %x) alwaysinline {
  %box = call ptr @ligase_new_object(i64 4, ptr inttoptr (i64 $(UInt(pointer_from_objref(Float32))) to ptr))
  store float %x, ptr %box
  ret ptr %box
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
"""

"The other half of the prelude, which the plugin must not see into."
const RUNTIME = raw"""
#include <stddef.h>
#include <stdint.h>

typedef struct { size_t length; void *data; } Memory;
void *ijl_get_pgcstack(void), *ijl_get_ptls_states(void);
void *ijl_gc_alloc_typed(void *thread, size_t bytes, void *type);
void *ijl_gc_allocobj(size_t bytes);
Memory *jl_alloc_genericmemory(void *type, size_t length);
void ijl_gc_queue_root(const void *object);
void *ijl_apply_generic(void *function, void **arguments, uint32_t count);

void *ligase_task(void) { return ijl_get_pgcstack(); }
uintptr_t ligase_type_tag(const uintptr_t *object) { return object[-1] & ~(uintptr_t)15; }
void *ligase_observe(void *function, void *argument) { return ijl_apply_generic(function, &argument, 1); }

// A shadow comes from here too. No object ever refers to one, so the collector just frees it.
void *ligase_new_object(size_t bytes, void *type) {
  return ijl_gc_alloc_typed(ijl_get_ptls_states(), bytes, type);
}

// The write barrier. Its timing does not matter while the collector is paused.
void ligase_remember(const uintptr_t *parent) {
  enum { OldAndMarked = 3 };
  if ((parent[-1] & 3) == OldAndMarked)
    ijl_gc_queue_root(parent);
}

// The plugin must see a Memory's header and its data as two allocations, so they are made
// together and taken in turn. The call that follows each, if any, is for its shadow.
static _Thread_local struct { void *header, *data; } reserved;
void ligase_reserve(void *type, size_t length) {
  Memory *memory = jl_alloc_genericmemory(type, length);
  reserved.header = memory;
  reserved.data = memory->data;
}
static void *take(void **part, size_t bytes) {
  void *taken = *part ? *part : ijl_gc_allocobj(bytes);
  *part = NULL;
  return taken;
}
void *ligase_take_header(size_t bytes) { return take(&reserved.header, bytes); }
void *ligase_take_data(size_t bytes) { return take(&reserved.data, bytes); }
"""

"The libraries that `RUNTIME` and Julia's IR call."
runtime_libraries() = [Libdl.dlpath("libjulia"), Libdl.dlpath("libjulia-internal")]

"""
Removes what only Julia's collector needs. Claims about aliasing go too, unless they stay true
under inlining, which Julia does not ask of LLVM.
"""
function plain_instruction(line::String, tags::Dict{String,String})
    occursin(r"^  .*@(llvm\.julia\.gc_preserve_\w+|julia\.(gcroot_flush|safepoint))\(", line) && return ""
    line = replace(line, r" addrspace\(1[0-3]\)" => "", "addrspacecast" => "bitcast",
                   r" \[ \"jl_roots\"\(.*\) \]" => "", r", !invariant\.load !\d+" => "")
    if occursin(" unordered,", line)
        line = replace(line, r"(?<=load|store) atomic " => " ", " unordered," => ",")
    end
    tag = match(r", !tbaa (!\d+)", line)
    name = tag === nothing ? "" : get(tags, tag[1], "")
    if name == "const"
        line = replace(line, r", !(tbaa|alias\.scope|noalias) !\d+" => "")
    elseif tag !== nothing && !occursin(r"^(array|ptrarraybuf|memory)", name)
        line = replace(line, tag.match => "")
    end
    if occursin("@julia.write_barrier(", line) && !startswith(line, "declare")
        parent = first(split_call(line, "@julia.write_barrier")[2])
        return "  call void @ligase_remember($parent)" * location_of(line)
    end
    return line
end

"""
Keeps a float whose bits are looked at from being loaded as an integer. Julia's IR has no other
sign of what memory holds, so the plugin would take arithmetic on those bits for a constant.
"""
function fence_bits!(f::IRFunction)
    for (i, line) in enumerate(f.body)
        found = match(r"^(.* = bitcast) (double|float) (%.+) (to i\d\d\b.*)", line)
        found === nothing && continue
        head, type, value, tail = found
        fence = "@llvm.arithmetic.fence." * (type == "double" ? "f64" : "f32")
        f.body[i] = "  %fenced.$i = call $type $fence($type $value)\n$head $type %fenced.$i $tail"
    end
    return f
end

"The name of the type in each TBAA tag, without its prefix."
function alias_tags(m::IRModule)
    trailer = join(m.trailer, '\n')
    types = Dict(found[1] => found[2] for found in eachmatch(r"^(!\d+) = !\{!\"jtbaa_(\w+)\""m, trailer))
    return Dict{String,String}(found[1] => get(types, found[2], "")
                               for found in eachmatch(r"^(!\d+) = !\{(!\d+), \2, i64 0"m, trailer))
end

"Gives the arguments of each call in Julia's generic convention an array on the stack."
function expand_generic_calls!(f::IRFunction)
    slots = String[]
    for (i, line) in enumerate(f.body)
        callee = match(r"@julia\.call[23]?(?=\()", line)
        callee === nothing && continue
        _, (target, operands...), _ = split_call(line, String(callee.match))
        method = callee.match == "@julia.call2" ? ", " * popfirst!(operands) : ""
        first_operand = callee.match == "@julia.call3" ? "" : popfirst!(operands) * ", "
        array, result = "%arguments.$i", result_of(line)
        push!(slots, "  $array = alloca [$(length(operands)) x ptr]")
        stores = ["  $array.$k = getelementptr ptr, ptr $array, i64 $(k - 1)\n  store $operand, ptr $array.$k\n"
                  for (k, operand) in enumerate(operands)]
        f.body[i] = join(stores) * "  $result = call ptr $(chopprefix(target, "ptr "))" *
                    "($(first_operand)ptr $array, i32 $(length(operands))$method)" * location_of(line)
    end
    return add_to_entry!(f, slots)
end

"""
The plugin cannot follow a long jump, so a `try` block runs without its handler, and only notes that
it is open. Nothing then needs to survive a jump.
"""
function drop_handlers!(f::IRFunction)
    entries = [result_of(line) for line in f.body if occursin("@julia.except_enter(", line)]
    isempty(entries) && return f
    handlers = [result_of(line) for line in f.body
                if any(entry -> occursin("extractvalue { i32, ptr } $entry, 1", line), entries)]
    filter!(line -> !any(handler -> startswith(line, "  store ptr $handler, "), handlers), f.body)
    map!(f.body, f.body) do line
        replace(line, r"(?<=load|store) volatile " => " ", r"(@llvm\.memcpy\..*), i1 true\)" => s"\1, i1 false)",
                r"(@julia\.except_enter\(.*\)) #\d+" => s"\1")
    end
    return f
end

"""
Moves to the stack each object that is only read, written and handed to C. Every scalar argument
of a BLAS call is one, and the plugin needs to see its value.
"""
function allocate_on_stack!(f::IRFunction)
    allocations = findall(contains("@julia.gc_alloc_obj("), f.body)
    isempty(allocations) && return f
    users = Dict{String,Vector{String}}()
    for line in f.body, used in eachmatch(LOCAL_NAME, line)
        used.match == result_of(line) || push!(get!(Vector{String}, users, used.match), line)
    end
    stays_local(value::String) = all(get(Vector{String}, users, value)) do line
        occursin(r" = (bitcast|getelementptr) ", line) && return stays_local(result_of(line)::String)
        startswith(line, "  store ") && return !occursin("$value, ptr ", line)
        return occursin(r" = load |@llvm\.mem(cpy|move|set)\.|@julia\.pointer_from_objref\(", line)
    end
    slots = String[]
    for i in allocations
        object = result_of(f.body[i])::String
        bytes = match(r"^i64 (\d+)$", split_call(f.body[i], "@julia.gc_alloc_obj")[2][2])
        bytes !== nothing && stays_local(object) || continue
        push!(slots, "  %object.$i = alloca [$(bytes[1]) x i8], align 16")
        f.body[i] = "  $object = bitcast ptr %object.$i to ptr"
    end
    return add_to_entry!(f, slots)
end

"""
Calls each C function by its name, and not through a stub that looks it up, so that the plugin
knows it. Returns the libraries of those functions.
"""
function bind_foreign_calls!(m::IRModule)
    strings = Dict(name_of(line) => found[1] for line in m.globals
                   for found in eachmatch(r" x i8\] c\"([^\"\\]*)\\00\"", line))
    declared = Set(name_of(f) for f in m.functions)
    targets, libraries = Dict{String,String}(), String[]
    for stub in m.functions
        lookup = findfirst(contains("@ijl_load_and_lookup("), stub.body)
        startswith(name_of(stub), "@jlplt_") && lookup !== nothing || continue
        library, symbol = (get(strings, last(split(argument)), nothing)
                           for argument in split_call(stub.body[lookup], "@ijl_load_and_lookup")[2])
        if library !== nothing
            # If either is missing, the stub throws when it runs.
            handle = Libdl.dlopen(library; throw_error=false)
            handle !== nothing && Libdl.dlsym(handle, symbol; throw_error=false) !== nothing || continue
            push!(libraries, Libdl.dlpath(handle))
        end
        targets[name_of(stub) * "_got"] = "@$symbol"
        "@$symbol" in declared && continue
        push!(declared, "@$symbol")
        result, parameters, _ = split_call(stub.header, name_of(stub))
        stub.header = replace(result, r"^define( private| internal)?" => "declare") *
                      "@$symbol($(join(parameters, ", ")))"
        empty!(stub.body)
    end
    filter!(line -> !(startswith(line, "@jlplt_") && haskey(targets, name_of(line))), m.globals)
    for f in m.functions, (i, line) in enumerate(f.body)
        found = match(r"^(.* = )load .*, ptr (@jlplt_\w+_got)", line)
        found !== nothing && haskey(targets, found[2]) || continue
        f.body[i] = "$(found[1])bitcast ptr $(targets[found[2]]) to ptr"
    end
    return unique!(libraries)
end

"""
Folds the addresses of types, names and the like. The plugin must take any other constant for
memory from outside, to which it can give a shadow.
"""
function bind_constant(line::String, constants::Dict{UInt,Any})
    found = match(CONSTANT, line)
    found === nothing && return replace(line, r"-ni:10:11:12:13(?=\"$)" => "", r"(?<=ptr) addrspace\(1[0-3]\)(?= )" => "")
    value = constants[parse(UInt, found[3])]
    is_fixed = value isa Union{Type,Symbol,String,Module,MethodInstance} || isbits(value) && !holds_floats(typeof(value))
    return "$(found[1]) = internal $(is_fixed ? "constant" : "externally_initialized global") ptr $(found[2])"
end

"The module as a C compiler might have emitted it, and the libraries that it calls."
function lower(emitted::Emitted)
    m = parse(IRModule, emitted.text)
    tags = alias_tags(m)
    map!(line -> bind_constant(line, emitted.constants), m.globals, m.globals)
    filter!(f -> !occursin(r"^@(\"?jfptr_|llvm\.julia\.)", name_of(f)), m.functions)
    for f in m.functions
        f.header = replace(plain_instruction(f.header, tags), r"^define (internal |private )?" => "define internal ")
        filter!(!isempty, map!(line -> plain_instruction(line, tags), f.body, f.body))
        is_definition(f) && fence_bits!(expand_generic_calls!(allocate_on_stack!(drop_handlers!(f))))
    end
    libraries = bind_foreign_calls!(m)
    for f in m.functions
        occursin(OBSERVERS, name_of(f)) && (f.header *= " \"enzyme_inactive\"")
    end
    link!(m, replace(prelude(), r"^define "m => "define internal "))
    return m, [libraries; runtime_libraries()]
end

"The symbol of the one instance of `f` in a module."
symbol_of(m::IRModule, f::Function) =
    only(filter(contains(Regex("^@julia_$(nameof(f))_\\d+\$")), map(name_of, m.functions)))

## Memory in differentiated code

element_bytes(::Type{Memory{T}}) where {T} = Base.elsize(Memory{T}) + Base.isbitsunion(T)

move(::Type, to::Ptr, from::Ptr, bytes::Int) = Libc.memmove(to, from, bytes)
move(::Type{<:Union{Float64,ComplexF64}}, to::Ptr, from::Ptr, bytes::Int) =
    ccall("extern ligase_move_double", llvmcall, Cvoid, (Ptr{Cvoid}, Ptr{Cvoid}, Int), to, from, bytes)
move(::Type{<:Union{Float32,ComplexF32}}, to::Ptr, from::Ptr, bytes::Int) =
    ccall("extern ligase_move_float", llvmcall, Cvoid, (Ptr{Cvoid}, Ptr{Cvoid}, Int), to, from, bytes)

@overlay (::Type{Memory{T}})(::UndefInitializer, n::Int) where {T} =
    ccall("extern ligase_new_memory", llvmcall, Ref{Memory{T}}, (Any, Int, Int),
          Memory{T}, n, n * element_bytes(Memory{T}))

# Julia's runtime would copy references out of the plugin's sight.
@overlay function Base.unsafe_copyto!(to::MemoryRef{T}, from::MemoryRef{T}, n::Integer) where {T}
    n == 0 && return to
    @boundscheck memoryref(to, n), memoryref(from, n)
    if isbitstype(T)
        move(T, to.ptr_or_offset, from.ptr_or_offset, Int(n) * element_bytes(Memory{T}))
        return to
    end
    for k in 1:n
        i = to.ptr_or_offset <= from.ptr_or_offset ? k : n + 1 - k
        source, target = @inbounds memoryref(from, i), memoryref(to, i)
        isassigned(source) ? (target[] = source[]) : Base._unsetindex!(target)
    end
    return to
end

@overlay Base.deepcopy(x::Array{<:Inexact}) = copy(x)
@overlay GC.enable(::Bool) = false

# Julia would sort floats as integers.
@overlay Base.Sort._sort!(v::AbstractVector{<:Float}, a::Base.Sort.IEEEFloatOptimization, o::Base.Ordering, kw) =
    Base.Sort._sort!(v, a.next, o, kw)

## Calls that only look at their arguments

perform(call::Vector{Any}) = first(call)(call[2:end]...)

# Inlined, since a tuple of values of unknown type would be built by the runtime.
@inline enlist!(list::Vector{Any}, ::Int) = list
@inline enlist!(list::Vector{Any}, i::Int, x, rest...) = (@inbounds list[i] = x; enlist!(list, i + 1, rest...))

"Has Julia run `f(arguments...)`, which must write no floats, and takes the result for a constant."
@inline function observe(f, arguments...)
    call = enlist!(Vector{Any}(undef, 1 + length(arguments)), 1, f, arguments...)
    return ccall("extern ligase_observe", llvmcall, Any, (Any, Any), perform, call)
end

for f in (:print, :println, :show, :display)
    @eval @overlay @inline Base.$f(arguments...) = (observe($f, arguments...); nothing)
end
@overlay @inline Base.print_to_string(parts...) = observe(Base.print_to_string, parts...)::String
@overlay @inline Base.string(x::Base.IEEEFloat) = observe(string, x)::String
@overlay @inline Base.fixup_stdlib_path(path::String) = observe(Base.fixup_stdlib_path, path)::String
@overlay @inline Base.CoreLogging.current_logger_for_env(arguments...) =
    observe(Base.CoreLogging.current_logger_for_env, arguments...)
const log_message = Base.CoreLogging.handle_message_nothrow
@overlay @inline Base.CoreLogging.handle_message_nothrow(arguments...) = (observe(log_message, arguments...); nothing)
@overlay @inline Core.kwcall(keywords::NamedTuple, ::typeof(log_message), arguments...) =
    (observe(Core.kwcall, keywords, log_message, arguments...); nothing)
@overlay @inline Base.repr(x) = observe(repr, x)::String

# A `BigFloat` is made from a float's bits, out of the plugin's sight.
@inline function widen_constant(x::Float64, call...)
    ccall("extern ligase_assume_narrow", llvmcall, Cvoid, (Float64,), x)
    return observe(call...)::BigFloat
end
@overlay Base.BigFloat(x::Float64, rounding::Base.MPFR.MPFRRoundingMode...) = widen_constant(x, BigFloat, x, rounding...)
@overlay Core.kwcall(keywords::NamedTuple, ::Type{BigFloat}, x::Float64, rounding::Base.MPFR.MPFRRoundingMode...) =
    widen_constant(x, Core.kwcall, keywords, BigFloat, x, rounding...)

## Ranges

# Julia builds a range of floats from fractions near them, which have no derivative.

attach(value::Base.TwicePrecision, source::Number) = Base.TwicePrecision(attach(value.hi, source), value.lo)

range_type(::Type{Float32}) = StepRangeLen{Float32,Float64,Float64,Int}
range_type(::Type{Float64}) = StepRangeLen{Float64,Base.TwicePrecision{Float64},Base.TwicePrecision{Float64},Int}

"Julia's own range `make(arguments...)`, with the derivatives of `start` and `step`."
function attach_range(make::F, start::T, step::T, arguments...) where {F,T}
    r = observe(make, arguments...)::range_type(T)
    return typeof(r)(attach(r.ref, start + (r.offset - 1) * step), attach(r.step, step), r.len, r.offset)
end

@overlay Base.:(:)(start::T, step::T, stop::T) where {T<:Float} = attach_range(:, start, step, start, step, stop)
@overlay Base.range_start_step_length(start::T, step::T, n::Int) where {T<:Float} =
    attach_range(Base.range_start_step_length, start, step, start, step, n)
@overlay Base.range_start_stop_length(start::T, stop::T, n::Int) where {T<:Float} =
    attach_range(Base.range_start_stop_length, start, (stop - start) / max(n - 1, 1), start, stop, n)
@overlay Base.rat(::Float) = (0, 0)
# The low part of a number is what this leaves, and so takes the whole derivative.
@overlay Base.truncbits(x::T, bits::Integer) where {T<:Float} = observe(Base.truncbits, x, bits)::T

## Layout

"Whether a field or an element of this declared type holds its value, and not a reference."
is_inline(@nospecialize(T::Type)) = Base.allocatedinline(T)

"The storage of an array, and how many of its elements come before the array's first."
storage_of(x::Array) = x.ref.mem
storage_of(x::Memory) = x
storage_offset(x::Array) = Base.memoryrefoffset(x.ref) - 1
storage_offset(::Memory) = 0

"The bytes that each element takes, apart from the tag of a union."
element_stride(x::Union{Array,Memory}) = Base.elsize(x)

"The words of the header of a `Memory`, and of an `Array` that lies in it, with this data."
storage_header(x::Memory, data::Ptr) = (UInt(length(x)), UInt(data), UInt(0))
array_header(x::Array, data::Ptr, storage::Ptr) =
    (UInt(data) + storage_offset(x) * element_stride(x), UInt(storage), UInt.(size(x))...)

"The address of the first element of an array like `x`, given that of its header."
data_behind(::Array, header::Ptr) = unsafe_load(Ptr{Ptr{Cvoid}}(header), 1)
data_behind(::Memory, header::Ptr) = unsafe_load(Ptr{Ptr{Cvoid}}(header), 2)

"An object of type `T` with these first fields, whatever its constructors are."
@generated construct(::Type{T}, fields::Tuple) where {T} = Expr(:splatnew, T, :fields)
@generated construct(::Type{T}) where {T} = Expr(:new, T)

"`setfield!`, also for a field that is `const`."
set_field!(x::Any, i::Int, @nospecialize(value)) =
    @ccall jl_set_nth_field(x::Any, (i - 1)::Csize_t, value::Any)::Cvoid

"Where a file of the standard library is now, given where it was when Julia was built."
source_path(path::AbstractString) = Base.fixup_stdlib_path(String(path))

## The collector

"Whether a collection was due while the collector was off."
is_collection_overdue() = Base.gc_num().deferred_alloc > 0

"Collects as much as Julia sees fit."
collect_now() = @ccall jl_gc_collect(0::Cint)::Cvoid

"Sets whether the current task must stay on its thread, and returns the earlier setting."
pin_task(pinned::Bool) = swapfield!(current_task(), :sticky, pinned)
