# Julia's inference, with the methods that differentiated code calls in place of Julia's own.

const Compiler = Base.Compiler
using Core: CodeInfo, CodeInstance, MethodInstance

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
