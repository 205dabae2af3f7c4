# The objects and the globals that code names.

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
