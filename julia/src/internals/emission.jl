# Has Julia emit the IR of a function and of all that it calls.

"The IR of a function and of what it calls."
struct Emitted
    ir::CanonicalModule
    lookups::Vector{Pair{String,String}}
    "Julia ends its validity when any of that code is redefined."
    root::CodeInstance
    generation::Int
    "The global variables and objects that the code names, if they may lead to floats."
    globals::Vector{Any}
    "Its dynamic calls are differentiated, and not guarded."
    is_open::Bool
    "It is open, and the program's code in it may keep floats as integers."
    casts_bits::Bool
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

"Whether a module is this package or one of its extensions, whose code may call what only a derivative has."
is_part_of_package(m::Module) = m === Ligase || m === Base.get_extension(Ligase, nameof(m))

"""
Whether Julia's own code for `method` can stand in for a call that is taken to give a `type`. An
overlay may have another type, or throw where the original returns.
"""
is_replaceable(method::MethodInstance, @nospecialize(type)) =
    !is_part_of_package(method.def.module) && Compiler.return_type(method.specTypes) <: Compiler.widenconst(type)

"The value of a global, or of a member of one such as `Base.Math.libm`. It is `nothing` for any other code."
function value_of_name(@nospecialize(code))
    code isa GlobalRef && return isdefinedglobal(code.mod, code.name) ? getglobal(code.mod, code.name) : nothing
    Meta.isexpr(code, :call, 3) && value_of_name(code.args[1]) === getproperty && code.args[3] isa QuoteNode || return nothing
    owner = value_of_name(code.args[2])
    return owner isa Module ? value_of_name(GlobalRef(owner, code.args[3].value)) : nothing
end

"""
Puts its path in the place of a `ccall`'s library that is a variable, so that the plugin learns which
function is called. Julia too reads that variable only once.
"""
function name_library!(call::Expr)
    target = call.args[1]
    Meta.isexpr(target, :call, 3) && value_of_name(target.args[1]) === tuple || return
    library = value_of_name(target.args[3])
    handle = library isa Union{String,Symbol,Libdl.LazyLibrary} ? Libdl.dlopen(library; throw_error=false) : nothing
    handle === nothing || (call.args[1] = Expr(:call, target.args[1:2]..., Libdl.dlpath(handle)))
    return
end

"Whether each statement is inside a `try` block of its own function."
function are_in_try(code::Vector{Any})
    handlers = Compiler.ComputeTryCatch{Compiler.SimpleHandler}()(code)
    return handlers === nothing ? falses(length(code)) : map(at -> first(at) != 0, handlers.handler_at)
end

"A loop would lose its trip count if its bounds checks could lead to a handler, so none catches those."
checks_bounds(method::MethodInstance) = method.def.module === Base && method.def.name === :throw_boundserror

"Julia keeps no source for an instance that only returns a constant."
function constant_source(interp::Interpreter, instance::CodeInstance)
    source = Compiler.codeinfo_for_const(interp, Compiler.get_ci_mi(instance), instance.rettype_const)
    source.ssavaluetypes = Any[Any]
    return source
end

"Whether Julia would specialise this method further, if it knew the types."
is_for_abstract_types(instance::MethodInstance) = !Base.isdispatchtuple(instance.specTypes) && instance.def.nospecialize == 0

"Stands for the method whose signature is `S`."
struct MethodOf{S} end
@inline (::MethodOf{S})(f::F, arguments::Vararg{Any,N}) where {S,F,N} = invoke(f, own_method(S), arguments...)

"""
Makes a dynamic call of the same method out of an `invoke` for abstract types. A plain call has a barrier there
too, behind which the types are known and the code is fast.
"""
function restore_barrier!(statement::Expr, instance::MethodInstance, interp::Interpreter)
    method = instance.def::Method
    matches = Compiler.findall(instance.specTypes, Compiler.method_table(interp); limit=1)
    is_only = matches !== nothing && length(matches.matches) == 1 && only(matches.matches).method === method
    statement.head = :call
    is_only || isdefined(method, :external_mt) ? popfirst!(statement.args) : (statement.args[1] = MethodOf{method.sig}())
    return nothing
end

"""
The code that `root` reaches, each instance followed by its source. A call that only leads to an
exception which nothing catches is left to Julia's own compiler, which keeps the printing of messages out.
"""
function reachable_code(interp::Interpreter, root::CodeInstance, is_open::Bool)
    # An instance is visited again if it turns out that it may run inside a `try` block.
    queue, sources, is_enclosed = [root], IdDict{CodeInstance,CodeInfo}(), IdDict(root => false)
    inferred = IdDict{MethodInstance,Union{CodeInstance,Nothing}}()
    function infer(method::MethodInstance, is_in_try::Bool)
        instance = get!(() -> Compiler.typeinf_ext(interp, method, Compiler.SOURCE_MODE_GET_SOURCE), inferred, method)
        if instance !== nothing && is_in_try > get(is_enclosed, instance, -1)
            is_enclosed[instance] = is_in_try
            push!(queue, instance)
        end
        return instance
    end
    for instance in queue
        source = instance.inferred
        source = sources[instance] = source isa CodeInfo ? copy(source) :
                                     Compiler.use_const_api(instance) ? constant_source(interp, instance) : Base._uncompressed_ir(instance, source::String)
        for (statement, type, returns, is_in_try) in
            zip(source.code, source.ssavaluetypes::Vector{Any}, can_return(source.code), is_enclosed[instance] .| are_in_try(source.code))
            Meta.isexpr(statement, :foreigncall) && name_library!(statement)
            Meta.isexpr(statement, (:invoke, :invoke_modify)) || continue
            edge = statement.args[1]
            method = edge isa CodeInstance ? Compiler.get_ci_mi(edge) : edge::MethodInstance
            is_needed = returns || is_in_try && !checks_bounds(method) || !is_replaceable(method, type)
            if is_open && is_needed && statement.head === :invoke && is_for_abstract_types(method)
                restore_barrier!(statement, method, interp)
            else
                statement.args[1] = something(is_needed ? infer(method, is_in_try) : nothing, method)
            end
        end
    end
    return Any[x for instance in unique(objectid, queue) for x in (instance, sources[instance])]
end

function globals_of(code::Vector{Any})
    found = Base.IdSet{Any}()
    for source in code, x in (source isa CodeInfo ? values_named(source.code) : ())
        x === :storage || x === Core.current_scope ? push!(found, TaskStorage()) :
            (x isa Union{Core.Binding,Ptr} || !(isbits(x) || x isa Union{Sealed,Core.SimpleVector})) && push!(found, x)
    end
    return collect(Any, found)
end

"Whether code that names these values may take floats for integers or bytes."
may_cast_bits(named::Vector{Any}) =
    any(x -> x === Core.bitcast || x isa Union{map(typeof, (reinterpret, pointer, pointer_from_objref, Base.unsafe_convert))...}, named) ||
    any(x -> x === Ptr, named) && any(x -> x isa DataType && x <: Unsigned, named)

"Whether that holds for a method of the program that `root` was inferred through."
function casts_bits(root::CodeInstance)
    pending, seen = Any[root], Base.IdSet{Any}()
    while !isempty(pending)
        x = pop!(pending)
        x isa Union{CodeInstance,MethodInstance,Method} && !in!(x, seen) || continue
        x isa Method && is_program(x.module) && !is_part_of_package(x.module) && may_cast_bits(values_named(x)) && return true
        x isa Method || push!(pending, x.def)
        x isa CodeInstance && isdefined(x, :edges) && append!(pending, x.edges)
    end
    return false
end

function emit(@nospecialize(signature::Type{<:Tuple}), is_open::Bool=false)
    interp = Interpreter(Base.tls_world_age(), overlay_generation(), [])
    method = Compiler.specialize_method(Base._which(signature; interp.world))
    root = Compiler.typeinf_ext(interp, method, Compiler.SOURCE_MODE_GET_SOURCE)::CodeInstance
    code = reachable_code(interp, root, is_open)
    globals = globals_of(code)
    follow_temporaries!(code)
    for i in 2:2:length(code)*is_open
        code[i] = with_hints(code[i], code[i-1])
    end
    line_tables_only = Cint(2)
    options = Base.CodegenParams(; prefer_specsig=true, gcstack_arg=false, safepoint_on_entry=false,
                                 track_allocations=false, code_coverage=false,
                                 debug_info_kind=line_tables_only, debug_info_level=Cint(1))
    # Nothing roots the constants that code generation makes until they are listed.
    return without_collector() do
        native = @ccall jl_emit_native(code::Any, C_NULL::Ptr{Cvoid}, options::Ref{Base.CodegenParams},
                                       0::Cint)::Ptr{Cvoid}
        contents = read_module(@ccall jl_get_llvm_module(native::Ptr{Cvoid})::Ptr{Cvoid})
        ir = CanonicalModule(contents.text, (method.def::Method).name)
        Emitted(ir, contents.lookups, root, interp.generation, globals, is_open, is_open && casts_bits(root))
    end
end
