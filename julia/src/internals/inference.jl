# Julia's inference, with the methods that differentiated code calls in place of Julia's own.

const Compiler = Base.Compiler
using Core: CodeInfo, CodeInstance, MethodInstance

Base.Experimental.@MethodTable OVERLAYS

"Defines a method that only differentiated code sees, and that computes what the original does."
macro overlay(definition::Expr)
    return esc(:(Base.Experimental.@overlay OVERLAYS $definition))
end

mutable struct OverlayWatch
    "The latest world that has been searched for new overlays."
    world::UInt
    generation::Int
end
const OVERLAY_WATCH = OncePerProcess{Base.Lockable{OverlayWatch,ReentrantLock}}(() -> Base.Lockable(OverlayWatch(0, 0)))

"What the inferred code of a generation is cached under."
cache_owner(generation::Int) = (:Ligase, generation)

"Whether code has been inferred that the overlay would now take the place of."
function replaces_inferred(overlay::Method, generation::Int)
    is_inferred(code::CodeInstance) = code.owner === cache_owner(generation) || isdefined(code, :next) && is_inferred(code.next)
    return any(isdefined(instance, :cache) && is_inferred(instance.cache) && typeintersect(instance.specTypes, overlay.sig) !== Union{}
               for match in Base._methods_by_ftype(overlay.sig, -1, Base.get_world_counter())
               for instance in Base.specializations(match.method))
end

"""
A number that changes when a new overlay, such as a user's rule, puts inferred code out of date. Julia
notices that only of ordinary methods.
"""
function overlay_generation()
    world = Base.tls_world_age()
    @lock OVERLAY_WATCH() begin
        watch = OVERLAY_WATCH()[]
        world > watch.world || return watch.generation
        added = Method[]
        Base.visit(method -> method.module !== Ligase && watch.world < method.primary_world <= world && push!(added, method), OVERLAYS)
        watch.world = world
        return watch.generation += any(method -> replaces_inferred(method, watch.generation), added)
    end
end

"Julia's own inference, but for the overlays and `REDIRECTS`. It has a cache of its own."
struct Interpreter <: Compiler.AbstractInterpreter
    world::UInt
    generation::Int
    results::Vector{Compiler.InferenceResult}
end

Compiler.InferenceParams(::Interpreter) = Compiler.InferenceParams()
# Julia would otherwise call some methods through a widened signature, by dynamic dispatch.
Compiler.OptimizationParams(::Interpreter) = Compiler.OptimizationParams(; compilesig_invokes=false)
Compiler.get_inference_world(interp::Interpreter) = interp.world
Compiler.get_inference_cache(interp::Interpreter) = interp.results
Compiler.cache_owner(interp::Interpreter) = cache_owner(interp.generation)
Compiler.method_table(interp::Interpreter) = Compiler.OverlayMethodTable(interp.world, OVERLAYS)
Compiler.may_discard_trees(::Interpreter) = false
# The original methods may evaluate whatever is constant.
Compiler.is_nonoverlayed(::Interpreter) = true

"""
In the methods of `library` whose names match, a call `f(x...)` of a function that is named among
the `targets` becomes `g(f, x...)`, with the `g` given there.
"""
struct Redirect
    library::Module
    methods::Regex
    targets::Dict{Symbol,Function}
end

"Of several that apply to a call, the first does."
const REDIRECTS = Redirect[]

redirect!(library::Module, methods::Regex, targets::Pair{Symbol}...) =
    push!(REDIRECTS, Redirect(library, methods, Dict{Symbol,Function}(targets)))

Base.@assume_effects :foldable own_method(@nospecialize(signature::Type)) = Base._which(signature; world=Base.tls_world_age()).method

"Calls the method that Julia would, where an overlay stands in for it."
@inline original(f::F, arguments::Vararg{Any,N}) where {F,N} =
    invoke(f, own_method(typeof((f, arguments...))), arguments...)

function redirect(@nospecialize(code), targets::Dict{Symbol,Function})
    if code isa GlobalRef && haskey(targets, code.name)
        return QuoteNode(Base.Fix1(targets[code.name], getglobal(code.mod, code.name)))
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
    for (; library, methods, targets) in REDIRECTS
        method isa Method && Base.moduleroot(method.module) === library || continue
        # The body of a method with keywords is called #name#number.
        name = replace(String(method.name), r"^#|#\d+$" => "")
        occursin(methods, name) && map!(code -> redirect(code, targets), source.code, source.code)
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

"The same without the overlays, also in differentiated code."
Base.@assume_effects :foldable plain_result_type(@nospecialize(signature::Type{<:Tuple})) =
    Base.inferencebarrier(Compiler.return_type)(signature)::Type
