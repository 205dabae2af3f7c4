# What depends on the internals of Julia 1.12: its compiler, the IR that this emits, its runtime and
# the layout of its objects. Elsewhere only `guards.jl` and the overlays use its private names.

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
    # Unless it is inlined, Julia's runtime makes a tuple of the parts of "$untyped $active".
    method isa Method && method.sig === Tuple{typeof(string),Vararg{Any}} && (source.inlining = 0x01)
    if method isa Method && method.module === LinearAlgebra
        # The body of a method with keywords is called #name#number.
        name = replace(String(method.name), r"^#|#\d+$" => "")
        for (pattern, targets) in REDIRECTS
            occursin(pattern, name) && map!(code -> redirect(code, targets), source.code, source.code)
        end
    end
    return Compiler.InferenceState(result, source, mode, interp)
end

# After `x === 1.0` Julia would put the constant for `x`, which has the value but not the derivative.
function Compiler.abstract_call_builtin(interp::Interpreter, f::Core.Builtin, call::Compiler.ArgInfo, state::Compiler.AbsIntState)
    @nospecialize f
    type = @invoke Compiler.abstract_call_builtin(interp::Compiler.AbstractInterpreter, f::Core.Builtin,
                                                  call::Compiler.ArgInfo, state::Compiler.AbsIntState)
    pins_float = f === (===) && type isa Compiler.Conditional && type.thentype isa Core.Const &&
                 !ismutable(type.thentype.val) && holds_floats(typeof(type.thentype.val))
    return pins_float ? Compiler.widenconditional(type) : type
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
    "The global variables and objects that the code names, if they may lead to floats."
    globals::Vector{Any}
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
            Meta.isexpr(statement, (:invoke, :invoke_modify)) || continue
            edge = statement.args[1]
            method = edge isa CodeInstance ? Compiler.get_ci_mi(edge) : edge::MethodInstance
            callee = returns || !is_replaceable(method, type) ? infer(method) : nothing
            statement.args[1] = something(callee, method)
        end
        push!(found, instance, source)
    end
    return found
end

function globals_of(code::Vector{Any})
    found = Base.IdSet{Any}()
    for source in code, x in (source isa CodeInfo ? values_named(source.code) : ())
        x === :storage || x === Core.current_scope ? push!(found, TaskStorage()) :
            (x isa Union{Core.Binding,Ptr} || !(isbits(x) || x isa Union{Sealed,Core.SimpleVector})) && push!(found, x)
    end
    return collect(Any, found)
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
    globals = globals_of(code)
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
        Emitted(text, root, Dict{UInt,Any}(a => unsafe_pointer_to_objref(Ptr{Cvoid}(a)) for a in addresses), globals)
    end
end

## What code names

"The value of a constant, or the binding that holds the value of a variable."
function resolve(name::GlobalRef)
    isconst(name.mod, name.name) && isdefinedglobal(name.mod, name.name) && return getglobal(name.mod, name.name)
    binding, world = convert(Core.Binding, name), Base.tls_world_age()
    _, (owner, _) = Compiler.walk_binding_partition(binding, Base.lookup_binding_partition(world, binding), world)
    return owner::Core.Binding
end

"""
The objects and the resolved globals in lowered or inferred code. A module is among them only if the
code does more than look up a literal name in it.
"""
function values_named(code::Vector{Any})
    found, modules = Any[], Dict{Int,Module}()
    # Notes what is in `x`, and returns what it stands for if that is known.
    function scan(@nospecialize(x))
        x isa GlobalRef && return resolve(x)
        x isa QuoteNode && return x.value
        x isa Core.SSAValue && return get(modules, x.id, nothing)
        x isa Union{Core.GotoIfNot,Core.EnterNode,LineNumberNode} && return nothing
        x isa Union{Expr,Core.ReturnNode,Core.PiNode,Core.UpsilonNode,Core.PhiNode} || return x
        parts = x isa Expr ? x.args : x isa Core.PhiNode ? x.values : isdefined(x, :val) ? Any[x.val] : Any[]
        values = Any[isassigned(parts, i) ? scan(parts[i]) : nothing for i in eachindex(parts)]
        if length(values) >= 3 && values[2] isa Module && values[3] isa Symbol
            member = resolve(GlobalRef(values[2], values[3]))
            append!(found, values[4:end])
            return member
        end
        append!(found, values)
        return nothing
    end
    for (i, statement) in enumerate(code)
        value = scan(statement)
        value isa Module ? (modules[i] = value) : push!(found, value)
    end
    return found
end

"Likewise for a method. Each symbol in the generator of one may become a global's name."
function values_named(method::Method)
    source(m::Method) = isdefined(m, :source) ? Base.uncompressed_ir(m).code : Any[]
    found = values_named(source(method))
    # A message to the log names its module, and the level below which nothing is logged.
    any(x -> x === Base.CoreLogging.current_logger_for_env, found) &&
        filter!(x -> x !== method.module && x !== Base.CoreLogging._min_enabled_level, found)
    isdefined(method, :generator) && method.generator isa Core.GeneratedFunctionStub || return found
    quoted(@nospecialize(x)) = x isa Symbol ? push!(found, resolve(GlobalRef(method.module, x))) :
                               x isa Expr ? foreach(quoted, x.args) : push!(found, x isa GlobalRef ? resolve(x) : x)
    foreach(generator -> foreach(quoted, values_named(source(generator))), methods(method.generator.gen))
    return found
end

each_method(visit::Function) = Base.visit(visit, Core.methodtable)

## From Julia's IR to that of a C program

"The name of the method that a symbol stands for."
method_name(symbol::AbstractString) = replace(symbol, r"^(?:julia|japi\d)_(.*)_\d+$" => s"\1", r";$" => "")

"A `memmove` that tells the plugin what it carries, as clang's would."
function typed_move(type::String)
    node = """!{!"$type", !{!"Ligase"}, i64 0}"""
    return """
        define void @ligase_move_$type(ptr %to, ptr %from, i64 %bytes) alwaysinline {
          call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false), !tbaa !{$node, $node, i64 0}
          ret void
        }"""
end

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

"The functions of the runtime that the prelude defines."
const LOWERED = r"^@ijl_(box_(float32|u?int(32|64))|pop_handler\w*)$"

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
$(join(map(boxing, (Float32, Int32, UInt32, Int64, UInt64)), '\n'))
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
void *ligase_note_allocation(void *object);

void *ligase_task(void) { return ijl_get_pgcstack(); }
uintptr_t ligase_type_tag(const uintptr_t *object) { return object[-1] & ~(uintptr_t)15; }
void *ligase_observe(void *function, void *argument) { return ijl_apply_generic(function, &argument, 1); }

// A shadow comes from here too. No object ever refers to one, so the collector just frees it.
void *ligase_new_object(size_t bytes, void *type) {
  return ligase_note_allocation(ijl_gc_alloc_typed(ijl_get_ptls_states(), bytes, type));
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
  Memory *memory = ligase_note_allocation(jl_alloc_genericmemory(type, length));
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
    if name == "mutab"
        line = replace(line, tag.match => "")
    elseif !occursin(r"^(array|ptrarraybuf|memory)", name) && occursin(", !", line)
        # A caller and its callee may put one returned struct in scopes that exclude each other.
        line = replace(line, r", !(tbaa|alias\.scope|noalias) !\d+" => "")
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
Moves to the stack each object that is only read, written and handed to BLAS or LAPACK. Every scalar
argument of theirs is one, and the plugin needs to see its value. Any other use keeps it on the heap.
"""
function allocate_on_stack!(f::IRFunction, foreign::Dict{String,String})
    allocations = findall(contains("@julia.gc_alloc_obj("), f.body)
    isempty(allocations) && return f
    users = Dict{String,Vector{String}}()
    for line in f.body, used in eachmatch(LOCAL_NAME, line)
        used.match == result_of(line) || push!(get!(Vector{String}, users, used.match), line)
    end
    stays_local(value::String) = all(get(Vector{String}, users, value)) do line
        callee = something(callee_of(line), "")
        (occursin(r"^  \S+ = (bitcast ptr .* to ptr\b|getelementptr )", line) || callee == "@julia.pointer_from_objref") &&
            return stays_local(result_of(line)::String)
        startswith(line, "  store ") && return value_of(first(split_operands(line, 9)[1])) != value
        return occursin(r"^  \S+ = load ", line) || occursin(r"^@llvm\.mem(cpy|move|set)\.", callee) ||
               is_linear_algebra(get(foreign, callee, ""))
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
The symbol that a call of `ijl_load_and_lookup` finds and the path of its library, which is "" for the
process's own. If either is missing this is `nothing`, and the call throws when it runs.
"""
function looked_up(line::String, strings::Dict{String,String})
    library, symbol = (get(strings, last(split(argument)), nothing) for argument in split_call(line, "@ijl_load_and_lookup")[2])
    library === nothing && return "@$symbol" => ""
    handle = Libdl.dlopen(library; throw_error=false)
    handle !== nothing && Libdl.dlsym(handle, symbol; throw_error=false) !== nothing || return nothing
    return "@$symbol" => Libdl.dlpath(handle)
end

"""
Calls each C function by its name, and not through a pointer that is looked up, so that the plugin
knows it. Returns the library of each.
"""
function bind_foreign_calls!(m::IRModule)
    strings = Dict{String,String}(name_of(line) => found[1] for line in m.globals
                                  for found in eachmatch(r" x i8\] c\"([^\"\\]*)\\00\"", line))
    declared = Set(name_of(f) for f in m.functions)
    targets, libraries = Dict{String,String}(), Dict{String,String}()
    for stub in m.functions
        lookup = findfirst(contains("@ijl_load_and_lookup("), stub.body)
        found = startswith(name_of(stub), "@jlplt_") && lookup !== nothing ? looked_up(stub.body[lookup], strings) : nothing
        found === nothing && continue
        push!(libraries, found)
        symbol = targets[name_of(stub)*"_got"] = first(found)
        in!(symbol, declared) && continue
        result, parameters, _ = split_call(stub.header, name_of(stub))
        stub.header = replace(result, r"^define( private| internal)?" => "declare") * "$symbol($(join(parameters, ", ")))"
        empty!(stub.body)
    end
    filter!(line -> !(startswith(line, "@jlplt_") && haskey(targets, name_of(line))), m.globals)
    for f in filter(f -> !startswith(name_of(f), "@jlplt_"), m.functions)
        loaded = Dict{String,String}()
        for (i, line) in enumerate(f.body)
            stub = match(r"^  (.*) = load .*, ptr (@jlplt_\w+_got)", line)
            if stub !== nothing && haskey(targets, stub[2])
                f.body[i] = "  $(stub[1]) = bitcast ptr $(loaded[stub[1]] = targets[stub[2]]) to ptr"
            elseif occursin("@ijl_load_and_lookup(", line)
                # A variadic function has no stub. Its address comes from here, or from an earlier visit.
                found = looked_up(line, strings)
                found === nothing || (push!(libraries, found); loaded[result_of(line)] = first(found))
            elseif !isempty(loaded)
                either = match(r"^  (\S+) = phi ptr \[[^]]*\], \[ (%\w+),", line)
                either !== nothing && haskey(loaded, either[2]) && (loaded[either[1]] = loaded[either[2]])
            end
        end
        isempty(loaded) || map!(f.body, f.body) do line
            callee = callee_of(line)
            haskey(loaded, callee) || return line
            type = match(r"call (.*?) (\(.*\.\.\.\)) %", line)
            type === nothing || in!(loaded[callee], declared) ||
                push!(m.functions, IRFunction("declare $(type[1]) $(loaded[callee])$(type[2])", []))
            return replace(line, "$callee(" => "$(loaded[callee])("; count=1)
        end
    end
    return libraries
end

"Whether a library is the one through which Julia calls BLAS and LAPACK."
is_linear_algebra(library::String) = occursin("libblastrampoline", library)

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
function lower(emitted::Emitted, checks::Checks)
    m = parse(IRModule, emitted.text)
    any(f -> name_of(f) == "@julia.get_pgcstack_or_new", m.functions) && throw(DifferentiationError(
        "the function or a library that it calls uses @cfunction, and callbacks from C cannot be differentiated"))
    tags = alias_tags(m)
    map!(line -> bind_constant(line, emitted.constants), m.globals, m.globals)
    filter!(f -> !occursin(r"^@(\"?jfptr_|llvm\.julia\.)", name_of(f)), m.functions)
    foreign = bind_foreign_calls!(m)
    guard_calls!(m, symbol_of(m, evaluate), foreign)
    for f in m.functions
        f.header = replace(plain_instruction(f.header, tags), r"^define (internal |private )?" => "define internal ")
        filter!(!isempty, map!(line -> plain_instruction(line, tags), f.body, f.body))
        is_definition(f) && fence_bits!(expand_generic_calls!(allocate_on_stack!(drop_handlers!(f), foreign)))
    end
    check_accesses!(m, checks)
    link!(m, replace(prelude() * guard_prelude(), r"^define "m => "define internal "))
    return m, [filter!(!isempty, unique(values(foreign))); runtime_libraries()]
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

# A `BigFloat` or a `Rational` is made from a float's bits, out of the plugin's sight.
@inline function widen_constant(::Type{T}, x::Float, call...) where {T}
    ccall("extern ligase_assume_narrow", llvmcall, Cvoid, (Float64,), x)
    return observe(call...)::T
end
@overlay Base.Rational{T}(x::Float) where {T<:Integer} = widen_constant(Rational{T}, x, Rational{T}, x)
@overlay Base.rationalize(::Type{T}, x::Float, tolerance::Real) where {T<:Integer} =
    widen_constant(Rational{T}, x, rationalize, T, x, tolerance)
@overlay Base.BigFloat(x::Float64, rounding::Base.MPFR.MPFRRoundingMode...) = widen_constant(BigFloat, x, BigFloat, x, rounding...)
@overlay Core.kwcall(keywords::NamedTuple, ::Type{BigFloat}, x::Float64, rounding::Base.MPFR.MPFRRoundingMode...) =
    widen_constant(BigFloat, x, Core.kwcall, keywords, BigFloat, x, rounding...)

# The C library that fills a generator's cache sees nothing else.
@overlay Random.gen_rand(generator::Random.MersenneTwister) = (observe(Random.gen_rand, generator); nothing)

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

# The following are compiled once for all types, since they meet whatever a program can reach.

word_of(@nospecialize(x), i::Int) = GC.@preserve x unsafe_load(Ptr{UInt}(address_of(x)), i)

storage_in(@nospecialize(x)) = unsafe_pointer_to_objref(Ptr{Cvoid}(word_of(x, 2)))

object_bytes(@nospecialize(x)) = @inline Base.datatype_layoutsize(typeof(x)::DataType)

length_of(@nospecialize(x::GenericMemory)) = word_of(x, 1) % Int

field_types(@nospecialize(T::Type)) = Base.datatype_fieldtypes(Base.unwrap_unionall(T)::DataType)

"Where the elements of an array start, and their bytes. For a union, that is all of its storage."
function elements_in(@nospecialize(x))
    storage = x isa Array ? storage_in(x) : x
    stride, has_tags = object_bytes(storage), @inline(Base.datatype_arrayelem(typeof(storage)::DataType)) == 2
    x isa Array && !has_tags || return Ptr{Cvoid}(word_of(storage, 2)), word_of(storage, 1) * (stride + has_tags)
    count = UInt(1)
    for i in 3:object_bytes(x)÷sizeof(UInt)
        count *= word_of(x, i)
    end
    return Ptr{Cvoid}(word_of(x, 1)), count * stride
end

element_type(@nospecialize(x)) = (typeof(x)::DataType).parameters[x isa Array ? 1 : 2]

element_of(x::GenericMemory, i::Int) = Core.memoryrefget(memoryref(x, i), x isa Memory ? :not_atomic : :monotonic, false)

"Whether these are the bytes of a string, as those of an `IOBuffer` are."
is_in_string(@nospecialize(x)) = x isa Memory{UInt8} && @ccall(jl_genericmemory_owner(x::Any)::Any) isa String

"The address of an object, or of the box that an immutable value is in."
address_of(@nospecialize(x)) = ccall(:jl_value_ptr, Ptr{Cvoid}, (Any,), x)

"The word before a boxed value, which tells its type."
type_tag(@nospecialize(x)) = word_of(x, 0) & ~UInt(15)

"Objects whose insides belong to Julia's runtime."
const Sealed = Union{String,Symbol,Type,TypeVar,Core.TypeName,Module,Method,MethodInstance,CodeInstance,Core.MethodTable,
                     Task,Base.AbstractLock,Base.GenericCondition,Base.LibuvStream,IOStream,Base.Filesystem.File,Regex}

is_type(@nospecialize(x)) = x isa DataType || x isa Union || x isa UnionAll || x === Union{}

"`x isa Sealed`, but sooner for what is common."
is_sealed(@nospecialize(x)) = !(isbitstype(typeof(x)) || x isa Array || x isa GenericMemory) && x isa Sealed

"All the bytes of a mutable object that the program can change."
mutable_bytes(@nospecialize(x)) =
    x isa Core.SimpleVector ? NOWHERE : x isa GenericMemory ? span(elements_in(x)...) :
    x isa Core.Binding ? span(address_of(x) + fieldoffset(Core.Binding, 2), sizeof(UInt)) : span(address_of(x), object_bytes(x))

"Puts earlier contents back in an object if they differ, and tells the collector of the references among them."
function restore_bytes!(@nospecialize(x), bytes::UnitRange{UInt}, contents::Memory{UInt8})
    target, count = Ptr{Cvoid}(first(bytes)), length(contents)
    owner = x isa GenericMemory ? @ccall(jl_genericmemory_owner(x::Any)::Any) : x
    GC.@preserve owner contents begin
        Libc.memcmp(target, pointer(contents), count) == 0 && return nothing
        Libc.memcpy(target, pointer(contents), count)
        old_and_marked = 3
        word_of(owner, 0) & 3 == old_and_marked && @ccall jl_gc_queue_root(owner::Any)::Cvoid
    end
    return nothing
end

"What the running task keeps for the program."
task_state() = Any[task_local_storage(), Core.current_scope()]

"The state of the task's own generator, and of the one that seeds the tasks it starts."
const GENERATOR = (:rngState0, :rngState1, :rngState2, :rngState3, :rngState4)
task_generator() = map(field -> getfield(current_task(), field)::UInt64, GENERATOR)
set_task_generator!(state::NTuple{5,UInt64}) = foreach((field, word) -> setfield!(current_task(), field, word), GENERATOR, state)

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
